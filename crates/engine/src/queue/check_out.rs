//! Chooses the requests that a worker gets next, among those that it may see, and leases them.
//!
//! There are two kinds. A *due* request has waited for a time that has now come, after a failure or
//! because it was sent with a `not_before`, and is found by its delivery. A *fresh* request has no
//! delivery yet, and is found after a `passed` cursor in the queue's counters.
//!
//! Once a queue has requests with a priority or a group, all that have a delivery go through its
//! line, and the fresh ones take turns with that.

use std::collections::HashMap;

use dueline_domain::{
    Id,
    limits::CHECKOUT_BYTES,
    queue::{CheckedOut, CheckoutSplit, Delivery, Lease, Leased, RequestState, Visibility},
};
use dueline_store::queue::{
    deliveries, line, listing,
    requests::{self, Body},
};
use jiff::{SignedDuration, Timestamp};

use super::{LockedQueue, find::head_is_hidden};
use crate::Result;

/// A processor stops its step at the limit of the check-out, and has this long to report that.
const PROCESSOR_MARGIN: SignedDuration = SignedDuration::from_secs(10);

/// The requests that a check-out takes.
#[derive(Default)]
struct Chosen {
    with_delivery: Vec<Delivery>,
    fresh: Vec<Body>,
}

impl LockedQueue<'_, '_> {
    /// Checks out up to `wanted` requests of any entity, for this node's processor or manager.
    pub fn check_out(&mut self, wanted: usize) -> Result<Vec<Leased>> {
        self.check_out_visible(Visibility::All, wanted, Some(self.cx.node.id))
    }

    /// Checks out up to `wanted` requests. `node` is `None` for outside workers.
    pub fn check_out_visible(
        &mut self,
        visibility: Visibility,
        wanted: usize,
        node: Option<i64>,
    ) -> Result<Vec<Leased>> {
        let allowed = wanted.min(self.available(visibility));
        let limit = self.most_within_size_limit(visibility, allowed)?;
        if limit == 0 {
            return Ok(Vec::new());
        }

        let chosen = match self.counters.round {
            Some(round) if !self.settings.ordered => {
                self.choose_from_line(visibility, round, limit)?
            }
            _ => self.choose_by_arrival(visibility, limit)?,
        };
        let mut due = chosen.with_delivery;
        let due_ids = due.iter().map(|delivery| delivery.request);
        let mut bodies = requests::bodies(&mut self.cx.tx, due_ids)?;

        let mut fresh: Vec<_> = chosen.fresh.iter().map(first_delivery).collect();
        bodies.extend(chosen.fresh);

        let nonce = rand::random_range(0..i64::MAX);
        for delivery in due.iter_mut().chain(&mut fresh) {
            self.lease(delivery, nonce, node);
        }
        deliveries::save_leases(&mut self.cx.tx, &due)?;
        deliveries::add(&mut self.cx.tx, &self.counters, &fresh)?;

        if self.counters.wakes_at.is_some_and(|at| at <= self.cx.now) {
            self.counters.wakes_at = deliveries::next_due(&mut self.cx.tx, &self.counters)?;
        }
        if let Some(rate) = self.settings.rate
            && !bodies.is_empty()
        {
            let recent = &mut self.counters.recent_check_outs;
            rate.record(recent, bodies.len(), self.cx.now);
        }
        self.hit_size_limit = bodies.len() == limit && limit < allowed;
        Ok(leased_requests(bodies, &due, nonce))
    }

    /// Returns how many of the visible queued requests the queue's settings let go now.
    fn available(&self, visibility: Visibility) -> usize {
        let queued = self.counters.visible_counts(visibility).queued;
        let now = self.cx.now;
        let mut room = self
            .settings
            .room(&self.counters.counts, self.cx.office, now);
        if let Some(rate) = self.settings.rate {
            room = room.min(rate.room(&self.counters.recent_check_outs, now));
        }
        usize::try_from(queued).unwrap_or(0).min(room)
    }

    /// Returns when the queue's rate lets more requests go, if it holds any back now.
    pub fn rate_frees_at(&self) -> Option<Timestamp> {
        let rate = self
            .settings
            .rate
            .filter(|_| self.counters.counts.queued > 0)?;
        rate.frees_at(&self.counters.recent_check_outs, self.cx.now)
    }

