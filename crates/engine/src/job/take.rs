//! The transactions that begin and end runs. Each holds the job's agenda, so a slot makes one run or one skip.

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

/// A run that this node is to carry out.
pub(crate) struct Begun {
    pub org: Id,
    pub run: Run,
    pub job: Job,
    pub step: Runnable,
    /// Those that are left.
    pub entities: Vec<Key>,
}

/// Looks at up to `room` jobs that are due. Answers nothing if there was none to look at.
pub(crate) fn take_due(cx: &mut Context, room: usize) -> Result<Option<Vec<Begun>>> {
    let (mut due, mut begun) = (agendas::due(&mut cx.tx, cx.org, cx.now, room)?, Vec::new());
    for (key, agenda) in &mut due {
        let job = cx.job(key)?;
        let Some(mut run) = next_run(cx, key, job, agenda)? else {
            continue;
        };
        let mut entities = job.entities(cx.office);
        entities.retain(|entity| !job.each_entity || Some(entity) >= run.entity.as_ref());
        run.begin(cx.node.id, &cx.node.config.node, cx.now);
        run.entity = entities.first().cloned();
        runs::save(&mut cx.tx, &run)?;
        cx.note_entities(&run, &entities)?;
        agenda.begin(run.id);
        begun.push(Begun {
            org: cx.org,
            run,
            job: job.clone(),
            step: cx.runnable(&job.step, job.max_runtime)?,
            entities,
        });
    }
    agendas::put(
        &mut cx.tx,
        cx.org,
        due.iter().map(|(key, agenda)| (key, agenda)),
    )?;
    Ok((!due.is_empty()).then_some(begun))
}

fn next_run(cx: &mut Context, key: &Key, job: &Job, agenda: &mut Agenda) -> Result<Option<Run>> {
    agenda.note_time(cx.now);
    if let Some(id) = agenda.current_run {
        let recurrence = job.recurrence(cx.office)?;
        let run = cx.run_of(key, id)?;
        let start = if run.slot.is_some() {
            recurrence.first_start(cx.now)
        } else {
            cx.now
        };
        agenda.wakes_at = Some(start);
        return Ok((start <= cx.now).then_some(run));
    }
    take_slots(cx, key, job, agenda)
}

/// Locks a run that this node began, unless it has been taken from it.
pub(super) fn still_ours(
    cx: &mut Context,
    begun: &Run,
    lock: Lock,
) -> Result<Option<(Agenda, Run)>> {
    let agenda = agendas::get(&mut cx.tx, cx.org, &begun.job, lock)?;
    Ok(agenda.zip(runs::get(&mut cx.tx, cx.org, begun.id)?.filter(|run| run.is_still(begun))))
}

/// Takes the locked agenda of the run's job.
pub(super) fn end(
    cx: &mut Context,
    mut agenda: Agenda,
    run: &mut Run,
    outcome: &Outcome,
) -> Result<()> {
    let (job, cause) = (cx.job(&run.job)?, Cause::JobFailed(run.job.clone()));
    run.end(outcome, cx.now);
    runs::save(&mut cx.tx, run)?;
    match run.state {
        RunState::Interrupted => agenda.wakes_at = Some(cx.now),
        _ => agenda.end(job, run),
    }
    agenda.note_time(cx.now);
    agendas::put(&mut cx.tx, cx.org, [(&run.job, &agenda)])?;
    cx.wakes.extend(
        agenda
            .wakes_at
            .filter(|at| *at <= cx.now)
            .map(|_| Wake::Scheduler),
    );
    if run.state.is_failure() {
        cx.report_failure(job, run)
    } else {
        cx.clear((run.state == RunState::Finished).then_some(cause))
    }
}

/// Marks the runs of nodes that are gone, so that they are taken up again.
pub(crate) fn interrupt_orphans(cx: &mut Context) -> Result<()> {
    let orphans = runs::orphans(&mut cx.tx, cx.org)?;
    interrupt(cx, orphans)
}

/// The same for this node's runs but those that it `carries` out. They come of a commit whose answer was lost.
pub(crate) fn interrupt_unknown(cx: &mut Context, carries: &[(Id, i64)]) -> Result<()> {
    let mut unknown = runs::on_node(&mut cx.tx, cx.org, cx.node.id)?;
    unknown.retain(|run| !carries.contains(&(run.id, run.attempts)));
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
