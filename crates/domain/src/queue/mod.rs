//! The settings and rules of request queues.
//!
//! A queue keeps requests until a worker has checked them out and reported them as done. The
//! dispatcher's batches wait in queues too, one for each execution manager.

mod counters;
mod delivery;
mod line;
mod rate;
mod request;
mod share;

use std::{collections::BTreeSet, num::NonZeroU32, ops::Range};

pub use counters::{CheckedOut, Counts, QueueCounters, QueueRef, REQUEST_BITS};
pub use delivery::{Delivery, Failure, Lease, Report, RequestState};
use dueline_calendar::{ClockTime, Day, Duration, Zone};
use jiff::{SignedDuration, Timestamp, ToSpan, civil::Date};
pub use line::{Admission, CheckoutSplit, LAST_LEVEL, LinePlace};
pub use rate::{Burst, CheckoutRate};
pub use request::{Leased, NewRequest, Request};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
pub use share::{Share, Visibility};
use utoipa::ToSchema;

#[expect(deprecated)]
pub use crate::compat::{Line, Stock, Turn};
use crate::{Key, Problems, Refusal, limits::LABEL_CHARS, office::Office, step::Step};

/// A back-off stops growing here, unless it starts higher.
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_hours(1);
/// A back-off is doubled at most this often, which keeps the factor from overflowing.
const MOST_DOUBLINGS: i64 = 20;

/// The settings of a request queue.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Queue {
    pub name: Option<String>,
    /// The step that the server runs for each request. Without one, outside workers check requests
    /// out.
    pub processor: Option<Step>,
    /// The longest time that an idle processor sleeps.
    pub wake_every: Duration,
    /// Whether a new request wakes the processor at once.
    pub wake_on_request: bool,
    /// How long a check-out lasts. Past it, an alert is raised.
    pub checkout_limit: Duration,
    pub on_limit: OnLimit,
    /// The least time that a processed request is kept.
    pub keep_for: Duration,
    /// Whether requests are processed one at a time, in the order of arrival.
    pub ordered: bool,
    /// How many requests may be checked out at once. By default there is no limit for outside
    /// workers, and a processor runs 4 on each node.
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub concurrency: Option<NonZeroU32>,
    /// How many requests of one group may be under way at once. With 1, each group is processed in
    /// the order of arrival. By default there is no limit.
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub group_concurrency: Option<NonZeroU32>,
    /// The most requests that are checked out in a span of time, such as `100/m`, on all nodes
    /// together.
    pub rate: Option<CheckoutRate>,
    /// After this many failures a request is dead.
    #[schema(value_type = u32, minimum = 1)]
    pub max_attempts: NonZeroU32,
    /// The pause after a first failure. It doubles with each further one.
    pub backoff: Duration,
    /// A suspended queue accepts requests, but lets none be checked out.
    pub suspended: bool,
    /// Weekly windows in which the queue acts as if suspended.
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
            group_concurrency: None,
            rate: None,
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
    /// The attempt counts as a failure, and the request is offered again at once.
    Retry,
    /// The request stays with its worker until an operator requeues it.
    Alert,
}

/// A weekly window in which no request of a queue is checked out.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Quiet {
    /// The days on which the window begins. The default is every day.
    #[serde(default)]
    pub days: BTreeSet<Day>,
    pub from: ClockTime,
    /// When the window ends. This is on the next day if it isn't later than `from`.
    pub until: ClockTime,
    /// The default is the organisation's time zone.
    pub time_zone: Option<Zone>,
}

/// A named source of one queue's requests. It sends them with a token that was made for it.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Requestor {
    pub name: Option<String>,
    pub queue: Key,
    /// If false, the requestor's new requests are refused.
    #[serde(default = "crate::office::yes")]
    pub enabled: bool,
}

impl Quiet {
    fn contains(&self, now: Timestamp, default_zone: &Zone) -> bool {
        let zone = self.time_zone.as_ref().unwrap_or(default_zone);

        // A window that began yesterday may run past midnight.
        let today_and_yesterday = zone.date(now).series((-1).day()).take(2);
        today_and_yesterday
            .filter(|day| self.begins_on(*day))
            .any(|day| self.span_from(day, zone).contains(&now))
    }

