//! The times that Dueline expects in a replay, and how it learns them as the server does: from the
//! latest finished items of each activity, at most once a day.
//!
//! Unlike the server, it gives a learned time only to the items that arrive afterwards.

use std::cell::RefCell;

use dueline_calendar::Duration;
use dueline_domain::learning::{CASES_KEPT, Learned};
use jiff::{SignedDuration, Timestamp};

use super::Model;
use crate::simulation::{Policy, Staff};

pub(super) struct Estimates<'a> {
    model: &'a Model,
    /// The expected time of each activity.
    takes: RefCell<Vec<Duration>>,
}

impl<'a> Estimates<'a> {
    pub fn new(model: &'a Model) -> Self {
        let takes = (0..model.actions.len()).map(|activity| model.configured_takes(activity));
        Self {
            model,
            takes: RefCell::new(takes.collect()),
        }
    }

    pub fn of_task(&self, task: usize) -> Duration {
        self.takes.borrow()[self.model.tasks[task].activity]
    }

    /// Returns a policy that does what `inner` does, and improves these estimates meanwhile.
    pub fn learning_under<P: Policy>(&'a self, inner: P) -> Learning<'a, P> {
        Learning {
            inner,
            estimates: self,
            seconds_taken: vec![Vec::new(); self.model.actions.len()],
            learns_next_at: Timestamp::MIN,
        }
    }
}

pub(super) struct Learning<'a, P> {
    inner: P,
    estimates: &'a Estimates<'a>,
    /// For each activity, how long each of its finished tasks took.
    seconds_taken: Vec<Vec<i64>>,
    learns_next_at: Timestamp,
}

impl<P> Learning<'_, P> {
    fn learn(&self) {
        let mut all_takes = self.estimates.takes.borrow_mut();
        for (takes, seconds) in all_takes.iter_mut().zip(&self.seconds_taken) {
            let latest = &seconds[seconds.len().saturating_sub(CASES_KEPT)..];
            if let Some(learned) = Learned::from_seconds(latest)
                && learned.should_replace(*takes)
            {
                *takes = learned.takes;
            }
        }
    }
}

impl<P: Policy> Policy for Learning<'_, P> {
    fn arrive(&mut self, task: usize, now: Timestamp) {
        self.inner.arrive(task, now);
    }

    fn manage(&mut self, staff: &mut Staff, now: Timestamp) -> bool {
        if now >= self.learns_next_at {
            self.learn();
            self.learns_next_at = now + SignedDuration::from_hours(24);
        }
        self.inner.manage(staff, now)
    }

    fn next(&mut self, person: usize, now: Timestamp) -> Option<usize> {
        self.inner.next(person, now)
    }

    fn finish(&mut self, task: usize) {
        let finished = &self.estimates.model.tasks[task];
        self.seconds_taken[finished.activity].push(finished.work.as_secs().max(1));
        self.inner.finish(task);
    }

    fn take_overs(&self) -> usize {
        self.inner.take_overs()
    }
}
