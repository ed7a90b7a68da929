//! Helpers for this crate's tests: a database to run on, and a record of the SQL that reaches it.

use std::collections::HashSet;

use dueline_domain::Id;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::{Connection, Dialect, RowVisitor, Statement, translate};
use crate::{Access, Database, Result, Tx};

/// An empty database of the current format, which is removed with this value.
pub(crate) struct TestDatabase {
    // Fields are dropped in this order, so the database is closed before it is removed.
    pub database: Database,
    pub runtime: Runtime,
    _folder: Option<TempDir>,
    _on_server: Option<PostgresDatabase>,
}

impl TestDatabase {
    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("test.db");
        Self::open(path.to_str().unwrap(), Some(folder), None)
    }

    /// Creates a database on the server whose URL is in `DUELINE_TEST_POSTGRES`.
    pub fn postgres() -> Self {
        let on_server = PostgresDatabase::create();
        Self::open(&on_server.url(), None, Some(on_server))
    }

    fn open(location: &str, folder: Option<TempDir>, on_server: Option<PostgresDatabase>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        Self {
            database: runtime.block_on(Database::open(location)).unwrap(),
            runtime,
            _folder: folder,
            _on_server: on_server,
        }
    }

    /// Runs `work` in a transaction that may write, and waits for its outcome.
    pub fn write<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let transaction = self.database.run(Access::Write, work);
        self.runtime.block_on(transaction)
    }
}

/// A database on the PostgreSQL server for tests, which is dropped with this value.
struct PostgresDatabase {
    server_url: String,
    name: String,
}

impl PostgresDatabase {
    fn create() -> Self {
        let database = Self {
            server_url: std::env::var("DUELINE_TEST_POSTGRES")
                .expect("DUELINE_TEST_POSTGRES names a server, as it does under .ci/postgres"),
            name: format!("dueline_test_{:x}", rand::random::<u64>()),
        };
        database.run_on_server(&format!("CREATE DATABASE {}", database.name));
        database
    }

    fn url(&self) -> String {
        let has_options = self.server_url.contains('?');
        let separator = if has_options { '&' } else { '?' };
        format!("{}{separator}dbname={}", self.server_url, self.name)
    }

    fn run_on_server(&self, sql: &str) {
        let mut client = postgres::Client::connect(&self.server_url, postgres::NoTls).unwrap();
        client.batch_execute(sql).unwrap();
    }
}

impl Drop for PostgresDatabase {
    fn drop(&mut self) {
        self.run_on_server(&format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

/// Runs `work`, and returns the statements that it ran, as they were translated for the database.
pub(crate) fn statements_of<T>(
    tx: &mut Tx,
    work: impl FnOnce(&mut Tx) -> Result<T>,
) -> Result<Vec<String>> {
    let mut recorder = Recorder {
        connection: tx.connection(),
        statements: Vec::new(),
    };
    work(&mut Tx::new(&mut recorder))?;
    Ok(recorder.statements)
}

/// A connection that notes each statement, and passes it on to a real one.
struct Recorder<'a> {
    connection: &'a mut dyn Connection,
    statements: Vec<String>,
}

impl Recorder<'_> {
    fn record(&mut self, statement: &Statement) {
        let sql = match self.dialect() {
            Dialect::Sqlite => translate::for_sqlite(statement),
            Dialect::Postgres => translate::for_postgres(statement),
        };
        self.statements.push(sql);
    }
}

impl Connection for Recorder<'_> {
    fn dialect(&self) -> Dialect {
        self.connection.dialect()
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.statements.push(sql.to_owned());
        self.connection.script(sql)
    }

    fn execute(&mut self, statement: &Statement) -> Result<u64> {
        self.record(statement);
        self.connection.execute(statement)
    }

    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>> {
        self.record(statement);
        self.connection.execute_on_items(statement)
    }

    fn query(&mut self, statement: &Statement, visit: &mut RowVisitor) -> Result<()> {
        self.record(statement);
        self.connection.query(statement, visit)
    }
}