    fn begins_on(&self, day: Date) -> bool {
        self.days.is_empty() || self.days.contains(&day.weekday().into())
    }

    /// Returns the instants of the window that begins on a day.
    fn span_from(&self, first_day: Date, zone: &Zone) -> Range<Timestamp> {
        let last_day = if self.until <= self.from {
            first_day.saturating_add(1.day())
        } else {
            first_day
        };
        zone.instant(self.from.on(first_day))..zone.instant(self.until.on(last_day))
    }
}

impl Queue {
    /// Returns whether the queue is in one of its quiet windows.
    pub fn is_quiet(&self, office: &Office, now: Timestamp) -> bool {
        self.quiet
            .iter()
            .any(|window| window.contains(now, &office.organisation.time_zone))
    }

    /// Returns how many more requests may be checked out now, which is at most those that are
    /// queued.
    pub fn room(&self, counts: &Counts, office: &Office, now: Timestamp) -> usize {
        if self.suspended || self.is_quiet(office, now) {
            return 0;
        }

        let room = match self.concurrency_limit() {
            Some(limit) => counts.queued.min(limit - counts.checked_out),
            None => counts.queued,
        };
        // The room is negative if the limit was lowered while requests were checked out.
        usize::try_from(room).unwrap_or(0)
    }

    fn concurrency_limit(&self) -> Option<i64> {
        if self.ordered {
            return Some(1);
        }
        self.concurrency.map(|limit| i64::from(limit.get()))
    }

    /// Returns how long a request waits after this many failures. `jitter` is from 0 to 1, and
    /// takes up to a quarter off.
    fn backoff_after(&self, failures: i64, jitter: f64) -> SignedDuration {
        let first = self.backoff.signed();
        let longest = LONGEST_BACKOFF.max(first);
        let doublings = (failures - 1).clamp(0, MOST_DOUBLINGS);

        let backoff = first.saturating_mul(1 << doublings).min(longest);
        backoff.mul_f64(1.0 - jitter / 4.0)
    }

    pub(crate) fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), LABEL_CHARS);
        if let Some(step) = &self.processor {
            problems.include("processor", step.work(office));
        }
        problems.not_zero("wake_every", self.wake_every);
        problems.not_zero("checkout_limit", self.checkout_limit);
        if self.ordered && self.concurrency.is_some_and(|limit| limit.get() > 1) {
            problems.add("concurrency", "an ordered queue runs one request at a time");
        }
        if self.ordered && self.group_concurrency.is_some() {
            let message = "an ordered queue keeps one order for all groups, so turn that off";
            problems.add("group_concurrency", message);
        }
        problems.finish()
    }
}

impl Office {
    /// Checks that a queue takes requests from a sender. A queue that has requestors takes them
    /// only from those that are enabled, and any other queue only from senders who are not
    /// requestors.
    pub fn admits_requests(&self, queue: &Key, requestor: Option<&Key>) -> Result<(), Refusal> {
        let sends_to_queue = |requestor: &Requestor| requestor.queue == *queue;

        let Some(key) = requestor else {
            if self.requestors.values().any(sends_to_queue) {
                let message = format!("the queue {queue} takes requests only from its requestors");
                return Err(Refusal::forbidden("not-a-requestor", message));
            }
            return Ok(());
        };

        let requestor = self.requestors.get(key);
        let Some(requestor) = requestor.filter(|requestor| sends_to_queue(requestor)) else {
            let message = format!("{key} is no requestor of the queue {queue}");
            return Err(Refusal::forbidden("not-a-requestor", message));
        };
        if !requestor.enabled {
            let message = format!("the requestor {key} is disabled");
            return Err(Refusal::forbidden("requestor-disabled", message));
        }
        Ok(())
    }

    /// Checks that Dueline's own triggers and tasks can send requests to a queue.
    pub(crate) fn check_own_queue(&self, queue: &Key) -> Result<(), Refusal> {
        if !self.queues.contains_key(queue) {
            let message = format!("unknown queue \"{queue}\"");
            return Err(Refusal::invalid("queue", message));
        }
        self.admits_requests(queue, None)
            .map_err(|refusal| Refusal::invalid("queue", refusal))
    }
}
