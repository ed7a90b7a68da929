//! Every change of a queue's requests goes through a [`LockedQueue`], under the lock of the queue's
//! one row of counters. That lock is what keeps the order and the caps of a queue across nodes.
//!
//! Checking out is in `check_out.rs`, and the order of priorities and groups in `line.rs`.

use std::{borrow::Cow, collections::HashMap};

use dueline_domain::{
    Id, Refusal,
    queue::{
        Delivery, Lease, NewRequest, Queue, QueueCounters, QueueRef, Report, Request, RequestState,
        Visibility,
    },
};
use dueline_store::{
    queue::{
        counters, deliveries,
        requests::{self, Origin},
    },
    worklist::items::Lock,
};
use jiff::Timestamp;

use super::{Enqueued, alerts, line::groups_of};
use crate::{Context, Error, Result, runtime::Wake};

/// A queue whose counters this transaction has locked. Its methods write the requests at once, and
/// change the counters in memory. [`Context::with_locked_queue`] stores those at the end.
pub(crate) struct LockedQueue<'q, 'a> {
    pub cx: &'q mut Context<'a>,
    pub settings: Cow<'a, Queue>,
    pub counters: QueueCounters,
    /// Whether the last check-out stopped at the limit on the size of its payloads.
    pub hit_size_limit: bool,
    queue_ref: &'q QueueRef,
}

/// A delivery that has been read so that reports can be applied to it.
struct ReportedDelivery<'r> {
    delivery: Delivery,
    /// The last report that came with a valid lease, if any did.
    last_report: Option<&'r Report>,
}

