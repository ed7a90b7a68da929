use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::sync::oneshot;

use crate::{
    Error, Result, Tx,
    driver::{Job, postgres::Postgres, sqlite::Sqlite},
};

/// What a transaction may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Sees one snapshot.
    Read,
    /// Runs beside other writers on PostgreSQL, so it must lock the rows that it decides by.
    Write,
    /// Runs while no other transaction writes. A change of settings takes this, so no write acts on outdated ones.
    WriteAlone,
}

pub struct Database(Driver);

enum Driver {
    Sqlite(Box<Sqlite>),
    Postgres(Box<Postgres>),
}

impl Database {
    /// Opens a `postgres://` URL or an SQLite file, which is created if need be, and brings it to the current format.
    pub async fn open(location: &str) -> Result<Self> {
        let database = Self(match Self::is_url(location) {
            true => Driver::Postgres(Box::new(Postgres::open(location)?)),
            false => Driver::Sqlite(Box::new(Sqlite::open(location.as_ref())?)),
        });
        database
            .run(Access::WriteAlone, crate::migrate::run)
            .await?;
        Ok(database)
    }

    pub fn is_url(location: &str) -> bool {
        location.starts_with("postgres://") || location.starts_with("postgresql://")
    }

    /// Whether other nodes may be working on it too.
    pub fn is_shared(&self) -> bool {
        matches!(self.0, Driver::Postgres(_))
    }

    /// Refuses a second server on one SQLite file.
    pub fn lock_for_serving(&self) -> Result<()> {
        if let Driver::Sqlite(sqlite) = &self.0 {
            sqlite.lock_for_serving()
        } else {
            Ok(())
        }
    }

    /// What nodes [announce](crate::nodes::announce). It may miss some, and on SQLite there are none.
    pub fn listen(&self) -> tokio::sync::mpsc::Receiver<String> {
        let (sender, announcements) = tokio::sync::mpsc::channel(1_024);
        if let Driver::Postgres(postgres) = &self.0 {
            postgres.listen(sender);
        }
        announcements
    }

    /// Runs `work` in a transaction on a database thread, and answers once that is committed and durable. An error
    /// undoes all of it. Dropping the future doesn't stop it half way. After a deadlock, `work` is run again.
    pub async fn run<T, F>(&self, access: Access, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut Tx) -> Result<T> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let job = Box::new(Call {
            access,
            work,
            value: None,
            reply,
        });
        match &self.0 {
            Driver::Sqlite(sqlite) => sqlite.submit(job)?,
            Driver::Postgres(postgres) => postgres.submit(job)?,
        }
        answer
            .await
            .unwrap_or_else(|_| Err(Error::Unavailable("its thread has ended".into())))
    }
}

struct Call<T, F> {
    access: Access,
    work: F,
    value: Option<T>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: Fn(&mut Tx) -> Result<T> + Send> Job for Call<T, F> {
    fn access(&self) -> Access {
        self.access
    }

    fn run(&mut self, tx: &mut Tx) -> Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.work)(tx)));
        self.value =
            Some(outcome.unwrap_or_else(|_| Err(Error::Failed("a transaction panicked".into())))?);
        Ok(())
    }

    fn answer(self: Box<Self>, outcome: Result<()>) {
        let Self {
            work, value, reply, ..
        } = *self;
        drop(work);
        // The caller may have gone.
        let _ = reply.send(outcome.map(|()| value.expect("a job that succeeded has run")));
    }
}
