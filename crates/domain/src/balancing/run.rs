//! What one run of the balancer did, as it is kept in the log of runs.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Move, Place};
use crate::Key;

/// The record of one run of the balancer.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub started_at: Timestamp,
    pub milliseconds: i64,
    pub counts: Counts,
}

/// What the balancer did in each entity. The entities are kept apart, so that each person can be
/// told about their own alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts(BTreeMap<Key, Done>);

/// How many items the balancer did each thing to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Done {
    /// Scheduled items whose time had come.
    pub opened: i64,
    pub holds_freed: i64,
    /// Finished items that were moved out of the live table.
    pub archived: i64,
    /// Finished items that were past their retention.
    pub purged: i64,
    pub reranked: i64,
    pub deadlines_recomputed: i64,
    /// Items that had nobody, and now have.
    pub dealt: i64,
    /// Items that were taken from someone.
    pub moved: i64,
    /// Items for which nobody was found.
    pub unassigned: i64,
}

impl Counts {
    /// Returns an entity's counts, to add to them. They start at zero.
    pub fn of(&mut self, entity: &Key) -> &mut Done {
        self.0.entry(entity.clone()).or_default()
    }

    /// Counts one move. `unassigned` must have started as the number of waiting items.
    pub fn count_move(&mut self, item_move: &Move) {
        let done = self.of(&item_move.lane.entity);
        if item_move.from == Place::Waiting {
            done.dealt += 1;
            done.unassigned -= 1;
        } else {
            done.moved += 1;
        }
        if item_move.to == Place::Waiting {
            done.unassigned += 1;
        }
    }

    /// Adds `other` to these counts, entity by entity.
    pub fn merge(&mut self, other: &Self) {
        for (entity, done) in &other.0 {
            let sum = self.of(entity);
            *sum = sum.plus(done);
        }
    }

    /// Returns the sum over all entities.
    pub fn total(&self) -> Done {
        self.0.values().fold(Done::default(), Done::plus)
    }

    /// Returns the sum over the given entities.
    pub fn within(&self, entities: &[Key]) -> Done {
        entities
            .iter()
            .filter_map(|entity| self.0.get(entity))
            .fold(Done::default(), Done::plus)
    }
}

impl Done {
    fn plus(self, other: &Self) -> Self {
        Self {
            opened: self.opened + other.opened,
            holds_freed: self.holds_freed + other.holds_freed,
            archived: self.archived + other.archived,
            purged: self.purged + other.purged,
            reranked: self.reranked + other.reranked,
            deadlines_recomputed: self.deadlines_recomputed + other.deadlines_recomputed,
            dealt: self.dealt + other.dealt,
            moved: self.moved + other.moved,
            unassigned: self.unassigned + other.unassigned,
        }
    }
}