    /// Chooses the due requests, and then the fresh ones.
    fn choose_by_arrival(&mut self, visibility: Visibility, limit: usize) -> Result<Chosen> {
        let Some(due) = self.due_deliveries(visibility, limit)? else {
            return Ok(Chosen::default());
        };
        let fresh = self.take_fresh(visibility, limit - due.len())?;
        Ok(Chosen {
            with_delivery: due,
            fresh,
        })
    }

    /// Chooses from the front of the line, and gives the fresh requests their turn in each round.
    fn choose_from_line(
        &mut self,
        visibility: Visibility,
        round: i64,
        limit: usize,
    ) -> Result<Chosen> {
        self.line_up_due()?;
        let mut due = line::front(&mut self.cx.tx, &self.counters, visibility, limit)?;

        let places = due.iter().filter_map(|delivery| delivery.place.as_ref());
        let split = CheckoutSplit::new(places, round, limit);
        self.counters.round = Some(split.last_round);

        let fresh = self.take_fresh(visibility, split.plain_limit)?;
        due.truncate(limit - fresh.len());
        Ok(Chosen {
            with_delivery: due,
            fresh,
        })
    }

    /// Returns how many of `wanted` requests are sure to fit into one check-out. One always does.
    fn most_within_size_limit(&mut self, visibility: Visibility, wanted: usize) -> Result<usize> {
        if wanted <= 1 || wanted * self.counters.largest as usize <= CHECKOUT_BYTES {
            return Ok(wanted);
        }

        // A check-out takes from the fronts of these two lists, so it fits if as many of each do.
        let due = self.next_with_delivery(visibility, wanted)?;
        let fresh = self.next_fresh(visibility, wanted)?;
        let sizes = requests::payload_sizes(&mut self.cx.tx, &[&due[..], &fresh[..]].concat())?;

        let mut bytes = 0;
        for position in 0..wanted {
            let ids = [due.get(position), fresh.get(position)]
                .into_iter()
                .flatten();
            bytes += ids.filter_map(|id| sizes.get(id)).sum::<usize>();
            if bytes > CHECKOUT_BYTES {
                return Ok(position.max(1));
            }
        }
        Ok(wanted)
    }

    /// Returns the ids of the first requests that have a delivery and could be checked out.
    fn next_with_delivery(&mut self, visibility: Visibility, limit: usize) -> Result<Vec<Id>> {
        let deliveries = if self.counters.round.is_some() {
            self.line_up_due()?;
            line::front(&mut self.cx.tx, &self.counters, visibility, limit)?
        } else {
            self.due_deliveries(visibility, limit)?.unwrap_or_default()
        };
        Ok(deliveries.iter().map(|delivery| delivery.request).collect())
    }

