//! Waiting for someone outside the office, such as a customer who has been asked a question.
//!
//! A waiting item stays with its person, but is in nobody's load and can't be claimed. The wait ends
//! when someone resumes the item, or when its time is up. [`Terms`](super::Terms) works out what
//! the ended waits do to the deadline.

use dueline_calendar::{Moment, Period};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Change, HistoryEvent, Item, Phase, Urgency};
use crate::{
    Key, Problems, Refusal,
    limits::{TEXT_CHARS, WAIT_DAYS, WAITS},
    office::Office,
};

/// A request to let an item wait.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// What the item is waiting for.
    pub reason: String,
    /// When the item comes back by itself. A date means that day's opening, or the next working
    /// day's. The default is five working days from now, or the organisation's `wait_days`.
    pub until: Option<Moment>,
}

/// The wait that an item is in now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting {
    pub reason: String,
    pub since: Timestamp,
    /// The end that was asked for. [`Item::returns_at`] may be earlier.
    pub until: Timestamp,
    /// The item's urgency when the wait began.
    pub urgency: Urgency,
}

/// What a wait would mean for an item, if it began now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WaitOutlook {
    pub stops_clock: bool,
    /// When the item would come back if no `until` were given.
    pub default_until: Timestamp,
    /// When a running clock would bring the item back, whatever `until` says.
    pub latest_return: Option<Timestamp>,
}

/// How a wait came to its end.
#[derive(PartialEq)]
enum WaitEnd {
    /// Someone resumed the item.
    Resumed,
    /// Its time was up, or the item was postponed.
    Automatic,
}

impl Item {
    /// Begins a wait. A holder loses the hold, and keeps the item on their list.
    pub fn wait(
        &mut self,
        by: &Key,
        request: &Wait,
        office: &Office,
        now: Timestamp,
    ) -> Result<Change, Refusal> {
        self.must_be_able_to_wait()?;

        let mut problems = Problems::default();
        problems.filled("reason", Some(&request.reason), TEXT_CHARS);
        problems.finish()?;
        let until = self.end_of_new_wait(request.until, office, now)?;

        let by_holder = self.holder() == Some(by);
        if let Some(holder) = self.holder().cloned() {
            self.keep_with(holder);
        }
        let waiting = Waiting {
            reason: request.reason.clone(),
            since: now,
            until,
            urgency: self.urgency(now),
        };
        self.set_waiting(waiting);

        let event = HistoryEvent::Waiting {
            reason: request.reason.clone(),
            until: self.returns_at().unwrap_or(until),
            stops_clock: self.wait_stops_clock(now),
            by_holder,
        };
        Ok(event.into())
    }

    /// Returns what a wait would mean if it began now, or why the item can't wait.
    pub fn wait_outlook(&self, office: &Office, now: Timestamp) -> Result<WaitOutlook, Refusal> {
        self.must_be_able_to_wait()?;
        Ok(WaitOutlook {
            stops_clock: self.wait_stops_clock(now),
            default_until: self.end_of_new_wait(None, office, now)?,
            latest_return: self.latest_return(self.urgency(now)),
        })
    }

    /// Returns whether a wait that begins at `start` moves the deadline. It doesn't once that has
    /// passed.
    pub fn wait_stops_clock(&self, start: Timestamp) -> bool {
        self.terms.stops_clock && self.terms.urgency(start) != Urgency::Red
    }

    fn must_be_able_to_wait(&self) -> Result<(), Refusal> {
        match self.phase() {
            Phase::Open | Phase::Paused | Phase::Held { .. } => {}
            Phase::Waiting => {
                return Err(Refusal::conflict("waiting", "the item is already waiting"));
            }
            Phase::Scheduled { .. } => {
                let message = "the item is scheduled for later, and so can't wait";
                return Err(Refusal::conflict("scheduled", message));
            }
            Phase::Done | Phase::Cancelled => return Err(self.already_finished()),
        }

        if self.slot.is_some() {
            let message = "a signature can't wait; return the work to its maker instead";
            return Err(Refusal::conflict("needs-signature", message));
        }
        if self.details.adjustments.waits.len() >= WAITS {
            let message = format!("the work has waited {WAITS} times, which is the limit");
            return Err(Refusal::conflict("too-many-waits", message));
        }
        Ok(())
    }

