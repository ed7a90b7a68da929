//! Tells open pages that something has changed.
//!
//! The signal carries no data. A page that gets it fetches itself again. A person's pages hear at once
//! of a change to their own list. Of any other change in their entities they hear less often, the more
//! pages are open.

use std::{
    collections::BTreeMap,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use dueline_domain::{Id, Key, balancing::Place};
use tokio::{sync::Notify, time::Instant};

use super::Wake;
use crate::{Caller, Context, Engine, Result};

/// The shortest time between two signals to one page.
const MIN_PAUSE: Duration = Duration::from_millis(250);
/// For changes to other lists, the pause grows with the number of open pages, so that together they
/// are rendered at most 250 times a second.
const PAUSE_PER_PAGE: Duration = Duration::from_millis(4);

/// A transaction that changes more people's lists than this tells none of them at once.
const MOST_PEOPLE_TOLD_AT_ONCE: usize = 50;

/// The signals of pages, by an organisation and one of its entities or people.
type Subscribers = BTreeMap<(Id, Key), Vec<Weak<Notify>>>;

/// The pages that are open on this node and wait for changes.
#[derive(Default)]
pub(crate) struct OpenPages {
    by_entity: Mutex<Subscribers>,
    by_person: Mutex<Subscribers>,
    /// Each open page holds a clone, so the reference count tells how many there are.
    counter: Arc<()>,
}

impl OpenPages {
    /// Signals the pages that show an entity, or with `None` all of the organisation's pages.
    pub fn notify(&self, org: Id, entity: Option<&Key>) {
        for ((shown_org, shown_entity), pages) in lock(&self.by_entity).iter_mut() {
            if *shown_org == org && entity.is_none_or(|entity| entity == shown_entity) {
                signal_all(pages);
            }
        }
    }

    /// Signals the pages of a person whose own list has changed.
    pub fn notify_person(&self, org: Id, person: &Key) {
        if let Some(pages) = lock(&self.by_person).get_mut(&(org, person.clone())) {
            signal_all(pages);
        }
    }

    /// Returns how long a page must now wait before it hears of a change to another's list.
    fn pause(&self) -> Duration {
        let pages = Arc::strong_count(&self.counter) - 1;
        MIN_PAUSE.max(PAUSE_PER_PAGE * pages as u32)
    }
}

/// Returns a signal for changes under these keys. Dropping it ends the subscription.
fn subscribe(subscribers: &Mutex<Subscribers>, org: Id, keys: Vec<Key>) -> Arc<Notify> {
    let signal = Arc::new(Notify::new());
    let mut subscribers = lock(subscribers);
    for key in keys {
        let pages = subscribers.entry((org, key)).or_default();
        forget_closed(pages);
        pages.push(Arc::downgrade(&signal));
    }
    signal
}

fn signal_all(pages: &mut Vec<Weak<Notify>>) {
    forget_closed(pages);
    for signal in pages.iter().filter_map(Weak::upgrade) {
        signal.notify_one();
    }
}

fn lock(subscribers: &Mutex<Subscribers>) -> MutexGuard<'_, Subscribers> {
    subscribers.lock().expect("no holder panics")
}

fn forget_closed(pages: &mut Vec<Weak<Notify>>) {
    pages.retain(|page| page.strong_count() > 0);
}

/// A subscription to the changes in one caller's entities, made on any node.
pub struct Changes {
    engine: Engine,
    caller: Caller,
    in_entities: Arc<Notify>,
    on_own_list: Arc<Notify>,
    /// When the page was last told of a change, if it has been.
    told_at: Option<Instant>,
    /// Counts this page among the [`OpenPages`].
    _counter: Arc<()>,
}

impl Engine {
    /// Subscribes to the changes in the caller's entities.
    pub async fn changes(&self, caller: Caller) -> Result<Changes> {
        let (org, person, entities) = self
            .read(&caller, |cx| {
                Ok((cx.org, cx.key.clone(), cx.entities.to_vec()))
            })
            .await?;

        let open_pages = &self.node.signals.open_pages;
        let in_entities = subscribe(&open_pages.by_entity, org, entities);
        // Something may have changed since the page was rendered.
        in_entities.notify_one();

        Ok(Changes {
            engine: self.clone(),
            caller,
            in_entities,
            on_own_list: subscribe(&open_pages.by_person, org, vec![person]),
            told_at: None,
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
            tokio::select! {
                () = self.signal_after(&self.on_own_list, MIN_PAUSE) => {}
                () = self.signal_after(&self.in_entities, node.signals.open_pages.pause()) => {}
            }
        };
        node.stopping.run_until_cancelled(changed).await?;
        self.engine.authenticate(&self.caller).await.ok()?;

        // One change gives both signals, and the page is about to show all changes so far.
        for signal in [&self.on_own_list, &self.in_entities] {
            pin!(signal.notified()).enable();
        }
        self.told_at = Some(Instant::now());
        Some(self)
    }

    /// Waits for a signal, but at least until a pause has passed since the page was last told.
    async fn signal_after(&self, signal: &Notify, pause: Duration) {
        if let Some(told_at) = self.told_at {
            tokio::time::sleep_until(told_at + pause).await;
        }
        signal.notified().await;
    }
}

impl Context<'_> {
    /// Signals the pages that show an entity, once the transaction is committed. With `None`, all
    /// of the organisation's pages are signalled.
    pub(crate) fn show_change(&mut self, entity: Option<&Key>) {
        self.wakes.insert(Wake::Pages(self.org, entity.cloned()));
    }

    /// Notes that an item has come to a place, has left it, or has changed there.
    pub(crate) fn show_change_in(&mut self, place: Option<&Place>) {
        if let Some(person) = place.and_then(Place::user) {
            self.changed_lists.insert(person.clone());
        }
    }

    /// Signals the pages of the people whose lists have changed, unless those are very many.
    pub(super) fn signal_changed_lists(&mut self) {
        if self.changed_lists.len() <= MOST_PEOPLE_TOLD_AT_ONCE {
            for person in std::mem::take(&mut self.changed_lists) {
                self.wakes.insert(Wake::OwnPages(self.org, person));
            }
        }
    }
}
