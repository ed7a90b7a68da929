//! Throwaway databases for the benchmarks, and direct SQL connections to them.
//!
//! A SQLite database is a file in a temporary folder. A PostgreSQL database is created in the
//! cluster that `bench/run` starts.

use std::{fs::File, io::Write};

use anyhow::Context;
use postgres::{Client, NoTls};
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    Sqlite,
    Postgres,
}

/// A temporary database, which is removed when this value is dropped.
pub struct Database {
    pub backend: Backend,
    /// The path or URL to pass to `dueline --database`.
    pub location: String,
    /// A folder for the benchmark's own files. On SQLite it also holds the database.
    pub folder: TempDir,
    /// The name of the database in the PostgreSQL cluster. SQLite doesn't use it.
    name: String,
}

impl Database {
    /// Creates an empty database.
    pub fn new(backend: Backend) -> anyhow::Result<Self> {
        Self::from_template(backend, "template0")
    }

    /// Copies the database. No server may have it open.
    pub fn copy(&self) -> anyhow::Result<Self> {
        match self.backend {
            Backend::Postgres => {
                let copy = Self::from_template(self.backend, &self.name)?;
                copy.run_maintenance()?;
                Ok(copy)
            }
            Backend::Sqlite => {
                // Checkpointing the WAL first puts all the data into the one file.
                self.run_maintenance()?;

                let copy = Self::new(self.backend)?;
                std::fs::copy(&self.location, &copy.location)?;
                File::open(&copy.location)?.sync_all()?;
                Ok(copy)
            }
        }
    }

    /// Creates a database. On PostgreSQL it is a copy of `template`, and on SQLite it is empty.
    fn from_template(backend: Backend, template: &str) -> anyhow::Result<Self> {
        let folder = TempDir::new()?;
        let name = format!("bench_{:x}", rand::random::<u64>());

        let location = match backend {
            Backend::Sqlite => folder.path().join("bench.db").display().to_string(),
            Backend::Postgres => {
                execute_on_cluster(&format!("CREATE DATABASE {name} TEMPLATE {template}"))?;
                postgres_url(&name)?
            }
        };
        Ok(Self {
            backend,
            location,
            folder,
            name,
        })
    }

    /// Does the maintenance that a bulk load leaves pending, so that the database doesn't do it in
    /// the middle of a measurement.
    pub fn run_maintenance(&self) -> anyhow::Result<()> {
        let mut connection = self.connect()?;
        match self.backend {
            Backend::Sqlite => connection.execute("PRAGMA wal_checkpoint(TRUNCATE)"),
            Backend::Postgres => {
                connection.execute("VACUUM ANALYZE")?;
                connection.execute("CHECKPOINT")
            }
        }
    }

    /// Opens a connection that is as durable as Dueline's own, and has as large a cache.
    pub fn connect(&self) -> anyhow::Result<Connection> {
        match self.backend {
            Backend::Postgres => {
                let client = Client::connect(&self.location, NoTls)?;
                Ok(Connection::Postgres(Box::new(client)))
            }
            Backend::Sqlite => {
                let connection = rusqlite::Connection::open(&self.location)?;
                connection.execute_batch(
                    "PRAGMA synchronous = FULL; PRAGMA cache_size = -65536; \
                     PRAGMA temp_store = MEMORY",
                )?;
                Ok(Connection::Sqlite(connection))
            }
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A SQLite database is removed together with its folder.
        if self.backend == Backend::Sqlite {
            return;
        }

        let sql = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        if let Err(error) = execute_on_cluster(&sql) {
            eprintln!("{} was not removed: {error}", self.name);
        }
    }
}

fn cluster_url() -> anyhow::Result<String> {
    std::env::var("DUELINE_TEST_POSTGRES")
        .context("DUELINE_TEST_POSTGRES is not set; bench/run starts a cluster")
}

/// Returns the URL of the database with this name in the cluster.
fn postgres_url(name: &str) -> anyhow::Result<String> {
    let url = cluster_url()?;
    let (server, _database) = url
        .rsplit_once('/')
        .context("the cluster's URL names no database")?;
    Ok(format!("{server}/{name}"))
}

fn execute_on_cluster(sql: &str) -> anyhow::Result<()> {
    let mut client = Client::connect(&cluster_url()?, NoTls)?;
    client.batch_execute(sql)?;
    Ok(())
}

/// A direct connection to a database, which bypasses Dueline.
pub enum Connection {
    Sqlite(rusqlite::Connection),
    Postgres(Box<Client>),
}

impl Connection {
    /// Executes one or more statements, and discards any rows that they return.
    pub fn execute(&mut self, sql: &str) -> anyhow::Result<()> {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql)?,
            Self::Postgres(client) => client.batch_execute(sql)?,
        }
        Ok(())
    }

    /// Returns the number of rows in a table.
    pub fn count_rows(&mut self, table: &str) -> anyhow::Result<i64> {
        let sql = format!("SELECT count(*) FROM {table}");
        match self {
            Self::Sqlite(connection) => Ok(connection.query_row(&sql, [], |row| row.get(0))?),
            Self::Postgres(client) => Ok(client.query_one(&sql, &[])?.get(0)),
        }
    }

    /// Drops a table's indexes, apart from its primary key. Returns the SQL that creates each again.
    pub fn drop_indexes(&mut self, table: &str) -> anyhow::Result<Vec<String>> {
        let indexes: Vec<(String, String)> = match self {
            Self::Sqlite(connection) => {
                let sql = "SELECT name, sql FROM sqlite_schema
                           WHERE type = 'index' AND tbl_name = $1 AND sql IS NOT NULL";
                let mut statement = connection.prepare(sql)?;
                let rows = statement.query_map([table], |row| Ok((row.get(0)?, row.get(1)?)))?;
                rows.collect::<Result<_, _>>()?
            }
            Self::Postgres(client) => {
                let sql = "SELECT indexname, indexdef FROM pg_indexes
                           WHERE tablename = $1 AND indexname NOT LIKE '%pkey'";
                let rows = client.query(sql, &[&table])?;
                rows.iter().map(|row| (row.get(0), row.get(1))).collect()
            }
        };

        let mut definitions = Vec::new();
        for (name, definition) in indexes {
            self.execute(&format!("DROP INDEX {name}"))?;
            definitions.push(definition);
        }
        Ok(definitions)
    }

    /// Runs `query` on the `source` database, and puts its rows into a new temporary table on this
    /// connection. Both databases must have the same backend and schema.
    pub fn import_rows(
        &mut self,
        table: &str,
        source: &Database,
        query: &str,
    ) -> anyhow::Result<()> {
        self.execute(&format!(
            "CREATE TEMPORARY TABLE {table} AS SELECT * FROM ({query}) AS shape LIMIT 0"
        ))?;

        let mut source_connection = source.connect()?;
        if let Self::Postgres(target) = self
            && let Self::Postgres(source_client) = &mut source_connection
        {
            let mut writer = target.copy_in(&format!("COPY {table} FROM STDIN"))?;
            let mut reader = source_client.copy_out(&format!("COPY ({query}) TO STDOUT"))?;
            std::io::copy(&mut reader, &mut writer)?;
            writer.flush()?;
            writer.finish()?;
            return self.execute(&format!("ANALYZE {table}"));
        }

        // On SQLite the rows pass through a table in the source file, which is attached here.
        source_connection.execute(&format!("CREATE TABLE exported AS {query}"))?;
        self.execute(&format!(
            "ATTACH '{}' AS other; INSERT INTO {table} SELECT * FROM exported; DETACH other",
            source.location
        ))
    }
}
