//! The calls that senders and outside workers make to a queue. Each checks its input and passes an
//! [`Operation`] to the hub, which commits many such calls together.

use dueline_calendar::Duration;
use dueline_domain::{
    Entries, Id, Key, Refusal,
    limits::{BULK_BYTES, BULK_ENTRIES, CHECKOUT_WAIT_SECONDS, RETRY_AFTER_DAYS},
    queue::{Lease, Leased, NewRequest, Report},
    worklist::Data,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::operation::Operation;
use crate::{Caller, Engine, Result};

/// The wait of a call that checks nothing out.
const NO_WAIT: std::time::Duration = std::time::Duration::ZERO;

/// What became of a request that was sent to a queue.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct Enqueued {
    pub id: Id,
    /// Whether the request was dropped because an earlier one has its key. The id is then that of
    /// the earlier request.
    pub duplicate: bool,
}

/// A worker's call for requests.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkout {
    /// The most requests to check out. The default is 1, and the limit 10,000.
    #[schema(minimum = 1, maximum = 10_000)]
    pub max: Option<usize>,
    /// How long to wait if there is no request. The default is not to wait, and the limit `60s`.
    pub wait: Option<Duration>,
    /// Leases to complete first.
    #[serde(default)]
    pub complete: Vec<Lease>,
}

/// What a check-out returns.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename = "Handout")]
#[schema(as = Handout)]
pub struct CheckoutResult {
    pub requests: Vec<Leased>,
    /// The leases in `complete` that were no longer valid.
    pub stale: Vec<Lease>,
    /// How long the leases last, which is the queue's `checkout_limit`. Extend them before that.
    #[serde(default)]
    #[schema(required)]
    pub lease_seconds: i64,
}

/// The leases of requests for which a worker needs more time.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Leases {
    pub leases: Vec<Lease>,
}

/// A worker's report that requests are processed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Completion {
    pub leases: Vec<Lease>,
    /// The result to keep with each of the requests.
    pub result: Option<Data>,
}

/// A worker's report that its attempts at requests have failed.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = FailureReport)]
pub struct Failure {
    pub leases: Vec<Lease>,
    pub error: Option<String>,
    /// How long to wait until the next attempt, in place of the queue's `backoff`. The limit is
    /// `7d`.
    pub retry_after: Option<Duration>,
}

/// What a worker's report returns.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Stale {
    /// The leases that were no longer valid, and so changed nothing.
    pub stale: Vec<Lease>,
}

impl Checkout {
    fn into_operation(self) -> Result<Operation, Refusal> {
        let wanted = self.max.unwrap_or(1);
        if !(1..=BULK_ENTRIES).contains(&wanted) {
            return Err(Refusal::invalid("max", "must be from 1 to 10,000"));
        }
        if self
            .wait
            .is_some_and(|wait| wait.seconds() > CHECKOUT_WAIT_SECONDS)
        {
            return Err(Refusal::invalid("wait", "must be at most 60s"));
        }
        Operation::work("complete", self.complete, Report::Done(None), wanted)
    }
}

impl Completion {
    fn into_operation(self) -> Result<Operation, Refusal> {
        if let Some(result) = &self.result {
            // The result is stored once for each lease.
            if result.as_str().len() * self.leases.len() > BULK_BYTES {
                let message = "is larger than the limit of 32 MiB for all the leases together";
                return Err(Refusal::too_large("result", message));
            }
            result.check_as("result")?;
        }
        Operation::work("leases", self.leases, Report::Done(self.result), 0)
    }
}

impl Failure {
    fn into_operation(self) -> Result<Operation, Refusal> {
        let error = self
            .error
            .unwrap_or_else(|| "its worker gave no cause".to_owned());
        let report = match self.retry_after {
            None => Report::Failed(error),
            Some(after) if after.seconds() > Duration::days(RETRY_AFTER_DAYS).seconds() => {
                return Err(Refusal::invalid("retry_after", "must be at most 7d"));
            }
            Some(after) => Report::FailedFor {
                error,
                retry_after: after.signed(),
            },
        };
        Operation::work("leases", self.leases, report, 0)
    }
}

impl Engine {
    /// Adds one request to a queue.
    pub async fn enqueue(&self, caller: Caller, queue: Key, new: NewRequest) -> Result<Enqueued> {
        let checked = new.check().map(|()| vec![new]);
        let enqueued = self.enqueue_checked(caller, queue, checked).await?;
        Ok(enqueued[0])
    }

    /// Adds all of the requests to a queue, or none.
    pub async fn enqueue_all(
        &self,
        caller: Caller,
        queue: Key,
        new: Entries<NewRequest>,
    ) -> Result<Vec<Enqueued>> {
        let checked = new.into_checked("requests", NewRequest::check);
        self.enqueue_checked(caller, queue, checked).await
    }

    /// `checked` is a refusal if a request was invalid. It is passed along so that the caller's
    /// credential is checked first.
    async fn enqueue_checked(
        &self,
        caller: Caller,
        queue: Key,
        checked: Result<Vec<NewRequest>, Refusal>,
    ) -> Result<Vec<Enqueued>> {
        let caller = caller.even_as_requestor();
        let operation = checked.map(Operation::Enqueue);
        let reply = self.call_queue(caller, queue, operation, NO_WAIT).await?;
        Ok(reply.enqueued)
    }

    /// Completes the leases that the worker names, and then checks out requests for it.
    pub async fn check_out(
        &self,
        caller: Caller,
        queue: Key,
        checkout: Checkout,
    ) -> Result<CheckoutResult> {
        let wait = checkout.wait.unwrap_or(Duration::ZERO).unsigned();
        let operation = checkout.into_operation();
        let reply = self.call_queue(caller, queue, operation, wait).await?;
        Ok(reply.checkout_result)
    }

    /// Records requests as processed.
    pub async fn complete_requests(
        &self,
        caller: Caller,
        queue: Key,
        completion: Completion,
    ) -> Result<Stale> {
        let operation = completion.into_operation();
        self.report_on_leases(caller, queue, operation).await
    }

    /// Records a failed attempt at each request, which is then retried or dead.
    pub async fn fail_requests(
        &self,
        caller: Caller,
        queue: Key,
        failure: Failure,
    ) -> Result<Stale> {
        let operation = failure.into_operation();
        self.report_on_leases(caller, queue, operation).await
    }

    /// Lets each lease last for another `checkout_limit` from now.
    pub async fn extend_requests(
        &self,
        caller: Caller,
        queue: Key,
        Leases { leases }: Leases,
    ) -> Result<Stale> {
        let operation = Operation::work("leases", leases, Report::Extended, 0);
        self.report_on_leases(caller, queue, operation).await
    }

    async fn report_on_leases(
        &self,
        caller: Caller,
        queue: Key,
        operation: Result<Operation, Refusal>,
    ) -> Result<Stale> {
        let reply = self.call_queue(caller, queue, operation, NO_WAIT).await?;
        Ok(Stale {
            stale: reply.checkout_result.stale,
        })
    }
}
