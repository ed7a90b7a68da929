//! Request queues. The dispatcher's batches wait in queues too, one for each manager.

mod counters;
mod delivery;
mod request;
mod share;

use std::{collections::BTreeSet, num::NonZeroU32};

pub use counters::{CheckedOut, Counts, QueueCounters, QueueRef, REQUEST_BITS};
pub use delivery::{Delivery, Failure, Lease, Report, RequestState};
use dueline_calendar::{ClockTime, Day, Duration, Zone};
use jiff::{SignedDuration, Timestamp, ToSpan};
pub use request::{Leased, NewRequest, Request};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
pub use share::{Share, Visibility};

#[expect(deprecated)]
pub use crate::compat::{Line, Stock, Turn};
use utoipa::ToSchema;

use crate::{Key, Problems, Refusal, office::Office, step::Step};

/// A back-off stops growing here, unless it starts higher.
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_hours(1);

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Queue {
    pub name: Option<String>,
    /// What the server runs for each request. Without one, outside workers check requests out.
    pub processor: Option<Step>,
    /// The longest that an idle processor sleeps.
    pub wake_every: Duration,
    /// Whether a new request wakes the processor at once.
    pub wake_on_request: bool,
    /// How long a check-out lasts. Past it, an alert is raised.
    pub checkout_limit: Duration,
    pub on_limit: OnLimit,
    /// The least time that a processed request is kept.
    pub keep_for: Duration,
    /// One at a time, in the order of arrival.
    pub ordered: bool,
    /// How many may be checked out at once. Unless given, any number, or 4 for each node's processor.
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub concurrency: Option<NonZeroU32>,
    /// After this many failures a request is dead.
    #[schema(value_type = u32, minimum = 1)]
    pub max_attempts: NonZeroU32,
    /// The pause after a first failure. It doubles with each further one.
    pub backoff: Duration,
    /// Requests are accepted, and none is checked out.
    pub suspended: bool,
    /// Weekly windows in which it acts as if suspended.
    pub quiet: Vec<Quiet>,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            name: None,
            processor: None,
            wake_every: Duration::from_seconds(20),
            wake_on_request: true,
            checkout_limit: Duration::minutes(15),
            on_limit: OnLimit::Retry,
            keep_for: Duration::days(30),
            ordered: false,
            concurrency: None,
            max_attempts: NonZeroU32::new(5).expect("5 is not 0"),
            backoff: Duration::from_seconds(10),
            suspended: false,
            quiet: Vec::new(),
        }
    }
}

/// What becomes of a request that is checked out for too long.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnLimit {
    /// It counts as a failure, and is offered again at once.
    Retry,
    /// It stays with its worker until an operator requeues it.
    Alert,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Quiet {
    /// The days on which it begins. All, unless given.
    #[serde(default)]
    pub days: BTreeSet<Day>,
    pub from: ClockTime,
    /// On the next day, where it isn't later than `from`.
    pub until: ClockTime,
    /// The organisation's, unless given.
    pub time_zone: Option<Zone>,
}

/// A named source of one queue's requests. It sends them with a token that was made for it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Requestor {
    pub name: Option<String>,
    pub queue: Key,
    /// If false, its new requests are refused.
    #[serde(default = "crate::office::yes")]
    pub enabled: bool,
}

impl Quiet {
    fn holds(&self, now: Timestamp, usual: &Zone) -> bool {
        let zone = self.time_zone.as_ref().unwrap_or(usual);
        let mut days = zone
            .date(now)
            .series((-1).day())
            .take(2)
            .filter(|day| self.days.is_empty() || self.days.contains(&day.weekday().into()));
        days.any(|day| {
            let ends_on = if self.until <= self.from {
                day.saturating_add(1.day())
            } else {
                day
            };
            (zone.instant(self.from.on(day))..zone.instant(self.until.on(ends_on))).contains(&now)
        })
    }
}

impl Queue {
    pub fn is_quiet(&self, office: &Office, now: Timestamp) -> bool {
        self.quiet
            .iter()
            .any(|window| window.holds(now, &office.organisation.time_zone))
    }

    /// How many more may be checked out now.
    pub fn room(&self, counts: &Counts, office: &Office, now: Timestamp) -> usize {
        let most = if self.ordered {
            Some(1)
        } else {
            self.concurrency.map(|most| i64::from(most.get()))
        };
        let room = most.map_or(counts.queued, |most| {
            counts.queued.min(most - counts.checked_out)
        });
        if self.suspended || self.is_quiet(office, now) {
            0
        } else {
            usize::try_from(room).unwrap_or(0)
        }
    }

    /// `jitter` is from 0 to 1, and takes up to a quarter off.
    fn pause_after(&self, failures: i64, jitter: f64) -> SignedDuration {
        let grown = self
            .backoff
            .signed()
            .saturating_mul(1 << (failures - 1).clamp(0, 20));
        grown
            .min(LONGEST_BACKOFF.max(self.backoff.signed()))
            .mul_f64(1.0 - jitter / 4.0)
    }

    pub(crate) fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), crate::limits::LABEL_CHARS);
        problems.include(
            "processor",
            self.processor
                .as_ref()
                .map(|step| step.work(office))
                .transpose(),
        );
        problems.not_zero("wake_every", self.wake_every);
        problems.not_zero("checkout_limit", self.checkout_limit);
        if self.ordered && self.concurrency.is_some_and(|most| most.get() > 1) {
            problems.add("concurrency", "an ordered queue runs one request at a time");
        }
        problems.finish()
    }
}

impl Office {
    /// Refuses a source that a queue doesn't take requests from.
    pub fn admits_requests(&self, queue: &Key, requestor: Option<&Key>) -> Result<(), Refusal> {
        let refused = |code, message: String| Err(Refusal::forbidden(code, message));
        match requestor.map(|key| (key, self.requestors.get(key))) {
            None if self
                .requestors
                .values()
                .any(|requestor| requestor.queue == *queue) =>
            {
                refused(
                    "not-a-requestor",
                    format!("the queue {queue} takes requests only from its requestors"),
                )
            }
            Some((key, own)) if own.is_none_or(|own| own.queue != *queue) => refused(
                "not-a-requestor",
                format!("{key} is no requestor of the queue {queue}"),
            ),
            Some((key, Some(own))) if !own.enabled => refused(
                "requestor-disabled",
                format!("the requestor {key} is disabled"),
            ),
            _ => Ok(()),
        }
    }

    /// Refuses a queue that Dueline itself can't send requests to.
    pub(crate) fn check_own_queue(&self, queue: &Key) -> Result<(), Refusal> {
        if !self.queues.contains_key(queue) {
            return Err(Refusal::invalid(
                "queue",
                format!("unknown queue \"{queue}\""),
            ));
        }
        self.admits_requests(queue, None)
            .map_err(|refusal| Refusal::invalid("queue", refusal))
    }
}
