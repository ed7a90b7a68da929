//! What an admin does with a job by hand, and what someone who has the alert about its failure may do too.

use dueline_domain::{
    Id, Key, Refusal,
    alert::{Cause, Topic},
    job::{Agenda, Job, Run, RunState},
    office::Role,
    step::Outcome,
    worklist::{Change, Event},
};
use dueline_store::{
    alerts,
    job::{agendas, runs},
    worklist::items::Lock,
};

use super::take::end;
use crate::{Context, Result, runtime::Wake};

/// Starts a run as soon as there is room, also outside the window. The next slot stays.
pub fn run_now(cx: &mut Context, key: &Key) -> Result<Run> {
    let (job, mut agenda) = lock_to_recover(cx, key)?;
    let created = cx.once(|cx| {
        if job.draft {
            return Err(Refusal::conflict("draft", "the job is a draft, and so never runs").into());
        }
        let run = runs::add(
            &mut cx.tx,
            cx.org,
            &Run::new(key.clone(), None, Some(cx.key.clone()), cx.now),
        )?;
        let run = run.ok_or_else(|| Refusal::conflict("running", "the job is already running"))?;
        (agenda.current_run, agenda.wakes_at) = (Some(run), Some(cx.now));
        agenda.note_time(cx.now);
        save(
            cx,
            key,
            &agenda,
            Change::new(Event::JobStarted).with("run", run),
        )
        .map(|()| vec![run])
    })?;
    let run = cx.run_of(key, created[0])?;
    cx.visible_part(job, run)
}

/// A run that has begun goes on.
pub fn pause(cx: &mut Context, key: &Key) -> Result<()> {
    set_paused(cx, key, true)
}

/// Also after a failure has stopped it.
pub fn resume(cx: &mut Context, key: &Key) -> Result<()> {
    set_paused(cx, key, false)
}

fn set_paused(cx: &mut Context, key: &Key, paused: bool) -> Result<()> {
    let (job, mut agenda) = if paused {
        lock(cx, key)?
    } else {
        lock_to_recover(cx, key)?
    };
    if (agenda.paused, agenda.stopped) != (paused, false) {
        (agenda.paused, agenda.stopped) = (paused, false);
        agenda.restart(job, &job.recurrence(cx.office)?, cx.now);
        save(
            cx,
            key,
            &agenda,
            Change::new(if paused {
                Event::JobPaused
            } else {
                Event::JobResumed
            }),
        )?;
    }
    Ok(())
}

/// A run on a node ends once that has stopped its step.
pub fn cancel(cx: &mut Context, key: &Key, id: Id) -> Result<Run> {
    let (job, agenda) = lock(cx, key)?;
    let mut run = cx.run_of(key, id)?;
    if run.ended_at.is_some() {
        return Err(
            Refusal::conflict("finished", format!("the run is already {}", run.state)).into(),
        );
    }
    run.cancelling = true;
    cx.record_in(
        job.entity(cx.office),
        None,
        &Change::new(Event::RunCancelled)
            .with("job", key)
            .with("run", id),
    )?;
    match run.state {
        RunState::Running => runs::save(&mut cx.tx, &run)?,
        _ => end(cx, agenda, &mut run, &Outcome::Stopped)?,
    }
    cx.visible_part(job, run)
}

fn lock<'a>(cx: &mut Context<'a>, key: &Key) -> Result<(&'a Job, Agenda)> {
    let job = cx.job(key)?;
    cx.require(&[Role::Admin])?;
    Ok((job, cx.agenda(key, Lock::Wait)?))
}

/// As [`lock`], but also for whoever may recover the job from its failure.
fn lock_to_recover<'a>(cx: &mut Context<'a>, key: &Key) -> Result<(&'a Job, Agenda)> {
    let job = cx.job(key)?;
    let agenda = cx.agenda(key, Lock::Wait)?;
    if !cx.may_recover_job(key)? {
        cx.require(&[Role::Admin])?;
    }
    Ok((job, agenda))
}

impl Context<'_> {
    /// Returns whether the caller may run a job again and resume it. Besides admins, that is whoever has the alert about
    /// its failure and all of its entities, while the failure lasts and no admin has paused the job.
    pub fn may_recover_job(&mut self, key: &Key) -> Result<bool> {
        let job = self.job(key)?;
        if self.is(&[Role::Admin]) {
            return Ok(true);
        }
        let has_its_entities = job
            .entities(self.office)
            .iter()
            .all(|entity| self.entities.contains(entity));
        Ok(has_its_entities
            && self.is_alerted(Topic::DuelineJob, key)?
            && alerts::lasts(&mut self.tx, self.org, &Cause::JobFailed(key.clone()))?
            && !self.agenda(key, Lock::None)?.paused)
    }
}

fn save(cx: &mut Context, key: &Key, agenda: &Agenda, change: Change) -> Result<()> {
    agendas::put(&mut cx.tx, cx.org, [(key, agenda)])?;
    cx.wakes.insert(Wake::Scheduler);
    cx.record_in(
        cx.job(key)?.entity(cx.office),
        None,
        &change.with("job", key),
    )
}
