use std::time::{Duration, Instant};

use dueline_domain::Id;
use dueline_store::{Access, balancing::runs};

use super::wait;
use crate::{Context, Engine, Result};

/// How often it is checked whether a run is due.
const TICK: Duration = Duration::from_secs(1);
/// Lets a burst of new work gather, so that it is dealt in rank order.
const GATHER: Duration = Duration::from_millis(250);

pub(super) async fn run(engine: &Engine) {
    loop {
        let started = Instant::now();
        engine.logged("manager", engine.step_manager().await);
        // Under a steady stream of new work, the manager leaves the database to others at least half of the time.
        let rest = started.elapsed().clamp(GATHER, 10 * TICK);
        wait(&engine.node.signals.manager, TICK).await;
        tokio::time::sleep(rest).await;
    }
}

impl Engine {
    /// Runs the manager of each organisation that has new work, or whose last run on any node is old enough. Answers
    /// how many ran. One organisation's failure doesn't stop the others.
    pub async fn step_manager(&self) -> Result<usize> {
        let mut ran = 0;
        for org in self.organisations().await? {
            let woken = self.node.signals.woken().contains(&org);
            if woken || self.logged("manager", self.as_system(Access::Read, org, is_due).await) == Some(true) {
                ran += usize::from(self.logged("manager", self.run_manager(org).await).is_some());
            }
        }
        Ok(ran)
    }
}

fn is_due(cx: &mut Context) -> Result<bool> {
    let last = runs::list(&mut cx.tx, cx.org, Id(i64::MAX), 1)?.pop();
    // A clock that was set back must not silence the manager.
    Ok(last.is_none_or(|(_, run)| cx.now.duration_since(run.started_at).abs() >= cx.office.balancing.every.signed()))
}
