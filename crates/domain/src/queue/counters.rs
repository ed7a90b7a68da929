//! The counters that sum up a queue, and the numbering of its requests.

use std::{collections::BTreeMap, fmt, str::FromStr};

use dueline_calendar::ParseError;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Burst, RequestState, Share};
use crate::{Id, Key};

/// A request's id is its queue's number followed by this many bits, which count up.
pub const REQUEST_BITS: i64 = 40;

/// Names a queue within an organisation.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum QueueRef {
    /// A request queue.
    Queue(Key),
    /// The queue in which an execution manager's batches wait.
    Manager(Key),
}

impl fmt::Display for QueueRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queue(key) => write!(f, "queue/{key}"),
            Self::Manager(key) => write!(f, "manager/{key}"),
        }
    }
}

impl FromStr for QueueRef {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.split_once('/') {
            Some(("queue", key)) => Ok(Self::Queue(key.parse()?)),
            Some(("manager", key)) => Ok(Self::Manager(key.parse()?)),
            _ => Err(ParseError(format!("{text:?} names no queue"))),
        }
    }
}

/// The running state of a queue, which is stored as one row. Every change of the queue's requests
/// locks that row first, and keeps it up to date.
///
/// A request's *position* is its place in the order of arrival, counted from 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct QueueCounters {
    /// The number that the ids of the queue's requests start with.
    pub number: i64,
    /// How many requests the queue has ever had, which is the position of the latest.
    pub added: i64,
    /// The position after which a check-out looks for *fresh* open requests: those that came
    /// without a `not_before`, and have never been checked out. There are none up to here.
    pub passed: i64,
    /// The counts of all requests, open and private.
    pub counts: Counts,
    /// The size in bytes of the largest payload since the queue was last empty, which bounds what
    /// a check-out reads.
    pub largest: i64,
    /// No queued request that waits for a time is due before this. It may be too early, but never
    /// too late.
    pub wakes_at: Option<Timestamp>,
    /// The last check-out of an open request.
    pub last_checked_out: Option<CheckedOut>,
    /// The name of the node on which the queue's processor last ran.
    pub node: Option<String>,
    /// When that processor will wake, if no request wakes it.
    pub node_wakes_at: Option<Timestamp>,
    /// The counters of the private requests, by entity.
    pub shares: BTreeMap<Key, Share>,
    /// The round of the line in which the plain requests last had their turn. It is `None` if no
    /// request has had a priority or a group since the queue was last empty.
    pub round: Option<i64>,
    /// The check-outs that count towards the queue's rate, the oldest first.
    pub recent_check_outs: Vec<Burst>,
}

/// How many requests are in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = RequestCounts)]
pub struct Counts {
    pub queued: i64,
    pub checked_out: i64,
    /// The processed requests that have not been purged.
    pub processed: i64,
    pub dead: i64,
}

/// Which request was checked out, and when.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct CheckedOut {
    pub id: Id,
    pub at: Timestamp,
}

impl Counts {
    /// Returns the count for a state.
    pub fn of(&mut self, state: RequestState) -> &mut i64 {
        match state {
            RequestState::Queued => &mut self.queued,
            RequestState::CheckedOut => &mut self.checked_out,
            RequestState::Processed => &mut self.processed,
            RequestState::Dead => &mut self.dead,
        }
    }

    pub fn unprocessed(&self) -> i64 {
        self.queued + self.checked_out + self.dead
    }
}

impl QueueCounters {
    /// Returns the id of the request at a position.
    pub fn id(&self, position: i64) -> Id {
        Id((self.number << REQUEST_BITS) + position)
    }

    /// Returns the position of one of the queue's requests.
    pub fn nth(&self, id: Id) -> i64 {
        id.0 - (self.number << REQUEST_BITS)
    }

    /// Returns when the queue's processor must poll again: when the next request is due, and at
    /// `latest` if that is sooner.
    pub fn next_wake(&self, now: Timestamp, latest: Timestamp) -> Timestamp {
        match self.wakes_at {
            Some(due_at) if due_at > now => due_at.min(latest),
            _ => latest,
        }
    }

    /// Returns whether an id is in this queue's range. The request need not exist.
    pub fn owns(&self, id: Id) -> bool {
        id.0 >> REQUEST_BITS == self.number
    }
}
