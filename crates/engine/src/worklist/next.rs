use dueline_domain::{
    balancing::{Rank, WorkSource},
    office::Role,
    worklist::{Filter, Item, State},
};
use dueline_store::worklist::items::{self, Lock};

use super::{ItemView, find::best, work::claim_locked};
use crate::{Context, Result};

/// How many candidates are read at once, after the best has gone to someone else.
const RUNNERS_UP: usize = 32;

/// Holds the best item for the caller, if there is any.
pub fn next(cx: &mut Context) -> Result<Option<ItemView>> {
    cx.require_worker(&[Role::Clerk, Role::Admin])?;
    let covered = cx.covered()?;
    for sources in WorkSource::for_next(cx.key, cx.user, &covered, &cx.office.balancing) {
        // Passing over locked items keeps racing clerks from queueing. But a lock needn't be a claim, so the caller
        // waits for those before being told that there is nothing.
        let found = match first_free(cx, &sources, Lock::Skip)? {
            Found::Contested => first_free(cx, &sources, Lock::Wait)?,
            found => found,
        };
        if let Found::Item(item) = found {
            return claim_locked(cx, *item, &covered).map(Some);
        }
    }
    Ok(None)
}

enum Found {
    Item(Box<Item>),
    /// Others got to every candidate first.
    Contested,
    Nothing,
}

fn first_free(cx: &mut Context, sources: &[WorkSource], lock: Lock) -> Result<Found> {
    let open = Filter {
        state: Some(State::Open),
        ..Filter::default()
    };
    let mut ranks = best(cx, sources, &open, Rank::FIRST, 1)?;
    if ranks.is_empty() {
        return Ok(Found::Nothing);
    }
    while let Some(&last) = ranks.last() {
        for rank in ranks {
            let Some(item) = items::live(&mut cx.tx, cx.org, [rank.item()], lock)?.pop() else {
                continue;
            };
            let current = cx.edit(item);
            // Whether it is endangered may have changed since the manager last looked, and doesn't matter by now.
            let offered = sources.iter().any(|source| source.offers(&current.old))
                && current.item.standing.lane.is_some();
            if offered && current.item.suits(cx.key, cx.user, cx.office) {
                return Ok(Found::Item(Box::new(current.old)));
            }
        }
        ranks = best(cx, sources, &open, last, RUNNERS_UP)?;
    }
    Ok(Found::Contested)
}
