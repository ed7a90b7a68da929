//! Records how this node's loops are doing. The heartbeat stores that, and the list of nodes and
//! the metrics show it.
//!
//! A loop may have parts that fail on their own, such as the balancing of one organisation, or one
//! queue's processor. The loop is failing for as long as any part is, so that one part's success
//! can't hide another's failure.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, MutexGuard},
};

use dueline_store::nodes::LoopStatus;
use jiff::Timestamp;

use crate::{Engine, Result};

/// The part under which a loop records the outcome of a whole run.
const WHOLE_RUN: &str = "run";

/// The status of each loop that has run on this node, by the loop's name.
#[derive(Default)]
pub(crate) struct LoopStatuses(Mutex<BTreeMap<&'static str, LoopParts>>);

#[derive(Default)]
struct LoopParts {
    last_run_at: Timestamp,
    failing_parts: BTreeSet<String>,
}

impl LoopStatuses {
    /// Records the outcome of one part of a loop. It stands until that part's next outcome.
    pub fn record(&self, name: &'static str, part: &str, failed: bool, now: Timestamp) {
        let mut statuses = self.lock();
        let status = statuses.entry(name).or_default();
        status.last_run_at = now;
        if failed {
            status.failing_parts.insert(part.to_owned());
        } else {
            status.failing_parts.remove(part);
        }
    }

    /// Returns whether the last outcome of one part of a loop was a failure.
    pub fn is_failing(&self, name: &str, part: &str) -> bool {
        self.lock()
            .get(name)
            .is_some_and(|status| status.failing_parts.contains(part))
    }

    /// Returns what the heartbeat stores about each loop.
    pub fn summary(&self) -> BTreeMap<String, LoopStatus> {
        let summarise = |status: &LoopParts| LoopStatus {
            at: status.last_run_at,
            failed: !status.failing_parts.is_empty(),
        };
        self.lock()
            .iter()
            .map(|(name, status)| (name.to_string(), summarise(status)))
            .collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<&'static str, LoopParts>> {
        self.0.lock().expect("no holder panics")
    }
}

impl Engine {
    /// Records in the loop's status whether its run succeeded. An error is also logged, and becomes
    /// `None`, because a loop outlives its errors and tries again.
    pub(crate) fn record_run<T>(&self, name: &'static str, outcome: Result<T>) -> Option<T> {
        self.record_part(name, WHOLE_RUN, outcome)
    }

    /// Does what [`Self::record_run`] does, for one part of a loop. The loop shows as failing
    /// until this part succeeds, so the caller must try it again.
    pub(crate) fn record_part<T>(
        &self,
        name: &'static str,
        part: &str,
        outcome: Result<T>,
    ) -> Option<T> {
        let statuses = &self.node.loop_statuses;
        statuses.record(name, part, outcome.is_err(), self.node.clock.now());

        if let Err(error) = &outcome {
            tracing::error!(r#loop = name, part, "a run failed: {error}");
        }
        outcome.ok()
    }
}
