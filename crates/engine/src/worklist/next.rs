//! "Take next": finds the best item that a person can do, and claims it for them.
//!
//! The search takes no locks, so many people can run it at once. Each candidate is then locked and
//! checked again, because someone else may have claimed it in between.

use dueline_domain::{
    balancing::{Rank, WorkSource},
    worklist::{Filter, Item, State},
};
use dueline_store::worklist::items::{self, Lock};

use super::{ItemView, find::best_ranks, work::claim_locked};
use crate::{Context, Permission, Result};

/// How many candidates are read at once, after the best one has turned out to be unavailable.
const RUNNERS_UP: usize = 32;

/// Claims the best item for the caller. Returns `None` if there is nothing that they can do.
pub fn next(cx: &mut Context) -> Result<Option<ItemView>> {
    cx.require_worker(Permission::TakeNext.roles())?;
    let covered = cx.covered()?;

    // A later group of sources is searched only if the earlier ones have nothing.
    for sources in WorkSource::for_next(cx.key, cx.user, &covered, &cx.office.balancing) {
        // Skipping locked items keeps racing clerks from queueing. But a lock needn't be a claim,
        // so the caller waits for those items before being told that there is nothing.
        let mut outcome = lock_best(cx, &sources, Lock::Skip)?;
        if matches!(outcome, SearchOutcome::AllUnavailable) {
            outcome = lock_best(cx, &sources, Lock::Wait)?;
        }

        if let SearchOutcome::Locked(item) = outcome {
            let claimed = claim_locked(cx, *item, &covered)?;
            return Ok(Some(claimed));
        }
    }
    Ok(None)
}

enum SearchOutcome {
    /// This item is locked, and the caller can claim it.
    Locked(Box<Item>),
    /// There were candidates, but each was locked, had been taken, or doesn't suit the caller.
    AllUnavailable,
    NoCandidates,
}

/// Locks the best open item in these sources that the caller can claim.
fn lock_best(cx: &mut Context, sources: &[WorkSource], lock: Lock) -> Result<SearchOutcome> {
    let open = Filter {
        state: Some(State::Open),
        waiting: Some(false),
        ..Filter::default()
    };

    // The best candidate is nearly always available, so it is read alone.
    let mut ranks = best_ranks(cx, sources, &open, Rank::FIRST, 1)?;
    if ranks.is_empty() {
        return Ok(SearchOutcome::NoCandidates);
    }

    while let Some(&last) = ranks.last() {
        for rank in ranks {
            if let Some(item) = lock_if_available(cx, rank, sources, lock)? {
                return Ok(SearchOutcome::Locked(Box::new(item)));
            }
        }
        ranks = best_ranks(cx, sources, &open, last, RUNNERS_UP)?;
    }
    Ok(SearchOutcome::AllUnavailable)
}

/// Locks a candidate, and returns it if it is still in one of the sources and suits the caller.
fn lock_if_available(
    cx: &mut Context,
    rank: Rank,
    sources: &[WorkSource],
    lock: Lock,
) -> Result<Option<Item>> {
    let Some(item) = items::live(&mut cx.tx, cx.org, [rank.item()], lock)?.pop() else {
        return Ok(None);
    };
    let edit = cx.edit(item);

    // The sources are asked about the item as it is stored. Whether it is endangered may have
    // changed since the balancer last looked, but that doesn't matter by now.
    let is_offered = sources.iter().any(|source| source.offers(&edit.old));
    let is_listed = edit.item.standing.lane.is_some();
    if is_offered && is_listed && edit.item.suits(cx.key, cx.user, cx.office) {
        Ok(Some(edit.old))
    } else {
        Ok(None)
    }
}
