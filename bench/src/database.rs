use std::io::Write;

use anyhow::Context;
use postgres::{Client, NoTls};
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    Sqlite,
    Postgres,
}

/// A database that is removed with this value.
pub struct Database {
    pub backend: Backend,
    pub location: String,
    pub folder: TempDir,
    name: String,
}

impl Database {
    pub fn new(backend: Backend) -> anyhow::Result<Self> {
        Self::from_template(backend, "template0")
    }

    /// No server may have it open.
    pub fn copy(&self) -> anyhow::Result<Self> {
        if self.backend == Backend::Postgres {
            return Self::from_template(self.backend, &self.name).and_then(|copy| copy.settle().map(|()| copy));
        }
        self.settle()?;
        let copy = Self::new(self.backend)?;
        std::fs::copy(&self.location, &copy.location)?;
        std::fs::File::open(&copy.location)?.sync_all()?;
        Ok(copy)
    }

    fn from_template(backend: Backend, template: &str) -> anyhow::Result<Self> {
        let (folder, name) = (TempDir::new()?, format!("bench_{:x}", rand::random::<u64>()));
        let location = match backend {
            Backend::Sqlite => folder.path().join("bench.db").display().to_string(),
            Backend::Postgres => {
                Client::connect(&cluster()?, NoTls)?
                    .batch_execute(&format!("CREATE DATABASE {name} TEMPLATE {template}"))?;
                format!("{}/{name}", cluster()?.rsplit_once('/').context("the cluster's URL names no database")?.0)
            }
        };
        Ok(Self { backend, location, folder, name })
    }

    /// Does now the upkeep that a bulk load leaves behind, so that it doesn't fall into a measurement.
    pub fn settle(&self) -> anyhow::Result<()> {
        let statements: &[&str] = match self.backend {
            Backend::Sqlite => &["PRAGMA wal_checkpoint(TRUNCATE)"],
            Backend::Postgres => &["VACUUM ANALYZE", "CHECKPOINT"],
        };
        let mut connection = self.connect()?;
        statements.iter().try_for_each(|statement| connection.execute(statement))
    }

    /// A connection that is as durable as Dueline's, and has as large a cache.
    pub fn connect(&self) -> anyhow::Result<Connection> {
        Ok(match self.backend {
            Backend::Postgres => Connection::Postgres(Box::new(Client::connect(&self.location, NoTls)?)),
            Backend::Sqlite => {
                let connection = rusqlite::Connection::open(&self.location)?;
                connection.execute_batch(
                    "PRAGMA synchronous = FULL; PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY",
                )?;
                Connection::Sqlite(connection)
            }
        })
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let remove = || {
            anyhow::Ok(
                Client::connect(&cluster()?, NoTls)?
                    .batch_execute(&format!("DROP DATABASE {} WITH (FORCE)", self.name))?,
            )
        };
        if let Some(Err(error)) = (self.backend == Backend::Postgres).then(remove) {
            eprintln!("{} was not removed: {error}", self.name);
        }
    }
}

fn cluster() -> anyhow::Result<String> {
    std::env::var("DUELINE_TEST_POSTGRES").context("DUELINE_TEST_POSTGRES is not set; bench/run starts a cluster")
}

pub enum Connection {
    Sqlite(rusqlite::Connection),
    Postgres(Box<Client>),
}

impl Connection {
    pub fn execute(&mut self, sql: &str) -> anyhow::Result<()> {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql)?,
            Self::Postgres(client) => client.batch_execute(sql)?,
        }
        Ok(())
    }

    /// Makes the temporary table `name` from a query on another database of the same sort.
    pub fn borrow_rows(&mut self, name: &str, from: &Database, query: &str) -> anyhow::Result<()> {
        self.execute(&format!("CREATE TEMPORARY TABLE {name} AS SELECT * FROM ({query}) AS shape LIMIT 0"))?;
        match (&mut *self, from.connect()?) {
            (Self::Postgres(own), Self::Postgres(mut other)) => {
                let mut rows = own.copy_in(&format!("COPY {name} FROM STDIN"))?;
                std::io::copy(&mut other.copy_out(&format!("COPY ({query}) TO STDOUT"))?, &mut rows)?;
                rows.flush()?;
                rows.finish()?;
                self.execute(&format!("ANALYZE {name}"))
            }
            (_, mut other) => {
                other.execute(&format!("CREATE TABLE lent AS {query}"))?;
                self.execute(&format!(
                    "ATTACH '{}' AS other; INSERT INTO {name} SELECT * FROM lent; DETACH other",
                    from.location
                ))
            }
        }
    }
}
