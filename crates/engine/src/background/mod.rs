//! The loops that run beside the server. Each has a single-step function, which tests call in its place.

mod housekeeping;
mod importer;
mod manager;

use std::{collections::BTreeSet, sync::Mutex, time::Duration};

use dueline_domain::Id;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{Engine, Result};

/// How committed work tells this node's loops not to wait for their time.
#[derive(Default)]
pub(crate) struct Signals {
    manager: Notify,
    importer: Notify,
    /// The organisations that have had new work since their manager last started.
    woken: Mutex<BTreeSet<Id>>,
}

impl Signals {
    pub fn wake_manager(&self, org: Id) {
        self.woken().insert(org);
        self.manager.notify_one();
    }

    pub fn manager_started(&self, org: Id) {
        self.woken().remove(&org);
    }

    pub fn wake_importer(&self) {
        self.importer.notify_one();
    }

    fn woken(&self) -> std::sync::MutexGuard<'_, BTreeSet<Id>> {
        self.woken.lock().expect("no holder panics")
    }
}

impl Engine {
    /// Runs until `stop`. A loop can be stopped anywhere, because each of its transactions leaves things whole.
    pub async fn run_background(self, stop: CancellationToken) {
        let loops = async { tokio::join!(manager::run(&self), importer::run(&self), housekeeping::run(&self)) };
        stop.run_until_cancelled(loops).await;
    }
}

/// Waits for a signal, or at most this long.
async fn wait(signal: &Notify, longest: Duration) {
    tokio::select! {
        () = signal.notified() => {}
        () = tokio::time::sleep(longest) => {}
    }
}

/// A loop outlives its errors, and tries again at its next turn.
fn logged<T>(what: &str, outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::error!("{what} failed: {error}")).ok()
}
