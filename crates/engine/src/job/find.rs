//! Reads jobs, their runs and their output, and previews a schedule.

use dueline_calendar::{Moment, Schedule};
use dueline_domain::{
    Id, Key, Refusal,
    alert::Topic,
    job::{Agenda, Job, JobStatus, Run, must_fire},
    limits::PAGE_ROWS,
    office::Role,
};
use dueline_store::{
    job::{agendas, output as stored_output, runs},
    worklist::items::Lock,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Context, Page, Paging, Result};

/// The roles that may read jobs. Whoever has an alert about a job may read that job too.
pub(crate) const READERS: &[Role] = &[Role::Admin, Role::Auditor, Role::Lead];

const DEFAULT_PREVIEW_COUNT: usize = 10;

/// A job's settings and its status.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct JobView {
    pub key: Key,
    #[serde(flatten)]
    pub job: Job,
    #[serde(flatten)]
    pub status: JobStatus,
}

/// A part of what a run has printed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunOutput {
    pub text: String,
    /// How many bytes before this text are no longer kept.
    pub dropped: i64,
    /// The `after` with which to read what follows this text.
    pub next: i64,
    /// Whether the run has ended, so that no more will come.
    pub ended: bool,
}

/// A schedule whose next slots are to be listed.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Preview {
    pub schedule: Schedule,
    /// The slots after this moment are listed. The default is now.
    pub after: Option<Moment>,
    /// How many slots to list. The default is 10, and the limit is 1,000.
    pub count: Option<usize>,
}

/// The next slots of a schedule.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PreviewTimes {
    pub times: Vec<Timestamp>,
    /// The schedule as a sentence.
    pub words: String,
    /// What to know about a cron expression that a crontab would read differently.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl<'a> Context<'a> {
    /// Returns a job, if it belongs to one of the caller's entities.
    pub(super) fn job(&self, key: &Key) -> Result<&'a Job, Refusal> {
        match self.office.jobs.get(key) {
            Some(job) if self.entities.contains(job.entity(self.office)) => Ok(job),
            _ => Err(job_not_found(key)),
        }
    }

    pub(super) fn agenda(&mut self, job: &Key, lock: Lock) -> Result<Agenda> {
        let agenda = agendas::get(&mut self.tx, self.org, job, lock)?;
        agenda.ok_or_else(|| job_not_found(job).into())
    }

    /// Returns a run, if it is one of this job's.
    pub(super) fn run_of(&mut self, job: &Key, id: Id) -> Result<Run> {
        match runs::get(&mut self.tx, self.org, id)? {
            Some(run) if run.job == *job => Ok(run),
            _ => Err(run_not_found(job, id).into()),
        }
    }

    fn readable_job(&mut self, key: &Key) -> Result<&'a Job> {
        let job = self.job(key)?;
        self.require_or_alerted(READERS, Topic::DuelineJob, key)?;
        Ok(job)
    }
}

fn job_not_found(job: &Key) -> Refusal {
    Refusal::not_found(format!("job {job}"))
}

fn run_not_found(job: &Key, id: Id) -> Refusal {
    Refusal::not_found(format!("run {id} of the job {job}"))
}

/// Returns a job's status. It names the last run only if the caller could open that run.
pub(crate) fn status(cx: &mut Context, key: &Key, job: &Job) -> Result<JobStatus> {
    let agenda = cx.agenda(key, Lock::None)?;
    let last = match agenda.last_run {
        Some(id) => runs::get(&mut cx.tx, cx.org, id)?,
        None => None,
    };

    let mut status = agenda.status(job, last.as_ref());
    if let Some(last) = &last
        && cx.is_foreign(job, last)?
    {
        status.last_run = None;
    }
    Ok(status)
}

pub fn get(cx: &mut Context, key: &Key) -> Result<JobView> {
    let job = cx.readable_job(key)?;
    Ok(JobView {
        key: key.clone(),
        status: status(cx, key, job)?,
        job: job.clone(),
    })
}

