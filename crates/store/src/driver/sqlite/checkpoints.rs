//! The thread that checkpoints the write-ahead log (WAL), and keeps it from growing without end.
//!
//! A checkpoint copies the WAL into the database file. It takes longer than many commits, so it
//! runs beside the writer. SQLite resets the WAL only once all of it has been copied, which under
//! steady load happens only in the writer's own automatic checkpoint at 64 MiB. Thanks to this
//! thread, that one finds little left to do.
//!
//! A reset also needs a moment in which nobody reads. If reads overlap so that none comes, this
//! thread makes one by holding new reads back.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::Receiver;
use parking_lot::RwLock;
use rusqlite::Connection;

/// A checkpoint starts once this many pages of the WAL have yet to be copied.
const CHECKPOINT_AT_PAGES: i64 = 1_000;

/// The size at which the writer checkpoints the WAL itself, which is 64 MiB.
pub(super) const RESET_AT_PAGES: i64 = 16_384;

/// Reads are held back each time that a WAL beyond [`RESET_AT_PAGES`] has grown by this much.
const PAGES_BETWEEN_PAUSES: i64 = 8_192;

/// The longest time for which reads are held back. A longer read, such as a backup, can't be waited for.
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// The least time between two checkpoints.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(20);

/// How often a thread that waits for a reset looks at the WAL.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Each read holds this lock shared. New ones wait as soon as somebody asks for it exclusively.
pub(super) type ReadGate = Arc<RwLock<()>>;

/// The size of the WAL, in pages.
#[derive(Clone, Copy)]
pub(super) struct WalSize {
    pub pages: i64,
    /// How many of them are in the database file already.
    pub copied: i64,
}

impl WalSize {
    pub fn read(connection: &Connection) -> rusqlite::Result<Self> {
        // The mode NOOP only reports the size.
        connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| {
            Ok(Self {
                pages: row.get(1)?,
                copied: row.get(2)?,
            })
        })
    }
}

/// Copies what can be copied without waiting for readers or for the writer.
pub(super) fn checkpoint(connection: &Connection) -> rusqlite::Result<()> {
    connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))
}

/// The state of the checkpoint thread.
pub(super) struct Checkpointer {
    connection: Connection,
    read_gate: ReadGate,
    growth: Growth,
}

impl Checkpointer {
    pub fn new(connection: Connection, read_gate: ReadGate) -> rusqlite::Result<Self> {
        // It must never wait for a lock while it holds reads back.
        connection.busy_timeout(Duration::ZERO)?;
        Ok(Self {
            connection,
            read_gate,
            growth: Growth::default(),
        })
    }

    /// The body of the thread. It ends when the writer does.
    pub fn serve(mut self, commits: Receiver<()>) {
        while commits.recv().is_ok() {
            // The writer meets the same fault at its own checkpoint or commit, and tells its callers.
            let _ = self.after_commit();
            thread::sleep(CHECKPOINT_INTERVAL);
        }
    }

    fn after_commit(&mut self) -> rusqlite::Result<()> {
        let size = WalSize::read(&self.connection)?;
        if size.pages - size.copied >= CHECKPOINT_AT_PAGES {
            checkpoint(&self.connection)?;
        }
        if self.growth.calls_for_pause(size.pages) {
            self.pause_reads_until_reset()?;
        }
        Ok(())
    }

    /// Lets the present reads end, and holds new ones back until the WAL has been reset.
    fn pause_reads_until_reset(&self) -> rusqlite::Result<()> {
        let give_up_at = Instant::now() + LONGEST_PAUSE;
        let Some(_closed_gate) = self.read_gate.try_write_until(give_up_at) else {
            return Ok(());
        };

        // A busy writer resets the WAL itself. But its callers may be waiting for a read, so this
        // thread does it if it finds the writer idle.
        while Instant::now() < give_up_at {
            self.connection
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
            if WalSize::read(&self.connection)?.pages < RESET_AT_PAGES {
                break;
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }
}

/// Tells a WAL that keeps growing from one that is large after a single large commit.
#[derive(Default)]
struct Growth {
    /// It is `None` while the WAL is small.
    next_pause_at_pages: Option<i64>,
}

impl Growth {
    /// Notes the WAL's present size, and returns whether reads should be held back now.
    fn calls_for_pause(&mut self, pages: i64) -> bool {
        if pages < RESET_AT_PAGES {
            self.next_pause_at_pages = None;
            return false;
        }

        let later = pages + PAGES_BETWEEN_PAUSES;
        let is_due = pages >= *self.next_pause_at_pages.get_or_insert(later);
        if is_due {
            self.next_pause_at_pages = Some(later);
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns those of these sizes at which reads are held back.
    fn pauses(sizes: &[i64]) -> Vec<i64> {
        let mut growth = Growth::default();
        let mut sizes = sizes.to_vec();
        sizes.retain(|pages| growth.calls_for_pause(*pages));
        sizes
    }

    #[test]
    fn a_pause_resets_the_wal_without_another_write() {
        let folder = tempfile::TempDir::new().unwrap();
        let open = || Connection::open(folder.path().join("test.db")).unwrap();
        let writer = open();
        writer
            .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE notes (body TEXT)")
            .unwrap();
        assert_ne!(WalSize::read(&writer).unwrap().pages, 0);

        let checkpointer = Checkpointer::new(open(), ReadGate::default()).unwrap();
        checkpointer.pause_reads_until_reset().unwrap();

        assert_eq!(WalSize::read(&writer).unwrap().pages, 0);
    }

    #[test]
    fn reads_pause_each_time_that_a_large_wal_has_grown_further() {
        let sizes = [9_000, 17_000, 21_000, 26_000, 30_000, 35_000];

        assert_eq!(pauses(&sizes), [26_000, 35_000]);
    }

    #[test]
    fn large_commits_pause_nobody_if_the_wal_is_reset_between_them() {
        let sizes = [9_000, 40_000, 40_000, 3, 90_000, 3];

        assert!(pauses(&sizes).is_empty());
    }
}
