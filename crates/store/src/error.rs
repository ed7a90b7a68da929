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
    #[error("the database has format {found}, from a newer version of Dueline; this one knows formats up to {known}")]
    Newer { found: i64, known: i64 },
    #[error("the database holds a value that can't be read: {0}")]
    Damaged(String),
    #[error("{0}")]
    Failed(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ffi::{SQLITE_BUSY, SQLITE_CONSTRAINT_PRIMARYKEY, SQLITE_CONSTRAINT_UNIQUE};
        match error.sqlite_extended_error_code() {
            Some(SQLITE_CONSTRAINT_UNIQUE | SQLITE_CONSTRAINT_PRIMARYKEY) => Self::Duplicate,
            Some(SQLITE_BUSY) => Self::Unavailable("another program keeps it locked".into()),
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
            Some(&SqlState::T_R_DEADLOCK_DETECTED | &SqlState::T_R_SERIALIZATION_FAILURE) => Self::Collision,
            Some(&SqlState::ADMIN_SHUTDOWN | &SqlState::CRASH_SHUTDOWN) => Self::Unavailable(cause),
            _ if error.is_closed() => Self::Unavailable(cause),
            _ => Self::Failed(cause),
        }
    }
}