    /// Returns the end of a wait that begins now, which is the office's default if none is asked.
    fn end_of_new_wait(
        &self,
        asked: Option<Moment>,
        office: &Office,
        now: Timestamp,
    ) -> Result<Timestamp, Refusal> {
        let time = office.time_of_entity(&self.entity);
        let latest = now + SignedDuration::from_hours(24 * WAIT_DAYS);

        let Some(asked) = asked else {
            let days = office.organisation.default_wait_days();
            let until = time.add_days(now, days.into()).unwrap_or(latest);
            return Ok(until.min(latest));
        };

        match asked.opening(time) {
            Some(until) if until <= now => Err(Refusal::invalid("until", "has already passed")),
            Some(until) if until <= latest => Ok(until),
            _ => Err(Refusal::invalid(
                "until",
                format!("must be within {WAIT_DAYS} days"),
            )),
        }
    }

    /// Returns when a waiting item comes back by itself.
    pub fn returns_at(&self) -> Option<Timestamp> {
        let waiting = self.waiting.as_ref()?;

        // If the deadline has moved to a later time, the item is less urgent than it was.
        let urgency = waiting.urgency.min(self.terms.urgency(waiting.since));
        match self.latest_return(urgency) {
            Some(latest) => Some(latest.min(waiting.until)),
            None => Some(waiting.until),
        }
    }

    /// Returns when a running clock makes the item more urgent than it was as the wait began. That
    /// must not happen out of sight, so the item comes back then.
    fn latest_return(&self, urgency_at_start: Urgency) -> Option<Timestamp> {
        if self.terms.stops_clock {
            return None;
        }
        match urgency_at_start {
            Urgency::Green => self.terms.start_by,
            Urgency::Yellow => self.terms.due_at,
            Urgency::Red => None,
        }
    }

    /// Returns since when the item's clock has stood still, if it does now.
    pub fn clock_stopped_at(&self) -> Option<Timestamp> {
        let waiting = self.waiting.as_ref()?;
        self.terms.stops_clock.then_some(waiting.since)
    }

    /// Ends the wait at a caller's wish.
    pub fn stop_waiting(&mut self, office: &Office, now: Timestamp) -> Result<Change, Refusal> {
        self.must_be_unfinished()?;
        let Some(waiting) = &self.waiting else {
            return Err(Refusal::conflict("not-waiting", "the item is not waiting"));
        };

        let period = Period {
            start: waiting.since,
            end: now,
        };
        Ok(self.end_wait(period, WaitEnd::Resumed, office, now))
    }

    /// Ends the wait if its time is up, or if the item has been postponed. The item must have been
    /// recomputed since its last change.
    pub fn resume_if_due(&mut self, office: &Office, now: Timestamp) -> Option<Change> {
        let waiting = self.waiting.as_ref()?;
        let is_time_up = self.returns_at()? <= now;
        let is_postponed = self.terms.opens_at.is_some_and(|opens_at| opens_at > now);
        if !is_time_up && !is_postponed {
            return None;
        }

        // The clock starts again at `until`, however late the balancer gets to the item.
        let period = Period {
            start: waiting.since,
            end: waiting.until.min(now),
        };
        Some(self.end_wait(period, WaitEnd::Automatic, office, now))
    }

    fn end_wait(
        &mut self,
        period: Period,
        end: WaitEnd,
        office: &Office,
        now: Timestamp,
    ) -> Change {
        let due_before = self.terms.due_at;
        self.clear_wait(period.end);
        self.recompute(office, now);

        let time = office.time_of_entity(&self.entity);
        let event = HistoryEvent::Resumed {
            waited_seconds: time.between(period.start, period.end).as_secs(),
            due_before,
            due_after: self.terms.due_at,
            automatic: end == WaitEnd::Automatic,
        };
        event.into()
    }

    /// Returns the working time that this item has spent waiting, up to `now`. A signature or a
    /// correction inherits the waits of its work, but those don't count here.
    pub fn waited_until(&self, office: &Office, now: Timestamp) -> i64 {
        let time = office.time_of_entity(&self.entity);

        let mut waited = SignedDuration::ZERO;
        for wait in &self.details.adjustments.waits {
            if wait.start >= self.created_at {
                waited += time.between(wait.start, wait.end);
            }
        }
        if let Some(waiting) = &self.waiting {
            waited += time.between(waiting.since, waiting.until.min(now));
        }
        waited.as_secs()
    }
}
