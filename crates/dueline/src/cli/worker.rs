//! Makes any program a queue's worker, with the runner that the server uses for its own steps.

use std::{ffi::OsString, time::Duration};

use anyhow::Context;
use clap::Args;
use dueline_domain::{Key, queue::Leased, step::Outcome};
use dueline_engine::{
    queue::{Completion, Handout},
    step::{self, run_program},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    client::{Client, Refused},
    output::printable,
};

const PAUSE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(super) struct Worker {
    queue: Key,
    /// How many requests it works on at once
    #[arg(long, default_value = "1", value_name = "N")]
    concurrency: std::num::NonZeroU8,
    /// Stop the program after this long, and extend its lease until then [default: the queue's checkout_limit]
    #[arg(long, value_name = "DURATION")]
    max_runtime: Option<dueline_calendar::Duration>,
    /// End when there is nothing to check out
    #[arg(long)]
    until_empty: bool,
    /// It gets the payload on its input. What it prints is the result, and any exit status but 0 is a failure.
    #[arg(last = true, required = true)]
    program: Vec<OsString>,
}

struct Shift<'a> {
    worker: &'a Worker,
    client: &'a Client,
    runtime: tokio::runtime::Runtime,
    checkout_limit: dueline_calendar::Duration,
    /// After a signal, the work in hand is finished and no more is taken.
    stop: CancellationToken,
}

impl Worker {
    pub fn run(&self, client: &Client) -> anyhow::Result<()> {
        let program = &self.program[0];
        which::which(program).with_context(|| format!("{} can't be run", program.display()))?;
        let checkout_limit = serde_json::from_value(
            client.get::<Value>(&format!("/queues/{}", self.queue))?["checkout_limit"].take(),
        )?;
        let shift = Shift {
            worker: self,
            client,
            runtime: tokio::runtime::Runtime::new()?,
            checkout_limit,
            stop: CancellationToken::new(),
        };
        shift
            .runtime
            .spawn(super::serve::cancel_on_signal(shift.stop.clone()));
        std::thread::scope(|scope| {
            let hands: Vec<_> = (0..self.concurrency.get())
                .map(|_| scope.spawn(|| shift.work().inspect_err(|_| shift.stop.cancel())))
                .collect();
            hands
                .into_iter()
                .try_for_each(|hand| hand.join().expect("no worker panics"))
        })
    }
}

impl Shift<'_> {
    fn work(&self) -> anyhow::Result<()> {
        while !self.stop.is_cancelled() {
            let Handout { requests, .. } = self.call(
                "checkout",
                &json!({ "wait": if self.worker.until_empty { "0s" } else { "3s" } }),
            )?;
            let Some(request) = requests.first() else {
                if self.worker.until_empty {
                    break;
                } else {
                    continue;
                }
            };
            let (leases, outcome) = ([request.lease], self.runtime.block_on(self.run(request)));
            let answer: Value = match &outcome {
                Outcome::Done(result) => self.call(
                    "complete",
                    &Completion {
                        leases: leases.into(),
                        result: result.clone(),
                    },
                )?,
                failure => self.call(
                    "fail",
                    &json!({ "leases": leases, "error": failure.error() }),
                )?,
            };
            let words = if answer["stale"] == json!([]) {
                outcome.error().unwrap_or_else(|| "processed".into())
            } else {
                "its lease had passed".into()
            };
            eprintln!("{}: {}", request.id, printable(&words));
        }
        Ok(())
    }

    async fn run(&self, request: &Leased) -> Outcome {
        let Worker {
            queue,
            program,
            max_runtime,
            ..
        } = self.worker;
        let mut command = tokio::process::Command::new(&program[0]);
        command
            .args(&program[1..])
            .env_remove("DUELINE_TOKEN")
            .env("DUELINE_QUEUE", queue.as_str())
            .env("DUELINE_ENTITY", request.entity.as_str());
        command
            .env("DUELINE_REQUEST", request.id.to_string())
            .env("DUELINE_ATTEMPT", request.attempt.to_string());
        let limit = max_runtime.unwrap_or(self.checkout_limit);
        let keep = async {
            loop {
                tokio::time::sleep(self.checkout_limit.unsigned() / 2).await;
                // The client blocks, which it may only do outside the runtime.
                let extended = tokio::task::block_in_place(|| {
                    self.client.post::<Value>(
                        &format!("/queues/{queue}/extend"),
                        &json!({ "leases": [request.lease] }),
                    )
                });
                if extended.is_ok_and(|answer| answer["stale"] != json!([])) {
                    return Outcome::Stopped;
                }
            }
        };
        let cut_short = async {
            tokio::time::timeout(limit.unsigned(), keep)
                .await
                .unwrap_or(Outcome::TimedOut(limit))
        };
        run_program(
            command,
            &request.payload,
            &step::Output::default(),
            cut_short,
        )
        .await
    }

    /// Outlasts a server that is away or overloaded.
    fn call<T: serde::de::DeserializeOwned>(
        &self,
        verb: &str,
        body: &impl serde::Serialize,
    ) -> anyhow::Result<T> {
        loop {
            match self
                .client
                .post(&format!("/queues/{}/{verb}", self.worker.queue), body)
            {
                Err(error)
                    if !self.stop.is_cancelled()
                        && error
                            .downcast_ref::<Refused>()
                            .is_none_or(|refused| refused.0.status >= 429) =>
                {
                    eprintln!("{}; trying again", printable(&format!("{error:#}")));
                    std::thread::sleep(PAUSE);
                }
                answer => return answer,
            }
        }
    }
}
