//! Finds the unassigned work that nobody can take today, so that the Board can warn of it.

use dueline_domain::{
    Key,
    balancing::{Capacity, Lane, MovableItems, Place, Presence, Rank, SignatureNeed},
};
use dueline_store::balancing::moves::StoredMovableItems;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Result};

/// How many of a lane's signatures are checked for having nobody left to give them. Each has to be
/// read, so in a longer lane the Board's count of them may be too low.
const MAX_SIGNATURES_CHECKED: usize = 200;

/// A group of like items that nobody can take today, with the reason.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Stuck {
    pub entity: Key,
    pub action: Option<Key>,
    pub team: Option<Key>,
    pub items: i64,
    pub reason: String,
}

/// Returns those of a lane's `unassigned` items that are stuck, or `None` if none are.
/// `capacities` has one entry for each of the office's users, in their order.
pub(super) fn find_stuck(
    cx: &mut Context,
    capacities: &[Capacity],
    lane: Lane,
    unassigned: i64,
) -> Result<Option<Stuck>> {
    let mut anyone_is_eligible = false;
    let mut available = Vec::new();
    for ((key, user), capacity) in cx.office.users.iter().zip(capacities) {
        if lane.admits(user, cx.office).is_ok() {
            anyone_is_eligible = true;
            if capacity.presence != Presence::Away {
                available.push(key);
            }
        }
    }

    let (items, reason) = if !anyone_is_eligible {
        (unassigned, lane.unmet())
    } else if available.is_empty() {
        (
            unassigned,
            "everyone who is eligible is away today".to_owned(),
        )
    } else if lane.need == SignatureNeed::Nothing {
        // These are not signatures, so anyone who is eligible and present can take them.
        return Ok(None);
    } else {
        let reason = "all who could sign today made the work, or have signed already";
        (count_unsignable(cx, &lane, &available)?, reason.to_owned())
    };

    if items <= 0 {
        return Ok(None);
    }
    Ok(Some(Stuck {
        entity: lane.entity,
        action: lane.action,
        team: lane.team,
        items,
        reason,
    }))
}

/// Counts a lane's signatures that none of the `available` people may give.
///
/// It looks only at those that wait for the balancer, and not at any in the pool. Of those, it
/// checks the [`MAX_SIGNATURES_CHECKED`] least important, so the count never exceeds that number.
fn count_unsignable(cx: &mut Context, lane: &Lane, available: &[&Key]) -> Result<i64> {
    let mut stored = StoredMovableItems {
        tx: &mut cx.tx,
        org: cx.org,
    };
    let checked = stored.lowest(&Place::Waiting, lane, Rank::LAST, MAX_SIGNATURES_CHECKED)?;

    let unsignable = checked
        .iter()
        .filter_map(|candidate| candidate.slot.as_ref())
        .filter(|slot| available.iter().all(|user| slot.admits(user).is_err()))
        .count();
    Ok(unsignable as i64)
}
