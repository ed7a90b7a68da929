//! The thread that runs long reads, one at a time.
//!
//! SQLite can't reset its write-ahead log (WAL) while a read is using it. Long reads that overlap
//! would therefore let it grow without end. This thread leaves a gap between them when that is needed.

use std::{
    thread,
    time::{Duration, Instant},
};

use rusqlite::Connection;

use super::{
    Reader,
    checkpoints::{POLL_INTERVAL, WalSize, checkpoint},
};
use crate::driver::JobQueue;

/// A long read waits while the WAL has more pages than this, which are 16 MiB.
const LARGE_WAL_PAGES: i64 = 4_096;

pub(super) struct LongReader {
    pub reader: Reader,
    pub for_checkpoints: Connection,
}

/// The body of the thread.
pub(super) fn serve(mut long_reader: LongReader, queue: JobQueue) {
    for mut job in queue {
        let stopwatch = Instant::now();
        let outcome = long_reader.reader.read_snapshot(job.as_mut());
        job.finish(outcome);

        // Another reader, such as a backup, may be what keeps the WAL large. So the gap is no longer
        // than the read was. After a fault, the writer meets the same one and tells its callers.
        let _ = let_wal_be_reset(&long_reader.for_checkpoints, stopwatch.elapsed());
    }
}

/// Waits until the WAL is small, or has been copied whole, so that the next write resets it.
fn let_wal_be_reset(connection: &Connection, longest_wait: Duration) -> rusqlite::Result<()> {
    let give_up_at = Instant::now() + longest_wait;
    while Instant::now() < give_up_at {
        let WalSize { pages, copied } = WalSize::read(connection)?;
        if pages <= LARGE_WAL_PAGES || copied == pages {
            break;
        }

        checkpoint(connection)?;
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
