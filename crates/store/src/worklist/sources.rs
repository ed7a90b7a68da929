//! The best items that a person could take, found without passing over any that they can't.
//!
//! What lies with others or with nobody is indexed by lane, then rank. A search reads the head of each lane that the
//! person may take from, and then goes on only in those lanes that can still contribute. Its cost follows the number
//! of those lanes, not the number of items. It passes over only those signatures that the person made or has signed.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    balancing::{Lane, Place, Rank, Shelf},
    worklist::{Filter, Item},
};
use jiff::Timestamp;

use super::lists::conditions;
use crate::{
    Result, Tx,
    balancing::tallies::lanes_of,
    column::{Fields, fields},
    sql::Conditions,
};

/// One person's search.
pub struct Search<'a> {
    pub org: Id,
    pub person: &'a Key,
    pub entities: &'a [Key],
    /// Whether the person may take from a lane.
    pub admits: &'a dyn Fn(&Lane) -> bool,
    pub filter: &'a Filter,
    pub now: Timestamp,
}

impl Search<'_> {
    /// The first `limit` ranks after `after` on all these shelves together.
    pub fn best(&self, tx: &mut Tx, shelves: &[Shelf], after: Rank, limit: usize) -> Result<Vec<Rank>> {
        let mut all = conditions(self.filter, self.now);
        all.with("rank > ?", &after);
        if let Some(items) = super::words::find(tx, self.org, "items", self.filter, &all)? {
            let shelved = items.iter().filter(|item| shelves.iter().any(|shelf| self.finds(shelf, item)));
            return Ok(BTreeSet::from_iter(shelved.map(|item| item.standing.rank)).into_iter().take(limit).collect());
        }
        let mut best: Vec<Rank> = Vec::new();
        for shelf in shelves {
            let mut only = all.clone();
            let until = best.get(limit - 1).copied().unwrap_or(Rank::LAST);
            let found = match shelf {
                Shelf::Own(user) => {
                    only.with("assignee = ?", user).among("entity IN (?)", self.entities);
                    let limit = only.and("finished_at IS NULL AND lane IS NOT NULL").param(limit);
                    let sql = format!("SELECT rank FROM items WHERE {} ORDER BY rank LIMIT {limit}", only.sql);
                    tx.query(&sql, &only.params, |row| row.get())?
                }
                Shelf::Covered(user) => {
                    let lanes = self.occupied_lanes(tx, &Place::User(user.clone()))?;
                    only.with("assignee = ?", user).and("finished_at IS NULL AND state = 'open'");
                    self.merge(tx, only, &lanes, until, limit)?
                }
                Shelf::Unassigned(place) => {
                    let lanes = self.occupied_lanes(tx, place)?;
                    only.with("org = ?", self.org).with("place = ?", place).and("assignee IS NULL");
                    self.merge(tx, only, &lanes, until, limit)?
                }
                Shelf::Dealt { endangered } => {
                    let lanes = self.lanes(tx, "lanes", Conditions::new("true"))?;
                    only.with("org = ?", self.org).with("endangered = ?", *endangered);
                    only.and("assignment = 'automatic' AND state = 'open'");
                    self.merge(tx, only, &lanes, until, limit)?
                }
            };
            best.extend(found);
            best.sort_unstable();
            best.dedup();
            best.truncate(limit);
        }
        Ok(best)
    }

    /// What the queries of [`Self::best`] ask, of an item that is at hand.
    fn finds(&self, shelf: &Shelf, item: &Item) -> bool {
        let Some(lane) = item.standing.lane.as_ref().filter(|lane| self.entities.contains(&lane.entity)) else {
            return false;
        };
        match shelf {
            Shelf::Own(user) => item.assignee.as_ref() == Some(user),
            _ => {
                shelf.offers(item)
                    && (self.admits)(lane)
                    && item.slot.as_ref().is_none_or(|slot| slot.admits(self.person).is_ok())
            }
        }
    }

    fn occupied_lanes(&self, tx: &mut Tx, place: &Place) -> Result<Vec<Lane>> {
        let mut occupied = Conditions::new("items > 0");
        occupied.with("place = ?", place);
        self.lanes(tx, "tallies", occupied)
    }

    /// The lanes in a table that the person may take from.
    fn lanes(&self, tx: &mut Tx, table: &str, mut only: Conditions) -> Result<Vec<Lane>> {
        only.with("org = ?", self.org).and("lane >= input.low AND lane < input.high");
        let ranges: Vec<_> =
            self.entities.iter().map(lanes_of).map(|(low, high)| fields![low: low, high: high]).collect();
        let mut lanes =
            tx.query_each(&format!("SELECT lane FROM {table} WHERE {}", only.sql), &only.params, &ranges, |row| {
                row.get()
            })?;
        lanes.retain(self.admits);
        Ok(lanes)
    }

    /// At least the first `limit` ranks before `until` in these lanes.
    fn merge(&self, tx: &mut Tx, mut only: Conditions, lanes: &[Lane], until: Rank, limit: usize) -> Result<Vec<Rank>> {
        only.with("(barred IS NULL OR replace(barred, ?, '') = barred)", format!(" {} ", self.person));
        let (mut lanes, mut until, mut depth, mut best) = (Vec::from_iter(lanes), until, 1, Vec::new());
        while !lanes.is_empty() {
            let found = firsts(tx, &only, lanes.iter().copied(), until, depth)?;
            best.extend(found.iter().map(|(rank, _)| *rank));
            best.sort_unstable();
            best.dedup();
            best.truncate(limit);
            // Nothing that ranks after `limit` others can be among the first `limit`.
            until = best.get(limit - 1).copied().unwrap_or(until);
            let mut counts = vec![0; lanes.len()];
            found.iter().filter(|(rank, _)| *rank < until).for_each(|(_, lane)| counts[*lane as usize] += 1);
            lanes = lanes
                .into_iter()
                .zip(counts)
                .filter(|(_, count)| *count == depth && depth < limit)
                .map(|(lane, _)| lane)
                .collect();
            depth = (depth * 4).max(2 * limit / lanes.len().max(1)).min(limit);
        }
        Ok(best)
    }
}

/// The first ranks in each lane, each with the position of its lane.
fn firsts<'a>(
    tx: &mut Tx,
    only: &Conditions,
    lanes: impl Iterator<Item = &'a Lane>,
    until: Rank,
    limit: usize,
) -> Result<Vec<(Rank, i64)>> {
    let mut only = only.clone();
    let limit = only.with("rank < ?", &until).param(limit);
    let sql = format!(
        "SELECT rank, input.number FROM items WHERE {} AND lane = input.lane ORDER BY rank LIMIT {limit}",
        only.sql
    );
    let lanes: Vec<Fields> = lanes.enumerate().map(|(number, lane)| fields![number: number, lane: lane]).collect();
    tx.query_each(&sql, &only.params, &lanes, |row| Ok((row.get()?, row.get()?)))
}
