//! The entry point of this crate: it opens a database, and runs transactions on it from async code.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    time::{Duration, Instant},
};

use dueline_domain::Id;
use tokio::sync::{mpsc, oneshot};

use crate::{
    Error, Result, Tx,
    driver::{
        Job, Purpose,
        postgres::{Postgres, parameters::is_connection_string},
        sqlite::{Sqlite, single::Single},
    },
    migrate,
};

/// How many announcements may wait for their receiver. Further ones are dropped.
const MAX_WAITING_ANNOUNCEMENTS: usize = 1_024;

/// A write that meets a change of its organisation's settings is tried again after this pause, which
/// then doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// After this long, such a write fails with [`Error::Overloaded`].
const LONGEST_WAIT_FOR_SETTINGS: Duration = Duration::from_secs(60);

/// What a transaction may do, and which others may run at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The transaction only reads, and sees one snapshot.
    Read,
    /// The transaction writes. On PostgreSQL other writers run at the same time, so it must lock
    /// the rows on which it bases a decision.
    Write,
    /// The transaction writes while no other does, in any organisation.
    WriteAlone,
    /// The transaction only reads, and is expected to be slow. On SQLite such reads run one at a time,
    /// so that the write-ahead log can be reset between them.
    LongRead,
    /// The transaction writes while no other does in this organisation. A change of settings uses
    /// this, so that no write acts on outdated settings. On SQLite it is the only writer anyway.
    WriteAloneIn(Id),
}

/// An open SQLite or PostgreSQL database. Dropping it waits for the queued transactions.
pub struct Database {
    driver: Driver,
    /// This is the current format, unless the database was opened without being migrated.
    pub(crate) format: i64,
}

enum Driver {
    Sqlite(Box<Sqlite>),
    SingleSqlite(Single),
    Postgres(Box<Postgres>),
}

impl Database {
    /// Opens a PostgreSQL connection string or the path of an SQLite file, and migrates the database
    /// to the current format. An SQLite file is created if it doesn't exist.
    pub async fn open(location: &str) -> Result<Self> {
        let driver = if Self::is_url(location) {
            Driver::Postgres(Box::new(Postgres::open(location, Purpose::Write)?))
        } else {
            Driver::Sqlite(Box::new(Sqlite::open(sqlite_path(location)?)?))
        };
        Self::migrated(driver, migrate::CURRENT_FORMAT).await
    }

    /// Opens a database of Dueline's without changing it. It keeps its format, so only
    /// [`Self::upgraded_copy`] and [`Self::copy_to`] are sure to understand it.
    pub async fn open_read_only(location: &str) -> Result<Self> {
        let driver = if Self::is_url(location) {
            Driver::Postgres(Box::new(Postgres::open(location, Purpose::Read)?))
        } else {
            Driver::SingleSqlite(Single::read_only(sqlite_path(location)?)?)
        };
        Self::as_it_is(driver).await
    }

    /// Does what [`Self::open_read_only`] does, for a backup. No server may be using the file.
    pub async fn open_backup(path: &Path) -> Result<Self> {
        Self::as_it_is(Driver::SingleSqlite(Single::immutable(path)?)).await
    }

    /// Gives an empty file the tables of this database's format, so that it can take a copy.
    pub async fn empty_backup(&self, path: &Path) -> Result<Self> {
        Self::migrated(Driver::SingleSqlite(Single::new_file(path)?), self.format).await
    }

    /// Returns whether the database has the format that this version writes.
    pub fn has_current_format(&self) -> bool {
        self.format == migrate::CURRENT_FORMAT
    }

    /// Returns a temporary copy in the current format, which leaves nothing behind.
    pub async fn upgraded_copy(&self) -> Result<Self> {
        let copy = Self::migrated(Driver::SingleSqlite(Single::nameless()?), self.format).await?;
        self.copy_rows_to(&copy, false).await?;
        Self::migrated(copy.driver, migrate::CURRENT_FORMAT).await
    }

