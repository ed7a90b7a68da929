//! The entry point of this crate: it opens a database, and runs transactions on it from async code.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::sync::{mpsc, oneshot};

use crate::{
    Error, Result, Tx,
    driver::{Job, postgres::Postgres, sqlite::Sqlite},
    migrate,
};

/// How many announcements may wait for their receiver. Further ones are dropped.
const MAX_WAITING_ANNOUNCEMENTS: usize = 1_024;

/// What a transaction may do, and which others may run at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The transaction only reads, and sees one snapshot.
    Read,
    /// The transaction writes. On PostgreSQL other writers run at the same time, so it must lock
    /// the rows on which it bases a decision.
    Write,
    /// The transaction writes while no other does. A change of settings uses this, so that no write
    /// acts on outdated settings.
    WriteAlone,
    /// The transaction only reads, and is expected to be slow. On SQLite such reads run one at a time,
    /// so that the write-ahead log can be reset between them.
    LongRead,
}

/// An open SQLite or PostgreSQL database. Dropping it waits for the queued transactions.
pub struct Database {
    driver: Driver,
}

enum Driver {
    Sqlite(Box<Sqlite>),
    Postgres(Box<Postgres>),
}

impl Database {
    /// Opens a `postgres://` URL or the path of an SQLite file, and migrates the database to the
    /// current format. An SQLite file is created if it doesn't exist.
    pub async fn open(location: &str) -> Result<Self> {
        let driver = if Self::is_url(location) {
            Driver::Postgres(Box::new(Postgres::open(location)?))
        } else {
            Driver::Sqlite(Box::new(Sqlite::open(location.as_ref())?))
        };

        let database = Self { driver };
        database.run(Access::WriteAlone, migrate::run).await?;
        Ok(database)
    }

    /// Returns whether a location is a PostgreSQL URL. Any other is the path of an SQLite file.
    pub fn is_url(location: &str) -> bool {
        location.starts_with("postgres://") || location.starts_with("postgresql://")
    }

    /// Returns whether other nodes may be using the database too, as they may on PostgreSQL.
    pub fn is_shared(&self) -> bool {
        matches!(self.driver, Driver::Postgres(_))
    }

    /// Fails if another server is using the same SQLite file, and keeps later ones from doing so.
    pub fn lock_for_serving(&self) -> Result<()> {
        match &self.driver {
            Driver::Sqlite(sqlite) => sqlite.lock_for_serving(),
            Driver::Postgres(_) => Ok(()),
        }
    }

    /// Returns a channel of what nodes [announce](crate::nodes::announce). It may miss some
    /// announcements. On SQLite there are none, and the channel is closed.
    pub fn listen(&self) -> mpsc::Receiver<String> {
        let (sender, announcements) = mpsc::channel(MAX_WAITING_ANNOUNCEMENTS);
        if let Driver::Postgres(postgres) = &self.driver {
            postgres.listen(sender);
        }
        announcements
    }

    /// Runs `work` in a transaction on a database thread, and returns its value once the
    /// transaction is committed and durable.
    ///
    /// An error or a panic in `work` rolls back all that it did. Dropping the future doesn't stop
    /// it half way. After a deadlock `work` is run again, so it must be safe to repeat.
    pub async fn run<T, F>(&self, access: Access, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut Tx) -> Result<T> + Send + 'static,
    {
        let (reply, outcome) = oneshot::channel();
        let job = Box::new(Call {
            access,
            work,
            value: None,
            reply,
        });
        match &self.driver {
            Driver::Sqlite(sqlite) => sqlite.submit(job)?,
            Driver::Postgres(postgres) => postgres.submit(job)?,
        }

        match outcome.await {
            Ok(outcome) => outcome,
            Err(_) => Err(Error::Unavailable("its thread has ended".into())),
        }
    }
}

/// One call of [`Database::run`], in the form that a driver's thread can run.
struct Call<T, F> {
    access: Access,
    work: F,
    /// What `work` returned. It is held back until the transaction has been committed.
    value: Option<T>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: Fn(&mut Tx) -> Result<T> + Send> Job for Call<T, F> {
    fn access(&self) -> Access {
        self.access
    }

    fn run(&mut self, tx: &mut Tx) -> Result<()> {
        // A panic must not end the thread, which other transactions need.
        let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| (self.work)(tx))) else {
            return Err(Error::Failed("a transaction panicked".into()));
        };
        self.value = Some(outcome?);
        Ok(())
    }

    fn finish(self: Box<Self>, outcome: Result<()>) {
        let Self {
            work, value, reply, ..
        } = *self;

        // What the closure owns is released before the caller goes on.
        drop(work);

        let result = match outcome {
            Ok(()) => Ok(value.expect("a job that succeeded has run")),
            Err(error) => Err(error),
        };
        // This fails if the caller has stopped waiting.
        let _ = reply.send(result);
    }
}
