//! Locks in a node's memory, which keep its tasks from doing the same long work side by side.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use dueline_domain::Id;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

/// Keeps an organisation's lock until it is dropped.
pub(crate) type OrganisationGuard = OwnedMutexGuard<()>;

/// One lock for each organisation.
#[derive(Default)]
pub(crate) struct OrganisationLocks(Mutex<HashMap<Id, Arc<AsyncMutex<()>>>>);

impl OrganisationLocks {
    pub async fn lock(&self, org: Id) -> OrganisationGuard {
        self.of(org).lock_owned().await
    }

    /// Returns `None` if another task has the lock.
    pub fn try_lock(&self, org: Id) -> Option<OrganisationGuard> {
        self.of(org).try_lock_owned().ok()
    }

    fn of(&self, org: Id) -> Arc<AsyncMutex<()>> {
        let mut locks = self.0.lock().expect("no holder panics");
        locks.entry(org).or_default().clone()
    }
}
