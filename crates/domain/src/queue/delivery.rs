//! A request between its first check-out and its end.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use utoipa::ToSchema;

use super::{OnLimit, Queue};
use crate::{Id, Key, worklist::Data};

const ERRORS_KEPT: usize = 10;
const ERROR_CHARS: usize = 2_000;

/// The right to report on a request. Each check-out makes a new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Lease {
    pub request: Id,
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
        let read = |(request, nonce): (&str, &str)| {
            Some(Self {
                request: Id(request.parse().ok()?),
                nonce: i64::from_str_radix(nonce, 16).ok()?,
            })
        };
        text.split_once('.')
            .and_then(read)
            .ok_or("is not a lease that a check-out gave")
    }
}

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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub attempt: i64,
    pub at: Timestamp,
    pub error: String,
}

/// What is said of a request that is checked out.
#[derive(Debug, Clone)]
pub enum Report {
    Done(Option<Data>),
    Failed(String),
    /// Its worker needs another `checkout_limit`.
    Extended,
    /// Its `checkout_limit` has passed.
    Overran,
    /// It is to be offered again from this time on, through no fault of its own.
    GivenBack(Timestamp),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Delivery {
    pub request: Id,
    pub state: RequestState,
    /// When it may be checked out, or when its check-out ends.
    pub due_at: Option<Timestamp>,
    pub nonce: Option<i64>,
    /// The node whose processor has it.
    pub node: Option<i64>,
    pub attempts: i64,
    /// Since it was enqueued, or an operator requeued it.
    pub failures: i64,
    pub started_at: Option<Timestamp>,
    pub errors: Vec<Failure>,
    /// The entity whose callers alone may see the request.
    pub private_to: Option<Key>,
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
        }
    }

    pub fn lease(&self) -> Option<Lease> {
        Some(Lease {
            request: self.request,
            nonce: self.nonce?,
        })
    }

    pub fn check_out(&mut self, nonce: i64, node: Option<i64>, now: Timestamp, until: Timestamp) {
        (self.state, self.nonce, self.node) = (RequestState::CheckedOut, Some(nonce), node);
        (self.attempts, self.started_at, self.due_at) = (self.attempts + 1, Some(now), Some(until));
    }

    pub fn take(
        &mut self,
        report: &Report,
        queue: &Queue,
        now: Timestamp,
        jitter: impl FnOnce() -> f64,
    ) {
        match report {
            Report::Done(_) => self.end(RequestState::Processed, None),
            Report::Failed(error) => self.fail(
                error,
                queue,
                now,
                now + queue.pause_after(self.failures + 1, jitter()),
            ),
            Report::Extended => self.due_at = Some(now + queue.checkout_limit.signed()),
            Report::Overran if queue.on_limit == OnLimit::Alert => self.due_at = None,
            Report::Overran => self.fail(
                &format!(
                    "it was checked out for longer than {}",
                    queue.checkout_limit
                ),
                queue,
                now,
                now,
            ),
            Report::GivenBack(at) => self.end(RequestState::Queued, Some(*at)),
        }
    }

    /// Offers it at once, with all its attempts before it.
    pub fn requeue(&mut self, now: Timestamp) {
        self.failures = 0;
        self.end(RequestState::Queued, Some(now));
    }

    fn fail(&mut self, error: &str, queue: &Queue, now: Timestamp, again_at: Timestamp) {
        self.failures += 1;
        self.errors.push(Failure {
            attempt: self.attempts,
            at: now,
            error: crate::alert::clipped(error, ERROR_CHARS),
        });
        self.errors
            .drain(..self.errors.len().saturating_sub(ERRORS_KEPT));
        if self.failures >= queue.max_attempts.get().into() {
            self.end(RequestState::Dead, None)
        } else {
            self.end(RequestState::Queued, Some(again_at))
        }
    }

    fn end(&mut self, state: RequestState, due_at: Option<Timestamp>) {
        (self.state, self.due_at, self.nonce, self.node) = (state, due_at, None, None);
    }
}
