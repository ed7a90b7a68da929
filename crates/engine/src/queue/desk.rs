//! Every change of a queue's requests goes through here, under the lock of its one row of totals.

use std::{borrow::Cow, collections::HashMap};

use dueline_domain::{
    Id, Refusal,
    alert::{Alert, Cause},
    limits::CHECKOUT_BYTES,
    office::Collection,
    queue::{CheckedOut, Lease, Leased, Line, NewRequest, Queue, Report, RequestState, Stock, Turn},
};
use dueline_store::{
    queue::{
        requests::{self, Body, Origin},
        stocks, turns,
    },
    worklist::items::Lock,
};
use jiff::SignedDuration;

use super::Enqueued;
use crate::{Context, Error, Result, background::Wake};

/// A processor stops its step at the limit of the check-out, and has this long to say so.
const PROCESSOR_MARGIN: SignedDuration = SignedDuration::from_secs(10);

pub(crate) struct Desk<'d, 'a> {
    pub cx: &'d mut Context<'a>,
    pub queue: Cow<'a, Queue>,
    pub stock: Stock,
    /// Whether the last check-out stopped at the limit on its size.
    pub was_cut: bool,
    line: &'d Line,
}

impl<'a> Context<'a> {
    pub(crate) fn queue(&self, line: &Line) -> Result<Cow<'a, Queue>, Refusal> {
        match line {
            Line::Queue(key) => {
                self.office.queues.get(key).map(Cow::Borrowed).ok_or_else(|| Refusal::not_found(format!("queue {key}")))
            }
            Line::Manager(key) => self
                .office
                .managers
                .get(key)
                .map(|manager| Cow::Owned(manager.queue()))
                .ok_or_else(|| Refusal::not_found(format!("manager {key}"))),
        }
    }

    pub(crate) fn stock(&mut self, line: &Line, lock: Lock) -> Result<Stock> {
        stocks::get(&mut self.tx, self.org, line, lock)?.ok_or_else(|| Error::Damaged(format!("{line} has no totals")))
    }

    /// `work` must not come to the same desk again.
    pub(crate) fn at_desk<T>(&mut self, line: &Line, work: impl FnOnce(&mut Desk<'_, 'a>) -> Result<T>) -> Result<T> {
        let (queue, before) = (self.queue(line)?, self.stock(line, Lock::Wait)?);
        let mut desk = Desk { cx: self, queue, stock: before.clone(), was_cut: false, line };
        let value = work(&mut desk)?;
        let Desk { mut stock, .. } = desk;
        if stock.counts.unprocessed() == 0 {
            (stock.largest, stock.passed, stock.wakes_at) = (0, stock.added, None);
        }
        if stock != before {
            stocks::save(&mut self.tx, &stock)?;
        }
        if stock.counts.queued > 0 && (stock.counts, stock.wakes_at) != (before.counts, before.wakes_at) {
            self.wakes.insert(Wake::Line(self.org, line.clone()));
        }
        if let Line::Queue(key) = line
            && before.counts.dead > 0
            && stock.counts.dead == 0
        {
            self.clear([Cause::Dead(key.clone())])?;
        }
        Ok(value)
    }
}

impl Desk<'_, '_> {
    /// The requests must have been checked. Answers in their order.
    pub fn enqueue(&mut self, new: &[(&Origin, &NewRequest)]) -> Result<Vec<Enqueued>> {
        let (tx, stock) = (&mut self.cx.tx, &mut self.stock);
        let mut keys: HashMap<_, _> =
            requests::with_keys(tx, stock, new.iter().filter_map(|(_, new)| new.key.as_ref()))?.into_iter().collect();
        let (mut answers, mut added) = (Vec::with_capacity(new.len()), Vec::with_capacity(new.len()));
        for &(origin, new) in new {
            let next = stock.id(stock.added + 1);
            let id = new.key.as_ref().map_or(next, |key| *keys.entry(key.clone()).or_insert(next));
            if id == next {
                (stock.added, stock.counts.queued) = (stock.added + 1, stock.counts.queued + 1);
                stock.largest = stock.largest.max(new.payload.as_str().len() as i64);
                added.push((id, origin, new));
            }
            answers.push(Enqueued { id, duplicate: id != next });
        }
        requests::add(tx, stock, self.cx.now, &added)?;
        let delayed: Vec<_> =
            added.iter().filter_map(|(id, _, new)| Some(Turn::new(*id, Some(new.not_before?)))).collect();
        stock.wakes_at = delayed.iter().filter_map(|turn| turn.due_at).chain(stock.wakes_at).min();
        turns::add(tx, stock, &delayed).map(|()| answers)
    }

