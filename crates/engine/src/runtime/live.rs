//! Tells open pages that something has changed.
//!
//! The signal carries no data. A page that gets it fetches itself again.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use dueline_domain::{Id, Key};
use tokio::{sync::Notify, time::Instant};

use super::Wake;
use crate::{Caller, Context, Engine, Result};

/// The shortest time between two signals to one page.
const MIN_PAUSE: Duration = Duration::from_millis(250);
/// The pause grows with the number of open pages, so that together they are rendered at most 250
/// times a second.
const PAUSE_PER_PAGE: Duration = Duration::from_millis(4);

/// The signals of the pages that show each organisation's entity.
type Subscribers = BTreeMap<(Id, Key), Vec<Weak<Notify>>>;

/// The pages that are open on this node and wait for changes.
#[derive(Default)]
pub(crate) struct OpenPages {
    subscribers: Mutex<Subscribers>,
    /// Each open page holds a clone, so the reference count tells how many there are.
    counter: Arc<()>,
}

impl OpenPages {
    /// Signals the pages that show an entity, or with `None` all of the organisation's pages.
    pub fn notify(&self, org: Id, entity: Option<&Key>) {
        for ((shown_org, shown_entity), pages) in self.subscribers().iter_mut() {
            if *shown_org != org || entity.is_some_and(|entity| entity != shown_entity) {
                continue;
            }
            forget_closed(pages);
            for signal in pages.iter().filter_map(Weak::upgrade) {
                signal.notify_one();
            }
        }
    }

    /// Returns a signal for changes in these entities. Dropping it ends the subscription.
    fn subscribe(&self, org: Id, entities: Vec<Key>) -> Arc<Notify> {
        let signal = Arc::new(Notify::new());
        let mut subscribers = self.subscribers();
        for entity in entities {
            let pages = subscribers.entry((org, entity)).or_default();
            forget_closed(pages);
            pages.push(Arc::downgrade(&signal));
        }
        signal
    }

    /// Returns how long a page must now wait between two signals.
    fn pause(&self) -> Duration {
        let pages = Arc::strong_count(&self.counter) - 1;
        MIN_PAUSE.max(PAUSE_PER_PAGE * pages as u32)
    }

    fn subscribers(&self) -> MutexGuard<'_, Subscribers> {
        self.subscribers.lock().expect("no holder panics")
    }
}

fn forget_closed(pages: &mut Vec<Weak<Notify>>) {
    pages.retain(|page| page.strong_count() > 0);
}

/// A subscription to the changes in one caller's entities, made on any node.
pub struct Changes {
    engine: Engine,
    caller: Caller,
    signal: Arc<Notify>,
    paused_until: Instant,
    /// Counts this page among the [`OpenPages`].
    _counter: Arc<()>,
}

impl Engine {
    /// Subscribes to the changes in the caller's entities.
    pub async fn changes(&self, caller: Caller) -> Result<Changes> {
        let (org, entities) = self
            .read(&caller, |cx| Ok((cx.org, cx.entities.to_vec())))
            .await?;

        let open_pages = &self.node.signals.open_pages;
        let signal = open_pages.subscribe(org, entities);
        // Something may have changed since the page was rendered.
        signal.notify_one();

        Ok(Changes {
            engine: self.clone(),
            caller,
            signal,
            paused_until: Instant::now(),
            _counter: open_pages.counter.clone(),
        })
    }
}

impl Changes {
    /// Waits for the next change. Returns `None` once the server is stopping, or the caller's
    /// credential is no longer accepted.
    pub async fn wait(mut self) -> Option<Self> {
        let node = &self.engine.node;
        let changed = async {
            tokio::time::sleep_until(self.paused_until).await;
            self.signal.notified().await;
        };
        node.stopping.run_until_cancelled(changed).await?;
        self.engine.authenticate(&self.caller).await.ok()?;

        self.paused_until = Instant::now() + node.signals.open_pages.pause();
        Some(self)
    }
}

impl Context<'_> {
    /// Signals the pages that show an entity, once the transaction is committed. With `None`, all
    /// of the organisation's pages are signalled.
    pub(crate) fn show_change(&mut self, entity: Option<&Key>) {
        self.wakes.insert(Wake::Pages(self.org, entity.cloned()));
    }
}
