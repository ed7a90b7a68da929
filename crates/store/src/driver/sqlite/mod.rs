//! The SQLite driver: it opens the file, and owns the threads that use it.
//!
//! SQLite allows one writer at a time, so all writes go to one thread: see [`writer`]. The file is
//! in write-ahead log (WAL) mode, which lets a few other threads read at the same time.

pub(crate) mod single;

mod checkpoints;
mod connection;
mod long_reads;
mod writer;

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use rusqlite::{OpenFlags, config::DbConfig};

use self::checkpoints::{Checkpointer, RESET_AT_PAGES, ReadGate};
use super::{Job, JobQueue, ThreadPool};
use crate::{Access, Error, Result, Tx};

const READER_THREADS: usize = 4;
const CACHED_STATEMENTS: usize = 256;

/// How long a connection waits for a lock that another program holds.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// The settings of the writer's connection. Each commit is synced to disk, and the page cache is
/// 64 MiB. A WAL that has grown beyond its usual size is cut back when it is reset.
const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA cache_size = -65536;
    PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 68000000";

/// An open SQLite file.
pub(crate) struct Sqlite {
    // Fields are dropped in this order. The last connection to close checkpoints and removes the
    // WAL, which a read-only one can't do, so the writer comes after the readers.
    readers: ThreadPool,
    long_reader: ThreadPool,
    writer: ThreadPool,
    path: PathBuf,
    /// The lock file, if this process is the database's one server. Closing it frees the lock.
    server_lock: OnceLock<File>,
}

impl Sqlite {
    /// Opens the file, which is created if it doesn't exist, and starts the threads.
    pub fn open(path: &Path) -> Result<Self> {
        let write_or_create = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let for_writes = connect(path, write_or_create)?;
        for_writes.execute_batch(WRITER_SETTINGS)?;
        for_writes.pragma_update(None, "wal_autocheckpoint", RESET_AT_PAGES)?;

        let read_gate = ReadGate::default();
        let for_checkpoints = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let writer = writer::Writer {
            connection: for_writes,
            checkpointer: Checkpointer::new(for_checkpoints, read_gate.clone())?,
        };

        let mut readers = Vec::new();
        for _ in 0..READER_THREADS {
            readers.push(Reader::open(path, &read_gate)?);
        }
        let long_reader = long_reads::LongReader {
            reader: Reader::open(path, &read_gate)?,
            for_checkpoints: connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?,
        };

        Ok(Self {
            long_reader: ThreadPool::spawn("sqlite-long", vec![long_reader], long_reads::serve)?,
            readers: ThreadPool::spawn("sqlite-reader", readers, serve_reads)?,
            writer: ThreadPool::spawn("sqlite-writer", vec![writer], writer::serve)?,
            path: path.to_owned(),
            server_lock: OnceLock::new(),
        })
    }

    /// Makes this process the database's one server, or fails if there is another.
    ///
    /// The lock is on a file beside the database. Opening the database file itself a second time
    /// is unsafe, because closing it would release the POSIX locks that SQLite holds on it.
    pub fn lock_for_serving(&self) -> Result<()> {
        let database_path = self.path.canonicalize().map_err(unusable_lock_file)?;
        let mut lock_path = database_path.into_os_string();
        lock_path.push("-lock");

        let file = File::create(lock_path).map_err(unusable_lock_file)?;
        match file.try_lock() {
            Ok(()) => {
                self.server_lock.get_or_init(|| file);
                Ok(())
            }
            Err(TryLockError::WouldBlock) => Err(Error::Failed(format!(
                "another server is using {}; several nodes need PostgreSQL",
                self.path.display()
            ))),
            Err(TryLockError::Error(error)) => Err(unusable_lock_file(error)),
        }
    }

    /// Queues a job for the readers or for the writer.
    pub fn submit(&self, job: Box<dyn Job>) -> Result<()> {
        match job.access() {
            Access::Read => self.readers.submit(job),
            Access::LongRead => self.long_reader.submit(job),
            Access::Write | Access::WriteAlone | Access::WriteAloneIn(_) => self.writer.submit(job),
        }
    }
}

fn unusable_lock_file(error: std::io::Error) -> Error {
    Error::Failed(format!("its lock file can't be used: {error}"))
}

fn connect(path: &Path, flags: OpenFlags) -> Result<rusqlite::Connection> {
    // Each connection is used by one thread only, and so needs no mutex.
    let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = rusqlite::Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);

    // This is the "query planner stability guarantee". Without it, a statement is planned anew
    // whenever a parameter that the planner looked at changes.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

/// A connection for reads, each of which passes the gate.
struct Reader {
    connection: rusqlite::Connection,
    gate: ReadGate,
}

impl Reader {
    fn open(path: &Path, gate: &ReadGate) -> Result<Self> {
        Ok(Self {
            connection: connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?,
            gate: gate.clone(),
        })
    }

    /// Runs a job in a transaction, so that all its queries see the same state.
    fn read_snapshot(&mut self, job: &mut dyn Job) -> Result<()> {
        let _open_gate = self.gate.read();

        let mut outcome = run_command(&self.connection, "BEGIN");
        if outcome.is_ok() {
            outcome = job.run(&mut Tx::new(&mut self.connection));
        }

        let rollback = run_command(&self.connection, "ROLLBACK");
        outcome.and(rollback)
    }
}

/// The body of a reader thread.
fn serve_reads(mut reader: Reader, queue: JobQueue) {
    for mut job in queue {
        let outcome = reader.read_snapshot(job.as_mut());
        job.finish(outcome);
    }
}

/// Runs a statement such as `BEGIN` or `COMMIT` from the cache of prepared statements.
fn run_command(connection: &rusqlite::Connection, sql: &str) -> Result<()> {
    connection.prepare_cached(sql)?.raw_execute()?;
    Ok(())
}