    /// Checks out up to `wanted`, for an outside worker or for the processor of a node.
    pub fn check_out(&mut self, wanted: usize, node: Option<i64>) -> Result<Vec<Leased>> {
        let (now, wanted) = (self.cx.now, wanted.min(self.queue.room(&self.stock.counts, self.cx.office, self.cx.now)));
        let limit = wanted.min((CHECKOUT_BYTES / self.stock.largest.max(1) as usize).max(1));
        let Some(mut again) = self.due(limit)? else { return Ok(Vec::new()) };
        let mut bodies = requests::bodies(&mut self.cx.tx, again.iter().map(|turn| turn.request))?;
        let fresh = self.fresh(limit - again.len())?;
        let mut first: Vec<_> = fresh.iter().map(|body| Turn::new(body.id, None)).collect();
        bodies.extend(fresh);

        let margin = if node.is_some() { PROCESSOR_MARGIN } else { SignedDuration::ZERO };
        let (nonce, until) = (rand::random_range(0..i64::MAX), now + self.queue.checkout_limit.signed() + margin);
        again.iter_mut().chain(&mut first).for_each(|turn| turn.check_out(nonce, node, now, until));
        turns::save(&mut self.cx.tx, &self.stock, again.iter())?;
        turns::add(&mut self.cx.tx, &self.stock, &first)?;
        if self.stock.wakes_at.is_some_and(|at| at <= now) {
            self.stock.wakes_at = turns::next_due(&mut self.cx.tx, &self.stock)?;
        }

        self.was_cut = bodies.len() == limit && limit < wanted;
        self.stock.counts.queued -= bodies.len() as i64;
        self.stock.counts.checked_out += bodies.len() as i64;
        self.stock.last_checked_out =
            bodies.last().map(|last| CheckedOut { id: last.id, at: now }).or(self.stock.last_checked_out);
        let attempts: HashMap<_, _> = again.iter().map(|turn| (turn.request, turn.attempts)).collect();
        let leased = |Body { id, entity, depth, payload }| Leased {
            id,
            lease: Lease { request: id, nonce },
            payload,
            attempt: attempts.get(&id).copied().unwrap_or(1),
            entity,
            depth,
        };
        Ok(bodies.into_iter().map(leased).collect())
    }

    /// Those that have waited for a time that has come. Answers nothing where no fresh one may go either.
    fn due(&mut self, limit: usize) -> Result<Option<Vec<Turn>>> {
        let (tx, now) = (&mut self.cx.tx, self.cx.now);
        Ok(match self.stock.wakes_at {
            _ if limit == 0 => None,
            Some(_) if self.queue.ordered => {
                let head = requests::ids(tx, &self.stock, Some(RequestState::Queued), Id(0), 1)?;
                Some(turns::get(tx, head)?).filter(|head| head.iter().all(|turn| turn.due_at <= Some(now)))
            }
            Some(at) if at <= now => Some(turns::due(tx, &self.stock, RequestState::Queued, now, limit)?),
            _ => Some(Vec::new()),
        })
    }

    fn fresh(&mut self, limit: usize) -> Result<Vec<Body>> {
        if limit == 0 || self.stock.passed == self.stock.added {
            return Ok(Vec::new());
        }
        let fresh = requests::fresh(&mut self.cx.tx, &self.stock, limit)?;
        self.stock.passed = fresh.get(limit - 1).map_or(self.stock.added, |last| self.stock.nth(last.id));
        Ok(fresh)
    }