    /// Returns the ids of the earliest fresh requests, both open ones and those of the visible shares.
    fn next_fresh(&mut self, visibility: Visibility, limit: usize) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for (private_to, passed) in self.counters.queued_parts(visibility) {
            let after = self.counters.id(passed);
            let of_part = listing::fresh(
                &mut self.cx.tx,
                &self.counters,
                private_to.as_ref(),
                after,
                limit,
            )?;
            ids.extend(of_part);
        }
        ids.sort_unstable();
        ids.truncate(limit);
        Ok(ids)
    }

    /// Starts an attempt at a request, and counts the request as checked out.
    fn lease(&mut self, delivery: &mut Delivery, nonce: i64, node: Option<i64>) {
        let now = self.cx.now;
        let mut until = now + self.settings.checkout_limit.signed();
        if node.is_some() {
            until += PROCESSOR_MARGIN;
        }
        delivery.check_out(nonce, node, now, until);

        let private_to = delivery.private_to.as_ref();
        let checked_out = CheckedOut {
            id: delivery.request,
            at: now,
        };
        self.counters.count(private_to, RequestState::Queued, -1);
        self.counters.count(private_to, RequestState::CheckedOut, 1);
        self.counters.set_last_checked_out(private_to, checked_out);
    }

    /// Returns the deliveries of the due requests. Returns `None` if the queue is ordered and its
    /// first request can't be checked out, because no fresh one may then go either.
    fn due_deliveries(
        &mut self,
        visibility: Visibility,
        limit: usize,
    ) -> Result<Option<Vec<Delivery>>> {
        if self.settings.ordered && head_is_hidden(self.cx, &self.counters, visibility)? {
            return Ok(None);
        }
        if self.counters.wakes_at.is_none() && self.counters.round.is_none() {
            return Ok(Some(Vec::new()));
        }

        let now = self.cx.now;
        let tx = &mut self.cx.tx;
        let queued = RequestState::Queued;
        if self.settings.ordered {
            let head_id = requests::ids(tx, &self.counters, Some(queued), Id::BEFORE_FIRST, 1)?;
            // This is empty if the first request is fresh.
            let head = deliveries::get(tx, head_id)?;
            let must_wait = head.iter().any(|delivery| delivery.due_at > Some(now));
            return Ok(if must_wait { None } else { Some(head) });
        }

        if self.counters.wakes_at > Some(now) {
            return Ok(Some(Vec::new()));
        }
        let due = deliveries::visible_due(tx, &self.counters, visibility, queued, now, limit)?;
        Ok(Some(due))
    }

    /// Returns the earliest fresh requests, and moves the `passed` cursors over them.
    fn take_fresh(&mut self, visibility: Visibility, limit: usize) -> Result<Vec<Body>> {
        if limit == 0 {
            return Ok(Vec::new());
        }
        if self.counters.visible_counts(visibility).queued
            == self.counters.non_private_counts().queued
        {
            self.take_fresh_open(limit)
        } else {
            self.take_fresh_of_all_parts(visibility, limit)
        }
    }

    /// Handles the ordinary case, in which no visible private request is queued. It takes one
    /// statement.
    fn take_fresh_open(&mut self, limit: usize) -> Result<Vec<Body>> {
        if self.counters.passed == self.counters.added {
            return Ok(Vec::new());
        }
        let fresh = requests::fresh(&mut self.cx.tx, &self.counters, limit)?;
        let at_limit = fresh.get(limit - 1).map(|body| body.id);
        self.counters.passed = self.position_reached(at_limit);
        Ok(fresh)
    }

    /// Merges the open requests and the visible shares by arrival. Only the chosen payloads are
    /// read.
    fn take_fresh_of_all_parts(
        &mut self,
        visibility: Visibility,
        limit: usize,
    ) -> Result<Vec<Body>> {
        let parts = self.counters.queued_parts(visibility);
        let ids = self.next_fresh(visibility, limit)?;

        let reached = self.position_reached(ids.get(limit - 1).copied());
        for (private_to, passed) in &parts {
            self.counters
                .set_passed(private_to.as_ref(), reached.max(*passed));
        }
        requests::bodies(&mut self.cx.tx, ids.into_iter())
    }

    /// Returns how far a search for fresh requests has come: to the request at which it reached its
    /// limit, or else to the end of the queue.
    fn position_reached(&self, at_limit: Option<Id>) -> i64 {
        match at_limit {
            Some(id) => self.counters.nth(id),
            None => self.counters.added,
        }
    }
}

fn first_delivery(fresh: &Body) -> Delivery {
    Delivery {
        private_to: fresh.private_to.clone(),
        ..Delivery::new(fresh.id, None)
    }
}

/// Returns requests as their worker gets them. Those that are not in `due` are on their first
/// attempt.
fn leased_requests(bodies: Vec<Body>, due: &[Delivery], nonce: i64) -> Vec<Leased> {
    let due: HashMap<_, _> = due
        .iter()
        .map(|delivery| (delivery.request, delivery))
        .collect();

    let mut leased = Vec::with_capacity(bodies.len());
    for body in bodies {
        let delivery = due.get(&body.id);
        let place = delivery.and_then(|delivery| delivery.place.as_ref());
        let group = place.map(|place| &place.group);
        leased.push(Leased {
            id: body.id,
            lease: Lease {
                request: body.id,
                nonce,
            },
            payload: body.payload,
            attempt: delivery.map_or(1, |delivery| delivery.attempts),
            entity: body.entity,
            group: group.filter(|name| !name.is_empty()).cloned(),
            depth: body.depth,
        });
    }
    leased
}
