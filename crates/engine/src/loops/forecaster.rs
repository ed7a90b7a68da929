//! The loop that runs each organisation's forecast, and tells people what it shows.

use std::time::{Duration, Instant};

use dueline_domain::Id;
use dueline_store::{Access, Tx, leases};

use crate::{Engine, Result};

const LOOP_NAME: &str = "forecast";

const MIN_PAUSE: Duration = Duration::from_secs(30);

/// A forecast takes a core. The loop then pauses this many times as long as it took, so a large
/// office is looked at less often.
const PAUSE_FACTOR: u32 = 200;
const MAX_PAUSE: Duration = Duration::from_mins(15);

pub(super) async fn run(engine: &Engine) {
    let mut pause = MIN_PAUSE;
    loop {
        let stopwatch = Instant::now();
        engine.record_run(LOOP_NAME, engine.forecast_each_organisation(pause).await);

        pause = (stopwatch.elapsed() * PAUSE_FACTOR).clamp(MIN_PAUSE, MAX_PAUSE);
        tokio::time::sleep(pause).await;
    }
}

impl Engine {
    /// Tells of the work that will be late, and of the signatures that only one person can give
    /// today, and writes the morning summaries. One organisation's failure doesn't stop the others.
    pub async fn step_forecaster(&self) -> Result<()> {
        self.forecast_each_organisation(MIN_PAUSE).await
    }

    /// An organisation stays with this node for twice the loop's `pause`, so that one node serves it.
    async fn forecast_each_organisation(&self, pause: Duration) -> Result<()> {
        for org in self.organisations().await? {
            let outcome = self.look_ahead_unless_leased(org, pause * 2).await;
            self.record_part(LOOP_NAME, &format!("organisation {org}"), outcome);
        }
        Ok(())
    }

    async fn look_ahead_unless_leased(&self, org: Id, lease: Duration) -> Result<()> {
        let node = self.node.id;
        let milliseconds = lease.as_millis() as i64;
        let take_lease =
            move |tx: &mut Tx| leases::take(tx, &format!("forecast/{org}"), node, milliseconds);
        if self.database.is_shared() && !self.database.run(Access::Write, take_lease).await? {
            return Ok(());
        }
        self.look_ahead(org).await
    }
}
