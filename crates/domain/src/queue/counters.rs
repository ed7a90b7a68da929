//! What a queue holds, in sum.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{RequestState, Share};
use crate::{Id, Key};

/// A request's id is its queue's number followed by this many bits, which count up.
pub const REQUEST_BITS: i64 = 40;

/// Whose queue it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum QueueRef {
    Queue(Key),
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

#[derive(Debug, Clone, Default, PartialEq)]
pub struct QueueCounters {
    pub number: i64,
    /// How many requests it has ever had.
    pub added: i64,
    /// Up to this one, each open request has had a turn. The later ones are fresh, unless they came with a time.
    pub passed: i64,
    /// Of all its requests, open and private.
    pub counts: Counts,
    /// The size of the largest payload since it was last empty, which bounds what a check-out reads.
    pub largest: i64,
    /// No turn that waits is due before this.
    pub wakes_at: Option<Timestamp>,
    /// Of its open requests.
    pub last_checked_out: Option<CheckedOut>,
    /// Where its processor last ran, and when that will wake by itself.
    pub node: Option<String>,
    pub node_wakes_at: Option<Timestamp>,
    /// The totals of the private requests, by entity.
    pub shares: BTreeMap<Key, Share>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = RequestCounts)]
pub struct Counts {
    pub queued: i64,
    pub checked_out: i64,
    /// Those that have not been purged.
    pub processed: i64,
    pub dead: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct CheckedOut {
    pub id: Id,
    pub at: Timestamp,
}

impl Counts {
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
    /// The id of its nth request.
    pub fn id(&self, nth: i64) -> Id {
        Id((self.number << REQUEST_BITS) + nth)
    }

    pub fn nth(&self, id: Id) -> i64 {
        id.0 - (self.number << REQUEST_BITS)
    }

    /// When its processor must look again, if it may rest until then at the latest.
    pub fn next_wake(&self, now: Timestamp, latest: Timestamp) -> Timestamp {
        self.wakes_at
            .filter(|at| *at > now)
            .map_or(latest, |at| at.min(latest))
    }

    pub fn owns(&self, id: Id) -> bool {
        id.0 >> REQUEST_BITS == self.number
    }
}
