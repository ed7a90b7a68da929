//! Keeps the programs of a node that is cut off from running beside those of the node that takes
//! its work over.
//!
//! A node whose heartbeats fail can't know whether it has been given up for dead. So it only
//! suspends its programs. Once it reaches the database again, it stops those that were really taken
//! over, and the others go on where they were. The heartbeat loop operates the fence, and the
//! runner of steps obeys it.

use std::time::Duration;

use tokio::{sync::watch, time::Instant};

/// How long the fence stays raised after the heartbeat is back. This is long enough for every
/// running step to be checked against the database, which happens about twice a second.
const RECHECK: Duration = Duration::from_secs(1);

/// While a node's fence is raised, its programs are suspended. Only [`Self::watch_heartbeats`]
/// raises it.
pub(crate) struct Fence {
    last_heartbeat: watch::Sender<Instant>,
    is_raised: watch::Sender<bool>,
}

impl Fence {
    pub fn new() -> Self {
        Self {
            last_heartbeat: watch::Sender::new(Instant::now()),
            is_raised: watch::Sender::new(false),
        }
    }

    /// Notes a heartbeat that was committed. The database must have stamped it no earlier than
    /// `sent_at`.
    pub fn note_heartbeat(&self, sent_at: Instant) {
        self.last_heartbeat.send_replace(sent_at);
    }

    /// Raises the fence whenever the last heartbeat is older than `max_age`, and lowers it after
    /// the next. Never returns.
    pub async fn watch_heartbeats(&self, max_age: Duration) {
        let mut heartbeats = self.last_heartbeat.subscribe();
        loop {
            let deadline = *heartbeats.borrow() + max_age;
            if Instant::now() < deadline {
                tokio::time::sleep_until(deadline).await;
                continue;
            }

            tracing::warn!("this node's heartbeat is overdue, so its programs are suspended");
            self.is_raised.send_replace(true);
            heartbeats
                .wait_for(|sent_at| sent_at.elapsed() < max_age)
                .await
                .expect("the fence has the sender");

            tokio::time::sleep(RECHECK).await;
            tracing::info!("this node's heartbeat is back, so its programs go on");
            self.is_raised.send_replace(false);
        }
    }

    /// Waits until the fence is raised.
    pub async fn raised(&self) {
        self.wait_until_raised_is(true).await;
    }

    /// Waits until the fence is down.
    pub async fn lowered(&self) {
        self.wait_until_raised_is(false).await;
    }

    async fn wait_until_raised_is(&self, wanted: bool) {
        self.is_raised
            .subscribe()
            .wait_for(|is_raised| *is_raised == wanted)
            .await
            .expect("the fence has the sender");
    }

    /// Sleeps until the fence has been down for this long in all.
    pub async fn sleep_while_lowered(&self, mut left: Duration) {
        loop {
            self.lowered().await;
            let since = Instant::now();
            if tokio::time::timeout(left, self.raised()).await.is_err() {
                return;
            }
            left = left.saturating_sub(since.elapsed());
        }
    }
}
