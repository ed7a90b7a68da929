//! The loop that turns the staged rows of imports into live items.

use std::time::Duration;

use super::wait;
use crate::Engine;

/// How often the loop looks for an import that another node left behind.
const POLL_INTERVAL: Duration = Duration::from_secs(5);

pub(super) async fn run(engine: &Engine) {
    loop {
        let found_work = engine.record_run("imports", engine.step_imports().await);
        if found_work != Some(true) {
            wait(&engine.node.signals.importer, POLL_INTERVAL).await;
        }
    }
}
