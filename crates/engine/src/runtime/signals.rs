//! How committed work tells the loops not to wait for their time. Each also polls, so a lost signal only delays it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
};

use dueline_domain::{Id, Key, queue::Line};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::loops::status::LoopStatuses;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Wake {
    /// Of this organisation.
    Manager(Id),
    Importer,
    Mailer,
    Scheduler,
    Monitor,
    /// It may have work.
    Line(Id, Line),
    /// There may be room under the cap on batches.
    Dispatcher,
    /// Those that show this entity, or any of the organisation's.
    Pages(Id, Option<Key>),
}

#[derive(Default)]
pub(crate) struct Signals {
    pub(super) manager: Notify,
    pub(super) importer: Notify,
    pub(super) mailer: Notify,
    pub(super) scheduler: Notify,
    pub(super) relay: Notify,
    pub(super) monitor: Notify,
    pub hub: crate::queue::Hub,
    pub audience: super::live::Audience,
    lines: Mutex<BTreeMap<(Id, Line), Arc<Notify>>>,
    pub(super) has_peers: AtomicBool,
    /// The organisations that have had new work since their manager last started.
    woken: Mutex<BTreeSet<Id>>,
    /// What other nodes have yet to be told.
    outgoing: Mutex<BTreeSet<Wake>>,
    pub(super) loops: LoopStatuses,
}

impl Signals {
    /// Tells this node, and the others where the work may be theirs.
    pub fn wake(&self, wake: Wake) {
        self.wake_here(&wake);
        if !matches!(wake, Wake::Manager(_) | Wake::Importer | Wake::Mailer)
            && self.has_peers.load(Ordering::Relaxed)
        {
            self.outgoing().insert(wake);
            self.relay.notify_one();
        }
    }

    pub fn wake_here(&self, wake: &Wake) {
        match wake {
            Wake::Manager(org) => {
                self.woken().insert(*org);
                self.manager.notify_one();
            }
            Wake::Pages(org, entity) => self.audience.tell(*org, entity.as_ref()),
            Wake::Importer => self.importer.notify_one(),
            Wake::Mailer => self.mailer.notify_one(),
            Wake::Scheduler => self.scheduler.notify_one(),
            Wake::Monitor => self.monitor.notify_one(),
            Wake::Line(org, line) => {
                self.lines()
                    .get(&(*org, line.clone()))
                    .into_iter()
                    .for_each(|signal| signal.notify_one());
                if let Line::Queue(key) = line {
                    self.hub.wake(key);
                }
            }
            Wake::Dispatcher => self
                .lines()
                .iter()
                .filter(|((_, line), _)| matches!(line, Line::Manager(_)))
                .for_each(|(_, signal)| signal.notify_one()),
        }
    }

    pub(super) fn of_line(&self, org: Id, line: &Line) -> Arc<Notify> {
        self.lines().entry((org, line.clone())).or_default().clone()
    }

    fn lines(&self) -> MutexGuard<'_, BTreeMap<(Id, Line), Arc<Notify>>> {
        self.lines.lock().expect("no holder panics")
    }

    pub fn manager_started(&self, org: Id) {
        self.woken().remove(&org);
    }

    pub(super) fn woken(&self) -> MutexGuard<'_, BTreeSet<Id>> {
        self.woken.lock().expect("no holder panics")
    }

    pub(super) fn outgoing(&self) -> MutexGuard<'_, BTreeSet<Wake>> {
        self.outgoing.lock().expect("no holder panics")
    }
}
