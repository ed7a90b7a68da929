//! An office with its items in memory, on which the balancer can be run.

use std::convert::Infallible;

use dueline_domain::{
    Key,
    balancing::{Balancer, Capacity, Card, Lane, Lists, Move, Place, Rank, Tallies},
    office::{Absence, Office},
    release::Release,
    worklist::Item,
};
use jiff::Timestamp;
use serde_json::Value;

pub struct Floor {
    pub office: Office,
    pub absences: Vec<Absence>,
    pub items: Vec<Item>,
    pub now: Timestamp,
    /// How many items the balancer has read.
    pub reads: usize,
}

impl Floor {
    pub fn new(office: Office, now: Timestamp) -> Self {
        Self { office, absences: Vec::new(), items: Vec::new(), now, reads: 0 }
    }

    pub fn add(&mut self, fields: Value) -> &mut Item {
        self.items.push(crate::item(self.items.len() as i64, &self.office, self.now, fields));
        self.items.last_mut().unwrap()
    }

    /// Adds the first signature of someone's work.
    pub fn add_signature(&mut self, maker: &Key, fields: Value) {
        let work = crate::item(self.items.len() as i64, &self.office, self.now, fields);
        let mut release = Release::new(work.entity, &work.details, maker.clone(), self.now);
        release.start_signing(&self.office, self.now);
        self.items.push(release.next_item(work.id, &work.details, &self.office, self.now).unwrap());
    }

    pub fn absent(&mut self, user: &str, from: &str, until: &str) {
        let (id, from, until) = (dueline_domain::Id(0), from.parse().unwrap(), until.parse().unwrap());
        self.absences.push(Absence { id, user: crate::key(user), from, until, substitute: None });
    }

    pub fn capacities(&self) -> Vec<Capacity> {
        Capacity::of_everyone(&self.office, &self.absences, self.now)
    }

    pub fn balance(&mut self) -> Vec<Move> {
        let mut tallies = Tallies::default();
        for item in &mut self.items {
            item.reckon(&self.office, self.now);
            tallies.add(item);
        }
        let Ok(plan) =
            Balancer::new(&self.office.clone(), &tallies.iter().collect::<Vec<_>>()).plan(&self.capacities(), self);
        for step in plan.moves() {
            let item = &mut self.items[step.item.0 as usize];
            step.apply(item);
            item.reckon(&self.office, self.now);
        }
        plan.moves().collect()
    }

    /// With whom each item lies, or `-`.
    pub fn owners(&self) -> Vec<&str> {
        self.items
            .iter()
            .map(|item| item.assignee.as_deref().or(item.assigned_team.as_deref()).unwrap_or("-"))
            .collect()
    }
}

impl Lists for Floor {
    type Error = Infallible;

    fn lowest(&mut self, place: &Place, lane: &Lane, before: Rank, limit: usize) -> Result<Vec<Card>, Infallible> {
        let here = |item: &&Item| item.place().as_ref() == Some(place) && item.standing.lane.as_ref() == Some(lane);
        let mut cards: Vec<_> =
            self.items.iter().filter(|item| item.standing.movable).filter(here).map(Card::of).collect();
        cards.retain(|card| card.rank < before);
        cards.sort_by_key(|card| std::cmp::Reverse(card.rank));
        cards.truncate(limit);
        self.reads += cards.len();
        Ok(cards)
    }
}
