//! The transactions that begin and end runs.
//!
//! Each of them locks the job's agenda, so that a slot makes one run or one skip however many nodes
//! there are.

use dueline_domain::{
    Id, Key,
    alert::Cause,
    job::{Agenda, Job, Run, RunState},
    step::Outcome,
};
use dueline_store::{
    job::{agendas, runs},
    worklist::items::Lock,
};

use super::slots::take_slots;
use crate::{Context, Result, runtime::Wake, step::Runnable};

/// A run that this node has taken and stored as running, with all that is needed to carry it out.
pub(crate) struct TakenRun {
    pub org: Id,
    pub run: Run,
    pub job: Job,
    pub step: Runnable,
    /// The entities that the run has yet to work through.
    pub entities: Vec<Key>,
}

/// Looks at up to `room` jobs that are due, and begins their runs on this node.
///
/// Returns `None` if there was no job to look at. The list is empty if there were some, but none of
/// them had a run to begin now.
pub(crate) fn take_due(cx: &mut Context, room: usize) -> Result<Option<Vec<TakenRun>>> {
    let mut due = agendas::due(&mut cx.tx, cx.org, cx.now, room)?;
    if due.is_empty() {
        return Ok(None);
    }

    let mut taken = Vec::new();
    for (key, agenda) in &mut due {
        let job = cx.job(key)?;
        if let Some(run) = next_run(cx, key, job, agenda)? {
            taken.push(begin(cx, job, agenda, run)?);
        }
    }

    let changed = due.iter().map(|(key, agenda)| (key, agenda));
    agendas::put(&mut cx.tx, cx.org, changed)?;
    Ok(Some(taken))
}

/// Returns the run to begin now: the one that is waiting or interrupted, or else a new one for the
/// slot that is due.
fn next_run(cx: &mut Context, key: &Key, job: &Job, agenda: &mut Agenda) -> Result<Option<Run>> {
    agenda.note_time(cx.now);
    let Some(id) = agenda.current_run else {
        return take_slots(cx, key, job, agenda);
    };

    // A scheduled run waits for the daily window. A run by hand, which has no slot, doesn't.
    let recurrence = job.recurrence(cx.office)?;
    let run = cx.run_of(key, id)?;
    let start = if run.slot.is_some() {
        recurrence.first_start(cx.now)
    } else {
        cx.now
    };
    agenda.wakes_at = Some(start);
    Ok((start <= cx.now).then_some(run))
}

fn begin(cx: &mut Context, job: &Job, agenda: &mut Agenda, mut run: Run) -> Result<TakenRun> {
    // An interrupted run continues with the entity that it had reached.
    let mut entities = job.entities(cx.office);
    if job.each_entity
        && let Some(reached) = &run.entity
    {
        entities.retain(|entity| entity >= reached);
    }

    run.begin(cx.node.id, &cx.node.config.node, cx.now);
    run.entity = entities.first().cloned();
    runs::save(&mut cx.tx, &run)?;
    cx.note_entities(&run, &entities)?;
    agenda.begin(run.id);

    Ok(TakenRun {
        org: cx.org,
        run,
        job: job.clone(),
        step: cx.runnable(&job.step, job.max_runtime)?,
        entities,
    })
}

/// Reads a run again, with its job's agenda. Returns `None` if the attempt that `taken` is a copy
/// of has since been ended or taken over.
pub(super) fn still_ours(
    cx: &mut Context,
    taken: &Run,
    lock: Lock,
) -> Result<Option<(Agenda, Run)>> {
    let agenda = agendas::get(&mut cx.tx, cx.org, &taken.job, lock)?;
    let run = runs::get(&mut cx.tx, cx.org, taken.id)?;
    match (agenda, run) {
        (Some(agenda), Some(run)) if run.is_still(taken) => Ok(Some((agenda, run))),
        _ => Ok(None),
    }
}

/// Ends an attempt at a run, and raises or clears the job's alert. `agenda` must be locked.
pub(super) fn end(
    cx: &mut Context,
    mut agenda: Agenda,
    run: &mut Run,
    outcome: &Outcome,
) -> Result<()> {
    let job = cx.job(&run.job)?;
    run.end(outcome, cx.now);
    runs::save(&mut cx.tx, run)?;

    if run.state == RunState::Interrupted {
        agenda.wakes_at = Some(cx.now);
    } else {
        agenda.end(job, run);
    }
    agenda.note_time(cx.now);
    agendas::put(&mut cx.tx, cx.org, [(&run.job, &agenda)])?;
    if agenda.wakes_at.is_some_and(|at| at <= cx.now) {
        cx.wakes.insert(Wake::Scheduler);
    }

    if run.state.is_failure() {
        cx.report_failure(job, run)?;
    } else if run.state == RunState::Finished {
        cx.clear([Cause::JobFailed(run.job.clone())])?;
    }
    Ok(())
}

/// Interrupts the runs of nodes that are gone, so that another node takes them over.
pub(crate) fn interrupt_orphans(cx: &mut Context) -> Result<()> {
    let orphans = runs::orphans(&mut cx.tx, cx.org)?;
    interrupt(cx, orphans)
}

/// Interrupts the runs that are stored as running on this node, but that it isn't carrying out. A
/// commit that seemed to fail and yet came through leaves such runs. `known` holds the id and the
/// attempt of each run that the node is carrying out.
pub(crate) fn interrupt_unknown(cx: &mut Context, known: &[(Id, i64)]) -> Result<()> {
    let mut unknown = runs::on_node(&mut cx.tx, cx.org, cx.node.id)?;
    unknown.retain(|run| !known.contains(&(run.id, run.attempts)));
    interrupt(cx, unknown)
}

fn interrupt(cx: &mut Context, orphans: Vec<Run>) -> Result<()> {
    for orphan in orphans {
        if let Some((agenda, mut run)) = still_ours(cx, &orphan, Lock::Wait)? {
            end(cx, agenda, &mut run, &Outcome::Stopped)?;
        }
    }
    Ok(())
}
