//! The loop that runs each organisation's balancer when there is new work, and at the interval that
//! its settings give.

use std::time::{Duration, Instant};

use dueline_domain::Id;
use dueline_store::{Access, balancing::runs};

use super::wait;
use crate::{Context, Engine, Result};

/// The name under which the API and the list of nodes show this loop.
const LOOP_NAME: &str = "manager";

/// How often the loop checks whether a run is due.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The shortest pause before a run. It lets a burst of new work gather, so that the work is dealt
/// in rank order.
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(10);

pub(super) async fn run(engine: &Engine) {
    loop {
        let stopwatch = Instant::now();
        engine.record_run(LOOP_NAME, engine.step_balancer().await);

        // The loop pauses for as long as it ran. Under a steady stream of new work, that leaves the
        // database to others half of the time.
        let pause = stopwatch.elapsed().clamp(MIN_PAUSE, MAX_PAUSE);
        wait(&engine.node.signals.balancer, POLL_INTERVAL).await;
        tokio::time::sleep(pause).await;
    }
}

impl Engine {
    /// Runs the balancer of each organisation that has new work, or whose last run on any node is
    /// old enough. Returns how many ran. One organisation's failure doesn't stop the others.
    pub async fn step_balancer(&self) -> Result<usize> {
        let mut ran = 0;
        for org in self.organisations().await? {
            let part = format!("organisation {org}");
            let has_failed = self.node.loop_statuses.is_failing(LOOP_NAME, &part);
            let outcome = self.balance_if_due(org, has_failed).await;
            if self.record_part(LOOP_NAME, &part, outcome) == Some(true) {
                ran += 1;
            }
        }
        Ok(ran)
    }

    /// Returns whether the balancer ran. A run that has failed is due again at once, as its work is
    /// still undone.
    async fn balance_if_due(&self, org: Id, has_failed: bool) -> Result<bool> {
        // The run would wait for the sweep of a change, and so would the other organisations' runs.
        let is_being_swept = self.node.sweeps.try_lock(org).is_none();
        if is_being_swept {
            return Ok(false);
        }

        let should_run = has_failed
            || self.node.signals.has_new_work(org)
            || self.as_system(Access::Read, org, is_due).await?;
        if should_run {
            self.run_balancer(org).await?;
        }
        Ok(should_run)
    }
}

/// Returns whether the organisation's interval has passed since the balancer's last run.
fn is_due(cx: &mut Context) -> Result<bool> {
    let latest = runs::list(&mut cx.tx, cx.org, Id::AFTER_LAST, 1)?;
    let Some((_, last_run)) = latest.first() else {
        return Ok(true);
    };

    // The absolute value keeps a clock that was set back from silencing the balancer.
    let since_last_run = cx.now.duration_since(last_run.started_at).abs();
    Ok(since_last_run >= cx.office.balancing.every.signed())
}
