//! Puts an engine together, by handing the runtime the few things that it needs from the features.

use std::sync::Arc;

use dueline_domain::alert::Alert;

use crate::{
    Clock, Config, Context, Database, Engine, Result, documents::PieceWriters, mail::MessageMemory,
    metrics::UrgencyCache, notifications, queue::Hub, runtime::Features, trigger,
};

impl Engine {
    /// Opens an SQLite file or a PostgreSQL database. Nothing runs in the background until
    /// [`Self::run_background`] is called.
    pub async fn open(database: &str, clock: Clock, config: Config) -> Result<Self> {
        Ok(Self::on(Database::open(database).await?, clock, config))
    }

    /// Makes an engine on a database that is open. If that has an older format, the engine is good
    /// only for backing it up, copying it and checking it.
    pub fn on(database: Database, clock: Clock, config: Config) -> Self {
        let hub = Arc::new(Hub::default());
        let features = Features {
            before_commit,
            state: vec![
                hub.clone(),
                Arc::new(UrgencyCache::default()),
                Arc::new(PieceWriters::default()),
                Arc::new(MessageMemory::default()),
            ],
            wake_outside_workers: Arc::new(move |queue| hub.wake(queue)),
        };
        Self::with_features(database, clock, config, features)
    }
}

/// Follows up on what the use cases of a transaction have noted in their context.
fn before_commit(cx: &mut Context) -> Result<()> {
    for currency in std::mem::take(&mut cx.unrated) {
        cx.raise(&Alert::no_rate(currency))?;
    }
    trigger::fire(cx)?;
    notifications::store_pending(cx)
}
