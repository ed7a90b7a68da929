//! Telling open pages that something has changed. They are told nothing else, and read again what they show.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use dueline_domain::{Id, Key};
use tokio::sync::Notify;

use super::Wake;
use crate::{Caller, Context, Engine, Result};

/// The least time between two signals to one page.
const REST: Duration = Duration::from_millis(250);
/// It grows with the pages that are open, so that together they are drawn at most 250 times a second.
const REST_FOR_EACH: Duration = Duration::from_millis(4);

type Listeners = BTreeMap<(Id, Key), Vec<Weak<Notify>>>;

#[derive(Default)]
pub(crate) struct Audience {
    listeners: Mutex<Listeners>,
    /// Each open page holds a clone.
    seats: Arc<()>,
}

impl Audience {
    /// Without an entity, all of the organisation's pages are told.
    pub fn tell(&self, org: Id, entity: Option<&Key>) {
        let mut listeners = self.listeners();
        let concerned = listeners.iter_mut().filter(|((own_org, own), _)| {
            *own_org == org && entity.is_none_or(|entity| entity == own)
        });
        for (_, pages) in concerned {
            pages.retain(|page| page.upgrade().inspect(|page| page.notify_one()).is_some());
        }
    }

    pub fn size(&self) -> usize {
        Arc::strong_count(&self.seats) - 1
    }

    fn listeners(&self) -> MutexGuard<'_, Listeners> {
        self.listeners.lock().expect("no holder panics")
    }
}

/// The changes in one caller's entities, made on any node.
pub struct Changes {
    engine: Engine,
    caller: Caller,
    signal: Arc<Notify>,
    rests_until: tokio::time::Instant,
    _seat: Arc<()>,
}

impl Engine {
    pub async fn changes(&self, caller: Caller) -> Result<Changes> {
        let (org, entities) = self
            .read(&caller, |cx| Ok((cx.org, cx.entities.to_vec())))
            .await?;
        let (audience, signal) = (&self.node.signals.audience, Arc::new(Notify::new()));
        for entity in entities {
            let mut listeners = audience.listeners();
            let pages = listeners.entry((org, entity)).or_default();
            pages.retain(|page| page.strong_count() > 0);
            pages.push(Arc::downgrade(&signal));
        }
        // Something may have changed since the page was drawn.
        signal.notify_one();
        Ok(Changes {
            engine: self.clone(),
            caller,
            signal,
            rests_until: tokio::time::Instant::now(),
            _seat: audience.seats.clone(),
        })
    }
}

impl Changes {
    /// Waits for the next. Answers nothing once the server is ending, or the caller is no longer let in.
    pub async fn wait(mut self) -> Option<Self> {
        let node = &self.engine.node;
        let changed = async {
            tokio::time::sleep_until(self.rests_until).await;
            self.signal.notified().await;
        };
        node.stopping.run_until_cancelled(changed).await?;
        self.engine.authenticate(&self.caller).await.ok()?;
        self.rests_until = tokio::time::Instant::now()
            + REST.max(REST_FOR_EACH * node.signals.audience.size() as u32);
        Some(self)
    }
}

impl Context<'_> {
    /// Has the pages told, once the transaction is committed.
    pub(crate) fn show_change(&mut self, entity: Option<&Key>) {
        self.wakes.insert(Wake::Pages(self.org, entity.cloned()));
    }
}
