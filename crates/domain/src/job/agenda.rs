//! Where a job stands in its schedule, and which of its slots get a run.
//!
//! A *slot* is a time at which the schedule fires. Each slot of a job that is switched on gets one
//! run, or is recorded as skipped. The scheduler keeps an [`Agenda`] for each job, and changes it
//! under a lock by the rules here.

use std::collections::BTreeSet;

use dueline_calendar::Recurrence;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Job, OnError, Run, RunState};
use crate::Id;

/// The scheduler's stored state for one job.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Agenda {
    /// The first slot that has neither a run nor a recorded skip.
    pub next_slot: Option<Timestamp>,
    /// When the scheduler must next look at the job. This is later than `next_slot` if the run has
    /// to wait for the schedule's daily window, and `None` while a run is on a node.
    pub wakes_at: Option<Timestamp>,
    /// Whether an admin has paused the job.
    pub paused: bool,
    /// Whether a failure has stopped the job, under `on_error = "stop"`.
    pub stopped: bool,
    /// Whether the job has been edited since its last run began.
    pub edited: bool,
    /// The run that is waiting, running or interrupted.
    pub current_run: Option<Id>,
    /// The last run that began.
    pub last_run: Option<Id>,
    /// The latest reading of the clock that this agenda depends on. A clock that shows an earlier
    /// time has been set back.
    pub planned_at: Option<Timestamp>,
}

/// The slots of a job that have come due since the scheduler last looked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Due {
    /// The slots to record as skipped.
    pub missed: Option<Missed>,
    /// The slot to run now.
    pub slot: Option<Timestamp>,
}

/// A series of consecutive slots that get no run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Missed {
    pub first: Timestamp,
    pub last: Timestamp,
    pub count: i64,
}

/// A job's condition in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum JobState {
    NeverRun,
    Draft,
    Edited,
    Running,
    Finished,
    Failed,
    Cancelled,
}

/// What a job is doing, how its last run went, and when it will next start.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct JobStatus {
    pub status: JobState,
    pub paused: bool,
    /// Whether a failure has stopped the job.
    pub stopped: bool,
    pub next_start_at: Option<Timestamp>,
    pub last_started_at: Option<Timestamp>,
    pub last_ended_at: Option<Timestamp>,
    pub last_run: Option<Id>,
    /// The node that last ran the job.
    pub node: Option<String>,
    /// What to know about a cron expression that a crontab would read differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Missed {
    /// Returns the slots from `from` to `until`, both included, that have no run. `taken` holds the
    /// slots that have one, and each of those ends a series.
    pub fn between(
        recurrence: &Recurrence,
        from: Timestamp,
        until: Timestamp,
        taken: &BTreeSet<Timestamp>,
    ) -> Vec<Self> {
        let mut series = Vec::new();
        let mut current: Option<Self> = None;
        for slot in slots_from(recurrence, from).take_while(|slot| *slot <= until) {
            if taken.contains(&slot) {
                series.extend(current.take());
            } else {
                current = Some(Self::extended(current, slot));
            }
        }
        series.extend(current);
        series
    }

    /// Returns the series with one more slot at its end. Without a series, the slot starts one.
    fn extended(series: Option<Self>, slot: Timestamp) -> Self {
        match series {
            Some(series) => Self {
                first: series.first,
                last: slot,
                count: series.count + 1,
            },
            None => Self {
                first: slot,
                last: slot,
                count: 1,
            },
        }
    }
}

/// Returns the slots at and after an instant.
fn slots_from(recurrence: &Recurrence, from: Timestamp) -> impl Iterator<Item = Timestamp> {
    recurrence.slots_after(from - SignedDuration::from_millis(1))
}

fn is_slot(recurrence: &Recurrence, instant: Timestamp) -> bool {
    slots_from(recurrence, instant).next() == Some(instant)
}

impl Agenda {
    /// Continues the schedule from now. Slots that passed while the job was switched off, or had
    /// another schedule, don't count as missed.
    pub fn restart(&mut self, job: &Job, recurrence: &Recurrence, now: Timestamp) {
        self.next_slot = if self.is_on(job) {
            recurrence.slots_after(now).next()
        } else {
            None
        };
        self.note_time(now);
        self.wake_at_next_slot();
    }

    /// Returns whether the job's slots make runs.
    pub fn is_on(&self, job: &Job) -> bool {
        !(job.draft || self.paused || self.stopped)
    }

    /// Notes that the agenda now depends on this reading of the clock.
    pub fn note_time(&mut self, now: Timestamp) {
        self.planned_at = self.planned_at.max(Some(now));
    }

