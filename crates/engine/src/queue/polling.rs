//! What a worker loop and the database exchange in one poll.
//!
//! A poll is one transaction. The loop brings a [`WorkerReport`], and gets back its
//! [`Instructions`]. A queue's processor and an execution manager each have their own `poll`.

use std::{collections::HashSet, sync::Arc};

use dueline_domain::{
    dispatch::{Execution, Per},
    queue::{Lease, Report},
    step::Outcome,
};
use dueline_store::queue::deliveries;
use jiff::Timestamp;

use super::LockedQueue;
use crate::{
    Result,
    step::{Input, Runnable},
};

/// The work that one run of a step is for: a request, or some executions of a batch.
#[derive(Debug, Clone)]
pub(crate) struct LeasedWork {
    pub lease: Lease,
    /// The executions as they were when the step started. It is empty for a processor's request.
    pub executions: Vec<Execution>,
    /// How the step's output is to be read. It is kept here because the manager's settings may
    /// change while the step runs.
    pub per: Per,
    /// How many triggers and tasks led to the work.
    pub depth: i64,
}

/// A run of a step that the node is to start.
pub(crate) struct StepToStart {
    pub work: LeasedWork,
    pub input: Input,
}

/// A run of a step whose outcome has yet to be stored.
#[derive(Clone)]
pub(crate) struct EndedStep {
    pub work: Arc<LeasedWork>,
    pub outcome: Outcome,
}

/// What a node tells a poll about its steps for one queue.
pub(crate) struct WorkerReport {
    pub ended: Vec<EndedStep>,
    pub running: Vec<Arc<LeasedWork>>,
    /// Whether the poll is to compare what the node runs with what the database says that it has.
    pub should_reconcile: bool,
    /// Whether the node starts more steps. It doesn't once the server is stopping.
    pub takes_more: bool,
}

/// The work that a poll hands to this node: steps to start, steps to stop, and when to poll again.
pub(crate) struct Instructions {
    /// The step to run. It is `None` if the queue no longer has a processor.
    pub step: Option<Runnable>,
    pub to_start: Vec<StepToStart>,
    /// The leases of running steps whose work is no longer this node's.
    pub to_stop: Vec<Lease>,
    pub next_poll: NextPoll,
}

/// When a worker loop polls again, unless one of its steps ends first.
pub(crate) struct NextPoll {
    pub at: Timestamp,
    /// Whether new work in the queue wakes the loop earlier.
    pub on_new_work: bool,
    /// Whether the end of any manager's batch does, as that makes room under the cap on batches.
    pub on_room: bool,
}

impl WorkerReport {
    /// Compares the node's steps with the leases that the database says it has, if the report asks
    /// for that. Returns the leases of the running steps that the node no longer has.
    ///
    /// Leases that the node has but doesn't know of are given back. They come from a poll that was
    /// committed, but whose reply was lost.
    pub fn reconcile(&self, queue: &mut LockedQueue) -> Result<Vec<Lease>> {
        if !self.should_reconcile {
            return Ok(Vec::new());
        }

        let running = self.running.iter().map(|work| work.lease);
        let ended = self.ended.iter().map(|step| step.work.lease);
        let known: HashSet<_> = running.clone().chain(ended).collect();

        let mut held = HashSet::new();
        let mut unknown = Vec::new();
        for delivery in deliveries::of_node(&mut queue.cx.tx, &queue.counters, queue.cx.node.id)? {
            match delivery.lease() {
                Some(lease) if known.contains(&lease) => {
                    held.insert(lease);
                }
                _ => unknown.push(delivery),
            }
        }
        queue.report_all(&unknown, &Report::GivenBack(queue.cx.now))?;

        Ok(running.filter(|lease| !held.contains(lease)).collect())
    }
}
