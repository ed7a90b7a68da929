//! Runs, pauses and resumes a job by hand, and cancels a run.
//!
//! These are for admins. Someone who has the alert about a job's failure may also run and resume
//! it: see [`Context::may_recover_job`].

use dueline_domain::{
    Id, Key, Refusal,
    alert::{Cause, Topic},
    job::{Agenda, Job, Run, RunState},
    step::Outcome,
    worklist::HistoryEvent,
};
use dueline_store::{
    alerts,
    job::{agendas, runs},
    worklist::items::Lock,
};

use super::take::end;
use crate::{Context, Permission, Result, runtime::Wake};

/// Starts a run as soon as a node has room, even outside the schedule's daily window. The job's
/// next slot stays as it is.
pub fn run_now(cx: &mut Context, key: &Key) -> Result<Run> {
    let (job, agenda) = lock_to_recover(cx, key)?;
    let created = cx.once(|cx| {
        let id = add_run_by_hand(cx, key, job, agenda)?;
        Ok(vec![id])
    })?;

    let run = cx.run_of(key, created[0])?;
    cx.visible_part(job, run)
}

fn add_run_by_hand(cx: &mut Context, key: &Key, job: &Job, mut agenda: Agenda) -> Result<Id> {
    if job.draft {
        return Err(Refusal::conflict("draft", "the job is a draft, and so never runs").into());
    }
    let run = Run::new(key.clone(), None, Some(cx.key.clone()), cx.now);
    let Some(id) = runs::add(&mut cx.tx, cx.org, &run)? else {
        return Err(Refusal::conflict("running", "the job is already running").into());
    };

    agenda.current_run = Some(id);
    agenda.wakes_at = Some(cx.now);
    agenda.note_time(cx.now);

    let event = HistoryEvent::JobStarted {
        job: key.clone(),
        run: id,
    };
    save(cx, key, &agenda, &event)?;
    Ok(id)
}

/// Keeps a job's slots from making runs. A run that has begun goes on.
pub fn pause(cx: &mut Context, key: &Key) -> Result<()> {
    let (job, agenda) = lock_as_admin(cx, key)?;
    set_paused(cx, key, job, agenda, true)
}

/// Lets a job run again after a pause, or after a failure has stopped it.
pub fn resume(cx: &mut Context, key: &Key) -> Result<()> {
    let (job, agenda) = lock_to_recover(cx, key)?;
    set_paused(cx, key, job, agenda, false)
}

/// Pauses or resumes a job. Either way, it is no longer stopped by a failure.
fn set_paused(
    cx: &mut Context,
    key: &Key,
    job: &Job,
    mut agenda: Agenda,
    paused: bool,
) -> Result<()> {
    if agenda.paused == paused && !agenda.stopped {
        return Ok(());
    }
    agenda.paused = paused;
    agenda.stopped = false;
    agenda.restart(job, &job.recurrence(cx.office)?, cx.now);

    let event = if paused {
        HistoryEvent::JobPaused { job: key.clone() }
    } else {
        HistoryEvent::JobResumed { job: key.clone() }
    };
    save(cx, key, &agenda, &event)
}

/// Cancels a run. A run that is on a node ends once that node has stopped its step. Any other run
/// ends at once.
pub fn cancel(cx: &mut Context, key: &Key, id: Id) -> Result<Run> {
    let (job, agenda) = lock_as_admin(cx, key)?;
    let mut run = cx.run_of(key, id)?;
    if run.ended_at.is_some() {
        let message = format!("the run is already {}", run.state);
        return Err(Refusal::conflict("finished", message).into());
    }

    let event = HistoryEvent::RunCancelled {
        job: key.clone(),
        run: id,
    };
    cx.record_in(job.entity(cx.office), None, &event)?;

    run.cancelling = true;
    if run.state == RunState::Running {
        runs::save(&mut cx.tx, &run)?;
    } else {
        end(cx, agenda, &mut run, &Outcome::Stopped)?;
    }
    cx.visible_part(job, run)
}

/// Returns a job and its locked agenda, if the caller is an admin.
fn lock_as_admin<'a>(cx: &mut Context<'a>, key: &Key) -> Result<(&'a Job, Agenda)> {
    let job = cx.job(key)?;
    cx.require(Permission::ControlJobs.roles())?;
    let agenda = cx.agenda(key, Lock::Wait)?;
    Ok((job, agenda))
}

/// Like [`lock_as_admin`], but also admits whoever may recover the job from its failure.
fn lock_to_recover<'a>(cx: &mut Context<'a>, key: &Key) -> Result<(&'a Job, Agenda)> {
    let job = cx.job(key)?;
    let agenda = cx.agenda(key, Lock::Wait)?;
    if !cx.may_recover_job(key)? {
        cx.require(Permission::ControlJobs.roles())?;
    }
    Ok((job, agenda))
}

impl Context<'_> {
    /// Returns whether the caller may run a job again and resume it. Besides admins, that is
    /// whoever has the alert about its failure and all of its entities, while the failure lasts and
    /// no admin has paused the job.
    pub fn may_recover_job(&mut self, key: &Key) -> Result<bool> {
        let job = self.job(key)?;
        if self.is(Permission::ControlJobs.roles()) {
            return Ok(true);
        }

        let has_its_entities = job
            .entities(self.office)
            .iter()
            .all(|entity| self.entities.contains(entity));
        Ok(has_its_entities
            && self.is_alerted(Topic::DuelineJob, key)?
            && alerts::is_active(&mut self.tx, self.org, &Cause::JobFailed(key.clone()))?
            && !self.agenda(key, Lock::None)?.paused)
    }
}

/// Stores a changed agenda, wakes the scheduler, and writes the event to history.
fn save(cx: &mut Context, key: &Key, agenda: &Agenda, event: &HistoryEvent) -> Result<()> {
    agendas::put(&mut cx.tx, cx.org, [(key, agenda)])?;
    cx.wakes.insert(Wake::Scheduler);

    let entity = cx.job(key)?.entity(cx.office);
    cx.record_in(entity, None, event)
}
