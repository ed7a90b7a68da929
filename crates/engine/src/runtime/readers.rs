//! Keeps one caller's reads from holding up everyone else's.
//!
//! A token or sign-in gets at most half of the database's readers. Once a read has been slow, its
//! caller's next ones count as long, and all callers' long reads take turns.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use dueline_store::Access;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::caller::Hash;

/// A read that takes this long is slow.
const SLOW: Duration = Duration::from_millis(100);
/// For how long after a slow read its caller's reads count as long.
const REMEMBERED_FOR: Duration = Duration::from_secs(2);

/// How many reads run at once.
struct Shares {
    reads_per_caller: usize,
    long_reads: usize,
}

/// SQLite has 4 readers, and one more for long reads.
const ON_SQLITE: Shares = Shares {
    reads_per_caller: 2,
    long_reads: 1,
};
/// PostgreSQL's pool has 12 connections for all transactions.
const ON_POSTGRES: Shares = Shares {
    reads_per_caller: 6,
    long_reads: 3,
};

/// The callers who are reading, or whose reads have been slow.
type Callers = Arc<Mutex<HashMap<Hash, CallerReads>>>;

pub(super) struct Readers {
    callers: Callers,
    reads_per_caller: usize,
    long_reads: Arc<Semaphore>,
}

struct CallerReads {
    /// Each of their reads holds a permit, and each that waits for one holds a clone.
    permits: Arc<Semaphore>,
    last_slow_read: Option<Instant>,
}

impl CallerReads {
    fn is_slow(&self) -> bool {
        self.last_slow_read
            .is_some_and(|at| at.elapsed() < REMEMBERED_FOR)
    }

    fn can_be_forgotten(&self) -> bool {
        Arc::strong_count(&self.permits) == 1 && !self.is_slow()
    }
}

/// The right to run one read.
pub(super) struct ReadPermit {
    callers: Callers,
    caller: Hash,
    /// It is `None` only while this is being dropped.
    of_caller: Option<OwnedSemaphorePermit>,
    of_long_reads: Option<OwnedSemaphorePermit>,
}

impl Readers {
    pub fn new(is_postgres: bool) -> Self {
        let Shares {
            reads_per_caller,
            long_reads,
        } = if is_postgres { ON_POSTGRES } else { ON_SQLITE };
        Self {
            callers: Callers::default(),
            reads_per_caller,
            long_reads: Arc::new(Semaphore::new(long_reads)),
        }
    }

    /// Waits until it is a caller's turn to read.
    pub async fn admit(&self, caller: Hash) -> ReadPermit {
        let new_reads = || CallerReads {
            permits: Arc::new(Semaphore::new(self.reads_per_caller)),
            last_slow_read: None,
        };
        let permits = lock(&self.callers)
            .entry(caller)
            .or_insert_with(new_reads)
            .permits
            .clone();
        let mut permit = ReadPermit {
            callers: self.callers.clone(),
            caller,
            of_caller: Some(acquire(permits).await),
            of_long_reads: None,
        };

        let is_slow = lock(&self.callers)
            .get(&caller)
            .is_some_and(CallerReads::is_slow);
        if is_slow {
            permit.of_long_reads = Some(acquire(self.long_reads.clone()).await);
        }
        permit
    }
}

impl ReadPermit {
    pub fn access(&self) -> Access {
        if self.of_long_reads.is_some() {
            Access::LongRead
        } else {
            Access::Read
        }
    }

    /// Notes how long the read itself has taken.
    pub fn note_duration(&self, duration: Duration) {
        if duration < SLOW {
            return;
        }
        let mut callers = lock(&self.callers);
        callers.retain(|_, reads| !reads.can_be_forgotten());
        if let Some(reads) = callers.get_mut(&self.caller) {
            reads.last_slow_read = Some(Instant::now());
        }
    }
}

impl Drop for ReadPermit {
    fn drop(&mut self) {
        self.of_caller = None;
        let mut callers = lock(&self.callers);
        if callers
            .get(&self.caller)
            .is_some_and(CallerReads::can_be_forgotten)
        {
            callers.remove(&self.caller);
        }
    }
}

async fn acquire(permits: Arc<Semaphore>) -> OwnedSemaphorePermit {
    permits
        .acquire_owned()
        .await
        .expect("the semaphore is never closed")
}

fn lock(callers: &Callers) -> MutexGuard<'_, HashMap<Hash, CallerReads>> {
    callers.lock().expect("no holder panics")
}

#[cfg(test)]
mod tests {
    use std::{
        pin::pin,
        task::{Context, Poll, Waker},
    };

    use super::*;

    /// Returns a permit, unless the caller would have to wait for it.
    fn try_admit(readers: &Readers, caller: u8) -> Option<ReadPermit> {
        match pin!(readers.admit([caller; 32])).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(permit) => Some(permit),
            Poll::Pending => None,
        }
    }

    #[test]
    fn one_caller_leaves_readers_for_the_others() {
        let readers = Readers::new(false);
        let running = [
            try_admit(&readers, 1).unwrap(),
            try_admit(&readers, 1).unwrap(),
        ];

        assert!(try_admit(&readers, 1).is_none());
        assert!(try_admit(&readers, 2).is_some());

        drop(running);
        assert!(lock(&readers.callers).is_empty());
    }

    #[test]
    fn callers_whose_reads_were_slow_take_turns() {
        let readers = Readers::new(false);
        for caller in [1, 2] {
            try_admit(&readers, caller).unwrap().note_duration(SLOW);
        }

        let long_read = try_admit(&readers, 1).unwrap();

        assert_eq!(long_read.access(), Access::LongRead);
        assert!(try_admit(&readers, 2).is_none());
        assert_eq!(try_admit(&readers, 3).unwrap().access(), Access::Read);
    }
}
