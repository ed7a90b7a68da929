//! The loops that run in the background of a server.
//!
//! This is the highest of the crate's three levels: loops call the features, and no feature calls
//! a loop. Each loop has a `step_…` method that does one round, which tests call in its place.

mod balancer;
mod census;
mod digests;
mod forecaster;
mod heartbeat;
mod housekeeping;
mod importer;
mod inbox;
mod mailboxes;
mod mailer;
mod monitor;
mod relay;
mod scheduler;
mod sealer;
mod worker;

use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::Engine;

impl Engine {
    /// Runs the loops until `stop` is cancelled. Call [`Self::join`] first.
    ///
    /// A loop can be stopped anywhere, because each of its transactions leaves the data consistent.
    /// Steps that are running are then stopped too, and left for another node.
    pub async fn run_background(self, stop: CancellationToken) {
        let work = async {
            stop.run_until_cancelled(run_work_loops(&self)).await;
            stop_steps(&self).await;
        };
        // These go on until the last step has stopped, so that no other node takes it over early.
        let contact_with_peers = async {
            tokio::join!(heartbeat::run(&self), relay::run(&self));
        };
        tokio::select! {
            () = work => {}
            () = contact_with_peers => {}
        }

        heartbeat::leave(&self).await;
    }
}

async fn run_work_loops(engine: &Engine) {
    tokio::join!(
        balancer::run(engine),
        importer::run(engine),
        inbox::run(engine),
        housekeeping::run(engine),
        census::run(engine),
        forecaster::run(engine),
        digests::run(engine),
        scheduler::run(engine),
        mailer::run(engine),
        mailboxes::run(engine),
        monitor::run(engine),
        sealer::run(engine)
    );
}

/// Tells the running steps to stop, and waits until they have.
async fn stop_steps(engine: &Engine) {
    engine.node.stopping.cancel();
    engine.node.steps.close();
    engine.node.steps.wait().await;
}

/// Waits for a signal, but no longer than `timeout`.
async fn wait(signal: &Notify, timeout: Duration) {
    tokio::select! {
        () = signal.notified() => {}
        () = tokio::time::sleep(timeout) => {}
    }
}
