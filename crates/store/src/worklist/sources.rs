//! Finds the best items that a person could take, for their worklist and for their next item.
//!
//! Items that are unassigned or assigned to others are indexed by lane, then by rank. A search
//! reads the first item of each lane that the person may take from, and then goes on only in those
//! lanes that can still contribute. Its cost follows the number of those lanes, not the number of
//! items. The only rows that it reads and skips are signatures that the person made or has signed.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    balancing::{Lane, Place, Rank, WorkSource},
    worklist::{Filter, Item},
};
use jiff::Timestamp;

use super::{lists, text_search};
use crate::{Result, Tx, balancing::tallies::lanes_of, column::fields, sql::Conditions};

/// One person's search for work.
pub struct Search<'a> {
    pub org: Id,
    pub person: &'a Key,
    /// The entities to search in.
    pub entities: &'a [Key],
    /// Returns whether the person may take items from a lane.
    pub admits: &'a dyn Fn(&Lane) -> bool,
    pub filter: &'a Filter,
    pub now: Timestamp,
}

impl Search<'_> {
    /// Returns the first `limit` ranks after `after`, from all these sources together. A rank
    /// holds the id of its item.
    pub fn best(
        &self,
        tx: &mut Tx,
        sources: &[WorkSource],
        after: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        let after = lists::start_of_ranks(self.filter, after);
        let mut conditions = lists::conditions(self.org, self.filter, self.now);
        conditions.with("rank > ?", &after);

        // If the filter has a rare word, the few items that have it are checked in memory.
        if let Some(items) = text_search::find(tx, self.org, "items", self.filter, &conditions)? {
            let ranks: BTreeSet<_> = items
                .iter()
                .filter(|item| sources.iter().any(|source| self.is_match(source, item)))
                .map(|item| item.standing.rank)
                .collect();
            return Ok(ranks.into_iter().take(limit).collect());
        }

        let mut best = BestRanks::new(limit);
        for source in sources {
            let before = best.cutoff().unwrap_or(Rank::LAST);
            let found = self.search_source(tx, source, &conditions, before, limit)?;
            best.extend(found);
        }
        Ok(best.ranks)
    }

    /// Returns up to `limit` of the first ranks in one source. It may leave out those from
    /// `before` on, as the caller has enough better ones.
    fn search_source(
        &self,
        tx: &mut Tx,
        source: &WorkSource,
        conditions: &Conditions,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        let mut conditions = conditions.clone();
        let lanes = match source {
            WorkSource::Own(user) => return self.search_own_list(tx, user, conditions, limit),
            WorkSource::OwnUnpaused(user) => {
                conditions.with("(paused_by IS NULL OR paused_by <> ?)", user);
                return self.search_own_list(tx, user, conditions, limit);
            }
            // A waiting item is in no lane, so it is found only by its person.
            WorkSource::Covered(user) if self.filter.waiting == Some(true) => {
                return self.search_own_list(tx, user, conditions, limit);
            }
            _ if self.filter.waiting == Some(true) => return Ok(Vec::new()),
            WorkSource::Covered(user) => {
                conditions
                    .with("assignee = ?", user)
                    .and("finished_at IS NULL AND state = 'open'");
                self.occupied_lanes(tx, &Place::User(user.clone()))?
            }
            WorkSource::Unassigned(place) => {
                conditions
                    .with("org = ?", self.org)
                    .with("place = ?", place)
                    .and("assignee IS NULL");
                self.occupied_lanes(tx, place)?
            }
            WorkSource::Dealt { endangered } => {
                conditions
                    .with("org = ?", self.org)
                    .with("endangered = ?", *endangered)
                    .and("assignment = 'automatic' AND state = 'open'");
                self.admitted_lanes(tx, "lanes", Conditions::new("true"))?
            }
        };

        // The column `barred` lists those who may not give a signature, each between spaces.
        let person = format!(" {} ", self.person);
        conditions.with(
            "(barred IS NULL OR replace(barred, ?, '') = barred)",
            person,
        );
        merge_lanes(tx, &conditions, &lanes, before, limit)
    }

    /// Returns the first ranks on a person's own list, which has items of any lane, and their
    /// waiting items.
    fn search_own_list<'c>(
        &'c self,
        tx: &mut Tx,
        user: &'c Key,
        mut conditions: Conditions<'c>,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        conditions
            .with("assignee = ?", user)
            .among("entity IN (?)", self.entities)
            .and("finished_at IS NULL")
            .with("(lane IS NOT NULL OR rank > ?)", &Rank::BEFORE_WAITING)
            .with("rank < ?", lists::end_of_ranks(self.filter));
        let limit = conditions.param(limit);
        let sql = format!(
            "SELECT rank FROM items WHERE {} ORDER BY rank LIMIT {limit}",
            conditions.sql
        );
        tx.query(&sql, &conditions.params, |row| row.get())
    }

    /// Tests an item in memory for the same conditions as the SQL of [`Self::search_source`].
    fn is_match(&self, source: &WorkSource, item: &Item) -> bool {
        if !self.entities.contains(&item.entity) {
            return false;
        }
        if let WorkSource::Own(user) = source {
            let is_shown = item.standing.lane.is_some() || item.phase().is_waiting();
            return is_shown && item.assignee.as_ref() == Some(user);
        }
        if let WorkSource::Covered(user) = source
            && self.filter.waiting == Some(true)
        {
            return item.assignee.as_ref() == Some(user);
        }
        let Some(lane) = &item.standing.lane else {
            return false;
        };

        source.offers(item)
            && (self.admits)(lane)
            && item
                .slot
                .as_ref()
                .is_none_or(|slot| slot.admits(self.person).is_ok())
    }

    /// Returns the lanes that have items in a place, and that the person may take from.
    fn occupied_lanes(&self, tx: &mut Tx, place: &Place) -> Result<Vec<Lane>> {
        let mut conditions = Conditions::new("items > 0");
        conditions.with("place = ?", place);
        self.admitted_lanes(tx, "tallies", conditions)
    }

    /// Returns the lanes that the person may take from, of the rows in `table` that meet
    /// `conditions`.
    fn admitted_lanes(
        &self,
        tx: &mut Tx,
        table: &str,
        mut conditions: Conditions,
    ) -> Result<Vec<Lane>> {
        conditions
            .with("org = ?", self.org)
            .and("lane >= input.low AND lane < input.high");
        let sql = format!("SELECT lane FROM {table} WHERE {}", conditions.sql);
        let entity_ranges: Vec<_> = self
            .entities
            .iter()
            .map(lanes_of)
            .map(|(low, high)| fields![low: low, high: high])
            .collect();

        let mut lanes = tx.query_each(&sql, &conditions.params, &entity_ranges, |row| row.get())?;
        lanes.retain(self.admits);
        Ok(lanes)
    }
}

