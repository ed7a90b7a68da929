//! Chooses the requests that a worker gets next, among those that it may see, and leases them.

use std::collections::HashMap;

use dueline_domain::{
    Id,
    limits::CHECKOUT_BYTES,
    queue::{CheckedOut, Delivery, Lease, Leased, RequestState, Visibility},
};
use dueline_store::queue::{
    deliveries, listing,
    requests::{self, Body},
};
use jiff::SignedDuration;

use super::LockedQueue;
use crate::Result;

/// A processor stops its step at the limit of the check-out, and has this long to say so.
const PROCESSOR_MARGIN: SignedDuration = SignedDuration::from_secs(10);

impl LockedQueue<'_, '_> {
    /// Checks out up to `wanted` requests of any entity, for the processor of a node.
    pub fn check_out(&mut self, wanted: usize, node: Option<i64>) -> Result<Vec<Leased>> {
        self.check_out_visible(Visibility::All, wanted, node)
    }

    /// Checks out up to `wanted` requests. Those whose time has come go before those that were never checked out.
    pub fn check_out_visible(
        &mut self,
        visibility: Visibility,
        wanted: usize,
        node: Option<i64>,
    ) -> Result<Vec<Leased>> {
        let now = self.cx.now;
        let queued = usize::try_from(self.stock.visible_counts(visibility).queued).unwrap_or(0);
        let wanted =
            wanted
                .min(queued)
                .min(self.queue.room(&self.stock.counts, self.cx.office, now));
        let limit = wanted.min((CHECKOUT_BYTES / self.stock.largest.max(1) as usize).max(1));

        let Some(mut again) = self.due(visibility, limit)? else {
            return Ok(Vec::new());
        };
        let mut bodies = requests::bodies(&mut self.cx.tx, again.iter().map(|turn| turn.request))?;
        let fresh = self.fresh(visibility, limit - again.len())?;
        let first_turn = |body: &Body| Delivery {
            private_to: body.private_to.clone(),
            ..Delivery::new(body.id, None)
        };
        let mut first: Vec<_> = fresh.iter().map(first_turn).collect();
        bodies.extend(fresh);

        let margin = if node.is_some() {
            PROCESSOR_MARGIN
        } else {
            SignedDuration::ZERO
        };
        let until = now + self.queue.checkout_limit.signed() + margin;
        let nonce = rand::random_range(0..i64::MAX);
        for turn in again.iter_mut().chain(&mut first) {
            turn.check_out(nonce, node, now, until);
            let private_to = turn.private_to.as_ref();
            self.stock.count(private_to, RequestState::Queued, -1);
            self.stock.count(private_to, RequestState::CheckedOut, 1);
            self.stock.set_last_checked_out(
                private_to,
                CheckedOut {
                    id: turn.request,
                    at: now,
                },
            );
        }
        deliveries::save(&mut self.cx.tx, &self.stock, again.iter())?;
        deliveries::add(&mut self.cx.tx, &self.stock, &first)?;
        if self.stock.wakes_at.is_some_and(|at| at <= now) {
            self.stock.wakes_at = deliveries::next_due(&mut self.cx.tx, &self.stock)?;
        }
        self.was_cut = bodies.len() == limit && limit < wanted;

        let attempts: HashMap<_, _> = again
            .iter()
            .map(|turn| (turn.request, turn.attempts))
            .collect();
        let leased = |Body {
                          id,
                          entity,
                          depth,
                          payload,
                          ..
                      }| Leased {
            id,
            lease: Lease { request: id, nonce },
            payload,
            attempt: attempts.get(&id).copied().unwrap_or(1),
            entity,
            depth,
        };
        Ok(bodies.into_iter().map(leased).collect())
    }

    /// Returns those that have waited for a time that has come, or `None` if no fresh one may go either.
    fn due(&mut self, visibility: Visibility, limit: usize) -> Result<Option<Vec<Delivery>>> {
        if limit == 0 {
            return Ok(None);
        }
        if self.queue.ordered && super::find::head_is_hidden(self.cx, &self.stock, visibility)? {
            return Ok(None);
        }
        let now = self.cx.now;
        let tx = &mut self.cx.tx;
        match self.stock.wakes_at {
            Some(_) if self.queue.ordered => {
                let head = requests::ids(tx, &self.stock, Some(RequestState::Queued), Id(0), 1)?;
                let head = deliveries::get(tx, head)?;
                Ok(head
                    .iter()
                    .all(|turn| turn.due_at <= Some(now))
                    .then_some(head))
            }
            Some(at) if at <= now => deliveries::visible_due(
                tx,
                &self.stock,
                visibility,
                RequestState::Queued,
                now,
                limit,
            )
            .map(Some),
            _ => Ok(Some(Vec::new())),
        }
    }

    /// Takes the earliest of those that were never checked out, and moves the `passed` marks over them.
    fn fresh(&mut self, visibility: Visibility, limit: usize) -> Result<Vec<Body>> {
        if limit == 0 {
            return Ok(Vec::new());
        }
        if self.stock.visible_counts(visibility).queued == self.stock.open_counts().queued {
            self.fresh_open(limit)
        } else {
            self.fresh_of_all_parts(visibility, limit)
        }
    }

    /// The ordinary case, which takes one statement: no visible private request is queued.
    fn fresh_open(&mut self, limit: usize) -> Result<Vec<Body>> {
        if self.stock.passed == self.stock.added {
            return Ok(Vec::new());
        }
        let fresh = requests::fresh(&mut self.cx.tx, &self.stock, limit)?;
        self.stock.passed = fresh
            .get(limit - 1)
            .map_or(self.stock.added, |last| self.stock.nth(last.id));
        Ok(fresh)
    }

    /// Merges the open requests and the visible shares by arrival. Only the chosen payloads are read.
    fn fresh_of_all_parts(&mut self, visibility: Visibility, limit: usize) -> Result<Vec<Body>> {
        let parts = self.stock.queued_parts(visibility);
        let mut ids = Vec::new();
        for (private_to, passed) in &parts {
            let after = self.stock.id(*passed);
            ids.extend(listing::fresh(
                &mut self.cx.tx,
                &self.stock,
                private_to.as_ref(),
                after,
                limit,
            )?);
        }
        ids.sort_unstable();
        ids.truncate(limit);

        let reached = ids
            .get(limit - 1)
            .map_or(self.stock.added, |last| self.stock.nth(*last));
        for (private_to, passed) in &parts {
            self.stock
                .set_passed(private_to.as_ref(), reached.max(*passed));
        }
        requests::bodies(&mut self.cx.tx, ids.into_iter())
    }
}
