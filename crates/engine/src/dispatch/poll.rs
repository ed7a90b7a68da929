//! One poll of an execution manager on a node. It stores the executions that have ended, starts the
//! next of each batch, and checks out more batches while there is room. The worker loop in
//! `loops/worker.rs` runs the steps between polls.

use std::collections::{BTreeSet, HashMap};

use dueline_domain::{
    Id, Key,
    dispatch::{Execution, Manager, Per},
    limits::BULK_ENTRIES,
    queue::{QueueRef, Report},
};
use dueline_store::{
    dispatch::{batches, executions, groups, lock},
    queue::counters,
};
use jiff::{SignedDuration, Timestamp};

use super::{
    input::take_input,
    outcomes::{OpenBatch, store_ended_steps, unwanted_steps},
    progress::end_group_if_done,
};
use crate::{
    Context, Error, Result,
    queue::{
        LockedQueue,
        polling::{Instructions, LeasedWork, NextPoll, StepToStart, WorkerReport},
    },
    runtime::Wake,
};

/// The longest that a manager waits between polls. If it has batches, the monitor wakes it sooner.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(5);

/// A `seq` that comes before that of every execution.
const BEFORE_FIRST_SEQ: i64 = i64::MIN;

/// Moves a manager's batches on in one poll, and collects what comes of that.
struct BatchRunner<'a> {
    key: &'a Key,
    manager: &'a Manager,
    /// Whether the node starts more steps.
    takes_more: bool,
    to_start: Vec<StepToStart>,
    /// The batches that have nothing left to run.
    finished: Vec<Id>,
}

/// What an open batch does next.
enum NextAction {
    /// The batch runs these executions, of which there is at least one.
    Run(Vec<Execution>),
    /// The batch goes back to its queue until this time.
    WaitUntil(Timestamp),
    Finish,
}

/// Returns `None` if the manager has been removed from the settings.
pub(crate) fn poll(
    cx: &mut Context,
    key: &Key,
    worker: &WorkerReport,
) -> Result<Option<Instructions>> {
    let Some(manager) = cx.office.managers.get(key) else {
        return Ok(None);
    };
    lock(&mut cx.tx)?;

    let step = cx.runnable(&manager.step, manager.max_runtime)?;
    let open_batches = store_ended_steps(cx, manager, worker)?;

    let now = cx.now;
    let mut runner = BatchRunner {
        key,
        manager,
        takes_more: worker.takes_more,
        to_start: Vec::new(),
        finished: Vec::new(),
    };
    let (mut to_stop, next_poll) =
        cx.with_locked_queue(&QueueRef::Manager(key.clone()), |queue| {
            let lost_leases = worker.reconcile(queue)?;
            runner.run(queue, open_batches)?;
            let next_poll = NextPoll {
                at: queue.counters.next_wake(now, now + LONGEST_PAUSE),
                on_new_work: true,
                on_room: queue.counters.counts.queued > 0,
            };
            Ok((lost_leases, next_poll))
        })?;

    let started = runner
        .to_start
        .iter()
        .flat_map(|step| &step.work.executions);
    executions::save(&mut cx.tx, started)?;
    close_batches(cx, &runner.finished)?;

    if worker.should_reconcile {
        let unwanted = unwanted_steps(cx, worker)?;
        to_stop.extend(unwanted);
    }
    Ok(Some(Instructions {
        step: Some(step),
        to_start: runner.to_start,
        to_stop,
        next_poll,
    }))
}

