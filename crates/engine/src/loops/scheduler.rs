use std::time::{Duration, Instant};

use dueline_domain::Id;
use dueline_store::{Access, job::agendas};
use jiff::Timestamp;
use tokio::task::JoinHandle;

use super::wait;
use crate::{Engine, Result, job};

const POLL: Duration = Duration::from_secs(1);

/// A job that is due and wasn't taken is being looked at by another node, or waits for room here.
const RETRY: Duration = Duration::from_millis(200);

/// A commit that was not answered may still come through for this long, as when it waits for a standby.
const DOUBT: Duration = Duration::from_mins(10);

/// The part of the loop that gives up the runs which such a commit started.
const UNKNOWN_RUNS: &str = "unknown runs";

/// A run's id and attempt, and its task.
type Carried = ((Id, i64), JoinHandle<()>);

pub(super) async fn run(engine: &Engine) {
    let (mut carried, mut failed) = (Vec::new(), None::<Instant>);
    loop {
        let is_in_doubt = failed.is_some_and(|at| at.elapsed() < DOUBT);
        if is_in_doubt
            || engine
                .node
                .signals
                .loops
                .is_failing("scheduler", UNKNOWN_RUNS)
        {
            engine.logged_part(
                "scheduler",
                UNKNOWN_RUNS,
                engine.give_up_unknown(&carried).await,
            );
        }
        let began = engine.node.clock.now();
        let next = engine.logged("scheduler", engine.start_due_jobs(&mut carried).await);
        failed = if next.is_none() {
            Some(Instant::now())
        } else {
            failed
        };
        let next = next.flatten();
        let until = |next: Timestamp| {
            if next <= began {
                RETRY
            } else {
                next.duration_since(engine.node.clock.now())
                    .try_into()
                    .unwrap_or_default()
            }
        };
        wait(
            &engine.node.signals.scheduler,
            next.map_or(POLL, until).min(POLL),
        )
        .await;
    }
}

impl Engine {
    /// Starts the jobs that are due, as far as there is room. Answers the tasks of those that may still be running.
    pub async fn step_scheduler(&self) -> Result<Vec<JoinHandle<()>>> {
        let mut started = Vec::new();
        self.start_due_jobs(&mut started)
            .await
            .map(|_| started.into_iter().map(|(_, task)| task).collect())
    }

    async fn give_up_unknown(&self, carried: &[Carried]) -> Result<()> {
        for org in self.organisations().await? {
            let carries: Vec<_> = carried.iter().map(|(run, _)| *run).collect();
            self.as_system(Access::Write, org, move |cx| {
                job::interrupt_unknown(cx, &carries)
            })
            .await?;
        }
        Ok(())
    }

    async fn follow_clock_back(&self) -> Result<()> {
        loop {
            let latest = self.node.clock.now() + job::CLOCK_TOLERANCE;
            let ahead = self
                .database
                .run(Access::Read, move |tx| {
                    agendas::any_planned_after(tx, latest)
                })
                .await?;
            let Some(org) = ahead else { return Ok(()) };
            self.as_system(Access::Write, org, job::follow_clock_back)
                .await?;
        }
    }

    /// Returns when the next is due.
    async fn start_due_jobs(&self, started: &mut Vec<Carried>) -> Result<Option<Timestamp>> {
        self.follow_clock_back().await?;
        loop {
            let Some((org, wakes_at)) = self.database.run(Access::Read, agendas::first).await?
            else {
                return Ok(None);
            };
            let mut slots: Vec<_> =
                std::iter::from_fn(|| self.node.job_slots.clone().try_acquire_owned().ok())
                    .collect();
            let room = slots.len();
            if wakes_at > self.node.clock.now() || room == 0 {
                return Ok(Some(wakes_at));
            }
            let Some(begun) = self
                .as_system(Access::Write, org, move |cx| job::take_due(cx, room))
                .await?
            else {
                return Ok(Some(wakes_at));
            };
            started.retain(|(_, task)| !task.is_finished());
            for (begun, slot) in begun.into_iter().zip(slots.drain(..)) {
                started.push((
                    (begun.run.id, begun.run.attempts),
                    self.node.steps.spawn(self.clone().carry_out(begun, slot)),
                ));
            }
        }
    }
}
