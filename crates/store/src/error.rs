use dueline_domain::Refusal;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a transaction did not commit.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A unique index was violated.
    #[error("the database already holds such a record")]
    Duplicate,
    /// The transaction lost to another, and may be tried again.
    #[error("the transaction kept colliding with others")]
    Collision,
    #[error("more work is waiting for the database than it can take")]
    Overloaded,
    #[error("the database can't be reached: {0}")]
    Unavailable(String),
    #[error(
        "the database has format {found}, from a newer version of Dueline; this one knows formats up to {known}"
    )]
    Newer { found: i64, known: i64 },
    #[error("the database can't be written, most likely because its disk is full: {0}")]
    Full(String),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Failed(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ffi::{
            SQLITE_BUSY, SQLITE_CONSTRAINT_PRIMARYKEY, SQLITE_CONSTRAINT_UNIQUE, SQLITE_CORRUPT,
            SQLITE_FULL, SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_WRITE, SQLITE_NOTADB,
        };
        match error.sqlite_extended_error_code() {
            Some(SQLITE_CONSTRAINT_UNIQUE | SQLITE_CONSTRAINT_PRIMARYKEY) => Self::Duplicate,
            Some(SQLITE_BUSY) => Self::Unavailable("another program keeps it locked".into()),
            Some(SQLITE_FULL | SQLITE_IOERR_WRITE | SQLITE_IOERR_SHMSIZE) => {
                Self::Full(error.to_string())
            }
            Some(code) if matches!(code & 0xff, SQLITE_CORRUPT | SQLITE_NOTADB) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        use postgres::error::SqlState;
        let cause = match std::error::Error::source(&error) {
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
            // A lost connection, a server that is ending or starting, or one that has no connection to spare.
            Some(state)
                if ["08", "57P", "25P03", "53300"]
                    .iter()
                    .any(|class| state.code().starts_with(class)) =>
            {
                Self::Unavailable(cause)
            }
            None if error.is_closed()
                || std::error::Error::source(&error)
                    .is_some_and(|source| source.is::<std::io::Error>()) =>
            {
                Self::Unavailable(cause)
            }
            _ => Self::Failed(cause),
        }
    }
}