/// The smallest distinct ranks that have been seen, in order, and at most `limit` of them.
struct BestRanks {
    ranks: Vec<Rank>,
    limit: usize,
}

impl BestRanks {
    fn new(limit: usize) -> Self {
        Self {
            ranks: Vec::new(),
            limit,
        }
    }

    fn extend(&mut self, ranks: impl IntoIterator<Item = Rank>) {
        self.ranks.extend(ranks);
        self.ranks.sort_unstable();
        self.ranks.dedup();
        self.ranks.truncate(self.limit);
    }

    /// Returns the last rank once there are `limit` of them. No greater rank can then get in.
    fn cutoff(&self) -> Option<Rank> {
        self.ranks.get(self.limit - 1).copied()
    }
}

/// Returns the first `limit` ranks below `before`, from all these lanes together.
///
/// It reads one item of each lane at first. Each further round reads more deeply, but only in the
/// lanes that may still have something better than what has been found.
fn merge_lanes(
    tx: &mut Tx,
    conditions: &Conditions,
    lanes: &[Lane],
    mut before: Rank,
    limit: usize,
) -> Result<Vec<Rank>> {
    let mut best = BestRanks::new(limit);
    let mut active_lanes: Vec<&Lane> = lanes.iter().collect();
    let mut depth = 1;

    while !active_lanes.is_empty() {
        let found = first_in_each_lane(tx, conditions, &active_lanes, before, depth)?;
        best.extend(found.iter().map(|found| found.rank));
        if depth >= limit {
            break;
        }
        before = best.cutoff().unwrap_or(before);

        // A lane may have more to give only if it filled the whole depth with useful ranks.
        let mut useful_per_lane = vec![0; active_lanes.len()];
        for found in found.iter().filter(|found| found.rank < before) {
            useful_per_lane[found.lane_index] += 1;
        }
        active_lanes = active_lanes
            .into_iter()
            .zip(useful_per_lane)
            .filter(|&(_, useful)| useful == depth)
            .map(|(lane, _)| lane)
            .collect();

        let twice_the_even_share = 2 * limit / active_lanes.len().max(1);
        depth = (depth * 4).max(twice_the_even_share).min(limit);
    }
    Ok(best.ranks)
}

/// A rank that was found, and the index of its lane among those that were searched.
struct Found {
    rank: Rank,
    lane_index: usize,
}

/// Returns the first `depth` ranks below `before` in each of the lanes.
fn first_in_each_lane(
    tx: &mut Tx,
    conditions: &Conditions,
    lanes: &[&Lane],
    before: Rank,
    depth: usize,
) -> Result<Vec<Found>> {
    let mut conditions = conditions.clone();
    conditions.with("rank < ?", &before);
    let limit = conditions.param(depth);
    let sql = format!(
        "SELECT rank, input.number FROM items
         WHERE {} AND lane = input.lane ORDER BY rank LIMIT {limit}",
        conditions.sql
    );

    let input: Vec<_> = lanes
        .iter()
        .enumerate()
        .map(|(index, &lane)| fields![number: index, lane: lane])
        .collect();
    tx.query_each(&sql, &conditions.params, &input, |row| {
        Ok(Found {
            rank: row.get()?,
            lane_index: row.get::<i64>()? as usize,
        })
    })
}
