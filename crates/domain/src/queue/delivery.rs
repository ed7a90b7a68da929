//! How a request gets to a worker: leases, reports, retries and death.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use utoipa::ToSchema;

use super::{Admission, LinePlace, OnLimit, Queue};
use crate::{Id, Key, alert::clipped, worklist::Data};

/// How many of its latest failures a request keeps.
const ERRORS_KEPT: usize = 10;
/// The text of a failure is cut to this length.
const ERROR_CHARS: usize = 2_000;

/// The right to report on a request. Each check-out makes a new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Lease {
    pub request: Id,
    /// A random number that tells this check-out from the request's others.
    pub nonce: i64,
}

dueline_calendar::string_schema!(
    Lease,
    "What a check-out gave for a request.",
    "1099511627777.5f0e3c2a9b"
);

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:x}", self.request, self.nonce)
    }
}

impl FromStr for Lease {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const INVALID: &str = "is not a lease that a check-out gave";

        let (request, nonce) = text.split_once('.').ok_or(INVALID)?;
        let request = request.parse().map_err(|_| INVALID)?;
        let nonce = i64::from_str_radix(nonce, 16).map_err(|_| INVALID)?;
        Ok(Self { request, nonce })
    }
}

/// Where a request stands. A dead one has used up its attempts, and stays until it is requeued or
/// discarded.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RequestState {
    Queued,
    CheckedOut,
    Processed,
    Dead,
}

/// An attempt at a request that failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub attempt: i64,
    pub at: Timestamp,
    pub error: String,
}

/// What a worker, or the server, reports about a request that is checked out.
#[derive(Debug, Clone)]
pub enum Report {
    /// The request is processed, with this result.
    Done(Option<Data>),
    /// The attempt failed with this error.
    Failed(String),
    /// The same, but the next attempt is to follow after this long, in place of the back-off.
    FailedFor {
        error: String,
        retry_after: SignedDuration,
    },
    /// The worker needs another `checkout_limit`.
    Extended,
    /// The `checkout_limit` has passed.
    Overran,
    /// The request is to be offered again from this time on. That doesn't count as a failure.
    GivenBack(Timestamp),
}

/// The part of a request that changes. A request has one while it is checked out, dead or waiting
/// for a time. One with a priority or a group has one from the start.
#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub request: Id,
    pub state: RequestState,
    /// When a queued request may be checked out, or when a check-out ends.
    pub due_at: Option<Timestamp>,
    /// The nonce of the current lease, while the request is checked out.
    pub nonce: Option<i64>,
    /// The node that has the request checked out. It is `None` for an outside worker.
    pub node: Option<i64>,
    pub attempts: i64,
    /// How many attempts have failed since the request was enqueued, or an operator requeued it.
    pub failures: i64,
    /// When the last attempt started.
    pub started_at: Option<Timestamp>,
    pub errors: Vec<Failure>,
    /// The entity whose callers alone may see the request.
    pub private_to: Option<Key>,
    /// It is `None` for a plain request.
    pub place: Option<LinePlace>,
}

impl Delivery {
    pub fn new(request: Id, due_at: Option<Timestamp>) -> Self {
        Self {
            request,
            state: RequestState::Queued,
            due_at,
            nonce: None,
            node: None,
            attempts: 0,
            failures: 0,
            started_at: None,
            errors: Vec::new(),
            private_to: None,
            place: None,
        }
    }

    /// Returns whether the request waits for nothing, and has yet to join the line.
    pub fn may_join_line(&self) -> bool {
        let Some(place) = &self.place else {
            return false;
        };
        let is_due = self.state == RequestState::Queued && self.due_at.is_none();
        is_due && place.round.is_none() && place.admission != Admission::HeldBack
    }

    /// Returns the current lease, or `None` if the request is not checked out.
    pub fn lease(&self) -> Option<Lease> {
        Some(Lease {
            request: self.request,
            nonce: self.nonce?,
        })
    }

    /// Starts an attempt, under a lease that lasts until `until`.
    pub fn check_out(&mut self, nonce: i64, node: Option<i64>, now: Timestamp, until: Timestamp) {
        self.state = RequestState::CheckedOut;
        self.nonce = Some(nonce);
        self.node = node;
        self.attempts += 1;
        self.started_at = Some(now);
        self.due_at = Some(until);
        if let Some(place) = &mut self.place {
            place.round = None;
        }
    }

    /// Applies a report, whose lease the caller has checked. `jitter` returns a random number from
    /// 0 to 1, which spreads the retries of requests that failed together.
    pub fn apply(
        &mut self,
        report: &Report,
        queue: &Queue,
        now: Timestamp,
        jitter: impl FnOnce() -> f64,
    ) {
        match report {
            Report::Done(_) => self.end_lease(RequestState::Processed, None),
            Report::Failed(error) => {
                let backoff = queue.backoff_after(self.failures + 1, jitter());
                self.fail(error, queue, now, now + backoff);
            }
            Report::FailedFor { error, retry_after } => {
                self.fail(error, queue, now, now + *retry_after);
            }
            Report::Extended => self.due_at = Some(now + queue.checkout_limit.signed()),
            Report::Overran => match queue.on_limit {
                // The lease stays valid, and without an end it can't overrun a second time.
                OnLimit::Alert => self.due_at = None,
                OnLimit::Retry => {
                    let limit = queue.checkout_limit;
                    let error = format!("it was checked out for longer than {limit}");
                    self.fail(&error, queue, now, now);
                }
            },
            Report::GivenBack(at) => self.end_lease(RequestState::Queued, Some(*at)),
        }
    }

    /// Offers the request at once, and lets it fail `max_attempts` times again.
    pub fn requeue(&mut self, now: Timestamp) {
        self.failures = 0;
        self.end_lease(RequestState::Queued, Some(now));
    }

    fn fail(&mut self, error: &str, queue: &Queue, now: Timestamp, retry_at: Timestamp) {
        self.failures += 1;
        self.errors.push(Failure {
            attempt: self.attempts,
            at: now,
            error: clipped(error, ERROR_CHARS),
        });
        let excess = self.errors.len().saturating_sub(ERRORS_KEPT);
        self.errors.drain(..excess);

        if self.failures >= i64::from(queue.max_attempts.get()) {
            self.end_lease(RequestState::Dead, None);
        } else {
            self.end_lease(RequestState::Queued, Some(retry_at));
        }
    }

    fn end_lease(&mut self, state: RequestState, due_at: Option<Timestamp>) {
        self.state = state;
        self.due_at = due_at;
        self.nonce = None;
        self.node = None;

        if let Some(place) = &mut self.place {
            place.round = None;
            if state == RequestState::Dead {
                place.admission = Admission::Free;
            }
        }
    }
}
