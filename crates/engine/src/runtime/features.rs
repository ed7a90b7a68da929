//! The runtime's only way to reach the features. `assembly.rs` fills it in.

use std::{any::Any, sync::Arc};

use dueline_domain::Key;

use crate::{Context, Result};

/// Wakes the outside workers who are waiting for requests of the queue with this key.
pub(super) type WakeWorkers = Arc<dyn Fn(&Key) + Send + Sync>;

/// What the features supply to the runtime when an engine is opened.
pub(crate) struct Features {
    /// Runs after the use cases of every [`Context`], in the same transaction.
    pub before_commit: fn(&mut Context) -> Result<()>,
    /// Is called for each signal that a queue may have work.
    pub wake_outside_workers: WakeWorkers,
    /// What features keep in this node's memory, with one value of each type. The runtime only
    /// holds it, and a feature finds its own with [`Self::state`].
    pub state: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Features {
    /// Returns the value of this type. Panics if `Engine::open` supplies none.
    pub fn state<T: Any>(&self) -> &T {
        self.state
            .iter()
            .find_map(|state| state.downcast_ref())
            .expect("`Engine::open` supplies the state of every feature")
    }
}
