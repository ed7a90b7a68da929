//! A node's work for one processor or one manager. Each turn is one transaction, which records all the steps that have
//! ended since the last and begins as many as there is room for.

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
use jiff::Timestamp;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    Context, Engine, Result,
    queue::polling::{Assignments, Ticket, WorkerReport},
    step::{Input, Output, Runnable},
};

/// While steps run, it is checked this often whether they still should.
const TICK: Duration = Duration::from_millis(500);

pub(super) struct WorkerLoop {
    engine: Engine,
    org: Id,
    line: QueueRef,
    steps: JoinSet<(Lease, Outcome)>,
    running: HashMap<Lease, (Arc<Ticket>, CancellationToken)>,
    ended: Vec<(Arc<Ticket>, Outcome)>,
    /// When a turn last compared, and succeeded.
    compared: Option<Instant>,
}

impl WorkerLoop {
    pub fn new(engine: &Engine, org: Id, line: QueueRef) -> Self {
        Self {
            engine: engine.clone(),
            org,
            line,
            steps: JoinSet::new(),
            running: HashMap::new(),
            ended: Vec::new(),
            compared: None,
        }
    }

    /// Until its processor or manager is gone, or the server has stopped its steps.
    pub async fn run(mut self) {
        let (engine, signal) = (
            self.engine.clone(),
            self.engine.node.signals.of_queue(self.org, &self.line),
        );
        let part = format!("{} of organisation {}", self.line, self.org);
        loop {
            let stopping = engine.node.stopping.is_cancelled();
            let (rest, listens) = match engine.logged_part("processors", &part, self.turn().await) {
                Some(None) => return,
                _ if stopping && self.running.is_empty() => return,
                Some(Some((wakes_at, listens))) => (
                    wakes_at
                        .duration_since(engine.node.clock.now())
                        .try_into()
                        .unwrap_or_default(),
                    listens,
                ),
                None => (TICK, false),
            };
            tokio::select! {
                Some(joined) = self.steps.join_next() => self.note(joined),
                () = signal.notified(), if listens => {}
                () = engine.node.stopping.cancelled(), if !stopping => {}
                () = tokio::time::sleep(if self.running.is_empty() { rest } else { rest.min(TICK) }) => {}
            }
        }
    }

    /// Until there is nothing that it can do now. Answers whether there was anything.
    pub async fn drain(mut self) -> Result<bool> {
        let mut worked = false;
        while self.turn().await?.is_some()
            && let Some(joined) = self.steps.join_next().await
        {
            self.note(joined);
            worked = true;
        }
        Ok(worked)
    }

    fn note(&mut self, joined: Result<(Lease, Outcome), tokio::task::JoinError>) {
        // The monitor starts a new shift, whose first turn gives back what this one had.
        let (lease, outcome) = joined.expect("no step panics");
        self.ended.extend(
            self.running
                .remove(&lease)
                .map(|(ticket, _)| (ticket, outcome)),
        );
    }

    /// Answers when to wake, and whether to listen until then.
    async fn turn(&mut self) -> Result<Option<(Timestamp, bool)>> {
        while let Some(joined) = self.steps.try_join_next() {
            self.note(joined);
        }
        let (line, compares) = (
            self.line.clone(),
            self.compared.is_none_or(|at| at.elapsed() >= TICK),
        );
        let running = self
            .running
            .values()
            .map(|(ticket, _)| ticket.clone())
            .collect();
        let handover = WorkerReport {
            ended: self.ended.clone(),
            running,
            compares,
            takes_more: !self.engine.node.stopping.is_cancelled(),
        };
        let turn = move |cx: &mut Context| match &line {
            QueueRef::Queue(key) => crate::queue::turn(cx, key, &handover),
            QueueRef::Manager(key) => crate::dispatch::turn(cx, key, &handover),
        };
        // Steps go on however long this takes. Only those that the database says are lost are stopped.
        let outcome = self.engine.as_system(Access::Write, self.org, turn).await;
        let Some(Assignments {
            step,
            begun,
            lost,
            wakes_at,
            listens,
        }) = outcome?
        else {
            return Ok(None);
        };
        self.ended.clear();
        self.compared = if compares {
            Some(Instant::now())
        } else {
            self.compared
        };
        lost.iter()
            .filter_map(|lease| self.running.get(lease))
            .for_each(|(_, stop)| stop.cancel());
        if let Some(step) = step.map(Arc::new) {
            begun
                .into_iter()
                .for_each(|(ticket, input)| self.begin(step.clone(), ticket, input));
        }
        Ok(Some((wakes_at, listens)))
    }

    fn begin(&mut self, step: Arc<Runnable>, ticket: Ticket, input: Input) {
        let (engine, lease, stop) = (
            self.engine.clone(),
            ticket.lease,
            self.engine.node.stopping.child_token(),
        );
        self.running.insert(lease, (Arc::new(ticket), stop.clone()));
        self.steps.spawn(async move {
            (
                lease,
                engine
                    .run_step(&step, &input, &Output::default(), &stop)
                    .await,
            )
        });
    }
}
