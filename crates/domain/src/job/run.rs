use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Missed;
use crate::{Id, Key, step::Outcome};

/// One run of a job, or the record of slots that got none.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = JobRun)]
pub struct Run {
    pub id: Id,
    pub job: Key,
    pub state: RunState,
    /// Empty for a run by hand. For a skip, the first of its slots.
    pub slot: Option<Timestamp>,
    /// For a skip, how many slots it stands for, and the last of them.
    pub skipped: i64,
    pub last_slot: Option<Timestamp>,
    /// Who ran it by hand.
    pub by: Option<Key>,
    /// The entity that it is working in, or was last.
    pub entity: Option<Key>,
    /// How often it has begun: more than once after an interruption.
    pub attempts: i64,
    pub node: Option<String>,
    #[serde(skip)]
    pub node_id: Option<i64>,
    /// Whether someone has asked for it to stop.
    pub cancelling: bool,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub error: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RunState {
    /// For a node with room.
    Waiting,
    Running,
    /// Its node has ended. Another will take it up.
    Interrupted,
    Finished,
    Failed,
    TimedOut,
    Cancelled,
    Skipped,
}

impl RunState {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }
}

impl Run {
    /// One that has yet to be stored, and so has no id.
    pub fn new(job: Key, slot: Option<Timestamp>, by: Option<Key>, now: Timestamp) -> Self {
        Self {
            id: Id(0),
            job,
            state: RunState::Waiting,
            slot,
            skipped: 0,
            last_slot: None,
            by,
            entity: None,
            attempts: 0,
            node: None,
            node_id: None,
            cancelling: false,
            created_at: now,
            started_at: None,
            ended_at: None,
            error: None,
        }
    }

    pub fn skip(job: Key, Missed { first, last, count }: Missed, now: Timestamp) -> Self {
        Self {
            state: RunState::Skipped,
            skipped: count,
            last_slot: Some(last),
            ended_at: Some(now),
            ..Self::new(job, Some(first), None, now)
        }
    }

    pub fn begin(&mut self, node_id: i64, node: &str, now: Timestamp) {
        (self.state, self.node_id, self.node) =
            (RunState::Running, Some(node_id), Some(node.to_owned()));
        (self.attempts, self.started_at) = (self.attempts + 1, self.started_at.or(Some(now)));
    }

    /// Whether this is still the attempt that was begun. The word of a node that was given up for dead doesn't count.
    pub fn is_still(&self, begun: &Self) -> bool {
        self.state == RunState::Running && self.attempts == begun.attempts
    }

    /// A run that was stopped, and not by a person, is interrupted and doesn't end.
    pub fn end(&mut self, outcome: &Outcome, now: Timestamp) {
        self.state = match outcome {
            Outcome::Done(_) => RunState::Finished,
            Outcome::Failed(_) => RunState::Failed,
            Outcome::TimedOut(_) => RunState::TimedOut,
            Outcome::Stopped if self.cancelling => RunState::Cancelled,
            Outcome::Stopped => RunState::Interrupted,
        };
        self.error = outcome.error().or(self.error.take());
        self.ended_at = (self.state != RunState::Interrupted).then_some(now);
    }
}
