//! The dispatcher: event groups, their batches and those batches' executions.

mod execution;
mod group;

use std::num::NonZeroU32;

use dueline_calendar::Duration;
pub use execution::{Execution, ExecutionFilter, ExecutionState, NewExecution, Remedy, Source};
pub use group::{Batch, Group, GroupState, NewBatch, NewGroup, check_batches, follow_ons};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Entries, Problems, Refusal,
    office::Office,
    queue::Queue,
    step::{AnswerKind, Outcome, Step},
    worklist::Data,
};

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Manager {
    pub name: Option<String>,
    pub step: Step,
    /// How many of its batches run at once, on all nodes together. 4, unless given.
    #[serde(default = "four")]
    #[schema(value_type = u32, minimum = 1)]
    pub concurrency: NonZeroU32,
    #[serde(default)]
    pub per: Per,
    #[serde(default)]
    pub on_failure: OnFailure,
    /// Overrides the server's limit, for each run of the step.
    pub max_runtime: Option<Duration>,
}

fn four() -> NonZeroU32 {
    NonZeroU32::new(4).expect("4 is not 0")
}

/// What the step runs once for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    #[default]
    Execution,
    /// It gets the sorted list, and answers a list of as many results.
    Batch,
}

impl Per {
    pub fn answer_kind(self) -> AnswerKind {
        match self {
            Self::Execution => AnswerKind::Result,
            Self::Batch => AnswerKind::ResultList,
        }
    }

    /// Divides the outcome of a step among the executions that it ran for.
    pub fn outcomes(self, outcome: &Outcome, count: usize) -> Vec<Outcome> {
        let (Self::Batch, Outcome::Done(answer)) = (self, outcome) else {
            return vec![outcome.clone(); count];
        };

        let results = answer
            .as_ref()
            .and_then(|answer| serde_json::from_str::<Entries<Data>>(answer.as_str()).ok());
        let outcomes: Vec<_> = results
            .iter()
            .flat_map(Entries::readable)
            .map(outcome_of_entry)
            .collect();
        if outcomes.len() == count {
            return outcomes;
        }
        let cause =
            format!("the step must answer a JSON list of {count} results, one for each execution");
        vec![Outcome::Failed(cause); count]
    }
}

/// In a batch's list of results, an object with an `error` is a failure.
fn outcome_of_entry(result: &Data) -> Outcome {
    #[derive(Deserialize)]
    struct Refused {
        error: String,
    }

    match serde_json::from_str(result.as_str()) {
        Ok(Refused { error }) if result.as_str().starts_with('{') => Outcome::Failed(error),
        _ => Outcome::of_result(result.clone()),
    }
}

/// What becomes of the rest of a batch when an execution fails.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Continue,
    Skip,
}

impl Manager {
    /// The queue in which its batches wait. A batch stays checked out for as long as its node lives.
    pub fn queue(&self) -> Queue {
        Queue {
            concurrency: Some(self.concurrency),
            checkout_limit: Duration::days(3_650),
            keep_for: Duration::ZERO,
            ..Queue::default()
        }
    }

    /// Divides the outcome of a step among the executions that it ran for.
    pub fn outcomes(&self, outcome: &Outcome, count: usize) -> Vec<Outcome> {
        self.per.outcomes(outcome, count)
    }

    pub(crate) fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), crate::limits::LABEL_CHARS);
        problems.include("step", self.step.work(office));
        problems.not_zero("max_runtime", self.max_runtime);
        problems.finish()
    }
}
