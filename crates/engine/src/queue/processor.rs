//! One turn of a queue's own processor: it reports what has ended, and checks out more.

use dueline_domain::{
    Key,
    dispatch::Per,
    queue::{Leased, OnLimit, QueueRef, Report},
    step::{AnswerKind, Outcome},
};

use crate::{
    Context, Result,
    queue::polling::{Assignments, Ticket, WorkerReport},
    step::Input,
};

/// How many steps a node runs at once for a queue that names no `concurrency`.
const USUAL_CONCURRENCY: usize = 4;

/// Answers nothing once the queue has no processor.
pub(crate) fn turn(
    cx: &mut Context,
    key: &Key,
    handover: &WorkerReport,
) -> Result<Option<Assignments>> {
    let Some(queue) = cx.office.queues.get(key) else {
        return Ok(None);
    };
    let (now, node) = (cx.now, cx.node);
    let ends_with_lease = queue.on_limit == OnLimit::Retry
        && queue.checkout_limit.seconds() <= node.config.max_runtime.seconds();
    let step = queue
        .processor
        .as_ref()
        .map(|step| cx.runnable(step, ends_with_lease.then_some(queue.checkout_limit)))
        .transpose()?;
    let report = |outcome: &Outcome| match outcome {
        Outcome::Done(result) => Report::Done(result.clone()),
        Outcome::TimedOut(_) if ends_with_lease => Report::Overran,
        Outcome::Stopped => Report::GivenBack(now),
        failure => Report::Failed(failure.error().unwrap_or_default()),
    };
    let reports: Vec<_> = handover
        .ended
        .iter()
        .map(|(ticket, outcome)| (ticket.lease, report(outcome)))
        .collect();
    let room = queue
        .concurrency
        .map_or(USUAL_CONCURRENCY, |most| most.get() as usize)
        .saturating_sub(handover.running.len());
    cx.with_locked_queue(&QueueRef::Queue(key.clone()), |desk| {
        desk.report(&Vec::from_iter(
            reports.iter().map(|(lease, report)| (*lease, report)),
        ))?;
        let lost = handover.reconcile(desk)?;
        let leased = desk.check_out(
            if handover.takes_more && step.is_some() {
                room
            } else {
                0
            },
            Some(node.id),
        )?;
        let wakes_at = desk.stock.next_wake(now, now + queue.wake_every.signed());
        (desk.stock.node, desk.stock.node_wakes_at) =
            (Some(node.config.node.clone()), Some(wakes_at));
        let begin = |leased: Leased| {
            let variables = vec![
                ("QUEUE", key.to_string()),
                ("REQUEST", leased.id.to_string()),
                ("ATTEMPT", leased.attempt.to_string()),
            ];
            let input = Input {
                entity: leased.entity,
                owner: None,
                name: format!("request/{}", leased.id),
                payload: leased.payload,
                answer_kind: AnswerKind::Result,
                variables,
                depth: leased.depth,
            };
            (
                Ticket {
                    lease: leased.lease,
                    executions: Vec::new(),
                    per: Per::Execution,
                    depth: leased.depth,
                },
                input,
            )
        };
        let begun = leased.into_iter().map(begin).collect();
        Ok(
            (step.is_some() || !handover.running.is_empty()).then_some(Assignments {
                step,
                begun,
                lost,
                wakes_at,
                listens: queue.wake_on_request,
            }),
        )
    })
}
