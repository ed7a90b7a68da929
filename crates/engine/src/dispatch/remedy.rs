//! What someone does with an execution by hand. No remedy lets an execution run ahead of a failure
//! that holds it up.

use dueline_domain::{
    Id, Refusal,
    alert::Topic,
    dispatch::{Batch, Execution, ExecutionState, OnFailure, Remedy},
    office::Role,
    worklist::HistoryEvent,
};
use dueline_store::dispatch::{batches, executions, lock};

use super::{
    progress::{end_group_if_done, enqueue_batches},
    write::add_follow_ons,
};
use crate::{Context, Error, Result};

/// Retries, cancels, puts off or bypasses an execution. All but cancelling also let the executions
/// that were skipped after it run again, unless an earlier failure still holds them up.
pub fn remedy(cx: &mut Context, id: Id, remedy: &Remedy) -> Result<Execution> {
    let group = super::execution(cx, id)?.group;
    cx.require_or_alerted(&[Role::Service], Topic::DuelineGroup, &group.to_string())?;
    if let Remedy::Bypass(Some(result)) = remedy {
        result.check_as("result")?;
    }
    if matches!(remedy, Remedy::PutOff(until) if *until <= cx.now) {
        return Err(
            Refusal::invalid("until", "has passed; choose a later time, or retry it now").into(),
        );
    }

    // The execution is read again, because it may have changed before the lock was taken.
    lock(&mut cx.tx)?;
    let mut execution = super::execution(cx, id)?;
    let blocker = run_blocker(cx, &execution)?;
    let awaited_retry = execution.error.is_some() && execution.ended_at.is_none();
    execution.apply(remedy, cx.actor.user.as_ref(), cx.now)?;
    if let Some(refusal) = blocker {
        if remedy.runs_it() {
            return Err(refusal.into());
        }
    } else if !matches!(remedy, Remedy::Cancel) {
        executions::revive_rest(&mut cx.tx, &execution)?;
    }
    // Its retry had let the rest of the batch wait again, and now its failure stands after all.
    if awaited_retry && matches!(remedy, Remedy::Cancel) && skips_on_failure(cx, &execution)? {
        executions::skip_rest(&mut cx.tx, &execution)?;
    }
    executions::save(&mut cx.tx, [&execution])?;

    add_follow_ons(cx, &execution).map_err(|error| match error {
        Error::Refused(refusal) => refusal.under("result").into(),
        other => other,
    })?;
    continue_group(cx, &execution)?;

    let event = HistoryEvent::ExecutionChanged {
        execution: id,
        group,
        remedy: <&str>::from(remedy).to_owned(),
        until: execution.not_before,
    };
    cx.record_in(&execution.entity, None, &event)?;
    Ok(execution)
}

/// Returns why an execution that the caller has read can't be retried or put off, whatever its own
/// state allows.
pub fn run_blocker(cx: &mut Context, execution: &Execution) -> Result<Option<Refusal>> {
    use ExecutionState::{Failed, Skipped, TimedOut};

    let batch = batch_of(cx, execution)?;
    let Some(manager) = cx.office.managers.get(&batch.manager) else {
        let cause = "its manager has been removed, so it can only be bypassed or cancelled";
        return Ok(Some(Refusal::conflict("manager-removed", cause)));
    };
    // Where the rest of a batch goes on after a failure, failures may be retried in any order.
    if manager.on_failure == OnFailure::Continue && execution.state != Skipped {
        return Ok(None);
    }

    let unresolved = [Failed, TimedOut, Skipped];
    let Some(earlier) = executions::first_before(&mut cx.tx, execution, &unresolved)? else {
        return Ok(None);
    };
    let name = match earlier.step_transaction {
        Some(name) => format!(" ({name})"),
        None => String::new(),
    };
    let cause = format!(
        "it can't run before execution {}{name}; retry, bypass or cancel that one first",
        earlier.id
    );
    Ok(Some(Refusal::conflict("out-of-order", cause)))
}

/// Hands the execution's batch to its manager if it has something to run, and otherwise sees
/// whether the group has ended.
fn continue_group(cx: &mut Context, execution: &Execution) -> Result<()> {
    let mut group = cx.group(execution.group)?;
    if group.dispatched_at.is_none() {
        return Ok(());
    }
    let batch = batch_of(cx, execution)?;
    if batch.request.is_some() || executions::any_waiting(&mut cx.tx, batch.id)? {
        enqueue_batches(cx, &mut group, &[batch])
    } else {
        end_group_if_done(cx, &mut group)
    }
}

fn skips_on_failure(cx: &mut Context, execution: &Execution) -> Result<bool> {
    let batch = batch_of(cx, execution)?;
    let manager = cx.office.managers.get(&batch.manager);
    Ok(manager.is_some_and(|manager| manager.on_failure == OnFailure::Skip))
}

fn batch_of(cx: &mut Context, execution: &Execution) -> Result<Batch> {
    let batch = batches::get(&mut cx.tx, [execution.batch])?.pop();
    batch.ok_or_else(|| Error::Damaged(format!("execution {} has no batch", execution.id)))
}