    async fn migrated(driver: Driver, format: i64) -> Result<Self> {
        let database = Self { driver, format };
        let migrate = move |tx: &mut Tx| migrate::run_up_to(tx, format);
        database.run(Access::WriteAlone, migrate).await?;
        Ok(database)
    }

    async fn as_it_is(driver: Driver) -> Result<Self> {
        let mut database = Self { driver, format: 0 };
        database.format = database.run(Access::Read, migrate::stored_format).await?;
        Ok(database)
    }

    /// Returns whether a location is for PostgreSQL: a URL, or keywords such as `host=db`. Any other
    /// is the path of an SQLite file.
    pub fn is_url(location: &str) -> bool {
        is_connection_string(location)
    }

    /// Returns whether other nodes may be using the database too, as they may on PostgreSQL.
    pub fn is_shared(&self) -> bool {
        matches!(self.driver, Driver::Postgres(_))
    }

    /// Fails if another server is using the same SQLite file, and keeps later ones from doing so.
    pub fn lock_for_serving(&self) -> Result<()> {
        match &self.driver {
            Driver::Sqlite(sqlite) => sqlite.lock_for_serving(),
            Driver::SingleSqlite(_) | Driver::Postgres(_) => Ok(()),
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
    /// it half way. `work` must be safe to repeat: on PostgreSQL it is run again after a deadlock or
    /// a change of its settings, and on SQLite after a failure in the commit that it shared.
    pub async fn run<T, F>(&self, access: Access, mut work: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut Tx) -> Result<T> + Send + 'static,
    {
        let give_up_at = Instant::now() + LONGEST_WAIT_FOR_SETTINGS;
        let mut pause = FIRST_PAUSE;
        while Instant::now() < give_up_at {
            match self.submit(access, work)?.await {
                Ok(Attempt::Ended(outcome)) => return outcome,
                Ok(Attempt::Postponed(returned)) => work = returned,
                Err(_) => return Err(Error::Unavailable("its thread has ended".into())),
            }

            // The pauses are random, so that two changes which postpone each other come apart.
            tokio::time::sleep(rand::random_range(pause / 2..=pause)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Err(Error::Overloaded)
    }

    /// Queues `work` for a database thread.
    fn submit<T, F>(&self, access: Access, work: F) -> Result<oneshot::Receiver<Attempt<T, F>>>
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
            Driver::SingleSqlite(sqlite) => sqlite.submit(job)?,
            Driver::Postgres(postgres) => postgres.submit(job)?,
        }
        Ok(outcome)
    }
}

/// Refuses the URL of another sort of database, which is surely not meant as a file's name.
fn sqlite_path(location: &str) -> Result<&Path> {
    match location.split_once("://") {
        None => Ok(location.as_ref()),
        Some((scheme, _)) => Err(Error::Failed(format!(
            "Dueline doesn't know {scheme}://; give a postgres:// URL or the path of an SQLite file"
        ))),
    }
}

/// What became of one attempt at a transaction.
enum Attempt<T, F> {
    Ended(Result<T>),
    /// Its organisation's settings are being changed. The work comes back to its caller, so that it
    /// holds no connection while it waits.
    Postponed(F),
}

/// One attempt of [`Database::run`], in the form that a driver's thread can run.
struct Call<T, F> {
    access: Access,
    work: F,
    /// What `work` returned. It is held back until the transaction has been committed.
    value: Option<T>,
    reply: oneshot::Sender<Attempt<T, F>>,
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

        let attempt = match outcome {
            Err(Error::SettingsAreChanging) => Attempt::Postponed(work),
            outcome => {
                // What the closure owns is released before the caller goes on.
                drop(work);
                Attempt::Ended(outcome.map(|()| value.expect("a job that succeeded has run")))
            }
        };
        // This fails if the caller has stopped waiting.
        let _ = reply.send(attempt);
    }
}
