//! The loop that runs a node's steps for one queue's processor or one execution manager.
//!
//! Each poll is one transaction. It records all the steps that have ended since the last poll, and
//! leases as much new work as there is room for. The monitor starts these loops.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use dueline_domain::{
    Id,
    queue::{Lease, QueueRef},
    step::Outcome,
};
use dueline_store::Access;
use tokio::task::{JoinError, JoinSet};
use tokio_util::sync::CancellationToken;

use crate::{
    Context, Engine, Result, dispatch,
    queue::{
        self,
        polling::{EndedStep, Instructions, LeasedWork, NextPoll, StepToStart, WorkerReport},
    },
    step::{Output, Runnable},
};

/// While steps run, the loop checks this often whether they still should.
const RECONCILE_EVERY: Duration = Duration::from_millis(500);
/// How long the loop waits after a poll that failed.
const RETRY_AFTER: Duration = Duration::from_millis(500);

pub(super) struct WorkerLoop {
    engine: Engine,
    org: Id,
    queue_ref: QueueRef,
    /// The tasks of the running steps.
    tasks: JoinSet<(Lease, Outcome)>,
    running: HashMap<Lease, RunningStep>,
    /// The steps that have ended since the last poll that succeeded.
    ended: Vec<EndedStep>,
    /// When a poll last compared the running steps with the database, and succeeded.
    reconciled_at: Option<Instant>,
}

struct RunningStep {
    work: Arc<LeasedWork>,
    stop: CancellationToken,
}

/// What a poll that succeeded means for the loop.
enum Polled {
    Continue(NextPoll),
    /// The processor or the manager has been removed from the settings.
    Removed,
}

impl WorkerLoop {
    pub fn new(engine: &Engine, org: Id, queue_ref: QueueRef) -> Self {
        Self {
            engine: engine.clone(),
            org,
            queue_ref,
            tasks: JoinSet::new(),
            running: HashMap::new(),
            ended: Vec::new(),
            reconciled_at: None,
        }
    }

    /// Runs until the processor or the manager is removed, or until the server is stopping and the
    /// last step has ended.
    pub async fn run(mut self) {
        let engine = self.engine.clone();
        let new_work = engine.node.signals.of_queue(self.org, &self.queue_ref);
        let name = format!("{} of organisation {}", self.queue_ref, self.org);

        loop {
            let is_stopping = engine.node.stopping.is_cancelled();
            // This is made before the poll, so that it also hears of room that comes during that.
            let room = engine.node.signals.room_for_batches.notified();
            let polled = self.poll().await;
            let next_poll = match engine.record_part("processors", &name, polled) {
                Some(Polled::Continue(next_poll)) => Some(next_poll),
                Some(Polled::Removed) => return,
                None => None,
            };
            if is_stopping && self.running.is_empty() {
                return;
            }

            let pause = self.pause_before(next_poll.as_ref());
            let wakes_on_new_work = next_poll.as_ref().is_some_and(|next| next.on_new_work);
            let wakes_on_room = next_poll.is_some_and(|next| next.on_room);
            tokio::select! {
                Some(joined) = self.tasks.join_next() => self.step_ended(joined),
                () = new_work.notified(), if wakes_on_new_work => {}
                () = room, if wakes_on_room => {}
                () = engine.node.stopping.cancelled(), if !is_stopping => {}
                () = tokio::time::sleep(pause) => {}
            }
        }
    }

    /// Runs until there is nothing that it can do now, and returns whether it ran any step.
    pub async fn drain(mut self) -> Result<bool> {
        let mut ran_a_step = false;
        while let Polled::Continue(_) = self.poll().await?
            && let Some(joined) = self.tasks.join_next().await
        {
            self.step_ended(joined);
            ran_a_step = true;
        }
        Ok(ran_a_step)
    }

    /// Returns the longest time to wait before polling again. `next_poll` is `None` after a poll
    /// that failed.
    fn pause_before(&self, next_poll: Option<&NextPoll>) -> Duration {
        let Some(next_poll) = next_poll else {
            return RETRY_AFTER;
        };

        let remaining = next_poll.at.duration_since(self.engine.node.clock.now());
        let pause = Duration::try_from(remaining).unwrap_or(Duration::ZERO);
        if self.running.is_empty() {
            pause
        } else {
            pause.min(RECONCILE_EVERY)
        }
    }

    async fn poll(&mut self) -> Result<Polled> {
        while let Some(joined) = self.tasks.try_join_next() {
            self.step_ended(joined);
        }
        let report = self.report();
        let reconciles = report.should_reconcile;

        // The steps go on however long this takes. Only those that the database says are no longer
        // this node's are stopped.
        let queue_ref = self.queue_ref.clone();
        let poll = move |cx: &mut Context| match &queue_ref {
            QueueRef::Queue(key) => queue::poll(cx, key, &report),
            QueueRef::Manager(key) => dispatch::poll(cx, key, &report),
        };
        let Some(instructions) = self.engine.as_system(Access::Write, self.org, poll).await? else {
            return Ok(Polled::Removed);
        };

        self.ended.clear();
        if reconciles {
            self.reconciled_at = Some(Instant::now());
        }
        let next_poll = self.carry_out(instructions);
        Ok(Polled::Continue(next_poll))
    }

    fn report(&self) -> WorkerReport {
        WorkerReport {
            // These are kept until the poll has succeeded, so that the next can report them again.
            ended: self.ended.clone(),
            running: self
                .running
                .values()
                .map(|step| step.work.clone())
                .collect(),
            should_reconcile: self
                .reconciled_at
                .is_none_or(|at| at.elapsed() >= RECONCILE_EVERY),
            takes_more: !self.engine.node.stopping.is_cancelled(),
        }
    }

    /// Stops and starts steps as a poll says, and returns when to poll again.
    fn carry_out(&mut self, instructions: Instructions) -> NextPoll {
        for lease in &instructions.to_stop {
            if let Some(step) = self.running.get(lease) {
                step.stop.cancel();
            }
        }

        if let Some(step) = instructions.step {
            let step = Arc::new(step);
            for to_start in instructions.to_start {
                self.start_step(step.clone(), to_start);
            }
        }
        instructions.next_poll
    }

    fn start_step(&mut self, step: Arc<Runnable>, StepToStart { work, input }: StepToStart) {
        let lease = work.lease;
        let stop = self.engine.node.stopping.child_token();
        let running = RunningStep {
            work: Arc::new(work),
            stop: stop.clone(),
        };
        self.running.insert(lease, running);

        let engine = self.engine.clone();
        self.tasks.spawn(async move {
            let outcome = engine
                .run_step(&step, &input, &Output::default(), &stop)
                .await;
            (lease, outcome)
        });
    }

    fn step_ended(&mut self, joined: Result<(Lease, Outcome), JoinError>) {
        // If a step does panic, so does this loop. The monitor then starts a new one, whose first
        // poll gives back the leases that this one had.
        let (lease, outcome) = joined.expect("no step panics");
        if let Some(RunningStep { work, .. }) = self.running.remove(&lease) {
            self.ended.push(EndedStep { work, outcome });
        }
    }
}
