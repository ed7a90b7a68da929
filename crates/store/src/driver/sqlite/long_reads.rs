//! The thread that runs long reads, one at a time.
//!
//! SQLite can't reset its write-ahead log (WAL) while a read is using it. Long reads that overlap
//! would therefore let it grow without end. This thread leaves a gap between them when that is needed.

use std::{
    thread,
    time::{Duration, Instant},
};

use rusqlite::Connection;

use super::read_snapshot;
use crate::driver::JobQueue;

/// A long read waits while the WAL has more pages than this, which are 16 MiB.
const LARGE_WAL_PAGES: i64 = 4_096;

const PAUSE: Duration = Duration::from_millis(5);

pub(super) struct Connections {
    pub for_reads: Connection,
    pub for_checkpoints: Connection,
}

/// The body of the thread.
pub(super) fn serve(mut connections: Connections, queue: JobQueue) {
    for mut job in queue {
        let stopwatch = Instant::now();
        let outcome = read_snapshot(&mut connections.for_reads, job.as_mut());
        job.finish(outcome);

        // Another reader, such as a backup, may be what keeps the WAL large. So the gap is no longer
        // than the read was. After a fault, the writer meets the same one and tells its callers.
        let _ = let_wal_be_reset(&connections.for_checkpoints, stopwatch.elapsed());
    }
}

/// Waits until the WAL is small, or has been copied whole, so that the next write resets it.
fn let_wal_be_reset(connection: &Connection, longest_wait: Duration) -> rusqlite::Result<()> {
    let give_up_at = Instant::now() + longest_wait;
    while Instant::now() < give_up_at {
        // The mode NOOP only reports the size of the WAL.
        let (pages, copied): (i64, i64) =
            connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| {
                Ok((row.get(1)?, row.get(2)?))
            })?;
        if pages <= LARGE_WAL_PAGES || copied == pages {
            break;
        }

        connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
        thread::sleep(PAUSE);
    }
    Ok(())
}
