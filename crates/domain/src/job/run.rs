//! The record of one run of a job, and how its state changes.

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
    /// The scheduled time, which a run by hand doesn't have. For a skip, the first of its slots.
    pub slot: Option<Timestamp>,
    /// For a skip, how many slots it stands for.
    pub skipped: i64,
    /// For a skip, the last of its slots.
    pub last_slot: Option<Timestamp>,
    /// The user who started the run, if it was started by hand.
    pub by: Option<Key>,
    /// The entity that the run is working in, or last worked in.
    pub entity: Option<Key>,
    /// How many times the run has begun. It begins again after an interruption.
    pub attempts: i64,
    /// The name of the node that last worked on the run.
    pub node: Option<String>,
    #[serde(skip)]
    pub node_id: Option<i64>,
    /// Whether someone has asked for the run to stop.
    pub cancelling: bool,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub error: Option<String>,
}

/// How far a run has come, or how it ended.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RunState {
    /// The run waits for a node that has room for it.
    Waiting,
    Running,
    /// The run's node has shut down or died. Another will take the run over.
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
    /// Makes a waiting run. It gets its id when it is stored.
    pub fn new(job: Key, slot: Option<Timestamp>, by: Option<Key>, now: Timestamp) -> Self {
        Self {
            id: Id::UNSAVED,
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

    /// Makes the record of a series of slots that got no run.
    pub fn skip(job: Key, missed: Missed, now: Timestamp) -> Self {
        Self {
            state: RunState::Skipped,
            skipped: missed.count,
            last_slot: Some(missed.last),
            ended_at: Some(now),
            ..Self::new(job, Some(missed.first), None, now)
        }
    }

    /// Begins an attempt on a node. `started_at` stays the start of the first attempt.
    pub fn begin(&mut self, node_id: i64, node: &str, now: Timestamp) {
        self.state = RunState::Running;
        self.node_id = Some(node_id);
        self.node = Some(node.to_owned());
        self.attempts += 1;
        self.started_at = self.started_at.or(Some(now));
    }

    /// Returns whether the run is still in the attempt that `begun` is a copy of. A node that was
    /// presumed dead may come back, and what it then reports of its old attempt must be ignored.
    pub fn is_still(&self, begun: &Self) -> bool {
        self.state == RunState::Running && self.attempts == begun.attempts
    }

    /// Records how an attempt ended. A run that was stopped without anyone cancelling it is only
    /// interrupted: it gets no end time, and will begin again.
    pub fn end(&mut self, outcome: &Outcome, now: Timestamp) {
        self.state = match outcome {
            Outcome::Done(_) => RunState::Finished,
            Outcome::Failed(_) | Outcome::Busy { .. } => RunState::Failed,
            Outcome::TimedOut(_) => RunState::TimedOut,
            Outcome::Stopped if self.cancelling => RunState::Cancelled,
            Outcome::Stopped => RunState::Interrupted,
        };
        if let Some(error) = outcome.error() {
            self.error = Some(error);
        }
        self.ended_at = match self.state {
            RunState::Interrupted => None,
            _ => Some(now),
        };
    }
}
