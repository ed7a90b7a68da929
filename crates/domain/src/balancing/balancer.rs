//! The entry point for distribution: it takes an office's tallies, and returns a [`Plan`].

use std::collections::BTreeMap;

use super::{
    Capacity, Count, Lane, MovableItems, Place, Plan, Tally,
    assignees::{Assignees, LaneId},
    planner::Planner,
};
use crate::{office::Office, worklist::Item};

/// An office's people and tallies, from which plans are made.
///
/// The server builds a new one for each run. A simulation saves that work: it keeps one, and
/// updates it with [`Self::add`] and [`Self::remove`].
pub struct Balancer<'a> {
    assignees: Assignees<'a>,
    /// For each assignee, the tallies of the lanes in which it has movable items.
    movable: Vec<BTreeMap<LaneId, Count>>,
}

impl<'a> Balancer<'a> {
    pub fn new(office: &'a Office, tallies: &[Tally]) -> Self {
        let mut balancer = Self {
            assignees: Assignees::new(office),
            movable: Vec::new(),
        };
        for tally in tallies {
            balancer.book(&tally.place, &tally.lane, tally.count);
        }
        balancer
    }

    /// Adds an item to the tallies. An item that is on no list is ignored.
    pub fn add(&mut self, item: &Item) {
        self.book_item(item, 1);
    }

    /// Reverses [`Self::add`].
    pub fn remove(&mut self, item: &Item) {
        self.book_item(item, -1);
    }

    /// Adds an item to the tallies if `sign` is 1, and removes it if `sign` is -1.
    pub(crate) fn book_item(&mut self, item: &Item, sign: i64) {
        if let Some(place) = item.place()
            && let Some(lane) = &item.standing.lane
        {
            let seconds = item.terms.takes.seconds();
            let change = Count::for_one_item(sign, seconds, item.standing.movable);
            self.book(&place, lane, change);
        }
    }

    /// Applies a change to the load of a place, and to its tally for a lane.
    fn book(&mut self, place: &Place, lane: &Lane, change: Count) {
        let assignee = self.assignees.register_place(place);
        self.assignees.add_load(assignee, change.seconds);
        if change.movable == 0 {
            return;
        }

        let lane = self.assignees.register_lane(lane);
        self.movable
            .resize_with(self.assignees.all.len(), BTreeMap::new);
        let count = self.movable[assignee].entry(lane).or_insert(Count::NONE);
        count.add(change);
        if count.movable == 0 {
            self.movable[assignee].remove(&lane);
        }
    }

    /// Plans one run. It deals the items that are unassigned or whose assignee can't do them
    /// today, and then relieves the overloaded. `capacities` has one entry for each of the
    /// office's users, in their order.
    ///
    /// The moves are not applied to this balancer's tallies. That is left to the caller.
    pub fn plan<M: MovableItems>(
        &mut self,
        capacities: &[Capacity],
        items: &mut M,
    ) -> Result<Plan, M::Error> {
        self.assignees.set_capacities(capacities);
        self.movable
            .resize_with(self.assignees.all.len(), BTreeMap::new);

        // The planner changes the loads as it goes. They are restored even if it fails.
        let loads: Vec<_> = self
            .assignees
            .all
            .iter()
            .map(|assignee| assignee.load)
            .collect();
        let outcome = Planner::new(&mut self.assignees, &self.movable, items).plan();
        for (assignee, load) in self.assignees.all.iter_mut().zip(loads) {
            assignee.load = load;
        }
        let plan = outcome?;

        for correction in &plan.corrections {
            let assignee = self.assignees.register_place(&correction.place);
            let lane = self.assignees.register_lane(&correction.lane);
            self.movable[assignee].insert(lane, correction.count);
        }
        Ok(plan)
    }
}