/// Lists the jobs of the caller's entities, in the order of their keys.
pub fn list(cx: &mut Context, paging: &Paging) -> Result<Page<JobView>> {
    cx.require(READERS)?;
    let rows = paging.rows()?;
    let after = paging.after.as_deref();

    let mut jobs = Vec::new();
    for key in cx.office.jobs.keys() {
        if jobs.len() == rows {
            break;
        }
        let is_after_cursor = after.is_none_or(|after| key.as_str() > after);
        if is_after_cursor && cx.job(key).is_ok() {
            jobs.push(get(cx, key)?);
        }
    }
    Ok(paging.page(jobs, |job| job.key.clone())?)
}

/// Lists a job's runs, the latest first. Runs in other entities are left out, so a page may be
/// shorter than its limit.
pub fn runs(cx: &mut Context, job: &Key, paging: &Paging) -> Result<Page<Run>> {
    let settings = cx.readable_job(job)?;
    let before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);
    let runs = runs::list(&mut cx.tx, cx.org, job, before, paging.rows()?)?;
    let page = paging.page(runs, |run| run.id)?;

    let mut data = Vec::new();
    for run in page.data {
        if !cx.is_foreign(settings, &run)? {
            data.push(cx.visible_part(settings, run)?);
        }
    }
    Ok(Page {
        data,
        next: page.next,
    })
}

/// Returns one run, without what it says of entities that are not the caller's.
pub fn run(cx: &mut Context, job: &Key, id: Id) -> Result<Run> {
    let settings = cx.readable_job(job)?;
    let run = cx.run_of(job, id)?;
    if cx.is_foreign(settings, &run)? {
        return Err(run_not_found(job, id).into());
    }
    cx.visible_part(settings, run)
}

/// Returns what a run has printed from a position on. The caller needs every entity that the run
/// worked in.
pub fn output(cx: &mut Context, job: &Key, id: Id, from: u64) -> Result<RunOutput> {
    let settings = cx.readable_job(job)?;
    let run = cx.run_of(job, id)?;
    if !cx.sees_all_of(settings, &run)? {
        return Err(Refusal::not_found(format!("output of run {id} in your entities")).into());
    }

    let from = i64::try_from(from).unwrap_or(i64::MAX);
    let (bytes, end) = stored_output::read(&mut cx.tx, id, from)?;
    let start = end - bytes.len() as i64;

    // While the run goes on, the output may end in the middle of a character. Those bytes are left
    // for the next call.
    let ended = run.ended_at.is_some();
    let held_back = if ended { 0 } else { invalid_tail_len(&bytes) };
    let complete = &bytes[..bytes.len() - held_back];

    Ok(RunOutput {
        text: String::from_utf8_lossy(complete).into_owned(),
        dropped: (start - from).max(0),
        next: end - held_back as i64,
        ended,
    })
}

/// Returns how many bytes at the end are not a whole UTF-8 character.
fn invalid_tail_len(bytes: &[u8]) -> usize {
    let last_chunk = bytes.utf8_chunks().last();
    last_chunk.map_or(0, |chunk| chunk.invalid().len())
}

/// Lists the next slots of a schedule. Where the schedule names no zone or calendar, the active
/// entity's are used.
pub fn preview(cx: &mut Context, preview: &Preview) -> Result<PreviewTimes> {
    let under_schedule = |refusal: Refusal| refusal.under("schedule");
    let recurrence = cx
        .office
        .recurrence(&preview.schedule, cx.entity)
        .map_err(under_schedule)?;
    must_fire(&recurrence).map_err(under_schedule)?;

    let count = preview.count.unwrap_or(DEFAULT_PREVIEW_COUNT);
    if !(1..=PAGE_ROWS).contains(&count) {
        return Err(Refusal::invalid("count", format!("must be from 1 to {PAGE_ROWS}")).into());
    }

    let after = match preview.after {
        Some(moment) => moment.start(&recurrence.zone),
        None => cx.now,
    };
    Ok(PreviewTimes {
        warning: preview.schedule.warning(),
        times: recurrence.slots_after(after).take(count).collect(),
        words: recurrence.to_string(),
    })
}
