//! The loop that picks up the requests that hosts have enqueued with SQL.
//!
//! It polls. A notification would be sooner, but it would make all of the host's commits take one
//! lock, and would rule out two-phase commits.

use std::time::Duration;

use crate::Engine;

const INTERVAL: Duration = Duration::from_millis(250);

pub(super) async fn run(engine: &Engine) {
    loop {
        engine.record_run("inbox", engine.step_inbox().await);

        // An SQLite file has only what it was given by a copy or a backup.
        if !engine.database.is_shared() {
            return;
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
