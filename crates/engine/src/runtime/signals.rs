//! How committed work tells the loops not to wait for their time. Each also polls, so a lost signal only delays it.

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

use super::loop_status::LoopStatuses;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Wake {
    /// Of this organisation.
    Balancer(Id),
    Importer,
    Mailer,
    Scheduler,
    Monitor,
    /// It may have work.
    QueueRef(Id, QueueRef),
    /// There may be room under the cap on batches.
    Dispatcher,
    /// Those that show this entity, or any of the organisation's.
    Pages(Id, Option<Key>),
}

#[derive(Default)]
pub(crate) struct Signals {
    pub(crate) manager: Notify,
    pub(crate) importer: Notify,
    pub(crate) mailer: Notify,
    pub(crate) scheduler: Notify,
    pub(crate) relay: Notify,
    pub(crate) monitor: Notify,
    pub hub: crate::queue::Hub,
    pub audience: super::live::Audience,
    lines: Mutex<BTreeMap<(Id, QueueRef), Arc<Notify>>>,
    pub(crate) has_peers: AtomicBool,
    /// The organisations that have had new work since their manager last started.
    woken: Mutex<BTreeSet<Id>>,
    /// What other nodes have yet to be told.
    outgoing: Mutex<BTreeSet<Wake>>,
    pub(crate) loops: LoopStatuses,
}

impl Signals {
    /// Tells this node, and the others where the work may be theirs.
    pub fn wake(&self, wake: Wake) {
        self.wake_here(&wake);
        if !matches!(wake, Wake::Balancer(_) | Wake::Importer | Wake::Mailer)
            && self.has_peers.load(Ordering::Relaxed)
        {
            self.outgoing().insert(wake);
            self.relay.notify_one();
        }
    }

    pub fn wake_here(&self, wake: &Wake) {
        match wake {
            Wake::Balancer(org) => {
                self.woken().insert(*org);
                self.manager.notify_one();
            }
            Wake::Pages(org, entity) => self.audience.tell(*org, entity.as_ref()),
            Wake::Importer => self.importer.notify_one(),
            Wake::Mailer => self.mailer.notify_one(),
            Wake::Scheduler => self.scheduler.notify_one(),
            Wake::Monitor => self.monitor.notify_one(),
            Wake::QueueRef(org, line) => {
                self.lines()
                    .get(&(*org, line.clone()))
                    .into_iter()
                    .for_each(|signal| signal.notify_one());
                if let QueueRef::Queue(key) = line {
                    self.hub.wake(key);
                }
            }
            Wake::Dispatcher => self
                .lines()
                .iter()
                .filter(|((_, line), _)| matches!(line, QueueRef::Manager(_)))
                .for_each(|(_, signal)| signal.notify_one()),
        }
    }

    pub(crate) fn of_queue(&self, org: Id, line: &QueueRef) -> Arc<Notify> {
        self.lines().entry((org, line.clone())).or_default().clone()
    }

    fn lines(&self) -> MutexGuard<'_, BTreeMap<(Id, QueueRef), Arc<Notify>>> {
        self.lines.lock().expect("no holder panics")
    }

    pub fn manager_started(&self, org: Id) {
        self.woken().remove(&org);
    }

    pub(crate) fn woken(&self) -> MutexGuard<'_, BTreeSet<Id>> {
        self.woken.lock().expect("no holder panics")
    }

    pub(crate) fn outgoing(&self) -> MutexGuard<'_, BTreeSet<Wake>> {
        self.outgoing.lock().expect("no holder panics")
    }
}