    /// Answers for each whether its lease still counted. A stale one changes nothing.
    pub fn report(&mut self, reports: &[(Lease, &Report)]) -> Result<Vec<bool>> {
        let ids = reports.iter().map(|(lease, _)| lease.request).filter(|id| self.stock.owns(*id));
        let mut held: HashMap<_, _> =
            turns::get(&mut self.cx.tx, ids)?.into_iter().map(|turn| (turn.request, (turn, None))).collect();
        let mut take = |&(lease, report): &(Lease, _)| {
            let Some((turn, last)) = held.get_mut(&lease.request).filter(|(turn, _)| turn.lease() == Some(lease))
            else {
                return false;
            };
            turn.take(report, &self.queue, self.cx.now, rand::random);
            *last = Some(report);
            true
        };
        let counted = reports.iter().map(&mut take).collect();

        let mut changed: Vec<(&Turn, &Report)> =
            held.values().filter_map(|(turn, report)| Some((turn, (*report)?))).collect();
        changed.sort_unstable_by_key(|(turn, _)| turn.request);
        let ended: Vec<_> = changed
            .iter()
            .filter_map(
                |(turn, report)| if let Report::Done(result) = report { Some((*turn, result.as_ref())) } else { None },
            )
            .collect();
        turns::end(&mut self.cx.tx, &ended, self.cx.now)?;
        self.stock.counts.checked_out -= changed.len() as i64;
        self.store(changed.iter().map(|(turn, _)| *turn))?;
        self.tell(&changed).map(|()| counted)
    }

    /// Says the same of each.
    pub fn report_all(&mut self, turns: &[Turn], report: &Report) -> Result<()> {
        self.report(&turns.iter().filter_map(|turn| Some((turn.lease()?, report))).collect::<Vec<_>>()).map(drop)
    }

    /// Offers requests at once, whatever their state, and voids their leases.
    pub fn requeue(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        let mut turns = turns::get(&mut self.cx.tx, ids)?;
        for turn in &mut turns {
            *self.stock.counts.of(turn.state) -= 1;
            turn.requeue(self.cx.now);
        }
        self.store(turns.iter())
    }

    /// The turns have been taken off the counts of their earlier states.
    fn store<'t>(&mut self, changed: impl Iterator<Item = &'t Turn> + Clone) -> Result<()> {
        changed.clone().for_each(|turn| *self.stock.counts.of(turn.state) += 1);
        let waiting = changed.clone().filter(|turn| turn.state == RequestState::Queued);
        self.stock.wakes_at = waiting.filter_map(|turn| turn.due_at).chain(self.stock.wakes_at).min();
        turns::save(&mut self.cx.tx, &self.stock, changed.filter(|turn| turn.state != RequestState::Processed))
    }

    fn tell(&mut self, changed: &[(&Turn, &Report)]) -> Result<()> {
        let Line::Queue(key) = self.line else { return Ok(()) };
        let name = self.cx.office.name_of(Collection::Queues, key);
        if let Some((turn, _)) = changed.iter().find(|(_, report)| matches!(report, Report::Overran)) {
            let text = format!(
                "Request {} was checked out for longer than {}. Its worker may be stuck or gone.",
                turn.request, self.queue.checkout_limit
            );
            self.cx.raise(&Alert::new(
                Cause::Overdue(key.clone()),
                format!("A check-out in the queue {name} has passed its limit"),
                text,
            ))?;
        }
        let dead = changed.iter().filter(|(turn, _)| turn.state == RequestState::Dead).map(|(turn, _)| turn.request);
        for (position, request) in requests::get(&mut self.cx.tx, dead, false)?.iter().enumerate() {
            let error = request.errors.last().map_or("", |last| &last.error);
            let alert = Alert::new(
                Cause::Dead(key.clone()),
                format!("A request in the queue {name} has died"),
                format!("Request {}: {error}", request.id),
            );
            if position == 0 {
                self.cx.raise(&alert)?;
            }
            self.cx.request_died(key, request, &alert);
        }
        Ok(())
    }
}
