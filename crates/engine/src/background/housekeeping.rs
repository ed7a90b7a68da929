use std::time::Duration;

use dueline_store::{
    Access,
    access::{accounts, idempotency},
    balancing::runs,
};
use jiff::SignedDuration;

use super::logged;
use crate::{CHUNK, Engine, Result};

const EVERY: Duration = Duration::from_mins(10);
/// How long idempotency keys and failed sign-ins are remembered.
const MEMORY: SignedDuration = SignedDuration::from_hours(24);

pub(super) async fn run(engine: &Engine) {
    loop {
        logged("housekeeping", engine.step_housekeeping().await);
        tokio::time::sleep(EVERY).await;
    }
}

impl Engine {
    /// Forgets what is only kept for a while.
    pub async fn step_housekeeping(&self) -> Result<()> {
        let before = self.node.clock.now() - MEMORY;
        while self.database.run(Access::Write, move |tx| idempotency::forget(tx, before, CHUNK)).await? > 0 {}
        for org in self.organisations().await? {
            self.database.run(Access::Write, move |tx| runs::trim(tx, org)).await?;
        }
        self.database.run(Access::Write, move |tx| accounts::forget_attempts(tx, before)).await
    }
}
