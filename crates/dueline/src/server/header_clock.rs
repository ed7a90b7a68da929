//! Limits how long a caller may take over a request's headers.
//!
//! hyper has one limit for that and for the idle time before it. Behind a load balancer the idle
//! time must be long, so this measures the headers alone, from their first byte.

use std::{sync::Mutex, time::Duration};

use tokio::time::{Instant, sleep_until};

/// Where a connection is in its round of request and response.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Idle,
    ReadingHeaders { since: Instant },
    Answering,
}

/// The clock of one connection.
pub(super) struct HeaderClock(Mutex<Stage>);

impl HeaderClock {
    /// A new connection is expected to send its first request at once.
    pub fn start() -> Self {
        let since = Instant::now();
        Self(Mutex::new(Stage::ReadingHeaders { since }))
    }

    pub fn note_read(&self, bytes: &[u8]) {
        if !bytes.is_empty() && self.stage() == Stage::Idle {
            let since = Instant::now();
            self.set(Stage::ReadingHeaders { since });
        }
    }

    pub fn note_request(&self) {
        self.set(Stage::Answering);
    }

    pub fn note_response(&self) {
        self.set(Stage::Idle);
    }

    /// Completes once some headers have been incomplete for as long as `limit`.
    pub async fn run_out(&self, limit: Duration) {
        loop {
            let since = match self.stage() {
                Stage::ReadingHeaders { since } => since,
                Stage::Idle | Stage::Answering => Instant::now(),
            };
            sleep_until(since + limit).await;
            if self.stage() == (Stage::ReadingHeaders { since }) {
                return;
            }
        }
    }

    fn stage(&self) -> Stage {
        *self.0.lock().expect("no holder panics")
    }

    fn set(&self, stage: Stage) {
        *self.0.lock().expect("no holder panics") = stage;
    }
}
