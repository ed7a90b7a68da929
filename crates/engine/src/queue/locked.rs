//! Every change of a queue's requests goes through here, under the lock of its one row of totals.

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

use super::{Enqueued, alerts};
use crate::{Context, Error, Result, runtime::Wake};

pub(crate) struct LockedQueue<'d, 'a> {
    pub cx: &'d mut Context<'a>,
    pub queue: Cow<'a, Queue>,
    pub stock: QueueCounters,
    /// Whether the last check-out stopped at the limit on its size.
    pub was_cut: bool,
    line: &'d QueueRef,
}

impl<'a> Context<'a> {
    pub(crate) fn queue(&self, line: &QueueRef) -> Result<Cow<'a, Queue>, Refusal> {
        match line {
            QueueRef::Queue(key) => self
                .office
                .queues
                .get(key)
                .map(Cow::Borrowed)
                .ok_or_else(|| Refusal::not_found(format!("queue {key}"))),
            QueueRef::Manager(key) => self
                .office
                .managers
                .get(key)
                .map(|manager| Cow::Owned(manager.queue()))
                .ok_or_else(|| Refusal::not_found(format!("manager {key}"))),
        }
    }

    pub(crate) fn stock(&mut self, line: &QueueRef, lock: Lock) -> Result<QueueCounters> {
        counters::get(&mut self.tx, self.org, line, lock)?
            .ok_or_else(|| Error::Damaged(format!("{line} has no totals")))
    }

    /// `work` must not come to the same desk again.
    pub(crate) fn with_locked_queue<T>(
        &mut self,
        line: &QueueRef,
        work: impl FnOnce(&mut LockedQueue<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        let (queue, before) = (self.queue(line)?, self.stock(line, Lock::Wait)?);
        let mut desk = LockedQueue {
            cx: self,
            queue,
            stock: before.clone(),
            was_cut: false,
            line,
        };
        let value = work(&mut desk)?;
        let LockedQueue { mut stock, .. } = desk;
        if stock.counts.unprocessed() == 0 {
            stock.largest = 0;
            stock.wakes_at = None;
        }
        // This keeps a later search for open requests from walking through the private ones.
        if stock.open_counts().queued == 0 {
            stock.passed = stock.added;
        }
        if stock != before {
            counters::save(&mut self.tx, &stock)?;
        }
        if stock.counts.queued > 0
            && (stock.counts, stock.wakes_at) != (before.counts, before.wakes_at)
        {
            self.wakes.insert(Wake::QueueRef(self.org, line.clone()));
        }
        if let QueueRef::Queue(key) = line
            && stock.counts.dead < before.counts.dead
        {
            alerts::clear_dead(self, key, &stock)?;
        }
        Ok(value)
    }
}

impl LockedQueue<'_, '_> {
    /// The requests must have been checked. Answers in their order.
    pub fn enqueue(&mut self, new: &[(&Origin, &NewRequest)]) -> Result<Vec<Enqueued>> {
        let (tx, stock) = (&mut self.cx.tx, &mut self.stock);
        let mut keys: HashMap<_, _> = requests::with_keys(
            tx,
            stock,
            new.iter().filter_map(|(_, new)| new.key.as_ref()),
        )?
        .into_iter()
        .collect();
        let (mut answers, mut added) =
            (Vec::with_capacity(new.len()), Vec::with_capacity(new.len()));
        for &(origin, new) in new {
            let next = stock.id(stock.added + 1);
            let id = new
                .key
                .as_ref()
                .map_or(next, |key| *keys.entry(key.clone()).or_insert(next));
            if id == next {
                stock.added += 1;
                stock.count(origin.private_to(), RequestState::Queued, 1);
                stock.largest = stock.largest.max(new.payload.as_str().len() as i64);
                added.push((id, origin, new));
            }
            answers.push(Enqueued {
                id,
                duplicate: id != next,
            });
        }
        requests::add(tx, stock, self.cx.now, &added)?;
        let mut delayed = Vec::new();
        for (id, origin, new) in added.iter().filter(|(_, _, new)| new.not_before.is_some()) {
            delayed.push(Delivery {
                private_to: origin.private_to().cloned(),
                ..Delivery::new(*id, new.not_before)
            });
        }
        stock.wakes_at = delayed
            .iter()
            .filter_map(|turn| turn.due_at)
            .chain(stock.wakes_at)
            .min();
        deliveries::add(tx, stock, &delayed).map(|()| answers)
    }

