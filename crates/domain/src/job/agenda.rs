//! Where a job stands in its schedule.

use std::collections::BTreeSet;

use dueline_calendar::Recurrence;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Job, OnError, Run, RunState};
use crate::Id;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Agenda {
    /// The first slot that has neither a run nor a recorded skip.
    pub next_slot: Option<Timestamp>,
    /// When the scheduler must look at it next.
    pub wakes_at: Option<Timestamp>,
    pub paused: bool,
    /// By a failure, under `on_error = "stop"`.
    pub stopped: bool,
    /// Since its last run began.
    pub edited: bool,
    /// The run that is waiting, running or interrupted.
    pub current_run: Option<Id>,
    /// The last that began.
    pub last_run: Option<Id>,
    /// The latest time by which it was planned. If the clock is earlier than that, it has come back.
    pub planned_at: Option<Timestamp>,
}

/// What has come due.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Due {
    pub missed: Option<Missed>,
    pub slot: Option<Timestamp>,
}

/// A series of slots that get no run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Missed {
    pub first: Timestamp,
    pub last: Timestamp,
    pub count: i64,
}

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
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct JobStatus {
    pub status: JobState,
    pub paused: bool,
    /// Whether a failure has stopped it.
    pub stopped: bool,
    pub next_start_at: Option<Timestamp>,
    pub last_started_at: Option<Timestamp>,
    pub last_ended_at: Option<Timestamp>,
    pub last_run: Option<Id>,
    /// The node that last ran it.
    pub node: Option<String>,
}

impl Missed {
    /// Returns the slots from `from` to `until` that have no run, as series that no run interrupts.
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
                continue;
            }
            let missed = current.get_or_insert(Self {
                first: slot,
                last: slot,
                count: 0,
            });
            missed.last = slot;
            missed.count += 1;
        }
        series.extend(current);
        series
    }
}

/// Returns the slots at and after an instant.
fn slots_from(recurrence: &Recurrence, from: Timestamp) -> impl Iterator<Item = Timestamp> {
    recurrence.slots_after(from - SignedDuration::from_millis(1))
}

impl Agenda {
    /// Goes on from now. The slots of a time in which it was switched off, or had another schedule, were not missed.
    pub fn restart(&mut self, job: &Job, recurrence: &Recurrence, now: Timestamp) {
        self.next_slot = recurrence
            .slots_after(now)
            .next()
            .filter(|_| self.is_on(job));
        self.note_time(now);
        self.settle();
    }

    /// Returns whether the job's slots make runs.
    pub fn is_on(&self, job: &Job) -> bool {
        !(job.draft || self.paused || self.stopped)
    }

    /// Notes that the agenda now depends on this reading of the clock.
    pub fn note_time(&mut self, now: Timestamp) {
        self.planned_at = self.planned_at.max(Some(now));
    }

    /// Plans again after the clock has come back. `reopened` is the first slot whose skip has been withdrawn.
    pub fn rewind(
        &mut self,
        job: &Job,
        recurrence: &Recurrence,
        reopened: Option<Timestamp>,
        now: Timestamp,
    ) {
        if self.is_on(job) {
            let reopened = reopened.and_then(|from| slots_from(recurrence, from).next());
            let candidates = [self.next_slot, reopened, recurrence.slots_after(now).next()];
            self.next_slot = candidates.into_iter().flatten().min();
        }
        // A run that waits for a node need not wait for the time at which it was made.
        self.wakes_at = self.wakes_at.map(|at| at.min(now));
        self.planned_at = Some(now);
        self.settle();
    }

    /// Moves the next slot past those that already have a run, from a time when the clock was ahead.
    pub fn pass_over(&mut self, taken: &BTreeSet<Timestamp>, recurrence: &Recurrence) {
        if let Some(next) = self.next_slot.filter(|slot| taken.contains(slot)) {
            self.next_slot = recurrence
                .slots_after(next)
                .find(|slot| !taken.contains(slot));
            self.settle();
        }
    }

    /// Follows a change of the job or its calendar. A slot that is due stays so, if the schedule still has it.
    pub fn follow(&mut self, job: &Job, recurrence: &Recurrence, now: Timestamp) {
        let is_slot = |slot: &Timestamp| slots_from(recurrence, *slot).next() == Some(*slot);
        if job.draft
            || self
                .next_slot
                .filter(|slot| *slot <= now)
                .filter(is_slot)
                .is_none()
        {
            self.restart(job, recurrence, now);
        }
    }

    /// Of the slots that have passed, the latest runs and the others are missed. Outside the window, it waits.
    pub fn take_due(&mut self, job: &Job, recurrence: &Recurrence, now: Timestamp) -> Due {
        let Some(first) = self.next_slot.filter(|slot| *slot <= now) else {
            self.settle();
            return Due::default();
        };
        let (mut earlier, mut all) = (
            None,
            Missed {
                first,
                last: first,
                count: 1,
            },
        );
        for last in recurrence
            .slots_after(first)
            .take_while(|slot| *slot <= now)
        {
            (earlier, all) = (
                Some(all),
                Missed {
                    first,
                    last,
                    count: all.count + 1,
                },
            );
        }
        let start = recurrence.first_start(now);
        let too_late = job
            .skip_after
            .is_some_and(|limit| start.duration_since(all.last) > limit.signed());
        if start > now && !too_late {
            self.wakes_at = Some(start);
            return Due::default();
        }
        self.restart(job, recurrence, now);
        if too_late {
            Due {
                missed: Some(all),
                slot: None,
            }
        } else {
            Due {
                missed: earlier,
                slot: Some(all.last),
            }
        }
    }

    pub fn begin(&mut self, run: Id) {
        (self.current_run, self.last_run, self.edited, self.wakes_at) =
            (Some(run), Some(run), false, None);
    }

    /// After the current run has ended.
    pub fn end(&mut self, job: &Job, run: &Run) {
        if run.state.is_failure() && job.on_error == OnError::Stop && !self.edited {
            (self.stopped, self.next_slot) = (true, None);
        }
        self.current_run = None;
        self.settle();
    }

    /// No slot is taken while a run is unfinished, so a job never overlaps itself.
    fn settle(&mut self) {
        if self.current_run.is_none() {
            self.wakes_at = self.next_slot;
        }
    }

    pub fn status(&self, job: &Job, last: Option<&Run>) -> JobStatus {
        let status = match last {
            _ if self.current_run.is_some() => JobState::Running,
            _ if job.draft => JobState::Draft,
            None => JobState::NeverRun,
            Some(_) if self.edited => JobState::Edited,
            Some(Run {
                state: RunState::Finished,
                ..
            }) => JobState::Finished,
            Some(_) => JobState::Failed,
        };
        JobStatus {
            status,
            paused: self.paused,
            stopped: self.stopped,
            next_start_at: self.next_slot.map(|slot| {
                self.wakes_at
                    .filter(|_| self.current_run.is_none())
                    .unwrap_or(slot)
            }),
            last_started_at: last.and_then(|run| run.started_at),
            last_ended_at: last.and_then(|run| run.ended_at),
            last_run: self.last_run,
            node: last.and_then(|run| run.node.clone()),
        }
    }
}
