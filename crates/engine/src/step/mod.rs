//! The one runner of steps, for jobs, queues and executions.

mod command;
mod output;
mod task;
mod webhook;

pub use command::run_program;
use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key, Refusal,
    step::{AnswerKind, Outcome, Step, Work},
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
    pub answer_kind: AnswerKind,
    /// How many triggers and tasks led to the work.
    pub depth: i64,
    /// Each becomes `DUELINE_` and its name.
    pub variables: Vec<(&'static str, String)>,
}

impl Context<'_> {
    pub(crate) fn runnable(&mut self, step: &Step, limit: Option<Duration>) -> Result<Runnable> {
        let work = step
            .work(self.office)
            .and_then(|work| self.node.config.allows(&work).map(|()| work));
        let secret = if matches!(work, Ok(Work::Http(_))) {
            organisations::webhook_secret(&mut self.tx, self.org)?
        } else {
            Vec::new()
        };
        let limit = limit.unwrap_or(self.node.config.max_runtime);
        Ok(Runnable {
            work,
            org: self.org,
            organisation: self.office.organisation.key.clone(),
            secret,
            limit,
        })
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
            .chain(
                input
                    .owner
                    .as_ref()
                    .map(|owner| ("OWNER", owner.to_string())),
            )
            .chain(input.variables.clone())
    }

    fn delivery(&self, input: &Input) -> String {
        format!(
            "msg_{}",
            hex::encode(&Sha256::digest(format!("{}/{}", self.organisation, input.name))[..16])
        )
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
        let work = match &step.work {
            Ok(work) => work,
            Err(refusal) => return Outcome::Failed(refusal.to_string()),
        };
        let limit = step.limit.unsigned();
        let cut_short = async {
            // The fence suspends programs alone, and that time doesn't count against them.
            let time_is_up = async {
                match work {
                    Work::Command { .. } => self.node.fence.sleep_while_lowered(limit).await,
                    _ => tokio::time::sleep(limit).await,
                }
            };
            tokio::select! {
                () = stop.cancelled() => Outcome::Stopped,
                () = time_is_up => Outcome::TimedOut(step.limit),
            }
        };

        // The selects are biased, so that a step that ended while the server stood still keeps its own outcome.
        match work {
            Work::Command { program, arguments } => {
                let path = match self.node.config.program(program) {
                    Ok(path) => path,
                    Err(refusal) => return Outcome::Failed(refusal.to_string()),
                };
                let program = command::Program {
                    command: command::prepare(&path, arguments, step, input),
                    payload: &input.payload,
                    answer_kind: input.answer_kind,
                    fence: &self.node.fence,
                };
                program.run(output, cut_short).await
            }
            Work::Http(url) => tokio::select! {
                biased;
                outcome = webhook::post(self, url, step, input, output) => outcome,
                outcome = cut_short => outcome,
            },
            Work::Task(task) => tokio::select! {
                biased;
                done = task::run(self, task, step, input) => outcome_of_task(done, output),
                outcome = cut_short => outcome,
            },
        }
    }
}

fn outcome_of_task(done: Result<Option<Data>>, output: &Output) -> Outcome {
    let result = match done {
        Ok(result) => result,
        Err(error) => return Outcome::Failed(error.to_string()),
    };
    if let Some(result) = &result {
        output.write(format!("{}\n", result.as_str()).as_bytes());
    }
    Outcome::Done(result)
}
