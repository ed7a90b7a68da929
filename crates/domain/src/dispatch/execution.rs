use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Id, Key, Problems, Refusal, limits::LABEL_CHARS, step::Outcome, worklist::Data};

/// What an execution came of, such as a request, a report or a line of a package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub r#type: String,
    pub id: String,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewExecution {
    /// The host's name for what is to be done.
    pub step_transaction: Option<String>,
    pub source: Option<Source>,
    /// Its place in the batch. Its position in the list, from 1, unless given.
    pub seq: Option<i32>,
    pub payload: Option<Data>,
}

impl NewExecution {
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
        problems.filled(
            "source.type",
            self.source.as_ref().map(|source| source.r#type.as_str()),
            LABEL_CHARS,
        );
        problems.filled(
            "source.id",
            self.source.as_ref().map(|source| source.id.as_str()),
            LABEL_CHARS,
        );
        problems.finish().and_then(|()| {
            self.payload
                .as_ref()
                .map_or(Ok(()), |payload| payload.check_as("payload"))
        })
    }
}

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
    /// An earlier one of its batch failed.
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

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Execution {
    pub id: Id,
    pub entity: Key,
    pub group: Id,
    pub batch: Id,
    pub seq: i64,
    pub step_transaction: Option<String>,
    pub source: Option<Source>,
    pub state: ExecutionState,
    pub attempts: i64,
    /// The time that it was put off to.
    pub not_before: Option<Timestamp>,
    pub error: Option<String>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// For a trigger, the person whose act was the event. Empty where nobody acted, and for the result of another execution.
    pub created_by: Option<Key>,
    pub created_at: Timestamp,
    /// Empty for the dispatcher.
    pub changed_by: Option<Key>,
    pub changed_at: Timestamp,
    /// Empty in a list, as is `result`.
    pub payload: Option<Data>,
    pub result: Option<Data>,
}

/// What someone does with an execution by hand.
#[derive(Debug, Clone, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Remedy {
    Retry,
    Cancel,
    PutOff(Timestamp),
    Bypass(Option<Data>),
}

impl Remedy {
    /// Returns whether the execution waits to be run afterwards.
    pub fn runs_it(&self) -> bool {
        matches!(self, Self::Retry | Self::PutOff(_))
    }
}

impl Execution {
    pub fn begin(&mut self, now: Timestamp) {
        (self.attempts, self.started_at) = (self.attempts + 1, Some(now));
        self.enter(ExecutionState::Running, None, now);
    }

    pub fn end(&mut self, outcome: &Outcome, now: Timestamp) {
        let (state, result) = match outcome {
            Outcome::Done(result) => (ExecutionState::Finished, result.clone()),
            Outcome::Failed(_) => (ExecutionState::Failed, None),
            Outcome::TimedOut(_) => (ExecutionState::TimedOut, None),
            Outcome::Stopped => (ExecutionState::Waiting, None),
        };
        (self.result, self.error) = (result, outcome.error());
        self.enter(state, None, now);
    }

    pub fn allows(&self, remedy: &Remedy) -> bool {
        use ExecutionState::{Bypassed, Cancelled, Finished, Running};
        match (remedy, self.state) {
            (_, Finished | Bypassed) | (Remedy::Cancel, Cancelled) => false,
            (Remedy::Retry, ExecutionState::Waiting) => self.not_before.is_some(),
            (remedy, state) => state != Running || matches!(remedy, Remedy::Cancel),
        }
    }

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
            return Err(Refusal::conflict(
                code,
                format!("the execution is {}", self.state),
            ));
        }
        let state;
        (state, self.not_before, self.result) = match remedy {
            Remedy::Retry => (ExecutionState::Waiting, None, None),
            Remedy::PutOff(until) => (ExecutionState::Waiting, Some(*until), None),
            Remedy::Cancel => (ExecutionState::Cancelled, None, None),
            Remedy::Bypass(result) => (ExecutionState::Bypassed, None, result.clone()),
        };
        self.enter(state, by, now);
        Ok(())
    }

    fn enter(&mut self, state: ExecutionState, by: Option<&Key>, now: Timestamp) {
        self.ended_at =
            (!matches!(state, ExecutionState::Waiting | ExecutionState::Running)).then_some(now);
        (self.state, self.changed_by, self.changed_at) = (state, by.cloned(), now);
    }
}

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