    /// Answers for each whether its lease still counted. A stale one changes nothing.
    pub fn report(&mut self, reports: &[(Lease, &Report)]) -> Result<Vec<bool>> {
        let reports: Vec<_> = reports
            .iter()
            .map(|&(lease, report)| (lease, report, Visibility::All))
            .collect();
        self.report_visible(&reports)
    }

    /// As [`Self::report`], where a lease on a request that its reporter may not see counts as stale.
    pub fn report_visible(
        &mut self,
        reports: &[(Lease, &Report, Visibility)],
    ) -> Result<Vec<bool>> {
        let ids = reports
            .iter()
            .map(|(lease, ..)| lease.request)
            .filter(|id| self.stock.owns(*id));
        let mut held: HashMap<_, _> = deliveries::get(&mut self.cx.tx, ids)?
            .into_iter()
            .map(|turn| (turn.request, (turn, None)))
            .collect();
        let mut take = |&(lease, report, visibility): &(Lease, _, Visibility)| {
            let Some((turn, last)) = held.get_mut(&lease.request) else {
                return false;
            };
            if turn.lease() != Some(lease) || !visibility.includes(turn.private_to.as_ref()) {
                return false;
            }
            turn.take(report, &self.queue, self.cx.now, rand::random);
            *last = Some(report);
            true
        };
        let counted = reports.iter().map(&mut take).collect();

        let mut changed: Vec<(&Delivery, &Report)> = held
            .values()
            .filter_map(|(turn, report)| Some((turn, (*report)?)))
            .collect();
        changed.sort_unstable_by_key(|(turn, _)| turn.request);
        let ended: Vec<_> = changed
            .iter()
            .filter_map(|(turn, report)| {
                if let Report::Done(result) = report {
                    Some((*turn, result.as_ref()))
                } else {
                    None
                }
            })
            .collect();
        deliveries::end(&mut self.cx.tx, &ended, self.cx.now)?;
        for (turn, _) in &changed {
            self.stock
                .count(turn.private_to.as_ref(), RequestState::CheckedOut, -1);
        }
        self.store(changed.iter().map(|(turn, _)| *turn))?;
        if let QueueRef::Queue(key) = self.line {
            alerts::raise(self.cx, key, &changed)?;
        }
        Ok(counted)
    }

    /// Says the same of each.
    pub fn report_all(&mut self, turns: &[Delivery], report: &Report) -> Result<()> {
        self.report(
            &turns
                .iter()
                .filter_map(|turn| Some((turn.lease()?, report)))
                .collect::<Vec<_>>(),
        )
        .map(drop)
    }

    /// Offers requests at once, whatever their state, and voids their leases.
    pub fn requeue(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let mut turns = deliveries::get(&mut self.cx.tx, ids)?;
        for turn in &mut turns {
            self.stock.count(turn.private_to.as_ref(), turn.state, -1);
            turn.requeue(self.cx.now);
        }
        self.store(turns.iter())
    }

    /// Removes requests that are not processed.
    pub fn discard(&mut self, chosen: &[Request]) -> Result<()> {
        for request in chosen {
            self.stock
                .count(request.private_to.as_ref(), request.state, -1);
        }
        let ids: Vec<_> = chosen.iter().map(|request| request.id).collect();
        requests::discard(&mut self.cx.tx, &ids)
    }

    /// The turns have been taken off the counts of their earlier states.
    fn store<'t>(&mut self, changed: impl Iterator<Item = &'t Delivery> + Clone) -> Result<()> {
        for turn in changed.clone() {
            self.stock.count(turn.private_to.as_ref(), turn.state, 1);
        }
        let waiting = changed
            .clone()
            .filter(|turn| turn.state == RequestState::Queued);
        self.stock.wakes_at = waiting
            .filter_map(|turn| turn.due_at)
            .chain(self.stock.wakes_at)
            .min();
        deliveries::save(
            &mut self.cx.tx,
            &self.stock,
            changed.filter(|turn| turn.state != RequestState::Processed),
        )
    }
}
