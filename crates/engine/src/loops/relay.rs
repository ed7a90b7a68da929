//! Passes signals between nodes. They go after the commit that caused them, so that no write waits for them.

use std::{sync::atomic::Ordering, time::Duration};

use dueline_store::{Access, nodes};

use crate::{
    Engine,
    runtime::{Wake, engine::Node},
};

/// Under load, signals gather for this long.
const REST: Duration = Duration::from_millis(10);

pub(super) async fn run(engine: &Engine) {
    tokio::join!(tell(engine), hear(engine));
}

async fn tell(engine: &Engine) {
    let Node { id, signals, .. } = &*engine.node;
    loop {
        signals.relay.notified().await;
        let wakes = std::mem::take(&mut *signals.outgoing());
        let texts: Vec<_> = wakes
            .iter()
            .map(|wake| serde_json::json!([id, wake]).to_string())
            .collect();
        engine.logged(
            "relay",
            engine
                .database
                .run(Access::Read, move |tx| nodes::announce(tx, &texts))
                .await,
        );
        tokio::time::sleep(REST).await;
    }
}

async fn hear(engine: &Engine) {
    let mut announcements = engine.database.listen();
    while let Some(text) = announcements.recv().await {
        // A newer node may say what this one doesn't know.
        if let Ok((sender, wake)) = serde_json::from_str::<(i64, Wake)>(&text)
            && sender != engine.node.id
        {
            engine.node.signals.has_peers.store(true, Ordering::Relaxed);
            engine.node.signals.wake_here(&wake);
        }
    }
}
