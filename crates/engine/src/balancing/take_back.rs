//! The part of upkeep that takes items back from people who can't do them, so that the same run
//! deals them to others. [`Item::cause_to_take_back`] has the rule.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    balancing::{Attendance, Cause, Place, Presence},
    worklist::Item,
};
use dueline_store::{
    balancing::{stuck, tallies},
    worklist::items::{self, Lock},
};

use crate::{Context, Result, ledger::Edit};

/// Returns the ids of the items that should be taken back, in order. It locks nothing.
pub(super) fn find(cx: &mut Context) -> Result<Vec<Id>> {
    let mut ids = BTreeSet::new();
    ids.extend(with_ineligible_people(cx)?);
    ids.extend(with_absent_people(cx)?);
    Ok(ids.into_iter().collect())
}

/// Returns the items of the lanes in which a person has fixed items that they may no longer do.
fn with_ineligible_people(cx: &mut Context) -> Result<Vec<Id>> {
    let mut ids = Vec::new();
    for tally in tallies::with_fixed_items(&mut cx.tx, cx.org)? {
        let owner = tally.place.user().and_then(|key| cx.office.users.get(key));
        if owner.is_some_and(|owner| tally.lane.admits(owner, cx.office).is_ok()) {
            continue;
        }
        let open = stuck::open_in(&mut cx.tx, cx.org, &tally.place, &tally.lane)?;
        ids.extend(open.iter().map(|item| item.rank.item()));
    }
    Ok(ids)
}

/// Returns the items that would be late by their person's return, and that a colleague can take.
fn with_absent_people(cx: &mut Context) -> Result<Vec<Id>> {
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);

    let mut ids = Vec::new();
    for (user, back_at) in attendance.away_too_long() {
        let presence = attendance.presence(user);
        let own_list = Place::User(user.clone());

        for (lane, listed) in stuck::to_begin_before(&mut cx.tx, user, back_at)? {
            let own_takers = attendance.takers(&own_list, &lane);
            let colleagues = attendance.takers(&Place::Waiting, &lane);
            for stuck::Listed { item, movable } in listed {
                // The planner moves the movable items of someone who is away for the rest of the day.
                let is_left_to_planner = movable && presence == Presence::Away;
                if !is_left_to_planner && own_takers.must_leave_to(&colleagues, &item, presence) {
                    ids.push(item.rank.item());
                }
            }
        }
    }
    Ok(ids)
}

/// Reads some of the items that [`find`] returned, and returns the edits that take back those for
/// which there is still a cause. It doesn't store them.
pub(super) fn edits(cx: &mut Context, ids: &[Id], lock: Lock) -> Result<Vec<Edit>> {
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);

    let mut edits = Vec::new();
    for item in items::live(&mut cx.tx, cx.org, ids.iter().copied(), lock)? {
        let mut edit = cx.edit(item);
        if let Some(cause) = edit.item.cause_to_take_back(&attendance) {
            take_back(cx, &mut edit, cause);
            edits.push(edit);
        }
    }
    Ok(edits)
}

/// Starts an edit of an item that is due for review, and takes the item back if its person may no
/// longer do it. If it is movable and its lane shows that, it is left to the planner, which moves it
/// in one step.
pub(super) fn review(cx: &Context, item: Item) -> Edit {
    let mut edit = cx.edit(item);
    let item = &edit.item;
    let is_left_to_planner =
        item.standing.movable && !item.exceeds_assignees_limit_within_band(cx.office);
    if !is_left_to_planner && item.is_with_someone_ineligible(cx.office) {
        take_back(cx, &mut edit, Cause::Ineligible);
    }
    edit
}

pub(super) fn take_back(cx: &Context, edit: &mut Edit, cause: Cause) {
    let change = edit.item.take_back(cause);
    edit.changes.push(change);
    edit.item.recompute(cx.office, cx.now);
}
