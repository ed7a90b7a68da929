//! The loop that starts jobs when they are due.
//!
//! A run is stored as started, and then gets a task on this node. If the commit seems to fail but
//! comes through, the run has no task. After a failure the loop therefore looks for such unknown
//! runs, and interrupts them.

use std::time::{Duration, Instant};

use dueline_domain::Id;
use dueline_store::{Access, Tx, job::agendas};
use jiff::Timestamp;
use tokio::{sync::OwnedSemaphorePermit, task::JoinHandle};

use super::wait;
use crate::{Context, Engine, Result, job};

const LOOP_NAME: &str = "scheduler";

/// The part of the loop that interrupts unknown runs.
const UNKNOWN_RUNS: &str = "unknown runs";

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The pause while a job is due but can't be started, because another node has locked it, this node
/// has no free slot, or its settings are being changed.
const RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// A commit that was not acknowledged may still come through for this long, as when it waits for a
/// standby.
const LATE_COMMIT_WINDOW: Duration = Duration::from_mins(10);

/// An attempt at a job's run that this node has started.
struct StartedRun {
    id: Id,
    attempt: i64,
    task: JoinHandle<()>,
}

pub(super) async fn run(engine: &Engine) {
    let signals = &engine.node.signals;
    let mut started = Vec::new();
    let mut last_failure: Option<Instant> = None;
    loop {
        let may_commit_late = last_failure.is_some_and(|at| at.elapsed() < LATE_COMMIT_WINDOW);
        if may_commit_late
            || engine
                .node
                .loop_statuses
                .is_failing(LOOP_NAME, UNKNOWN_RUNS)
        {
            let outcome = engine.interrupt_unknown_runs(&started).await;
            engine.record_part(LOOP_NAME, UNKNOWN_RUNS, outcome);
        }

        let round_began_at = engine.node.clock.now();
        let outcome = engine.start_due_jobs(&mut started).await;
        let next_due = match engine.record_run(LOOP_NAME, outcome) {
            Some(next_due) => next_due,
            None => {
                last_failure = Some(Instant::now());
                None
            }
        };

        let pause = match next_due {
            None => POLL_INTERVAL,
            Some(due) if due <= round_began_at => RETRY_INTERVAL,
            Some(due) => {
                let time_left = due.duration_since(engine.node.clock.now());
                Duration::try_from(time_left).unwrap_or(Duration::ZERO)
            }
        };
        wait(&signals.scheduler, pause.min(POLL_INTERVAL)).await;
    }
}

impl Engine {
    /// Starts the jobs that are due, as far as this node has free slots. Returns the tasks of those
    /// that may still be running.
    pub async fn step_scheduler(&self) -> Result<Vec<JoinHandle<()>>> {
        let mut started = Vec::new();
        self.start_due_jobs(&mut started).await?;
        Ok(started.into_iter().map(|run| run.task).collect())
    }

    /// Starts the jobs that are due, and adds them to `started`. Returns when the next job is due.
    /// That is in the past if a job could not be started.
    async fn start_due_jobs(&self, started: &mut Vec<StartedRun>) -> Result<Option<Timestamp>> {
        self.replan_if_clock_went_back().await?;

        // The organisations whose settings are being changed, and when the first of their jobs was due.
        let mut passed_over = Vec::new();
        let mut overdue_since = None;
        loop {
            let excepted = passed_over.clone();
            let find_first = move |tx: &mut Tx| agendas::first_except(tx, &excepted);
            let Some((org, due_at)) = self.database.run(Access::Read, find_first).await? else {
                return Ok(overdue_since);
            };
            let next_due = overdue_since.unwrap_or(due_at);

            let slots = self.take_free_job_slots();
            let room = slots.len();
            if due_at > self.node.clock.now() || room == 0 {
                return Ok(Some(next_due));
            }

            let take_due = move |cx: &mut Context| job::take_due(cx, room);
            let Some(taken_runs) = self.try_write_as_system(org, take_due).await? else {
                passed_over.push(org);
                overdue_since = Some(next_due);
                continue;
            };
            let Some(taken_runs) = taken_runs else {
                return Ok(Some(next_due));
            };

            started.retain(|run| !run.task.is_finished());
            for (taken, slot) in taken_runs.into_iter().zip(slots) {
                let id = taken.run.id;
                let attempt = taken.run.attempts;
                let task = self.node.steps.spawn(self.clone().carry_out(taken, slot));
                started.push(StartedRun { id, attempt, task });
            }
        }
    }

    /// Takes all of this node's free slots. Each is free again when it is dropped.
    fn take_free_job_slots(&self) -> Vec<OwnedSemaphorePermit> {
        let mut slots = Vec::new();
        while let Ok(slot) = self.node.job_slots.clone().try_acquire_owned() {
            slots.push(slot);
        }
        slots
    }

    /// Plans again the jobs that were planned at a time which is now in the future.
    async fn replan_if_clock_went_back(&self) -> Result<()> {
        loop {
            let latest = self.node.clock.now() + job::CLOCK_TOLERANCE;
            let affected = self
                .database
                .run(Access::Read, move |tx| {
                    agendas::any_planned_after(tx, latest)
                })
                .await?;
            let Some(org) = affected else {
                return Ok(());
            };
            self.as_system(Access::Write, org, job::follow_clock_back)
                .await?;
        }
    }

    /// Interrupts the runs that the database has on this node, and that are not among `started`.
    async fn interrupt_unknown_runs(&self, started: &[StartedRun]) -> Result<()> {
        for org in self.organisations().await? {
            let known: Vec<_> = started.iter().map(|run| (run.id, run.attempt)).collect();
            self.try_write_as_system(org, move |cx| job::interrupt_unknown(cx, &known))
                .await?;
        }
        Ok(())
    }
}