impl BatchRunner<'_> {
    /// Moves the open batches on, and checks out more in place of those that leave. A batch that
    /// was just checked out may leave at once too, so this repeats until no more can be had.
    fn run(&mut self, queue: &mut LockedQueue, mut open_batches: Vec<OpenBatch>) -> Result<()> {
        let allowance = self.allowance(queue, open_batches.len())?;
        loop {
            self.advance(queue, &open_batches)?;

            let room = match allowance {
                Some(allowance) if self.takes_more => allowance - queue.counters.counts.checked_out,
                _ => 0,
            };
            open_batches = check_out_batches(queue, usize::try_from(room).unwrap_or(0))?;
            if open_batches.is_empty() {
                return Ok(());
            }
        }
    }

    /// Returns how much of the server-wide cap on running batches the other managers leave to this
    /// one. Returns `None`, and spares the query, if this poll can't check out a batch anyway.
    fn allowance(&self, queue: &mut LockedQueue, open_batches: usize) -> Result<Option<i64>> {
        let counts = queue.counters.counts;
        let concurrency = i64::from(self.manager.concurrency.get());
        // Each open batch may leave in this poll, and make room for another.
        let staying = counts.checked_out - open_batches as i64;
        if counts.queued <= 0 || staying >= concurrency {
            return Ok(None);
        }

        let of_all_managers = counters::running_batches(&mut queue.cx.tx)?;
        let of_other_managers = of_all_managers - counts.checked_out;
        let cap = queue.cx.node.config.max_batches as i64;
        Ok(Some(cap - of_other_managers))
    }

    /// Starts the next step of each batch, or else ends the batch's lease.
    fn advance(&mut self, queue: &mut LockedQueue, open_batches: &[OpenBatch]) -> Result<()> {
        let now = queue.cx.now;
        let mut unfinished_by_batch = next_executions(queue.cx, self.manager, open_batches)?;

        let mut reports = Vec::new();
        for batch in open_batches {
            let unfinished = unfinished_by_batch.remove(&batch.id).unwrap_or_default();
            match next_action(unfinished, now) {
                NextAction::Run(executions) if self.takes_more => {
                    self.start(batch, executions, now);
                }
                NextAction::Run(_) => reports.push((batch.lease, Report::GivenBack(now))),
                NextAction::WaitUntil(at) => reports.push((batch.lease, Report::GivenBack(at))),
                NextAction::Finish => {
                    self.finished.push(batch.id);
                    reports.push((batch.lease, Report::Done(None)));
                }
            }
        }
        queue.report(reports.iter().map(|(lease, report)| (*lease, report)))
    }

    fn start(&mut self, batch: &OpenBatch, mut executions: Vec<Execution>, now: Timestamp) {
        for execution in &mut executions {
            execution.begin(now);
        }

        let per = self.manager.per;
        let input = take_input(self.key, per, batch.depth, &mut executions);
        let work = LeasedWork {
            lease: batch.lease,
            executions,
            per,
            depth: batch.depth,
        };
        self.to_start.push(StepToStart { work, input });
    }
}

/// Returns the executions that each batch has to run next, by the batch's id.
fn next_executions(
    cx: &mut Context,
    manager: &Manager,
    open_batches: &[OpenBatch],
) -> Result<HashMap<Id, Vec<Execution>>> {
    let limit = match manager.per {
        Per::Execution => 1,
        Per::Batch => BULK_ENTRIES,
    };
    let mut by_batch = HashMap::<_, Vec<_>>::new();

    let onwards = open_batches
        .iter()
        .map(|batch| (batch.id, batch.after_seq.unwrap_or(BEFORE_FIRST_SEQ)));
    for execution in executions::unfinished(&mut cx.tx, onwards, limit)? {
        by_batch.entry(execution.batch).or_default().push(execution);
    }

    // A batch that has reached its end looks once more from its start, for executions that someone
    // has retried meanwhile.
    let from_start = open_batches
        .iter()
        .filter(|batch| !by_batch.contains_key(&batch.id))
        .map(|batch| (batch.id, BEFORE_FIRST_SEQ));
    for execution in executions::unfinished(&mut cx.tx, from_start, limit)? {
        by_batch.entry(execution.batch).or_default().push(execution);
    }
    Ok(by_batch)
}

/// Decides what a batch does with its next unfinished executions. One that has been put off holds
/// up those after it.
fn next_action(mut unfinished: Vec<Execution>, now: Timestamp) -> NextAction {
    let Some(first) = unfinished.first() else {
        return NextAction::Finish;
    };
    if let Some(not_before) = first.not_before
        && not_before > now
    {
        return NextAction::WaitUntil(not_before);
    }

    let is_put_off = |execution: &Execution| execution.not_before > Some(now);
    if let Some(position) = unfinished.iter().position(is_put_off) {
        unfinished.truncate(position);
    }
    NextAction::Run(unfinished)
}

/// Checks out requests of a manager's queue. The payload of each is the id of its batch.
fn check_out_batches(queue: &mut LockedQueue, wanted: usize) -> Result<Vec<OpenBatch>> {
    let mut open_batches = Vec::new();
    for request in queue.check_out(wanted)? {
        let Ok(id) = request.payload.as_str().parse() else {
            let message = format!("request {} names no batch", request.id);
            return Err(Error::Damaged(message));
        };
        open_batches.push(OpenBatch {
            id,
            lease: request.lease,
            after_seq: None,
            depth: request.depth,
        });
    }
    Ok(open_batches)
}

/// Records that batches have left their queue, and ends each group that has nothing else to run.
fn close_batches(cx: &mut Context, finished: &[Id]) -> Result<()> {
    if finished.is_empty() {
        return Ok(());
    }
    batches::set_requests(&mut cx.tx, finished.iter().map(|batch| (*batch, None)))?;
    // Other managers may be waiting for room under the server-wide cap.
    cx.wakes.insert(Wake::Dispatcher);

    let closed = batches::get(&mut cx.tx, finished.iter().copied())?;
    let group_ids: BTreeSet<_> = closed.iter().map(|batch| batch.group).collect();
    for mut group in groups::get(&mut cx.tx, cx.org, group_ids)? {
        end_group_if_done(cx, &mut group)?;
    }
    Ok(())
}
