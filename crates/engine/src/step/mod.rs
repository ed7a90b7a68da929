//! The one runner of steps, for jobs, queues and executions.

mod command;
mod output;
mod task;
mod webhook;

pub use command::run_program;
use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key, Refusal,
    step::{Outcome, Step, Work},
    worklist::Data,
};
use dueline_store::office::organisations;
pub use output::Output;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;
pub use webhook::{WebhookSecret, replace_webhook_secret, webhook_secret};

use crate::{Context, Engine, Result};

/// A step that is ready to run, with all that it needs from the transaction that began it.
#[derive(Debug, Clone)]
pub(crate) struct Runnable {
    /// The refusal, where the server or the office no longer allows it.
    work: Result<Work, Refusal>,
    org: Id,
    organisation: Key,
    secret: Vec<u8>,
    limit: Duration,
}

/// What one run of a step is given.
#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub entity: Key,
    pub owner: Option<Key>,
    /// Names the work, and so stays the same when it is tried again.
    pub name: String,
    pub payload: Data,
    /// How many triggers and tasks led to the work.
    pub depth: i64,
    /// Each becomes `DUELINE_` and its name.
    pub variables: Vec<(&'static str, String)>,
}

impl Context<'_> {
    pub(crate) fn runnable(&mut self, step: &Step, limit: Option<Duration>) -> Result<Runnable> {
        let work = step.work(self.office).and_then(|work| self.node.config.allows(&work).map(|()| work));
        let secret = if matches!(work, Ok(Work::Http(_))) {
            organisations::webhook_secret(&mut self.tx, self.org)?
        } else {
            Vec::new()
        };
        let limit = limit.unwrap_or(self.node.config.max_runtime);
        Ok(Runnable { work, org: self.org, organisation: self.office.organisation.key.clone(), secret, limit })
    }
}

impl Runnable {
    /// What a program or a host is told beside the payload.
    fn context(&self, input: &Input) -> impl Iterator<Item = (&'static str, String)> {
        let common = [
            ("ORGANISATION", self.organisation.to_string()),
            ("ENTITY", input.entity.to_string()),
            ("DELIVERY", self.delivery(input)),
        ];
        common
            .into_iter()
            .chain(input.owner.as_ref().map(|owner| ("OWNER", owner.to_string())))
            .chain(input.variables.clone())
    }

    fn delivery(&self, input: &Input) -> String {
        format!("msg_{}", hex::encode(&Sha256::digest(format!("{}/{}", self.organisation, input.name))[..16]))
    }
}

impl Engine {
    /// Runs it until it ends, passes its time limit, or is told to `stop`.
    pub(crate) async fn run_step(
        &self,
        step: &Runnable,
        input: &Input,
        output: &Output,
        stop: &CancellationToken,
    ) -> Outcome {
        let cut_short = async {
            tokio::select! {
                () = stop.cancelled() => Outcome::Stopped,
                () = tokio::time::sleep(step.limit.unsigned()) => Outcome::TimedOut(step.limit),
            }
        };
        match &step.work {
            Err(refusal) => Outcome::Failed(refusal.to_string()),
            Ok(Work::Command { program, arguments }) => match self.node.config.program(program) {
                Ok(path) => {
                    run_program(command::prepare(&path, arguments, step, input), &input.payload, output, cut_short)
                        .await
                }
                Err(refusal) => Outcome::Failed(refusal.to_string()),
            },
            Ok(Work::Http(url)) => tokio::select! {
                outcome = webhook::post(self, url, step, input, output) => outcome,
                outcome = cut_short => outcome,
            },
            Ok(Work::Task(task)) => tokio::select! {
                biased;
                done = task::run(self, task, step, input) => match done {
                    Ok(result) => Outcome::Done(result.inspect(|result| output.write(format!("{}\n", result.as_str()).as_bytes()))),
                    Err(error) => Outcome::Failed(error.to_string()),
                },
                outcome = cut_short => outcome,
            },
        }
    }
}
