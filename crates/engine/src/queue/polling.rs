//! What a worker loop and the database exchange in one poll.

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

/// What a step was begun for.
#[derive(Debug, Clone)]
pub(crate) struct Ticket {
    pub lease: Lease,
    /// For a batch, as they were begun.
    pub executions: Vec<Execution>,
    /// What the step was begun for, and so how its answer is read. The manager may be changed while it runs.
    pub per: Per,
    pub depth: i64,
}

/// What a node brings to a turn.
pub(crate) struct WorkerReport {
    pub ended: Vec<(Arc<Ticket>, Outcome)>,
    pub running: Vec<Arc<Ticket>>,
    /// Whether the turn is to compare what the node runs with what the database says that it has.
    pub compares: bool,
    pub takes_more: bool,
}

/// What it takes from one.
pub(crate) struct Assignments {
    pub step: Option<Runnable>,
    pub begun: Vec<(Ticket, Input)>,
    /// Their steps are to be stopped.
    pub lost: Vec<Lease>,
    pub wakes_at: Timestamp,
    /// Whether new work wakes it earlier.
    pub listens: bool,
}

impl WorkerReport {
    /// Answers the leases that the node runs and no longer has. Those that it has and doesn't know of are given back:
    /// they come of a commit whose answer was lost.
    pub fn reconcile(&self, desk: &mut LockedQueue) -> Result<Vec<Lease>> {
        if !self.compares {
            return Ok(Vec::new());
        }
        let known: HashSet<_> = self
            .running
            .iter()
            .chain(self.ended.iter().map(|(ticket, _)| ticket))
            .map(|ticket| ticket.lease)
            .collect();
        let (held, unknown): (Vec<_>, Vec<_>) =
            deliveries::of_node(&mut desk.cx.tx, &desk.stock, desk.cx.node.id)?
                .into_iter()
                .partition(|turn| turn.lease().is_some_and(|lease| known.contains(&lease)));
        desk.report_all(&unknown, &Report::GivenBack(desk.cx.now))?;
        let held: HashSet<_> = held.iter().filter_map(|turn| turn.lease()).collect();
        Ok(self
            .running
            .iter()
            .map(|ticket| ticket.lease)
            .filter(|lease| !held.contains(lease))
            .collect())
    }
}
