//! An execution is one piece of work in a batch. This module has its states, and what a step's
//! outcome or a person's remedy does to them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Id, Key, Problems, Refusal, limits::LABEL_CHARS, step::Outcome, worklist::Data};

/// Where an execution comes from, such as a request, a report or a line of a package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub r#type: String,
    pub id: String,
}

impl Source {
    const ITEM: &str = "item";
    const RELEASE: &str = "release";

    /// Returns the source that a trigger gives to what an item's event starts.
    pub fn of_item(id: Id) -> Self {
        Self::of_record(Self::ITEM, id)
    }

    /// Returns the source that a trigger gives to what a release's event starts.
    pub fn of_release(id: Id) -> Self {
        Self::of_record(Self::RELEASE, id)
    }

    pub fn of_record(r#type: &str, id: Id) -> Self {
        Self {
            r#type: r#type.to_owned(),
            id: id.to_string(),
        }
    }

    /// Returns the path of the page of the item or release that a trigger has named.
    pub fn page(&self) -> Option<String> {
        let id: Id = self.id.parse().ok()?;
        match self.r#type.as_str() {
            Self::ITEM => Some(format!("/items/{id}")),
            Self::RELEASE => Some(format!("/releases/{id}")),
            _ => None,
        }
    }
}

/// An execution to add to a batch.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewExecution {
    /// The host's name for what is to be done.
    pub step_transaction: Option<String>,
    pub source: Option<Source>,
    /// The execution's place in the batch. The default is its position in the list, from 1.
    pub seq: Option<i32>,
    pub payload: Option<Data>,
}

impl NewExecution {
    /// Returns the execution's place in its batch, given its index in the list that was sent.
    pub fn seq(&self, position: usize) -> i64 {
        self.seq.map_or(position as i64 + 1, i64::from)
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled(
            "step_transaction",
            self.step_transaction.as_deref(),
            LABEL_CHARS,
        );
        if let Some(source) = &self.source {
            problems.filled("source.type", Some(source.r#type.as_str()), LABEL_CHARS);
            problems.filled("source.id", Some(source.id.as_str()), LABEL_CHARS);
        }
        problems.finish()?;

        if let Some(payload) = &self.payload {
            payload.check_as("payload")?;
        }
        Ok(())
    }
}

/// Where an execution stands.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ExecutionState {
    Waiting,
    Running,
    Finished,
    Failed,
    TimedOut,
    /// An earlier execution of its batch failed.
    Skipped,
    Cancelled,
    /// Someone gave its result by hand.
    Bypassed,
}

impl ExecutionState {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }
}

/// One piece of work in a batch, which the step of the batch's manager carries out.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Execution {
    pub id: Id,
    pub entity: Key,
    pub group: Id,
    pub batch: Id,
    /// The execution's place in its batch.
    pub seq: i64,
    pub step_transaction: Option<String>,
    pub source: Option<Source>,
    pub state: ExecutionState,
    pub attempts: i64,
    /// The time until which someone has put the execution off.
    pub not_before: Option<Timestamp>,
    pub error: Option<String>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Who added the execution. For a trigger, this is the person whose act was the event. It is
    /// empty if nobody acted, or if the result of another execution added this one.
    pub created_by: Option<Key>,
    pub created_at: Timestamp,
    /// Who last changed the execution. It is empty if the dispatcher did.
    pub changed_by: Option<Key>,
    pub changed_at: Timestamp,
    /// Lists leave the payload and the result empty.
    pub payload: Option<Data>,
    pub result: Option<Data>,
}

/// What someone does with an execution by hand.
#[derive(Debug, Clone, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Remedy {
    /// Runs it as soon as possible.
    Retry,
    Cancel,
    /// Runs it no earlier than this.
    PutOff(Timestamp),
    /// Ends it with this result, without running it.
    Bypass(Option<Data>),
}

impl Remedy {
    /// Returns whether the execution waits to be run afterwards.
    pub fn runs_it(&self) -> bool {
        matches!(self, Self::Retry | Self::PutOff(_))
    }
}

impl Execution {
    /// Starts an attempt.
    pub fn begin(&mut self, now: Timestamp) {
        self.attempts += 1;
        self.started_at = Some(now);
        self.set_state(ExecutionState::Running, None, now);
    }

    /// Ends an attempt. If its step was stopped, the execution waits to be run again.
    pub fn end(&mut self, outcome: &Outcome, now: Timestamp) {
        self.result = None;
        self.error = outcome.error();

        let state = match outcome {
            Outcome::Done(result) => {
                self.result = result.clone();
                ExecutionState::Finished
            }
            Outcome::Failed(_) | Outcome::Busy { .. } => ExecutionState::Failed,
            Outcome::TimedOut(_) => ExecutionState::TimedOut,
            Outcome::Stopped => ExecutionState::Waiting,
        };
        self.set_state(state, None, now);
    }

    /// Returns whether the execution's own state allows a remedy.
    pub fn allows(&self, remedy: &Remedy) -> bool {
        match self.state {
            ExecutionState::Finished | ExecutionState::Bypassed => false,
            ExecutionState::Running => matches!(remedy, Remedy::Cancel),
            ExecutionState::Cancelled => !matches!(remedy, Remedy::Cancel),
            // Retrying a waiting execution changes something only if it has been put off.
            ExecutionState::Waiting => {
                !matches!(remedy, Remedy::Retry) || self.not_before.is_some()
            }
            ExecutionState::Failed | ExecutionState::TimedOut | ExecutionState::Skipped => true,
        }
    }

    /// Applies a remedy, or refuses one that the execution's state doesn't allow.
    pub fn apply(
        &mut self,
        remedy: &Remedy,
        by: Option<&Key>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        if !self.allows(remedy) {
            let code = if self.ended_at.is_some() {
                "finished"
            } else {
                "running"
            };
            let message = format!("the execution is {}", self.state);
            return Err(Refusal::conflict(code, message));
        }

        self.not_before = None;
        self.result = None;
        let state = match remedy {
            Remedy::Retry => ExecutionState::Waiting,
            Remedy::PutOff(until) => {
                self.not_before = Some(*until);
                ExecutionState::Waiting
            }
            Remedy::Cancel => ExecutionState::Cancelled,
            Remedy::Bypass(result) => {
                self.result = result.clone();
                ExecutionState::Bypassed
            }
        };
        self.set_state(state, by, now);
        Ok(())
    }

    fn set_state(&mut self, state: ExecutionState, by: Option<&Key>, now: Timestamp) {
        let has_ended = !matches!(state, ExecutionState::Waiting | ExecutionState::Running);
        self.state = state;
        self.ended_at = has_ended.then_some(now);
        self.changed_by = by.cloned();
        self.changed_at = now;
    }
}

/// Narrows a list of executions to those that match every field that is given.
#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExecutionFilter {
    pub group: Option<Id>,
    pub batch: Option<Id>,
    pub step_transaction: Option<String>,
    pub source_type: Option<String>,
    pub source_id: Option<String>,
    pub state: Option<ExecutionState>,
}
