//! Runs steps, for jobs, queues and executions alike.
//!
//! The transaction that begins some work makes a `Runnable` of its step. `Engine::run_step` then
//! runs that outside any transaction: as a program, as a webhook or as a built-in task.

mod command;
mod output;
mod secrets;
mod task;
mod webhook;

pub use command::run_program;
use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key, Refusal,
    step::{AnswerPurpose, Outcome, Step, Work},
    worklist::Data,
};
use dueline_store::office::organisations;
pub use output::Output;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;
pub use webhook::{WebhookSecret, replace_webhook_secret, webhook_secret};

use crate::{Context, Engine, Result, runtime::Fence};

/// A step that is ready to run, with all that it needs from the transaction that began it.
#[derive(Debug, Clone)]
pub(crate) struct Runnable {
    /// What to run, or the reason why the server or the office no longer allows it.
    work: Result<Work, Refusal>,
    org: Id,
    organisation: Key,
    /// The key that signs a webhook. It is empty for other steps.
    secret: Vec<u8>,
    /// The step as the settings have it, for the headers of a webhook.
    settings: Step,
    /// How long the step may run.
    limit: Duration,
}

/// What one run of a step is given.
#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub entity: Key,
    /// The user whose name and permissions the step has. Without one, it acts as the system.
    pub owner: Option<Key>,
    /// A name for the work, which stays the same when the work is tried again.
    pub name: String,
    pub payload: Data,
    pub answer_purpose: AnswerPurpose,
    /// How many triggers and tasks led to the work.
    pub depth: i64,
    /// Names and values. A program gets each as the variable `DUELINE_<NAME>`, and a host as the
    /// header `dueline-<name>`.
    pub variables: Vec<(&'static str, String)>,
}

impl Context<'_> {
    /// Prepares a step to be run. Without a `limit`, the server's time limit applies. A step that
    /// is no longer allowed is not an error here: it fails when it is run.
    pub(crate) fn runnable(&mut self, step: &Step, limit: Option<Duration>) -> Result<Runnable> {
        let work = self.node.config.allowed_work(step, self.office);
        let secret = if matches!(work, Ok(Work::Http(_))) {
            organisations::webhook_secret(&mut self.tx, self.org)?
        } else {
            Vec::new()
        };

        Ok(Runnable {
            work,
            org: self.org,
            organisation: self.office.organisation.key.clone(),
            secret,
            settings: step.clone(),
            limit: limit.unwrap_or(self.node.config.max_runtime),
        })
    }
}

impl Runnable {
    /// Returns the names and values that a program or a host is given beside the payload.
    fn variables(&self, input: &Input) -> Vec<(&'static str, String)> {
        let mut variables = vec![
            ("ORGANISATION", self.organisation.to_string()),
            ("ENTITY", input.entity.to_string()),
            ("DELIVERY", self.delivery_id(input)),
        ];
        if let Some(owner) = &input.owner {
            variables.push(("OWNER", owner.to_string()));
        }
        variables.extend_from_slice(&input.variables);
        variables
    }

    /// Returns an id that is the same for each attempt at the same work, so that whoever receives
    /// it can recognise a repeat.
    fn delivery_id(&self, input: &Input) -> String {
        let digest = Sha256::digest(format!("{}/{}", self.organisation, input.name));
        format!("msg_{}", hex::encode(&digest[..16]))
    }
}

impl Engine {
    /// Runs a step until it ends, passes its time limit, or is told to `stop`.
    pub(crate) async fn run_step(
        &self,
        step: &Runnable,
        input: &Input,
        log: &Output,
        stop: &CancellationToken,
    ) -> Outcome {
        let work = match &step.work {
            Ok(work) => work,
            Err(refusal) => return Outcome::Failed(refusal.to_string()),
        };
        let cut_short = async {
            tokio::select! {
                () = stop.cancelled() => Outcome::Stopped,
                () = self.wait_for_limit(work, step.limit) => Outcome::TimedOut(step.limit),
            }
        };

        // The selects are biased, so that a step that ended while the server stood still keeps its
        // own outcome.
        match work {
            Work::Command { program, arguments } => {
                let path = match self.node.config.program(program) {
                    Ok(path) => path,
                    Err(refusal) => return Outcome::Failed(refusal.to_string()),
                };
                let program = command::Program {
                    command: command::prepare(&path, arguments, step, input),
                    payload: &input.payload,
                    answer_purpose: input.answer_purpose,
                    fence: &self.node.fence,
                };
                program.run(log, cut_short).await
            }
            Work::Http(url) => tokio::select! {
                biased;
                outcome = webhook::post(self, url, step, input, log) => outcome,
                outcome = cut_short => outcome,
            },
            Work::Task(task) => tokio::select! {
                biased;
                done = task::run(self, task, step, input) => outcome_of_task(done, log),
                outcome = cut_short => outcome,
            },
        }
    }

    /// Sleeps until a step has used up its time limit. The time for which the fence suspends a
    /// program doesn't count. Webhooks and tasks are never suspended.
    async fn wait_for_limit(&self, work: &Work, limit: Duration) {
        let limit = limit.unsigned();
        match work {
            Work::Command { .. } => self.node.fence.sleep_while_lowered(limit).await,
            Work::Http(_) | Work::Task(_) => tokio::time::sleep(limit).await,
        }
    }
}

/// Turns what a task returned into an outcome, and prints its result to the log.
fn outcome_of_task(done: Result<Option<Data>>, log: &Output) -> Outcome {
    let result = match done {
        Ok(result) => result,
        Err(error) => return Outcome::Failed(error.to_string()),
    };
    if let Some(result) = &result {
        log.write(format!("{}\n", result.as_str()).as_bytes());
    }
    Outcome::Done(result)
}
