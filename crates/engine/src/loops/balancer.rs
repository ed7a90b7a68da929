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
    /// Runs the balancer of each organisation that has new work, or whose last run on any node is old enough. Returns
    /// how many ran. One organisation's failure doesn't stop the others.
    pub async fn step_manager(&self) -> Result<usize> {
        let mut ran = 0;
        for org in self.organisations().await? {
            let part = format!("organisation {org}");
            let has_failed = self.node.signals.loops.is_failing("manager", &part);
            let outcome = self.balance_if_due(org, has_failed).await;
            if self.logged_part("manager", &part, outcome) == Some(true) {
                ran += 1;
            }
        }
        Ok(ran)
    }

    /// Returns whether the balancer ran. A run that has failed is due again at once, as its work is still undone.
    async fn balance_if_due(&self, org: Id, has_failed: bool) -> Result<bool> {
        let has_new_work = self.node.signals.woken().contains(&org);
        let should_run =
            has_failed || has_new_work || self.as_system(Access::Read, org, is_due).await?;
        if should_run {
            self.run_manager(org).await?;
        }
        Ok(should_run)
    }
}

fn is_due(cx: &mut Context) -> Result<bool> {
    let last = runs::list(&mut cx.tx, cx.org, Id(i64::MAX), 1)?.pop();
    // A clock that was set back must not silence the manager.
    Ok(last.is_none_or(|(_, run)| {
        cx.now.duration_since(run.started_at).abs() >= cx.office.balancing.every.signed()
    }))
}
