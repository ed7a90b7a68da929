//! The loop that passes signals between nodes, through PostgreSQL's notifications.
//!
//! Signals are sent after the commit that caused them, so that no write waits for them. Each
//! message is a JSON array of the sender's id and a [`Wake`].

use std::time::Duration;

use dueline_store::{Access, nodes};
use serde_json::json;

use crate::{Engine, runtime::Wake};

/// The pause after sending. Under load, signals gather for this long and are sent together.
const PAUSE: Duration = Duration::from_millis(10);

pub(super) async fn run(engine: &Engine) {
    tokio::join!(send(engine), receive(engine));
}

async fn send(engine: &Engine) {
    let signals = &engine.node.signals;
    loop {
        signals.relay.notified().await;

        let messages: Vec<_> = signals
            .take_outgoing()
            .iter()
            .map(|wake| json!([engine.node.id, wake]).to_string())
            .collect();
        let sent = engine
            .database
            .run(Access::Read, move |tx| nodes::announce(tx, &messages))
            .await;
        engine.record_run("relay", sent);

        tokio::time::sleep(PAUSE).await;
    }
}

async fn receive(engine: &Engine) {
    let signals = &engine.node.signals;
    let mut messages = engine.database.listen();
    while let Some(message) = messages.recv().await {
        // A node of a newer version may send a signal that this one doesn't know.
        let Ok((sender, wake)) = serde_json::from_str::<(i64, Wake)>(&message) else {
            continue;
        };
        if sender != engine.node.id {
            signals.set_has_peers(true);
            signals.wake_here(&wake);
        }
    }
}
