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

pub(crate) const READERS: &[Role] = &[Role::Admin, Role::Auditor, Role::Lead];

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct JobView {
    pub key: Key,
    #[serde(flatten)]
    pub job: Job,
    #[serde(flatten)]
    pub status: JobStatus,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunOutput {
    pub text: String,
    /// How many bytes before it are no longer kept.
    pub dropped: i64,
    /// The `after` that goes on from it.
    pub next: i64,
    /// Whether the run has ended, so that no more will come.
    pub ended: bool,
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Preview {
    pub schedule: Schedule,
    /// Now, unless given.
    pub after: Option<Moment>,
    /// 10 unless given, and at most 1,000.
    pub count: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PreviewTimes {
    pub times: Vec<Timestamp>,
    /// The schedule as a sentence.
    pub words: String,
}

impl<'a> Context<'a> {
    /// A job of the caller's entities.
    pub(super) fn job(&self, key: &Key) -> Result<&'a Job, Refusal> {
        let job = self
            .office
            .jobs
            .get(key)
            .filter(|job| self.entities.contains(job.entity(self.office)));
        job.ok_or_else(|| Refusal::not_found(format!("job {key}")))
    }

    pub(super) fn agenda(&mut self, job: &Key, lock: Lock) -> Result<Agenda> {
        agendas::get(&mut self.tx, self.org, job, lock)?
            .ok_or_else(|| Refusal::not_found(format!("job {job}")).into())
    }

    pub(super) fn run_of(&mut self, job: &Key, id: Id) -> Result<Run> {
        let run = runs::get(&mut self.tx, self.org, id)?.filter(|run| run.job == *job);
        Ok(run.ok_or_else(|| Refusal::not_found(format!("run {id} of the job {job}")))?)
    }

    fn readable_job(&mut self, key: &Key) -> Result<&'a Job> {
        let job = self.job(key)?;
        self.require_or_alerted(READERS, Topic::DuelineJob, key)
            .map(|()| job)
    }
}

pub(crate) fn status(cx: &mut Context, key: &Key, job: &Job) -> Result<JobStatus> {
    let agenda = cx.agenda(key, Lock::None)?;
    let last = agenda
        .last_run
        .map(|id| runs::get(&mut cx.tx, cx.org, id))
        .transpose()?
        .flatten();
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

/// Those of the caller's entities, by key.
pub fn list(cx: &mut Context, paging: &Paging) -> Result<Page<JobView>> {
    cx.require(READERS)?;
    let keys = cx
        .office
        .jobs
        .keys()
        .filter(|key| Some(key.as_str()) > paging.after.as_deref() && cx.job(key).is_ok());
    let keys: Vec<_> = keys.take(paging.rows()?).collect();
    Ok(paging.page(
        keys.into_iter()
            .map(|key| get(cx, key))
            .collect::<Result<_>>()?,
        |job| job.key.clone(),
    )?)
}

/// The latest first.
pub fn runs(cx: &mut Context, job: &Key, paging: &Paging) -> Result<Page<Run>> {
    let settings = cx.readable_job(job)?;
    let runs = runs::list(
        &mut cx.tx,
        cx.org,
        job,
        paging.cursor()?.unwrap_or(Id(i64::MAX)),
        paging.rows()?,
    )?;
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

pub fn run(cx: &mut Context, job: &Key, id: Id) -> Result<Run> {
    let settings = cx.readable_job(job)?;
    let run = cx.run_of(job, id)?;
    if cx.is_foreign(settings, &run)? {
        return Err(Refusal::not_found(format!("run {id} of the job {job}")).into());
    }
    cx.visible_part(settings, run)
}

/// Returns what a run has printed from a position on, to a caller who has every entity that it worked in.
pub fn output(cx: &mut Context, job: &Key, id: Id, from: u64) -> Result<RunOutput> {
    let settings = cx.readable_job(job)?;
    let run = cx.run_of(job, id)?;
    if !cx.sees_all_of(settings, &run)? {
        return Err(Refusal::not_found(format!("output of run {id} in your entities")).into());
    }

    let ended = run.ended_at.is_some();
    let from = i64::try_from(from).unwrap_or(i64::MAX);
    let (bytes, end) = stored_output::read(&mut cx.tx, id, from)?;
    // The rest of a letter may be yet to come.
    let unfinished = if ended {
        0
    } else {
        bytes
            .utf8_chunks()
            .last()
            .map_or(0, |chunk| chunk.invalid().len())
    };
    let text = String::from_utf8_lossy(&bytes[..bytes.len() - unfinished]).into_owned();
    Ok(RunOutput {
        text,
        dropped: (end - bytes.len() as i64 - from).max(0),
        next: end - unfinished as i64,
        ended,
    })
}

/// By the active entity's zone and calendar, where the schedule names none.
pub fn preview(
    cx: &mut Context,
    Preview {
        schedule,
        after,
        count,
    }: &Preview,
) -> Result<PreviewTimes> {
    let recurrence = cx
        .office
        .recurrence(schedule, cx.entity)
        .and_then(|recurrence| must_fire(&recurrence).map(|()| recurrence));
    let recurrence = recurrence.map_err(|refusal| refusal.under("schedule"))?;
    let count = Some(count.unwrap_or(10)).filter(|count| (1..=PAGE_ROWS).contains(count));
    let count =
        count.ok_or_else(|| Refusal::invalid("count", format!("must be from 1 to {PAGE_ROWS}")))?;
    let times = recurrence
        .slots_after(after.map_or(cx.now, |after| after.start(&recurrence.zone)))
        .take(count)
        .collect();
    Ok(PreviewTimes {
        times,
        words: recurrence.to_string(),
    })
}