impl<'a> Context<'a> {
    /// Returns a queue's settings, or refuses a queue or a manager that doesn't exist.
    pub(crate) fn queue_settings(&self, queue_ref: &QueueRef) -> Result<Cow<'a, Queue>, Refusal> {
        match queue_ref {
            QueueRef::Queue(key) => match self.office.queues.get(key) {
                Some(queue) => Ok(Cow::Borrowed(queue)),
                None => Err(Refusal::not_found(format!("queue {key}"))),
            },
            QueueRef::Manager(key) => match self.office.managers.get(key) {
                Some(manager) => Ok(Cow::Owned(manager.queue())),
                None => Err(Refusal::not_found(format!("manager {key}"))),
            },
        }
    }

    /// Returns the counters of a queue that is known to exist.
    pub(crate) fn queue_counters(
        &mut self,
        queue_ref: &QueueRef,
        lock: Lock,
    ) -> Result<QueueCounters> {
        let found = counters::get(&mut self.tx, self.org, queue_ref, lock)?;
        found.ok_or_else(|| Error::Damaged(format!("{queue_ref} has no totals")))
    }

    /// Locks a queue, runs `work` on it, and stores its counters.
    ///
    /// Not re-entrant: `work` must not lock this queue again.
    pub(crate) fn with_locked_queue<T>(
        &mut self,
        queue_ref: &QueueRef,
        work: impl FnOnce(&mut LockedQueue<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        let settings = self.queue_settings(queue_ref)?;
        self.with_locked_queue_under(queue_ref, settings, work)
    }

    /// Does the same under given settings, such as those that the transaction is about to store.
    pub(super) fn with_locked_queue_under<T>(
        &mut self,
        queue_ref: &QueueRef,
        settings: Cow<'a, Queue>,
        work: impl FnOnce(&mut LockedQueue<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        let before = self.queue_counters(queue_ref, Lock::Wait)?;
        // The wait for the lock may have been long, and a rate must count check-outs when they happen.
        if settings.rate.is_some() {
            self.now = self.now.max(self.node.clock.now());
        }

        let mut queue = LockedQueue {
            cx: self,
            settings,
            counters: before.clone(),
            hit_size_limit: false,
            queue_ref,
        };
        let value = work(&mut queue)?;
        queue.finish(&before)?;
        Ok(value)
    }
}

impl LockedQueue<'_, '_> {
    /// Stores the counters if they have changed, and tells those who wait for such a change.
    fn finish(self, before: &QueueCounters) -> Result<()> {
        let mut after = self.counters;
        if after.counts.unprocessed() == 0 {
            after.largest = 0;
            after.wakes_at = None;
            after.round = None;
        }
        // This keeps a later search for open requests from walking through the private ones.
        if after.non_private_counts().queued == 0 {
            after.passed = after.added;
        }
        if after != *before {
            counters::save(&mut self.cx.tx, &after)?;
        }

        let matters_to_workers = after.counts != before.counts || after.wakes_at != before.wakes_at;
        if after.counts.queued > 0 && matters_to_workers {
            let wake = Wake::QueueRef(self.cx.org, self.queue_ref.clone());
            self.cx.wakes.insert(wake);
        }

        if let QueueRef::Queue(key) = self.queue_ref
            && after.counts.dead < before.counts.dead
        {
            alerts::clear_dead(self.cx, key, &after)?;
        }
        Ok(())
    }

    /// Adds requests that have been checked, and returns what became of each, in their order. A
    /// request is dropped if an earlier one has its key, in the queue or among these.
    pub fn enqueue(&mut self, new: &[(&Origin, &NewRequest)]) -> Result<Vec<Enqueued>> {
        let keys = new.iter().filter_map(|(_, request)| request.key.as_ref());
        let taken_keys = requests::with_keys(&mut self.cx.tx, &self.counters, keys)?;
        let mut id_by_key: HashMap<_, _> = taken_keys.into_iter().collect();

        let mut outcomes = Vec::with_capacity(new.len());
        let mut added = Vec::with_capacity(new.len());
        for &(origin, request) in new {
            let next_id = self.counters.id(self.counters.added + 1);
            let id = match &request.key {
                Some(key) => *id_by_key.entry(key.clone()).or_insert(next_id),
                None => next_id,
            };
            let duplicate = id != next_id;
            outcomes.push(Enqueued { id, duplicate });
            if duplicate {
                continue;
            }

            let size = request.payload.as_str().len() as i64;
            self.counters.added += 1;
            self.counters.largest = self.counters.largest.max(size);
            self.counters
                .count(origin.private_to(), RequestState::Queued, 1);
            added.push((id, origin, request));
        }

        requests::add(&mut self.cx.tx, &self.counters, self.cx.now, &added)?;
        self.add_first_deliveries(&added)?;
        Ok(outcomes)
    }

    /// Gives a delivery to each new request that has a `not_before`, a priority or a group, because
    /// such a request isn't found in the order of arrival.
    fn add_first_deliveries(&mut self, added: &[(Id, &Origin, &NewRequest)]) -> Result<()> {
        let mut first_deliveries = Vec::new();
        for &(id, origin, request) in added {
            let place = request.place();
            if let Some(due_at) = request.not_before {
                self.wake_no_later_than(due_at);
            } else if place.is_none() {
                continue;
            }
            first_deliveries.push(Delivery {
                private_to: origin.private_to().cloned(),
                place,
                ..Delivery::new(id, request.not_before)
            });
        }
        self.add_deliveries(&mut first_deliveries)
    }

    /// Applies the server's own reports. One whose lease is stale changes nothing.
    pub fn report<'r>(
        &mut self,
        reports: impl IntoIterator<Item = (Lease, &'r Report)>,
    ) -> Result<()> {
        let reports: Vec<_> = reports
            .into_iter()
            .map(|(lease, report)| (lease, report, Visibility::All))
            .collect();
        self.report_visible(&reports)?;
        Ok(())
    }

    /// Applies the same report to each of the deliveries that is checked out.
    pub fn report_all(&mut self, deliveries: &[Delivery], report: &Report) -> Result<()> {
        let leases = deliveries.iter().filter_map(Delivery::lease);
        self.report(leases.map(|lease| (lease, report)))
    }

    /// Applies reports in order, and returns for each whether its lease was valid. A stale lease
    /// changes nothing, and a lease on a request that its reporter may not see counts as stale.
    pub fn report_visible(
        &mut self,
        reports: &[(Lease, &Report, Visibility)],
    ) -> Result<Vec<bool>> {
        let ids = reports
            .iter()
            .map(|(lease, ..)| lease.request)
            .filter(|id| self.counters.owns(*id));
        let stored = deliveries::get(&mut self.cx.tx, ids)?;

        let mut by_request = HashMap::with_capacity(stored.len());
        for delivery in stored {
            let reported = ReportedDelivery {
                delivery,
                last_report: None,
            };
            by_request.insert(reported.delivery.request, reported);
        }

        let mut validity = Vec::with_capacity(reports.len());
        for &(lease, report, visibility) in reports {
            match by_request.get_mut(&lease.request) {
                Some(reported) if reported.accepts(lease, visibility) => {
                    reported
                        .delivery
                        .apply(report, &self.settings, self.cx.now, rand::random);
                    reported.last_report = Some(report);
                    validity.push(true);
                }
                _ => validity.push(false),
            }
        }

        let mut changed = Vec::new();
        for reported in by_request.values() {
            if let Some(report) = reported.last_report {
                changed.push((&reported.delivery, report));
            }
        }
        changed.sort_unstable_by_key(|(delivery, _)| delivery.request);
        self.store_reported(&changed)?;
        Ok(validity)
    }

    /// Stores deliveries that were checked out until these reports, and raises their alerts.
    fn store_reported(&mut self, changed: &[(&Delivery, &Report)]) -> Result<()> {
        let mut processed = Vec::new();
        for &(delivery, report) in changed {
            let private_to = delivery.private_to.as_ref();
            self.counters
                .count(private_to, RequestState::CheckedOut, -1);
            if let Report::Done(result) = report {
                processed.push((delivery, result.as_ref()));
            }
        }
        deliveries::end(&mut self.cx.tx, &processed, self.cx.now)?;
        let reported = changed.iter().map(|(delivery, _)| *delivery);
        self.count_and_save(reported.clone())?;

        let has_ended = |delivery: &&Delivery| {
            matches!(delivery.state, RequestState::Processed | RequestState::Dead)
        };
        self.admit_next(&groups_of(reported.filter(has_ended)))?;

        if let QueueRef::Queue(key) = self.queue_ref {
            alerts::raise(self.cx, key, changed)?;
        }
        Ok(())
    }

    /// Offers requests at once, whether they are checked out, dead or delayed, and voids their
    /// leases.
    pub fn requeue(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let mut requeued = deliveries::get(&mut self.cx.tx, ids)?;
        for delivery in &mut requeued {
            let private_to = delivery.private_to.as_ref();
            self.counters.count(private_to, delivery.state, -1);
            if delivery.state == RequestState::Dead
                && let Some(place) = &mut delivery.place
            {
                place.apply_for_admission(self.groups_are_capped());
            }
            delivery.requeue(self.cx.now);
        }
        self.count_and_save(requeued.iter())?;
        self.admit_next(&groups_of(requeued.iter()))
    }

    /// Removes requests that are not processed.
    pub fn discard(&mut self, chosen: &[Request]) -> Result<()> {
        for request in chosen {
            let private_to = request.private_to.as_ref();
            self.counters.count(private_to, request.state, -1);
        }
        let ids: Vec<_> = chosen.iter().map(|request| request.id).collect();
        requests::discard(&mut self.cx.tx, &ids)?;

        let groups = chosen.iter().filter_map(|request| request.group.clone());
        self.admit_next(&groups.collect())
    }

    /// Counts deliveries in their new states, and saves those that are not processed. The caller
    /// has already taken them off the counts of their earlier states.
    fn count_and_save<'d>(
        &mut self,
        changed: impl Iterator<Item = &'d Delivery> + Clone,
    ) -> Result<()> {
        for delivery in changed.clone() {
            let private_to = delivery.private_to.as_ref();
            self.counters.count(private_to, delivery.state, 1);
            if delivery.state == RequestState::Queued
                && let Some(due_at) = delivery.due_at
            {
                self.wake_no_later_than(due_at);
            }
        }

        let unprocessed = changed.filter(|delivery| delivery.state != RequestState::Processed);
        deliveries::save(&mut self.cx.tx, &self.counters, unprocessed)
    }

    fn wake_no_later_than(&mut self, due_at: Timestamp) {
        if self.counters.wakes_at.is_none_or(|at| due_at < at) {
            self.counters.wakes_at = Some(due_at);
        }
    }
}

impl ReportedDelivery<'_> {
    /// Returns whether the lease is the current one, and its holder may see the request.
    fn accepts(&self, lease: Lease, visibility: Visibility) -> bool {
        self.delivery.lease() == Some(lease)
            && visibility.includes(self.delivery.private_to.as_ref())
    }
}
