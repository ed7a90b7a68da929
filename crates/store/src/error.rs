//! The error type of this crate and of the engine, and how each database's errors map to it.

use std::error::Error as _;

use dueline_domain::Refusal;
use postgres::error::SqlState;
use rusqlite::ffi;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason why a transaction did not commit.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// A rule turned the call down. Nothing is wrong with the database.
    #[error(transparent)]
    Refused(#[from] Refusal),

    /// A unique index was violated.
    #[error("the database already holds such a record")]
    Duplicate,

    /// The transaction lost a deadlock or another conflict, and may be tried again. The driver does
    /// so a few times before a caller sees this.
    #[error("the transaction kept colliding with others")]
    Collision,

    /// The queue of transactions is full, so this one was not run.
    #[error("more work is waiting for the database than it can take")]
    Overloaded,

    #[error("the database can't be reached: {0}")]
    Unavailable(String),

    #[error(
        "the database has format {found}, from a newer version of Dueline; \
         this one knows formats up to {known}"
    )]
    Newer { found: i64, known: i64 },

    #[error("the database can't be written, most likely because its disk is full: {0}")]
    Full(String),

    /// The database's files are corrupt, or it holds a value that can't be read.
    #[error("the database is damaged: {0}")]
    Damaged(String),

    /// The transaction would have acted on settings that another is changing.
    /// [`Database::run`](crate::Database::run) tries it again, so its caller never sees this.
    #[error("the organisation's settings are being changed")]
    SettingsAreChanging,

    /// Any other failure, with its message.
    #[error("{0}")]
    Failed(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_extended_error_code() {
            Some(ffi::SQLITE_CONSTRAINT_UNIQUE | ffi::SQLITE_CONSTRAINT_PRIMARYKEY) => {
                Self::Duplicate
            }
            Some(ffi::SQLITE_BUSY) => Self::Unavailable("another program keeps it locked".into()),
            Some(ffi::SQLITE_FULL | ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_SHMSIZE) => {
                Self::Full(error.to_string())
            }
            Some(code) if is_sqlite_corruption(code) => Self::Damaged(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

fn is_sqlite_corruption(extended_code: i32) -> bool {
    let primary_code = extended_code & 0xff;
    matches!(primary_code, ffi::SQLITE_CORRUPT | ffi::SQLITE_NOTADB)
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        // The server's own message is in the source.
        let cause = match error.source() {
            Some(source) => format!("{error}: {source}"),
            None => error.to_string(),
        };

        match error.code() {
            Some(&SqlState::UNIQUE_VIOLATION) => Self::Duplicate,
            Some(&SqlState::T_R_DEADLOCK_DETECTED | &SqlState::T_R_SERIALIZATION_FAILURE) => {
                Self::Collision
            }
            Some(&SqlState::DISK_FULL) => Self::Full(cause),
            Some(&SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED) => Self::Damaged(cause),
            Some(state) if means_unavailable(state) => Self::Unavailable(cause),
            None if is_network_failure(&error) => Self::Unavailable(cause),
            _ => Self::Failed(cause),
        }
    }
}

/// Returns whether PostgreSQL reported that it can't serve this connection now.
fn means_unavailable(state: &SqlState) -> bool {
    const PREFIXES: [&str; 5] = [
        "08",    // The connection failed or was lost.
        "57P",   // The server is shutting down or starting up.
        "25006", // The server takes no writes, as after a failover.
        "25P03", // The server ended a transaction that was idle for too long.
        "53300", // The server has no connection to spare.
    ];
    PREFIXES
        .iter()
        .any(|prefix| state.code().starts_with(prefix))
}

fn is_network_failure(error: &postgres::Error) -> bool {
    error.is_closed()
        || error
            .source()
            .is_some_and(|source| source.is::<std::io::Error>())
}
