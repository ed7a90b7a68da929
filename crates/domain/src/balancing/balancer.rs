use std::collections::BTreeMap;

use super::{
    Capacity, Count, Lane, Lists, Place, Plan, Tally,
    assignees::{Desks, LaneId},
    plan::Table,
};
use crate::{office::Office, worklist::Item};

/// An office's people and tallies, from which plans are made. The server fills one for each run. A simulation keeps one
/// up to date, and so spares itself that.
pub struct Balancer<'a> {
    desks: Desks<'a>,
    /// For each desk, the lanes in which it has movable items.
    movable: Vec<BTreeMap<LaneId, Count>>,
}

impl<'a> Balancer<'a> {
    pub fn new(office: &'a Office, tallies: &[Tally]) -> Self {
        let mut balancer = Self { desks: Desks::new(office), movable: Vec::new() };
        tallies.iter().for_each(|Tally { place, lane, count }| balancer.book(place, lane, *count));
        balancer
    }

    /// Adds an item to the tallies or, with a `sign` of -1, takes it out.
    pub fn count(&mut self, item: &Item, sign: i64) {
        if let Some((place, lane)) = item.place().zip(item.standing.lane.as_ref()) {
            self.book(&place, lane, Count::of(sign, item.terms.takes.seconds(), item.standing.movable));
        }
    }

    fn book(&mut self, place: &Place, lane: &Lane, change: Count) {
        let desk = self.desks.desk(place);
        self.desks.book(desk, change.seconds);
        if change.movable != 0 {
            let lane = self.desks.lane(lane);
            self.movable.resize_with(self.desks.all.len(), BTreeMap::new);
            let count = self.movable[desk].entry(lane).or_insert(Count::NONE);
            count.add(change);
            if count.movable == 0 {
                self.movable[desk].remove(&lane);
            }
        }
    }

    /// Deals what has nobody and what lies with someone who can't do it today, and then relieves the overloaded. The
    /// moves are not booked. `capacities` has one entry for each of the office's users, in their order.
    pub fn plan<L: Lists>(&mut self, capacities: &[Capacity], lists: &mut L) -> Result<Plan, L::Error> {
        self.desks.set_capacities(capacities);
        self.movable.resize_with(self.desks.all.len(), BTreeMap::new);
        let loads: Vec<_> = self.desks.all.iter().map(|desk| desk.load).collect();
        let plan = Table::new(&mut self.desks, &self.movable, lists).plan();
        self.desks.all.iter_mut().zip(loads).for_each(|(desk, load)| desk.load = load);
        for Tally { place, lane, count } in plan.iter().flat_map(|plan| &plan.corrections) {
            let (desk, lane) = (self.desks.desk(place), self.desks.lane(lane));
            self.movable[desk].insert(lane, *count);
        }
        plan
    }
}
