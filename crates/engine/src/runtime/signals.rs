//! Signals tell the background loops, waiting workers and open pages that a commit concerns them.
//!
//! Each loop also polls, so a lost signal only delays it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
};

use dueline_domain::{Id, Key, queue::QueueRef};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{features::WakeWorkers, live::OpenPages};

/// A signal, named after what it wakes. The ids are those of organisations.
///
/// Nodes send these to each other as JSON, also across versions, so the serialized names must stay.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Wake {
    #[serde(rename = "Manager")]
    Balancer(Id),
    Importer,
    Mailer,
    Scheduler,
    Monitor,
    /// Wakes the workers of a queue, which may have work.
    #[serde(rename = "Line")]
    QueueRef(Id, QueueRef),
    /// Wakes the execution managers that have batches queued, as there may be room under the cap.
    Dispatcher,
    /// Wakes the open pages that show an entity, or with `None` all of the organisation's.
    Pages(Id, Option<Key>),
    /// Wakes the open pages of a person whose own list has changed.
    OwnPages(Id, Key),
    /// Wakes the readers who wait for events.
    Feed,
    /// Wakes no loop. The call itself indexes the words of its items before it returns.
    Indexing,
}

impl Wake {
    /// Returns whether this node can do the work alone, so that the others need not be told.
    fn is_local(&self) -> bool {
        matches!(
            self,
            Self::Balancer(_) | Self::Importer | Self::Mailer | Self::Indexing
        )
    }
}

/// Delivers each [`Wake`] on one node. A loop waits on the field that has its name.
pub(crate) struct Signals {
    pub balancer: Notify,
    pub importer: Notify,
    pub mailer: Notify,
    pub scheduler: Notify,
    pub relay: Notify,
    pub monitor: Notify,
    pub feed: Notify,
    pub room_for_batches: Notify,
    pub open_pages: OpenPages,
    wake_outside_workers: WakeWorkers,
    /// What the worker loop of each organisation's queue waits on.
    worker_loops: Mutex<BTreeMap<(Id, QueueRef), Arc<Notify>>>,
    /// The organisations that have had new work since their balancer last started.
    with_new_work: Mutex<BTreeSet<Id>>,
    /// Whether other nodes share the database.
    has_peers: AtomicBool,
    /// The signals that the relay has yet to send to the other nodes.
    outgoing: Mutex<BTreeSet<Wake>>,
}

impl Signals {
    pub(super) fn new(wake_outside_workers: WakeWorkers) -> Self {
        Self {
            balancer: Notify::new(),
            importer: Notify::new(),
            mailer: Notify::new(),
            scheduler: Notify::new(),
            relay: Notify::new(),
            monitor: Notify::new(),
            feed: Notify::new(),
            room_for_batches: Notify::new(),
            open_pages: OpenPages::default(),
            wake_outside_workers,
            worker_loops: Mutex::default(),
            with_new_work: Mutex::default(),
            has_peers: AtomicBool::new(false),
            outgoing: Mutex::default(),
        }
    }

    /// Delivers a signal on this node, and on the others if the work may be theirs.
    pub fn wake(&self, wake: Wake) {
        self.wake_here(&wake);
        if !wake.is_local() && self.has_peers.load(Ordering::Relaxed) {
            lock(&self.outgoing).insert(wake);
            self.relay.notify_one();
        }
    }

    /// Delivers a signal on this node only.
    pub fn wake_here(&self, wake: &Wake) {
        match wake {
            Wake::Balancer(org) => {
                lock(&self.with_new_work).insert(*org);
                self.balancer.notify_one();
            }
            Wake::Importer => self.importer.notify_one(),
            Wake::Mailer => self.mailer.notify_one(),
            Wake::Scheduler => self.scheduler.notify_one(),
            Wake::Monitor => self.monitor.notify_one(),
            Wake::QueueRef(org, queue) => self.wake_workers(*org, queue),
            Wake::Dispatcher => self.room_for_batches.notify_waiters(),
            Wake::Indexing => {}
            Wake::Feed => self.feed.notify_waiters(),
            Wake::OwnPages(org, person) => self.open_pages.notify_person(*org, person),
            Wake::Pages(org, entity) => self.open_pages.notify(*org, entity.as_ref()),
        }
    }

    fn wake_workers(&self, org: Id, queue: &QueueRef) {
        if let Some(signal) = lock(&self.worker_loops).get(&(org, queue.clone())) {
            signal.notify_one();
        }
        if let QueueRef::Queue(key) = queue {
            (self.wake_outside_workers)(key);
        }
    }

    /// Returns the signal on which a queue's worker loop waits.
    pub fn of_queue(&self, org: Id, queue: &QueueRef) -> Arc<Notify> {
        let mut worker_loops = lock(&self.worker_loops);
        worker_loops
            .entry((org, queue.clone()))
            .or_default()
            .clone()
    }

    /// Returns whether an organisation has had new work since its balancer last started.
    pub fn has_new_work(&self, org: Id) -> bool {
        lock(&self.with_new_work).contains(&org)
    }

    /// Notes that a run of an organisation's balancer has started, and will see all work so far.
    pub fn balancer_started(&self, org: Id) {
        lock(&self.with_new_work).remove(&org);
    }

    pub fn set_has_peers(&self, has_peers: bool) {
        self.has_peers.store(has_peers, Ordering::Relaxed);
    }

    /// Removes and returns the signals that are waiting to be sent to the other nodes.
    pub fn take_outgoing(&self) -> BTreeSet<Wake> {
        std::mem::take(&mut *lock(&self.outgoing))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}
