//! Moves an event group between running and ended: it puts the group's batches into their managers'
//! queues, and ends the group when none is left there. The caller holds the dispatcher's lock.

use std::collections::BTreeMap;

use dueline_domain::{
    Key,
    alert::{Alert, Cause},
    dispatch::{Batch, Execution, Group, GroupState},
    queue::{NewRequest, QueueRef, RequestState},
    worklist::Data,
};
use dueline_store::{
    dispatch::{batches, executions, groups},
    queue::{deliveries, requests::Origin},
};

use crate::{Context, Result};

/// Puts batches of a group into their managers' queues, and marks the group as running. It does
/// nothing if the group has not been dispatched.
pub(super) fn enqueue_batches(
    cx: &mut Context,
    group: &mut Group,
    batches: &[Batch],
) -> Result<()> {
    if group.dispatched_at.is_none() {
        return Ok(());
    }
    if group.state != GroupState::Running {
        group.state = GroupState::Running;
        group.ended_at = None;
        groups::save(&mut cx.tx, group)?;
    }
    if batches.is_empty() {
        return end_group_if_done(cx, group);
    }

    let mut by_manager = BTreeMap::<_, Vec<_>>::new();
    for batch in batches {
        by_manager.entry(&batch.manager).or_default().push(batch);
    }
    let origin = Origin::own(&group.entity, group.depth);
    for (manager, batches) in by_manager {
        enqueue_for_manager(cx, manager, &origin, batches)?;
    }
    Ok(())
}

/// Adds a request for each batch that has none. A batch that already waits in the queue for a later
/// time is offered at once, so that the manager looks at its executions again.
fn enqueue_for_manager(
    cx: &mut Context,
    manager: &Key,
    origin: &Origin,
    batches: Vec<&Batch>,
) -> Result<()> {
    let (in_queue, to_add): (Vec<_>, Vec<_>) = batches
        .into_iter()
        .partition(|batch| batch.request.is_some());
    let new_requests: Vec<_> = to_add
        .iter()
        .map(|batch| NewRequest::of(Data::of(&batch.id.0)))
        .collect();

    let enqueued = cx.with_locked_queue(&QueueRef::Manager(manager.clone()), |queue| {
        let requests = in_queue.iter().filter_map(|batch| batch.request);
        let put_off = deliveries::get(&mut queue.cx.tx, requests)?
            .into_iter()
            .filter(|delivery| delivery.state == RequestState::Queued);
        queue.requeue(put_off.map(|delivery| delivery.request))?;

        let new: Vec<_> = new_requests
            .iter()
            .map(|request| (origin, request))
            .collect();
        queue.enqueue(&new)
    })?;

    let batch_requests = to_add
        .iter()
        .zip(enqueued)
        .map(|(batch, request)| (batch.id, Some(request.id)));
    batches::set_requests(&mut cx.tx, batch_requests)
}

/// Ends a group that has nothing left to run. It has finished only if no execution has failed or is
/// still skipped.
pub(super) fn end_group_if_done(cx: &mut Context, group: &mut Group) -> Result<()> {
    if batches::any_offered(&mut cx.tx, group.id)? {
        return Ok(());
    }

    let unresolved = executions::first_unresolved(&mut cx.tx, group.id)?;
    let state = if unresolved.is_some() {
        GroupState::Failed
    } else {
        GroupState::Finished
    };
    // A remedy that ran nothing and left the group as it was is no new event for the triggers.
    if state == group.state {
        return Ok(());
    }
    group.state = state;
    group.ended_at = Some(cx.now);
    groups::save(&mut cx.tx, group)?;

    // If a trigger makes an item about the failure, that item takes the place of the alert.
    let alert = unresolved.as_ref().map(failure_alert);
    let trigger_makes_item = cx.group_ended(group, unresolved.as_ref().zip(alert.as_ref()))?;
    match alert {
        Some(alert) if !trigger_makes_item => cx.raise(&alert),
        _ => cx.clear([Cause::GroupFailed(group.id)]),
    }
}

/// Returns the alert about an execution that has failed, timed out or been skipped.
fn failure_alert(execution: &Execution) -> Alert {
    let name = match &execution.step_transaction {
        Some(name) => name.clone(),
        None => execution.id.to_string(),
    };
    let cause = Cause::GroupFailed(execution.group);

    let alert = if execution.state.is_failure() {
        let text = execution.error.as_deref().unwrap_or_default();
        Alert::new(cause, format!("The execution {name} failed"), text)
    } else {
        let text = "An earlier one of its batch failed. Retry, bypass or cancel it.";
        Alert::new(cause, format!("The execution {name} was skipped"), text)
    };
    alert.in_entity(&execution.entity)
}
