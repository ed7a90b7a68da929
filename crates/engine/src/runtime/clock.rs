use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use jiff::Timestamp;

/// The one place where the time of day is read, so that tests can control it. It returns whole
/// milliseconds, which is what the database stores.
#[derive(Debug, Clone)]
pub struct Clock {
    /// The time of a stopped clock, in milliseconds since 1970. The system's clock has none.
    stopped: Option<Arc<AtomicI64>>,
}

impl Clock {
    pub const SYSTEM: Self = Self { stopped: None };

    /// Returns a clock that moves only when it is set.
    pub fn stopped_at(at: Timestamp) -> Self {
        let milliseconds = AtomicI64::new(at.as_millisecond());
        Self {
            stopped: Some(Arc::new(milliseconds)),
        }
    }

    pub fn now(&self) -> Timestamp {
        let milliseconds = match &self.stopped {
            Some(stopped) => stopped.load(Ordering::SeqCst),
            None => Timestamp::now().as_millisecond(),
        };
        Timestamp::from_millisecond(milliseconds).expect("it came from an instant")
    }

    /// Moves a stopped clock, and all its clones. Panics on the system's clock.
    pub fn set(&self, at: Timestamp) {
        let stopped = self
            .stopped
            .as_ref()
            .expect("only a stopped clock can be set");
        stopped.store(at.as_millisecond(), Ordering::SeqCst);
    }
}
