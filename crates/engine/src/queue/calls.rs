//! What senders and outside workers ask of a queue. The hub commits many such calls together.

use dueline_calendar::Duration;
use dueline_domain::{
    Entries, Id, Key, Refusal,
    limits::{BULK_BYTES, BULK_ENTRIES, CHECKOUT_WAIT_SECONDS},
    queue::{Lease, Leased, NewRequest, QueueRef, Report},
    worklist::Data,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::merge::{Ask, Pass};
use crate::{Caller, Context, Engine, Result};

#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct Enqueued {
    pub id: Id,
    /// Whether it was dropped for its key. The id is then that of the earlier request.
    pub duplicate: bool,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkout {
    /// 1 unless given, and at most 10,000.
    #[schema(minimum = 1, maximum = 10_000)]
    pub max: Option<usize>,
    /// How long to wait where there is nothing: not at all unless given, and at most `60s`.
    pub wait: Option<Duration>,
    /// Leases to complete first.
    #[serde(default)]
    pub complete: Vec<Lease>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Handout {
    pub requests: Vec<Leased>,
    /// Those of `complete` that no longer counted.
    pub stale: Vec<Lease>,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Leases {
    pub leases: Vec<Lease>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Completion {
    pub leases: Vec<Lease>,
    /// Kept with each.
    pub result: Option<Data>,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = FailureReport)]
pub struct Failure {
    pub leases: Vec<Lease>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Stale {
    /// The leases that no longer counted, and so changed nothing.
    pub stale: Vec<Lease>,
}

impl Engine {
    pub async fn enqueue(&self, caller: Caller, queue: Key, new: NewRequest) -> Result<Enqueued> {
        let checked = new.check().map(|()| vec![new]);
        Ok(self.send(caller, queue, checked).await?[0])
    }

    /// All or none.
    pub async fn enqueue_all(
        &self,
        caller: Caller,
        queue: Key,
        new: Entries<NewRequest>,
    ) -> Result<Vec<Enqueued>> {
        self.send(
            caller,
            queue,
            new.into_checked("requests", NewRequest::check),
        )
        .await
    }

    async fn send(
        &self,
        caller: Caller,
        queue: Key,
        checked: Result<Vec<NewRequest>, Refusal>,
    ) -> Result<Vec<Enqueued>> {
        let caller = caller.even_as_requestor();
        if caller.idempotency.is_none() {
            return Ok(self
                .ask(
                    caller,
                    queue,
                    checked.map(Ask::Send),
                    std::time::Duration::ZERO,
                )
                .await?
                .enqueued);
        }
        let once = move |cx: &mut Context| {
            let (pass, line, mut first) = (Pass::of(cx), QueueRef::Queue(queue.clone()), None);
            pass.may_send(cx.office, &queue)?;
            let new: Vec<_> = checked
                .as_ref()
                .map_err(Clone::clone)?
                .iter()
                .map(|new| (&pass.origin, new))
                .collect();
            let ids = cx.once(|cx| {
                Ok(first
                    .insert(cx.with_locked_queue(&line, |desk| desk.enqueue(&new))?)
                    .iter()
                    .map(|added| added.id)
                    .collect())
            })?;
            Ok(first.unwrap_or_else(|| {
                ids.into_iter()
                    .map(|id| Enqueued {
                        id,
                        duplicate: false,
                    })
                    .collect()
            }))
        };
        self.write(&caller, once).await
    }

    pub async fn check_out(
        &self,
        caller: Caller,
        queue: Key,
        Checkout {
            max,
            wait,
            complete,
        }: Checkout,
    ) -> Result<Handout> {
        let (wanted, wait) = (max.unwrap_or(1), wait.unwrap_or(Duration::ZERO));
        let ask = match () {
            () if !(1..=BULK_ENTRIES).contains(&wanted) => {
                Err(Refusal::invalid("max", "must be from 1 to 10,000"))
            }
            () if wait.seconds() > CHECKOUT_WAIT_SECONDS => {
                Err(Refusal::invalid("wait", "must be at most 60s"))
            }
            () => Ask::work("complete", complete, Report::Done(None), wanted),
        };
        Ok(self.ask(caller, queue, ask, wait.unsigned()).await?.handout)
    }

    pub async fn complete_requests(
        &self,
        caller: Caller,
        queue: Key,
        Completion { leases, result }: Completion,
    ) -> Result<Stale> {
        let size = result.as_ref().map_or(0, |result| result.as_str().len()) * leases.len();
        let checked = match result.as_ref() {
            Some(_) if size > BULK_BYTES => Err(Refusal::too_large(
                "result",
                "is larger than the limit of 32 MiB for all the leases together",
            )),
            result => result.map_or(Ok(()), |result| result.check_as("result")),
        };
        self.report(
            caller,
            queue,
            checked.and_then(|()| Ask::work("leases", leases, Report::Done(result), 0)),
        )
        .await
    }

    pub async fn fail_requests(
        &self,
        caller: Caller,
        queue: Key,
        Failure { leases, error }: Failure,
    ) -> Result<Stale> {
        self.report(
            caller,
            queue,
            Ask::work(
                "leases",
                leases,
                Report::Failed(error.unwrap_or_else(|| "its worker gave no cause".to_owned())),
                0,
            ),
        )
        .await
    }

    pub async fn extend_requests(
        &self,
        caller: Caller,
        queue: Key,
        Leases { leases }: Leases,
    ) -> Result<Stale> {
        self.report(
            caller,
            queue,
            Ask::work("leases", leases, Report::Extended, 0),
        )
        .await
    }

    async fn report(&self, caller: Caller, queue: Key, ask: Result<Ask, Refusal>) -> Result<Stale> {
        Ok(Stale {
            stale: self
                .ask(caller, queue, ask, std::time::Duration::ZERO)
                .await?
                .handout
                .stale,
        })
    }
}
