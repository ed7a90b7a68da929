//! Finds the first items of many lanes together, and reads as few of each lane as it can.

use dueline_domain::balancing::{AmountToSign, Lane, Rank};

use crate::{Result, Tx, column::fields, sql::Conditions};

pub(super) struct SearchedLane {
    pub lane: Lane,
    /// Signatures for more than this are left out.
    pub signing_limit: Option<AmountToSign>,
}

/// The smallest distinct ranks that have been seen, in order, and at most `limit` of them.
pub(super) struct BestRanks {
    pub ranks: Vec<Rank>,
    limit: usize,
}

impl BestRanks {
    pub fn new(limit: usize) -> Self {
        Self {
            ranks: Vec::new(),
            limit,
        }
    }

    pub fn extend(&mut self, ranks: impl IntoIterator<Item = Rank>) {
        self.ranks.extend(ranks);
        self.ranks.sort_unstable();
        self.ranks.dedup();
        self.ranks.truncate(self.limit);
    }

    /// Returns the last rank once there are `limit` of them. No greater rank can then get in.
    pub fn cutoff(&self) -> Option<Rank> {
        self.ranks.get(self.limit - 1).copied()
    }
}

/// Returns the first `limit` ranks below `before`, from all these lanes together.
///
/// It reads one item of each lane at first. Each further round reads more deeply, but only in the
/// lanes that may still have something better than what has been found.
pub(super) fn merge_lanes(
    tx: &mut Tx,
    conditions: &Conditions,
    lanes: &[SearchedLane],
    mut before: Rank,
    limit: usize,
) -> Result<Vec<Rank>> {
    let mut best = BestRanks::new(limit);
    let mut active_lanes: Vec<&SearchedLane> = lanes.iter().collect();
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
    lanes: &[&SearchedLane],
    before: Rank,
    depth: usize,
) -> Result<Vec<Found>> {
    let mut conditions = conditions.clone();
    conditions.with("rank < ?", &before);
    let limit = conditions.param(depth);

    // The comparison of the amounts is NULL for an item without one, and for a person without a limit.
    let sql = format!(
        "SELECT rank, input.number FROM items
         WHERE {} AND lane = input.lane
         AND coalesce(amount_to_sign <= input.signing_limit, true) ORDER BY rank LIMIT {limit}",
        conditions.sql
    );

    let input: Vec<_> = lanes
        .iter()
        .enumerate()
        .map(|(index, &searched)| fields![number: index, lane: &searched.lane, signing_limit: searched.signing_limit.as_ref()])
        .collect();
    tx.query_each(&sql, &conditions.params, &input, |row| {
        Ok(Found {
            rank: row.get()?,
            lane_index: row.get::<i64>()? as usize,
        })
    })
}
