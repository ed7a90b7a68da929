//! Matches a node's report with the stored executions: it stores the outcomes of the steps that
//! have ended, and finds the running steps that nobody wants any more. Both are parts of a poll.

use std::collections::{BTreeMap, HashMap, HashSet};

use dueline_domain::{
    Id,
    dispatch::{Execution, ExecutionState, Manager, OnFailure},
    queue::{Delivery, Lease},
    step::Outcome,
};
use dueline_store::{dispatch::executions, queue::deliveries};

use super::write::add_follow_ons;
use crate::{
    Context, Error, Result,
    queue::polling::{EndedStep, LeasedWork, WorkerReport},
};

/// A batch that this node has checked out, and for which no step is running.
pub(super) struct OpenBatch {
    pub id: Id,
    pub lease: Lease,
    /// The `seq` after which the batch goes on, or `None` to look from its start.
    pub after_seq: Option<i64>,
    /// How many triggers and tasks led to the batch's group.
    pub depth: i64,
}

/// Stores the outcomes of the steps that have ended, and returns their batches, which may go on. An
/// outcome that comes under a stale lease changes nothing.
pub(super) fn store_ended_steps(
    cx: &mut Context,
    manager: &Manager,
    worker: &WorkerReport,
) -> Result<Vec<OpenBatch>> {
    let ended = with_valid_leases(cx, &worker.ended)?;
    let mut running = still_running(cx, ended.iter().map(|step| step.work.as_ref()))?;

    let mut changed = Vec::new();
    let mut open_batches = Vec::new();
    for EndedStep { work, outcome } in ended {
        let outcomes = work.per.outcomes(outcome, work.executions.len());
        for (started, outcome) in work.executions.iter().zip(outcomes) {
            // Someone may have cancelled the execution while its step ran.
            if let Some(mut execution) = running.remove(&started.id) {
                end_execution(cx, manager, &mut execution, &outcome)?;
                changed.push(execution);
            }
        }

        if let Some(last) = work.executions.last() {
            // The executions of a step that was stopped wait again, so they must not be passed.
            let was_stopped = *outcome == Outcome::Stopped;
            open_batches.push(OpenBatch {
                id: last.batch,
                lease: work.lease,
                after_seq: if was_stopped { None } else { Some(last.seq) },
                depth: work.depth,
            });
        }
    }

    executions::save(&mut cx.tx, &changed)?;
    Ok(open_batches)
}

/// Returns the leases of the running steps whose executions have all been cancelled or restarted.
pub(super) fn unwanted_steps(cx: &mut Context, worker: &WorkerReport) -> Result<Vec<Lease>> {
    let running = still_running(cx, worker.running.iter().map(|work| work.as_ref()))?;
    let is_running = |execution: &Execution| running.contains_key(&execution.id);

    let mut unwanted = Vec::new();
    for work in &worker.running {
        if !work.executions.iter().any(is_running) {
            unwanted.push(work.lease);
        }
    }
    Ok(unwanted)
}

fn with_valid_leases<'s>(cx: &mut Context, steps: &'s [EndedStep]) -> Result<Vec<&'s EndedStep>> {
    let requests = steps.iter().map(|step| step.work.lease.request);
    let stored = deliveries::get(&mut cx.tx, requests)?;
    let valid: HashSet<_> = stored.iter().filter_map(Delivery::lease).collect();

    let steps = steps.iter().filter(|step| valid.contains(&step.work.lease));
    Ok(steps.collect())
}

/// Reads the executions of some steps, and returns by id those that are still in the attempt that
/// their step was started for.
fn still_running<'w>(
    cx: &mut Context,
    work: impl Iterator<Item = &'w LeasedWork>,
) -> Result<HashMap<Id, Execution>> {
    let started_attempts: BTreeMap<_, _> = work
        .flat_map(|work| &work.executions)
        .map(|execution| (execution.id, execution.attempts))
        .collect();
    let ids = started_attempts.keys().copied();

    let mut running = HashMap::new();
    for execution in executions::get(&mut cx.tx, cx.org, ids, false)? {
        let is_same_attempt = execution.attempts == started_attempts[&execution.id];
        if execution.state == ExecutionState::Running && is_same_attempt {
            running.insert(execution.id, execution);
        }
    }
    Ok(running)
}

/// Ends an execution in memory, and stores what follows from that: the batches that its result
/// adds, or the executions that its failure skips.
fn end_execution(
    cx: &mut Context,
    manager: &Manager,
    execution: &mut Execution,
    outcome: &Outcome,
) -> Result<()> {
    execution.end(outcome, cx.now);
    match add_follow_ons(cx, execution) {
        Ok(()) => {}
        Err(Error::Refused(refusal)) => {
            let failure = Outcome::Failed(format!("its result was refused: {refusal}"));
            execution.end(&failure, cx.now);
        }
        Err(error) => return Err(error),
    }

    if execution.state.is_failure() && manager.on_failure == OnFailure::Skip {
        executions::skip_rest(&mut cx.tx, execution)?;
    }
    Ok(())
}
