//! An office with its items in a vector, on which tests can run the balancer without a database.

use std::{cmp::Reverse, convert::Infallible};

use dueline_domain::{
    Id, Key,
    balancing::{
        Balancer, Candidate, Capacity, Lane, MovableItems, Move, Place, Rank, Tallies, Why,
    },
    office::{Absence, Office},
    release::Release,
    worklist::Item,
};
use jiff::Timestamp;
use serde_json::Value;

use crate::{item, key};

pub struct Fixture {
    pub office: Office,
    pub absences: Vec<Absence>,
    /// Each item's id is its index here.
    pub items: Vec<Item>,
    pub now: Timestamp,
    /// How many items the balancer has read.
    pub reads: usize,
    /// How many times it has asked for items.
    pub queries: usize,
}

impl Fixture {
    pub fn new(office: Office, now: Timestamp) -> Self {
        Self {
            office,
            absences: Vec::new(),
            items: Vec::new(),
            now,
            reads: 0,
            queries: 0,
        }
    }

    /// Adds an item with the given fields of the API's new item.
    pub fn add(&mut self, fields: Value) {
        let item = self.next_item(fields);
        self.items.push(item);
    }

    /// Adds the item that asks for the first signature of someone's work.
    pub fn add_signature(&mut self, maker: &Key, fields: Value) {
        let work = self.next_item(fields);
        let mut release = Release::new(work.entity, &work.details, maker.clone(), self.now);
        release.start_signing(&self.office, self.now);

        let signature = release
            .next_item(work.id, &work.details, &self.office, self.now)
            .unwrap();
        self.items.push(signature);
    }

    fn next_item(&self, fields: Value) -> Item {
        item(self.items.len() as i64, &self.office, self.now, fields)
    }

    /// Adds an absence. `from` and `until` are dates or instants.
    pub fn add_absence(&mut self, user: &str, from: &str, until: &str) {
        self.absences.push(Absence {
            id: Id::UNSAVED,
            user: key(user),
            from: from.parse().unwrap(),
            until: until.parse().unwrap(),
            substitute: None,
        });
    }

    pub fn capacities(&self) -> Vec<Capacity> {
        Capacity::of_everyone(&self.office, &self.absences, self.now)
    }

    /// Runs the balancer as the server does, applies its moves, and returns them.
    pub fn balance(&mut self) -> Vec<Move> {
        let mut tallies = Tallies::default();
        for item in &mut self.items {
            item.recompute(&self.office, self.now);
            tallies.add(item);
        }
        let tallies: Vec<_> = tallies.iter().collect();

        let office = self.office.clone();
        let capacities = self.capacities();
        let Ok(plan) = Balancer::new(&office, &tallies).plan(&capacities, self);

        for item_move in plan.moves() {
            let item = &mut self.items[item_move.item.0 as usize];
            item_move.apply(item);
            item.recompute(&self.office, self.now);
        }
        plan.moves().collect()
    }

    /// Returns the user or team that each item is assigned to, or `-` for nobody.
    pub fn assignees(&self) -> Vec<&str> {
        self.items
            .iter()
            .map(|item| {
                item.assignee
                    .as_deref()
                    .or(item.assigned_team.as_deref())
                    .unwrap_or("-")
            })
            .collect()
    }

    /// Explains the item at `index`, given the balancer's last move of it.
    pub fn why(&self, index: usize, last_move: Option<&Move>) -> Why {
        let reason = last_move.map(|last_move| last_move.grounds.clone());
        Why::of(
            &self.items[index],
            &self.office,
            &self.capacities(),
            reason,
            self.now,
        )
    }
}

impl Fixture {
    /// Returns the least important of the movable items in a place that `is_wanted` accepts.
    fn query(
        &mut self,
        place: &Place,
        limit: usize,
        is_wanted: impl Fn(&Item) -> bool,
    ) -> Vec<&Item> {
        let mut items: Vec<_> = self
            .items
            .iter()
            .filter(|item| item.standing.movable && item.place().as_ref() == Some(place))
            .filter(|item| is_wanted(item))
            .collect();
        items.sort_by_key(|item| Reverse(item.standing.rank));
        items.truncate(limit);

        self.queries += 1;
        self.reads += items.len();
        items
    }
}

impl MovableItems for Fixture {
    type Error = Infallible;

    fn lowest(
        &mut self,
        place: &Place,
        lane: &Lane,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Candidate>, Infallible> {
        let items = self.query(place, limit, |item| {
            item.standing.rank < before && item.standing.lane.as_ref() == Some(lane)
        });
        Ok(items.into_iter().map(Candidate::of).collect())
    }

    fn lowest_of_person(
        &mut self,
        user: &Key,
        limit: usize,
    ) -> Result<Option<Vec<(Lane, Candidate)>>, Infallible> {
        let items = self.query(&Place::User(user.clone()), limit, |_| true);
        let with_lane = |item: &Item| (item.standing.lane.clone().unwrap(), Candidate::of(item));
        Ok(Some(items.into_iter().map(with_lane).collect()))
    }
}
