use std::time::Duration;

use super::wait;
use crate::Engine;

/// How soon an import is taken up that another node left behind.
const POLL: Duration = Duration::from_secs(5);

pub(super) async fn run(engine: &Engine) {
    loop {
        while engine.logged("imports", engine.step_imports().await) == Some(true) {}
        wait(&engine.node.signals.importer, POLL).await;
    }
}
