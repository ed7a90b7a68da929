//! `dueline queue work`, which makes any program the worker of a queue.
//!
//! Each thread checks out one request, runs the program on it, and reports the outcome. The program
//! is run by the same code that runs the server's own steps.

use std::{ffi::OsString, num::NonZeroU8, thread};

use anyhow::Context;
use clap::Args;
use dueline_calendar::Duration;
use dueline_domain::{Key, queue::Leased, step::Outcome};
use dueline_engine::{
    queue::{CheckoutResult, Completion},
    step::{self, run_program},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::{process::Command, runtime::Runtime};
use tokio_util::sync::CancellationToken;

use super::{
    client::{Client, refusal_status},
    output::printable,
    serve::cancel_on_signal,
};

/// How long to wait before a failed call is tried again.
const RETRY_DELAY: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(Args)]
pub(super) struct Worker {
    queue: Key,
    /// How many requests to work on at once
    #[arg(long, default_value = "1", value_name = "N")]
    concurrency: NonZeroU8,
    /// Stop the program after this long, and extend its lease until then [default: the queue's
    /// checkout_limit]
    #[arg(long, value_name = "DURATION")]
    max_runtime: Option<Duration>,
    /// End when there is nothing to check out
    #[arg(long)]
    until_empty: bool,
    /// The program gets the payload on its input. What it prints is the result, and any exit
    /// status but 0 is a failure.
    #[arg(last = true, required = true)]
    program: Vec<OsString>,
}

impl Worker {
    pub fn run(&self, client: &Client) -> anyhow::Result<()> {
        let program = &self.program[0];
        which::which(program).with_context(|| format!("{} can't be run", program.display()))?;

        let mut queue: Value = client.get(&format!("/queues/{}", self.queue))?;
        let checkout_limit = serde_json::from_value(queue["checkout_limit"].take())?;

        let runtime = Runtime::new()?;
        let stop = CancellationToken::new();
        runtime.spawn(cancel_on_signal(stop.clone()));

        let worker_loop = WorkerLoop {
            flags: self,
            client,
            runtime,
            checkout_limit,
            stop,
        };
        worker_loop.run_on_threads()
    }
}

/// The loop that works on requests. All the threads share one.
struct WorkerLoop<'a> {
    flags: &'a Worker,
    client: &'a Client,
    runtime: Runtime,
    /// How long a lease lasts, unless it is extended.
    checkout_limit: Duration,
    /// Cancelled by a signal, or when a thread fails. Each thread then finishes its request and
    /// takes no more.
    stop: CancellationToken,
}

impl WorkerLoop<'_> {
    /// Runs the loop on `--concurrency` threads, and waits for all of them.
    fn run_on_threads(&self) -> anyhow::Result<()> {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for _ in 0..self.flags.concurrency.get() {
                threads.push(scope.spawn(|| self.run().inspect_err(|_| self.stop.cancel())));
            }

            for thread in threads {
                thread.join().expect("no worker panics")?;
            }
            Ok(())
        })
    }

    fn run(&self) -> anyhow::Result<()> {
        while !self.stop.is_cancelled() {
            match self.check_out()? {
                Some(request) => {
                    let outcome = self.runtime.block_on(self.process(&request));
                    self.report(&request, &outcome)?;
                }
                None if self.flags.until_empty => break,
                None => {}
            }
        }
        Ok(())
    }

    fn check_out(&self) -> anyhow::Result<Option<Leased>> {
        let wait = if self.flags.until_empty { "0s" } else { "3s" };
        let result: CheckoutResult = self.post_with_retry("checkout", &json!({ "wait": wait }))?;
        Ok(result.requests.into_iter().next())
    }

    /// Runs the program on a request. It is stopped if it runs too long or the lease is lost.
    async fn process(&self, request: &Leased) -> Outcome {
        let limit = self.flags.max_runtime.unwrap_or(self.checkout_limit);
        let interruption = async {
            match tokio::time::timeout(limit.unsigned(), self.extend_until_lost(request)).await {
                Ok(()) => Outcome::Stopped,
                Err(_) => Outcome::TimedOut(limit),
            }
        };

        let output = step::Output::default();
        run_program(
            self.command(request),
            &request.payload,
            &output,
            interruption,
        )
        .await
    }

    fn command(&self, request: &Leased) -> Command {
        let mut command = Command::new(&self.flags.program[0]);
        command
            .args(&self.flags.program[1..])
            .env_remove("DUELINE_TOKEN")
            .env("DUELINE_QUEUE", self.flags.queue.as_str())
            .env("DUELINE_ENTITY", request.entity.as_str())
            .env("DUELINE_REQUEST", request.id.to_string())
            .env("DUELINE_ATTEMPT", request.attempt.to_string());
        command
    }

    /// Extends a lease whenever half of it has passed. Returns when the server says that the lease
    /// is no longer valid. A call that fails is left to the next round.
    async fn extend_until_lost(&self, request: &Leased) {
        let path = self.path("extend");
        let body = json!({ "leases": [request.lease] });

        loop {
            tokio::time::sleep(self.checkout_limit.unsigned() / 2).await;

            // The client blocks, which it may only do outside the runtime.
            let response = tokio::task::block_in_place(|| self.client.post(&path, &body));
            if response.is_ok_and(|response| is_lease_lost(&response)) {
                return;
            }
        }
    }

    /// Reports a request's outcome to the server, and logs it.
    fn report(&self, request: &Leased, outcome: &Outcome) -> anyhow::Result<()> {
        let response: Value = if let Outcome::Done(result) = outcome {
            let completion = Completion {
                leases: vec![request.lease],
                result: result.clone(),
            };
            self.post_with_retry("complete", &completion)?
        } else {
            let failure = json!({ "leases": [request.lease], "error": outcome.error() });
            self.post_with_retry("fail", &failure)?
        };

        let message = if is_lease_lost(&response) {
            "its lease had passed".to_owned()
        } else {
            outcome.error().unwrap_or_else(|| "processed".to_owned())
        };
        eprintln!("{}: {}", request.id, printable(&message));
        Ok(())
    }

    /// Posts to the queue, and tries again while the server is unreachable or overloaded.
    fn post_with_retry<T: DeserializeOwned>(
        &self,
        action: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        loop {
            let error = match self.client.post(&self.path(action), body) {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            if self.stop.is_cancelled() || !is_temporary(&error) {
                return Err(error);
            }

            eprintln!("{}; trying again", printable(&format!("{error:#}")));
            thread::sleep(RETRY_DELAY);
        }
    }

    fn path(&self, action: &str) -> String {
        format!("/queues/{}/{action}", self.flags.queue)
    }
}

/// Returns whether a response lists the lease that was sent as no longer valid.
fn is_lease_lost(response: &Value) -> bool {
    response["stale"] != json!([])
}

/// Returns whether a failed call may succeed later: the server didn't respond, asked the caller to
/// slow down (429), or failed itself (5xx).
fn is_temporary(error: &anyhow::Error) -> bool {
    refusal_status(error).is_none_or(|status| status >= 429)
}
