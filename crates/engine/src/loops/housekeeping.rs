use std::time::Duration;

use dueline_store::{
    Access,
    access::{accounts, idempotency},
    balancing::runs,
};
use jiff::SignedDuration;

use crate::{CHUNK, Engine, Result};

const EVERY: Duration = Duration::from_mins(1);
/// How long idempotency keys and failed sign-ins are remembered.
const MEMORY: SignedDuration = SignedDuration::from_hours(24);

/// For the runs of jobs, and for event groups that finished.
const RUNS_KEPT: SignedDuration = SignedDuration::from_hours(90 * 24);

pub(super) async fn run(engine: &Engine) {
    loop {
        engine.logged("housekeeping", engine.step_housekeeping().await);
        tokio::time::sleep(EVERY).await;
    }
}

impl Engine {
    /// Forgets what is only kept for a while.
    pub async fn step_housekeeping(&self) -> Result<()> {
        let before = self.node.clock.now() - MEMORY;
        while self
            .database
            .run(Access::Write, move |tx| {
                idempotency::forget(tx, before, CHUNK)
            })
            .await?
            > 0
        {}
        let before_runs = self.node.clock.now() - RUNS_KEPT;
        while self
            .database
            .run(Access::Write, move |tx| {
                dueline_store::job::runs::purge(tx, before_runs, CHUNK)
            })
            .await?
            > 0
        {}
        for org in self.organisations().await? {
            self.database
                .run(Access::Write, move |tx| runs::trim(tx, org))
                .await?;
            while self
                .as_system(Access::Write, org, move |cx| {
                    crate::dispatch::purge(cx, before_runs)
                })
                .await?
            {}
        }
        self.purge_requests().await?;
        self.database
            .run(Access::Write, move |tx| {
                accounts::forget_attempts(tx, before)
            })
            .await
    }
}
