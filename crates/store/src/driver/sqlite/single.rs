//! An SQLite database on one connection and one thread, for the commands that work on a whole
//! database and serve nobody.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::OpenFlags;

use super::{connect, run_command};
use crate::{
    Result, Tx,
    driver::{Job, JobQueue, ThreadPool},
};

/// A database whose transactions all run one after the other.
pub(crate) struct Single {
    thread: ThreadPool,
}

impl Single {
    /// Opens a file that a server may be using, and refuses all writes.
    pub fn read_only(path: &Path) -> Result<Self> {
        // With the flag for reading only, SQLite would leave its two helper files behind. It still
        // opens a file that is protected against writing.
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch("PRAGMA query_only = ON")?;
        Self::start(connection)
    }

    /// Opens a file that nobody changes. Nothing is created beside it, so its folder may be read-only.
    pub fn immutable(path: &Path) -> Result<Self> {
        let path = path.as_os_str().as_encoded_bytes();
        let uri = format!(
            "file:{}?immutable=1",
            percent_encode(path, NON_ALPHANUMERIC)
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Self::start(connect(uri.as_ref(), flags)?)
    }

    /// Opens an empty file, which is complete by itself after each commit.
    pub fn new_file(path: &Path) -> Result<Self> {
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch("PRAGMA foreign_keys = ON")?;
        Self::start(connection)
    }

    /// Opens an empty database whose file has no name. Nobody else can open that, and it is gone
    /// however the process ends.
    pub fn nameless() -> Result<Self> {
        Self::new_file("".as_ref())
    }

    fn start(connection: rusqlite::Connection) -> Result<Self> {
        let thread = ThreadPool::spawn("sqlite", vec![connection], serve)?;
        Ok(Self { thread })
    }

    pub fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        self.thread.submit(job)
    }
}

fn serve(mut connection: rusqlite::Connection, queue: JobQueue) {
    for mut job in queue {
        let outcome = run_in_transaction(&mut connection, job.as_mut());
        job.finish(outcome);
    }
}

fn run_in_transaction(connection: &mut rusqlite::Connection, job: &mut dyn Job) -> Result<()> {
    run_command(connection, "BEGIN")?;
    let outcome = job.run(&mut Tx::new(connection));
    if outcome.is_ok() {
        return run_command(connection, "COMMIT");
    }

    // If the rollback fails too, the job's error is the one that names the cause.
    let _ = run_command(connection, "ROLLBACK");
    outcome
}
