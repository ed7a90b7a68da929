use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use jiff::Timestamp;

/// The one place where the time of day is read. It tells whole milliseconds, which is what storage holds.
#[derive(Debug, Clone)]
pub struct Clock(Option<Arc<AtomicI64>>);

impl Clock {
    pub const SYSTEM: Self = Self(None);

    /// A clock that moves only when it is set.
    pub fn stopped_at(at: Timestamp) -> Self {
        Self(Some(Arc::new(at.as_millisecond().into())))
    }

    pub fn now(&self) -> Timestamp {
        let stopped = self.0.as_ref().map(|at| at.load(Ordering::SeqCst));
        Timestamp::from_millisecond(stopped.unwrap_or_else(|| Timestamp::now().as_millisecond()))
            .expect("it came from an instant")
    }

    /// Moves a stopped clock, and all its clones.
    pub fn set(&self, at: Timestamp) {
        self.0
            .as_ref()
            .expect("only a stopped clock can be set")
            .store(at.as_millisecond(), Ordering::SeqCst);
    }
}
