//! The result of one run of the balancer: which items should move, where to, and why.
//!
//! A plan changes nothing. The engine stores its moves, and the simulator applies them in memory.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::{
    Candidate, Lane, Place, Tally,
    assignees::{AssigneeId, LaneId},
};
use crate::{
    Id, Key,
    worklist::{Assignment, Item},
};

/// Why an item was moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// It had no assignee.
    Unassigned,
    /// Its assignee is away.
    Away,
    /// Its assignee may no longer do it.
    Ineligible,
    /// Its assignee was overloaded.
    Overloaded,
}

/// What the balancer saw when it moved an item. Free time is as it was before the move.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Grounds)]
pub struct MoveReason {
    pub cause: Cause,
    /// The user or team that had the item before.
    pub from: Option<Key>,
    pub assignee: Option<Key>,
    pub assigned_team: Option<Key>,
    /// The free time of the user or team that got the item.
    pub free_seconds: Option<i64>,
    /// The user or team that was the second choice.
    pub runner_up: Option<Key>,
    pub runner_up_free_seconds: Option<i64>,
}

/// The planned move of one item from one place to another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    pub item: Id,
    /// The move is valid only while the item is at this version.
    pub version: i64,
    /// The item's expected work.
    pub seconds: i64,
    pub lane: Lane,
    pub from: Place,
    pub to: Place,
    /// Why the balancer makes the move, with the figures behind its choice. This goes into the
    /// item's history, and has nothing to do with the `ground` of a refusal.
    pub grounds: MoveReason,
}

impl Move {
    /// Returns the item's assignment after the move. One that goes back to waiting is as if new.
    pub fn assignment(&self) -> Assignment {
        if self.to == Place::Waiting {
            Assignment::Creation
        } else {
            Assignment::Automatic
        }
    }

    /// Carries out the move on an item in memory. A lead's pin stays.
    pub fn apply(&self, item: &mut Item) {
        item.move_with_pin(
            self.assignment(),
            self.to.user().cloned(),
            self.to.team().cloned(),
        );
    }
}

/// An item that the planner has read, and where the plan has it so far. This is the compact form
/// of a [`Move`], with numbers for its places and its lane.
pub(super) struct Entry {
    pub candidate: Candidate,
    pub lane: LaneId,
    pub from: AssigneeId,
    /// It equals `from` unless the item moves.
    pub to: AssigneeId,
    pub cause: Cause,
    /// The free time that `to` had before it got the item.
    pub free_seconds: i64,
    pub runner_up: Option<RunnerUp>,
}

/// The second choice for an item, and the free time that it had then.
#[derive(Clone, Copy)]
pub(super) struct RunnerUp {
    pub assignee: AssigneeId,
    pub free_seconds: i64,
}

impl Entry {
    /// Returns the entry of an item that is still with `assignee`. `cause` applies if it moves.
    pub fn new(candidate: Candidate, lane: LaneId, assignee: AssigneeId, cause: Cause) -> Self {
        Self {
            candidate,
            lane,
            from: assignee,
            to: assignee,
            cause,
            free_seconds: 0,
            runner_up: None,
        }
    }
}

/// The moves of one run. An item moves at most once.
pub struct Plan {
    /// Indexed by [`AssigneeId`].
    pub(super) places: Vec<Place>,
    /// Indexed by [`LaneId`].
    pub(super) lanes: Vec<Lane>,
    pub(super) entries: Vec<Entry>,
    /// The tallies whose `shortest` was found to be too low, with the true value.
    pub corrections: Vec<Tally>,
}

impl Plan {
    /// Returns the number of moves.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns the moves. Items that were dealt come first, in rank order, and then those that
    /// were taken from the overloaded, unless [`Self::sort_by_item`] has been called.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.moves_from(0)
    }

    /// Returns the moves after the first `position` of them.
    pub fn moves_from(&self, position: usize) -> impl Iterator<Item = Move> {
        self.entries[position..]
            .iter()
            .map(|entry| self.to_move(entry))
    }

    /// Sorts the moves by item id. That is the order in which the items were stored, and so the
    /// cheapest to write them in.
    pub fn sort_by_item(&mut self) {
        self.entries
            .sort_unstable_by_key(|entry| entry.candidate.rank.item());
    }

    fn to_move(&self, entry: &Entry) -> Move {
        let from = &self.places[entry.from];
        let to = &self.places[entry.to];
        let runner_up = entry
            .runner_up
            .map(|runner_up| &self.places[runner_up.assignee]);

        let reason = MoveReason {
            cause: entry.cause,
            from: from.key().cloned(),
            assignee: to.user().cloned(),
            assigned_team: to.team().cloned(),
            free_seconds: to.key().is_some().then_some(entry.free_seconds),
            runner_up: runner_up.and_then(Place::key).cloned(),
            runner_up_free_seconds: entry.runner_up.map(|runner_up| runner_up.free_seconds),
        };
        Move {
            item: entry.candidate.rank.item(),
            version: entry.candidate.version,
            seconds: entry.candidate.seconds,
            lane: self.lanes[entry.lane].clone(),
            from: from.clone(),
            to: to.clone(),
            grounds: reason,
        }
    }
}
