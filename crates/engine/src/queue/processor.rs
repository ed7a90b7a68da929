//! One poll of a queue's own processor: it reports the steps that have ended on this node, and
//! checks out more requests. The worker loop in `loops/worker.rs` runs the steps between polls.

use dueline_domain::{
    Key,
    dispatch::Per,
    queue::{Leased, OnLimit, Queue, QueueRef, Report},
    step::{AnswerPurpose, Outcome},
};

use super::polling::{Instructions, LeasedWork, NextPoll, StepToStart, WorkerReport};
use crate::{Context, Result, step::Input};

/// How many steps a node runs at once for a queue that sets no `concurrency`.
const DEFAULT_CONCURRENCY: usize = 4;

/// Returns `None` if the queue has been removed, or if it has no processor any more and the node's
/// last step for it has ended.
pub(crate) fn poll(
    cx: &mut Context,
    key: &Key,
    worker: &WorkerReport,
) -> Result<Option<Instructions>> {
    let Some(settings) = cx.office.queues.get(key) else {
        return Ok(None);
    };
    let time_limit = step_ends_with_lease(cx, settings).then_some(settings.checkout_limit);
    let step = match &settings.processor {
        Some(step) => Some(cx.runnable(step, time_limit)?),
        None => None,
    };

    let reports: Vec<_> = worker
        .ended
        .iter()
        .map(|ended| (ended.work.lease, report_of(cx, settings, &ended.outcome)))
        .collect();
    let wanted = if step.is_some() {
        free_slots(settings, worker)
    } else {
        0
    };

    cx.with_locked_queue(&QueueRef::Queue(key.clone()), |queue| {
        queue.report(reports.iter().map(|(lease, report)| (*lease, report)))?;
        let to_stop = worker.reconcile(queue)?;
        let leased = queue.check_out(wanted)?;

        let now = queue.cx.now;
        let mut latest = now + settings.wake_every.signed();
        if let Some(frees_at) = queue.rate_frees_at() {
            latest = latest.min(frees_at);
        }
        let wakes_at = queue.counters.next_wake(now, latest);
        queue.counters.node = Some(queue.cx.node.config.node.clone());
        queue.counters.node_wakes_at = Some(wakes_at);

        if step.is_none() && worker.running.is_empty() {
            return Ok(None);
        }
        let to_start = leased.into_iter().map(|request| step_for(key, request));
        Ok(Some(Instructions {
            step,
            to_start: to_start.collect(),
            to_stop,
            next_poll: NextPoll {
                at: wakes_at,
                on_new_work: settings.wake_on_request,
                on_room: false,
            },
        }))
    })
}

/// Returns whether a step is stopped at the queue's `checkout_limit`, rather than at the server's
/// limit on any step.
fn step_ends_with_lease(cx: &Context, settings: &Queue) -> bool {
    settings.on_limit == OnLimit::Retry
        && settings.checkout_limit.seconds() <= cx.node.config.max_runtime.seconds()
}

fn report_of(cx: &Context, settings: &Queue, outcome: &Outcome) -> Report {
    match outcome {
        Outcome::Done(result) => Report::Done(result.clone()),
        Outcome::Stopped => Report::GivenBack(cx.now),
        Outcome::TimedOut(_) if step_ends_with_lease(cx, settings) => Report::Overran,
        Outcome::Busy { retry_after, .. } => Report::FailedFor {
            error: outcome.error().unwrap_or_default(),
            retry_after: *retry_after,
        },
        Outcome::TimedOut(_) | Outcome::Failed(_) => {
            Report::Failed(outcome.error().unwrap_or_default())
        }
    }
}

/// Returns how many more steps this node may start.
fn free_slots(settings: &Queue, worker: &WorkerReport) -> usize {
    if !worker.takes_more {
        return 0;
    }
    let slots = match settings.concurrency {
        Some(concurrency) => concurrency.get() as usize,
        None => DEFAULT_CONCURRENCY,
    };
    slots.saturating_sub(worker.running.len())
}

fn step_for(queue: &Key, request: Leased) -> StepToStart {
    let work = LeasedWork {
        lease: request.lease,
        executions: Vec::new(),
        per: Per::Execution,
        depth: request.depth,
    };
    let mut variables = vec![
        ("QUEUE", queue.to_string()),
        ("REQUEST", request.id.to_string()),
        ("ATTEMPT", request.attempt.to_string()),
    ];
    if let Some(group) = request.group {
        variables.push(("REQUEST_GROUP", group));
    }
    let input = Input {
        entity: request.entity,
        owner: None,
        name: format!("request/{}", request.id),
        payload: request.payload,
        answer_purpose: AnswerPurpose::Result,
        variables,
        depth: request.depth,
    };
    StepToStart { work, input }
}
