//! A dry run: what the manager would do, worked out on a snapshot.

use std::collections::HashMap;

use dueline_domain::{
    Id,
    balancing::{Balancer, Card, Counts, Lane, Lists, Place, Plan, Rank, Tallies},
    limits::BULK_ENTRIES,
    worklist::Item,
};
use dueline_store::{
    balancing::{moves::StoredLists, tallies},
    worklist::{
        archive,
        items::{self, Lock},
    },
};

use super::{deal::count_waiting, upkeep};
use crate::{Context, Error, Result, ledger::Edit};

/// It opens, ranks anew and frees at most as many items as a bulk call takes, because it must keep them in memory.
pub(super) fn rehearse(cx: &mut Context) -> Result<(Plan, Counts)> {
    let due = items::due_for_review(&mut cx.tx, cx.org, cx.now, BULK_ENTRIES, Lock::None)?;
    let mut edits: HashMap<_, _> = due.into_iter().map(|item| (item.id, cx.edit(item))).collect();
    for item in upkeep::dead_holds(cx, BULK_ENTRIES)? {
        edits.insert(item.id, upkeep::free(cx, item)?);
    }
    let mut totals: Tallies = tallies::all(&mut cx.tx, cx.org)?.into_iter().collect();
    for Edit { old, item, .. } in edits.values() {
        totals.remove(old);
        totals.add(item);
    }
    let (capacities, totals) = (cx.capacities()?, totals.iter().collect::<Vec<_>>());

    let mut counts = count_waiting(&totals);
    edits.values().for_each(|edit| upkeep::count(edit, &mut counts));
    for (entity, finished) in archive::count_finished(&mut cx.tx, cx.org)? {
        counts.of(&entity).archived += finished;
    }
    let mut lists = Edited::new(StoredLists { tx: &mut cx.tx, org: cx.org }, &edits);
    let plan = Balancer::new(cx.office, &totals).plan(&capacities, &mut lists)?;
    plan.moves().for_each(|step| counts.count_move(&step));
    Ok((plan, counts))
}

/// The stored items, as they would be after some edits.
struct Edited<'a, 'c> {
    stored: StoredLists<'a, 'c>,
    edits: &'a HashMap<Id, Edit>,
    /// For each pile, how many of its stored items were edited, and the edited ones that now lie in it.
    piles: HashMap<(Place, Lane), (usize, Vec<Card>)>,
}

impl<'a, 'c> Edited<'a, 'c> {
    fn new(stored: StoredLists<'a, 'c>, edits: &'a HashMap<Id, Edit>) -> Self {
        let mut piles: HashMap<_, (usize, Vec<Card>)> = HashMap::new();
        let pile_of = |item: &Item| item.place().zip(item.standing.lane.clone()).filter(|_| item.standing.movable);
        for Edit { old, item, .. } in edits.values() {
            pile_of(old).into_iter().for_each(|pile| piles.entry(pile).or_default().0 += 1);
            pile_of(item).into_iter().for_each(|pile| piles.entry(pile).or_default().1.push(Card::of(item)));
        }
        Self { stored, edits, piles }
    }
}

impl Lists for Edited<'_, '_> {
    type Error = Error;

    fn lowest(&mut self, place: &Place, lane: &Lane, before: Rank, limit: usize) -> Result<Vec<Card>> {
        let (gone, come) =
            self.piles.get(&(place.clone(), lane.clone())).map_or((0, &[][..]), |(gone, come)| (*gone, come));
        let mut cards = self.stored.lowest(place, lane, before, limit.saturating_add(gone))?;
        cards.retain(|card| !self.edits.contains_key(&card.rank.item()));
        cards.extend(come.iter().filter(|card| card.rank < before).cloned());
        cards.sort_unstable_by_key(|card| std::cmp::Reverse(card.rank));
        cards.truncate(limit);
        Ok(cards)
    }
}
