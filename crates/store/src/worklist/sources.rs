//! Finds the best items that a person could take, for their worklist and for their next item.
//!
//! Items that are unassigned or assigned to others are indexed by lane, then by rank. A search
//! reads the first item of each lane that the person may take from, and then goes on only in those
//! lanes that can still contribute. Its cost follows the number of those lanes, not the number of
//! items. The only index entries that it skips are signatures that the person made or has signed, and
//! those above their limit in the one band that the limit divides.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    balancing::{AmountToSign, Lane, Place, Rank, SignatureNeed, WorkSource},
    worklist::{Filter, Item},
};
use jiff::Timestamp;

use super::{
    lane_merge::{BestRanks, SearchedLane, merge_lanes},
    lists, text_search,
};
use crate::{Result, Tx, balancing::tallies::lanes_of, column::fields, sql::Conditions};

/// One person's search for work.
pub struct Search<'a> {
    pub org: Id,
    pub person: &'a Key,
    /// The entities to search in.
    pub entities: &'a [Key],
    /// Returns whether the person may take items from a lane.
    pub admits: &'a dyn Fn(&Lane) -> bool,
    /// Returns the most that the person may sign in a lane, unless they have no limit there.
    pub limit_in: &'a dyn Fn(&Lane) -> Option<AmountToSign>,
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

    /// Returns the first `limit` ranks in one source, and perhaps more. It may leave out those from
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
                return self.search_covered_list(tx, user, conditions, before, limit);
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

        self.search_lanes(tx, conditions, lanes, before, limit)
    }

    /// Returns the first ranks in some lanes, apart from the signatures that the person may not give.
    fn search_lanes(
        &self,
        tx: &mut Tx,
        mut conditions: Conditions,
        lanes: Vec<Lane>,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        // The column `barred` lists those who may not give a signature, each between spaces.
        let person = format!(" {} ", self.person);
        conditions.with(
            "(barred IS NULL OR replace(barred, ?, '') = barred)",
            person,
        );

        let mut searched = Vec::with_capacity(lanes.len());
        for lane in lanes {
            searched.push(SearchedLane {
                signing_limit: (self.limit_in)(&lane),
                lane,
            });
        }
        merge_lanes(tx, &conditions, &searched, before, limit)
    }

    /// Returns the first ranks on the list of someone for whom the person stands in. A list is indexed
    /// by rank and not by lane, so all its ordinary work is searched in one walk.
    fn search_covered_list<'c>(
        &self,
        tx: &mut Tx,
        user: &'c Key,
        mut conditions: Conditions<'c>,
        before: Rank,
        limit: usize,
    ) -> Result<Vec<Rank>> {
        let lanes = self.occupied_lanes(tx, &Place::User(user.clone()))?;
        let (of_work, of_signatures): (Vec<_>, Vec<_>) = lanes
            .into_iter()
            .partition(|lane| lane.need == SignatureNeed::Nothing);
        conditions
            .with("assignee = ?", user)
            .and("finished_at IS NULL AND state = 'open'");

        let mut ranks = self.search_lanes(tx, conditions.clone(), of_signatures, before, limit)?;
        if !of_work.is_empty() {
            conditions.among("lane IN (?)", &of_work);
            ranks.extend(first_ranks(tx, conditions, limit)?);
        }
        Ok(ranks)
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
        first_ranks(tx, conditions, limit)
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
            && AmountToSign::is_within(item.standing.amount_to_sign, (self.limit_in)(lane))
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

fn first_ranks(tx: &mut Tx, mut conditions: Conditions, limit: usize) -> Result<Vec<Rank>> {
    let limit = conditions.param(limit);
    let sql = format!(
        "SELECT rank FROM items WHERE {} ORDER BY rank LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, |row| row.get())
}
