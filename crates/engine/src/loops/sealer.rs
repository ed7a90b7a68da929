//! The loop that seals new history. Every node runs it, so the entries of one that has died are
//! sealed too.

use std::time::Duration;

use dueline_store::{Access, Tx, history::seal};

use crate::{Engine, Result};

const LOOP_NAME: &str = "seal";

const INTERVAL: Duration = Duration::from_secs(1);

pub(super) async fn run(engine: &Engine) {
    loop {
        engine.record_run(LOOP_NAME, engine.step_seal().await);
        tokio::time::sleep(INTERVAL).await;
    }
}

impl Engine {
    /// Seals the entries that have been written so far.
    pub async fn step_seal(&self) -> Result<()> {
        while let Some(extension) = self.database.run(Access::Read, seal::prepare).await? {
            let is_last = !extension.is_full();
            let store = move |tx: &mut Tx| seal::store(tx, &extension);
            let was_stored = self.database.run(Access::Write, store).await?;
            if was_stored && is_last {
                break;
            }
        }
        Ok(())
    }
}
