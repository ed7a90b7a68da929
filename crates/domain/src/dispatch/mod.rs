//! The settings and rules of the dispatcher.
//!
//! An event [`Group`] holds batches. Each [`Batch`] names an execution [`Manager`], whose step runs
//! the batch's [`Execution`]s in order. Different batches run side by side.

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
    limits::LABEL_CHARS,
    office::Office,
    queue::Queue,
    step::{AnswerPurpose, Outcome, Step},
    worklist::Data,
};

/// The settings of an execution manager, which runs batches with one step.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Manager {
    pub name: Option<String>,
    pub step: Step,
    /// How many of the manager's batches run at once, on all nodes together. The default is 4.
    #[serde(default = "default_concurrency")]
    #[schema(value_type = u32, minimum = 1)]
    pub concurrency: NonZeroU32,
    #[serde(default)]
    pub per: Per,
    #[serde(default)]
    pub on_failure: OnFailure,
    /// How long each run of the step may take. It overrides the server's limit.
    pub max_runtime: Option<Duration>,
}

fn default_concurrency() -> NonZeroU32 {
    NonZeroU32::new(4).expect("4 is not 0")
}

/// Whether the step runs once for each execution, or once for each batch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    #[default]
    Execution,
    /// The step gets the executions as a sorted list, and returns a list of as many results.
    Batch,
}

impl Per {
    /// Returns the form that the step's output must have.
    pub fn answer_purpose(self) -> AnswerPurpose {
        match self {
            Self::Execution => AnswerPurpose::Result,
            Self::Batch => AnswerPurpose::ResultList,
        }
    }

    /// Divides the outcome of a step among the executions that it ran for.
    pub fn outcomes(self, outcome: &Outcome, count: usize) -> Vec<Outcome> {
        let (Self::Batch, Outcome::Done(output)) = (self, outcome) else {
            return vec![outcome.clone(); count];
        };

        let outcomes = outcomes_of_list(output.as_ref());
        if outcomes.len() == count {
            return outcomes;
        }
        let cause =
            format!("the step must answer a JSON list of {count} results, one for each execution");
        vec![Outcome::Failed(cause); count]
    }
}

/// Returns an outcome for each entry of a step's output, and none if that is not a JSON list.
fn outcomes_of_list(output: Option<&Data>) -> Vec<Outcome> {
    let Some(output) = output else {
        return Vec::new();
    };
    match serde_json::from_str::<Entries<Data>>(output.as_str()) {
        Ok(results) => results.readable().map(outcome_of_entry).collect(),
        Err(_) => Vec::new(),
    }
}

/// In a batch's list of results, an object with an `error` is a failure.
fn outcome_of_entry(result: &Data) -> Outcome {
    #[derive(Deserialize)]
    struct WithError {
        error: String,
    }

    // Serde would also read a struct from a JSON list.
    let json = result.as_str();
    if json.starts_with('{')
        && let Ok(WithError { error }) = serde_json::from_str(json)
    {
        return Outcome::Failed(error);
    }
    Outcome::of_result(result.clone())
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
    /// Returns the settings of the queue in which the manager's batches wait. A batch stays checked
    /// out for as long as its node lives, so the limit on a check-out is never reached.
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
        problems.text("name", self.name.as_deref(), LABEL_CHARS);
        problems.include("step", self.step.work(office));
        problems.not_zero("max_runtime", self.max_runtime);
        problems.finish()
    }
}
