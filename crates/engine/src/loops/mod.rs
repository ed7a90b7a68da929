//! The loops that run beside the server. Each has a single-step function, which tests call in its place.

mod balancer;
mod census;
mod heartbeat;
mod housekeeping;
mod importer;
mod mailer;
mod monitor;
mod relay;
mod scheduler;
mod worker;

use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::Engine;

impl Engine {
    /// Runs until `stop`, after [`Self::join`]. A loop can be stopped anywhere, because each of its transactions leaves
    /// things whole. Steps that are running are then stopped too, and left for another node.
    pub async fn run_background(self, stop: CancellationToken) {
        let work = async {
            let loops = async {
                tokio::join!(
                    balancer::run(&self),
                    importer::run(&self),
                    housekeeping::run(&self),
                    census::run(&self),
                    scheduler::run(&self),
                    mailer::run(&self),
                    monitor::run(&self)
                )
            };
            stop.run_until_cancelled(loops).await;
            self.node.stopping.cancel();
            self.node.steps.close();
            self.node.steps.wait().await;
        };
        tokio::select! {
            () = work => {}
            _ = async { tokio::join!(heartbeat::run(&self), relay::run(&self)) } => {}
        }
        self.logged("heartbeat", self.leave().await);
    }
}

/// Waits for a signal, or at most this long.
pub(crate) async fn wait(signal: &Notify, longest: Duration) {
    tokio::select! {
        () = signal.notified() => {}
        () = tokio::time::sleep(longest) => {}
    }
}
