//! Works out what a run of the balancer would do, on a snapshot and without storing anything.
//!
//! A real run stores its upkeep (opening items, ranking anew, freeing holds) before it plans. A dry
//! run makes those edits in memory, and shows the planner the stored items with the edits applied.

use std::{cmp::Reverse, collections::HashMap};

use dueline_domain::{
    Id,
    balancing::{
        Balancer, Candidate, Counts, Lane, MovableItems, Place, Plan, Rank, Tallies, Tally,
    },
    limits::BULK_ENTRIES,
    worklist::Item,
};
use dueline_store::{
    balancing::{moves::StoredMovableItems, tallies},
    worklist::{
        archive,
        items::{self, Lock},
    },
};

use super::{deal::count_waiting, take_back, upkeep};
use crate::{Context, Error, Result, ledger::Edit};

/// Returns the plan that a run would make, and the counts that it would report.
pub(super) fn dry_run(cx: &mut Context) -> Result<(Plan, Counts)> {
    let edits = upkeep_edits(cx)?;
    let tallies = tallies_after(cx, &edits)?;
    let capacities = cx.capacities()?;

    let mut counts = count_waiting(&tallies);
    for edit in edits.values() {
        upkeep::count_edit(edit, &mut counts);
    }
    for (entity, finished) in archive::count_finished(&mut cx.tx, cx.org)? {
        counts.of(&entity).archived += finished;
    }

    let stored = StoredMovableItems {
        tx: &mut cx.tx,
        org: cx.org,
    };
    let mut items = EditedItems::new(stored, &edits);
    let plan = Balancer::new(cx.office, &tallies).plan(&capacities, &mut items)?;
    for item_move in plan.moves() {
        counts.count_move(&item_move);
    }
    Ok((plan, counts))
}

/// Returns the edits that upkeep would store, by item. They must be kept in memory, so it reviews
/// at most as many items as a bulk call takes, and frees and takes back at most as many.
fn upkeep_edits(cx: &mut Context) -> Result<HashMap<Id, Edit>> {
    let mut edits = HashMap::new();
    for item in items::due_for_review(&mut cx.tx, cx.org, cx.now, BULK_ENTRIES, Lock::None)? {
        edits.insert(item.id, take_back::review(cx, item));
    }
    for item in upkeep::find_expired_holds(cx, BULK_ENTRIES)? {
        edits.insert(item.id, upkeep::free_hold(cx, item)?);
    }

    let mut to_take_back = take_back::find(cx)?;
    to_take_back.truncate(BULK_ENTRIES);
    for edit in take_back::edits(cx, &to_take_back, Lock::None)? {
        edits.insert(edit.item.id, edit);
    }
    Ok(edits)
}

/// Returns the tallies as they would be after the edits.
fn tallies_after(cx: &mut Context, edits: &HashMap<Id, Edit>) -> Result<Vec<Tally>> {
    let mut totals: Tallies = tallies::all(&mut cx.tx, cx.org)?.into_iter().collect();
    for edit in edits.values() {
        totals.remove(&edit.old);
        totals.add(&edit.item);
    }
    Ok(totals.iter().collect())
}

/// The stored movable items, as they would be after some edits.
struct EditedItems<'a, 'c> {
    stored: StoredMovableItems<'a, 'c>,
    edits: &'a HashMap<Id, Edit>,
    differences: HashMap<(Place, Lane), Difference>,
}

/// How the edits change the movable items of one place and lane.
#[derive(Default)]
struct Difference {
    /// How many of the stored items were edited, so that their rows are out of date.
    outdated: usize,
    /// The edited items that are here now.
    added: Vec<Candidate>,
}

impl<'a, 'c> EditedItems<'a, 'c> {
    fn new(stored: StoredMovableItems<'a, 'c>, edits: &'a HashMap<Id, Edit>) -> Self {
        let mut differences: HashMap<_, Difference> = HashMap::new();
        for edit in edits.values() {
            if let Some(before) = place_and_lane_if_movable(&edit.old) {
                differences.entry(before).or_default().outdated += 1;
            }
            if let Some(after) = place_and_lane_if_movable(&edit.item) {
                differences
                    .entry(after)
                    .or_default()
                    .added
                    .push(Candidate::of(&edit.item));
            }
        }
        Self {
            stored,
            edits,
            differences,
        }
    }
}

fn place_and_lane_if_movable(item: &Item) -> Option<(Place, Lane)> {
    if !item.standing.movable {
        return None;
    }
    Some((item.place()?, item.standing.lane.clone()?))
}

impl MovableItems for EditedItems<'_, '_> {
    type Error = Error;

    fn lowest(
        &mut self,
        place: &Place,
        lane: &Lane,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        let unchanged = Difference::default();
        let difference = self
            .differences
            .get(&(place.clone(), lane.clone()))
            .unwrap_or(&unchanged);

        // Enough rows are read that `limit` remain after the outdated ones are dropped.
        let rows_needed = limit.saturating_add(difference.outdated);
        let mut candidates = self.stored.lowest(place, lane, before, rows_needed)?;
        candidates.retain(|candidate| !self.edits.contains_key(&candidate.rank.item()));

        let added = difference
            .added
            .iter()
            .filter(|candidate| candidate.rank < before);
        candidates.extend(added.cloned());
        candidates.sort_unstable_by_key(|candidate| Reverse(candidate.rank));
        candidates.truncate(limit);
        Ok(candidates)
    }
}