    /// Plans again after the clock has been set back. `reopened` is the first slot whose skip has
    /// been withdrawn.
    pub fn rewind(
        &mut self,
        job: &Job,
        recurrence: &Recurrence,
        reopened: Option<Timestamp>,
        now: Timestamp,
    ) {
        if self.is_on(job) {
            let reopened = reopened.and_then(|from| slots_from(recurrence, from).next());
            let upcoming = recurrence.slots_after(now).next();
            let candidates = [self.next_slot, reopened, upcoming];
            self.next_slot = candidates.into_iter().flatten().min();
        }

        // A run that waits for a node need not wait for the time at which it was made.
        self.wakes_at = self.wakes_at.map(|at| at.min(now));
        self.planned_at = Some(now);
        self.wake_at_next_slot();
    }

    /// Moves the next slot past the `taken` ones, which got a run while the clock was ahead.
    pub fn pass_over(&mut self, taken: &BTreeSet<Timestamp>, recurrence: &Recurrence) {
        if let Some(next) = self.next_slot
            && taken.contains(&next)
        {
            let mut later = recurrence.slots_after(next);
            self.next_slot = later.find(|slot| !taken.contains(slot));
            self.wake_at_next_slot();
        }
    }

    /// Adjusts the agenda to a change of the job or its calendar. A slot that is already due stays
    /// due, if the new schedule still has it.
    pub fn follow(&mut self, job: &Job, recurrence: &Recurrence, now: Timestamp) {
        let is_still_due = |slot| slot <= now && is_slot(recurrence, slot);
        let keeps_next_slot = !job.draft && self.next_slot.is_some_and(is_still_due);
        if !keeps_next_slot {
            self.restart(job, recurrence, now);
        }
    }

    /// Returns the slots that have passed, and moves the agenda beyond them. The latest is to run,
    /// unless it would start later than `skip_after` allows, and the others are missed.
    ///
    /// Outside the schedule's daily window nothing is taken, and the job wakes when the window
    /// opens.
    pub fn take_due(&mut self, job: &Job, recurrence: &Recurrence, now: Timestamp) -> Due {
        let Some(first) = self.next_slot.filter(|slot| *slot <= now) else {
            self.wake_at_next_slot();
            return Due::default();
        };

        let mut latest = first;
        let mut earlier = None;
        for slot in recurrence
            .slots_after(first)
            .take_while(|slot| *slot <= now)
        {
            earlier = Some(Missed::extended(earlier, latest));
            latest = slot;
        }

        let start = recurrence.first_start(now);
        let delay = start.duration_since(latest);
        if job.skip_after.is_some_and(|limit| delay > limit.signed()) {
            self.restart(job, recurrence, now);
            return Due {
                missed: Some(Missed::extended(earlier, latest)),
                slot: None,
            };
        }
        if start > now {
            self.wakes_at = Some(start);
            return Due::default();
        }

        self.restart(job, recurrence, now);
        Due {
            missed: earlier,
            slot: Some(latest),
        }
    }

    /// Notes that a run has begun on a node.
    pub fn begin(&mut self, run: Id) {
        self.current_run = Some(run);
        self.last_run = Some(run);
        self.edited = false;
        self.wakes_at = None;
    }

    /// Notes that the current run has ended. A failure doesn't stop a job that was edited during
    /// the run.
    pub fn end(&mut self, job: &Job, run: &Run) {
        if run.state.is_failure() && job.on_error == OnError::Stop && !self.edited {
            self.stopped = true;
            self.next_slot = None;
        }
        self.current_run = None;
        self.wake_at_next_slot();
    }

    /// Does nothing while a run is unfinished, so that a job never overlaps itself.
    fn wake_at_next_slot(&mut self) {
        if self.current_run.is_none() {
            self.wakes_at = self.next_slot;
        }
    }

    /// Describes the job for people. `last` is the run that `last_run` names.
    pub fn status(&self, job: &Job, last: Option<&Run>) -> JobStatus {
        JobStatus {
            warning: job.schedule.warning(),
            status: self.state(job, last),
            paused: self.paused,
            stopped: self.stopped,
            next_start_at: self.next_start(),
            last_started_at: last.and_then(|run| run.started_at),
            last_ended_at: last.and_then(|run| run.ended_at),
            last_run: self.last_run,
            node: last.and_then(|run| run.node.clone()),
        }
    }

    fn state(&self, job: &Job, last: Option<&Run>) -> JobState {
        if self.current_run.is_some() {
            return JobState::Running;
        }
        if job.draft {
            return JobState::Draft;
        }
        match last {
            None => JobState::NeverRun,
            Some(_) if self.edited => JobState::Edited,
            Some(run) if run.state == RunState::Finished => JobState::Finished,
            Some(run) if run.state == RunState::Cancelled => JobState::Cancelled,
            Some(_) => JobState::Failed,
        }
    }

    /// Returns when the next slot's run will start, which may be after the slot itself.
    fn next_start(&self) -> Option<Timestamp> {
        let slot = self.next_slot?;
        // While there is a current run, `wakes_at` is about that run and not about the slot.
        if self.current_run.is_some() {
            return Some(slot);
        }
        Some(self.wakes_at.unwrap_or(slot))
    }
}
