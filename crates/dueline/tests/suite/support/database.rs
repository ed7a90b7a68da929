//! A throwaway database for each test, and direct access to it that bypasses Dueline.

use postgres::{NoTls, SimpleQueryMessage};
use tempfile::TempDir;

/// Has a folder for each stored format. In it are a database as SQL for both dialects, and what the
/// API returned on that database.
pub const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/formats");

/// The tables that a backup or a copy leaves out, or that only one of the databases has.
const UNCOPIED_TABLES: [&str; 4] = ["nodes", "leases", "item_ids", "sqlite_sequence"];

/// A database that is removed when this value is dropped.
pub struct TestDatabase {
    pub location: String,
    /// Holds the SQLite file, and any other files of the test.
    pub folder: TempDir,
    postgres: Option<PostgresDatabase>,
}

struct PostgresDatabase {
    server_url: String,
    name: String,
}

impl TestDatabase {
    /// Creates an empty database: on PostgreSQL if `DUELINE_TEST_POSTGRES` is set, else on SQLite.
    pub fn new() -> Self {
        let Ok(server_url) = std::env::var("DUELINE_TEST_POSTGRES") else {
            return Self::sqlite();
        };

        let name = format!("dueline_test_{:x}", rand::random::<u64>());
        run_on_postgres(&server_url, &format!("CREATE DATABASE {name}"));

        let separator = if server_url.contains('?') { '&' } else { '?' };
        Self {
            location: format!("{server_url}{separator}dbname={name}"),
            folder: TempDir::new().unwrap(),
            postgres: Some(PostgresDatabase { server_url, name }),
        }
    }

    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            location: folder.path().join("test.db").to_str().unwrap().to_owned(),
            folder,
            postgres: None,
        }
    }

    /// Creates a database from the dump of a format in [`FORMATS`].
    pub fn in_format(format: &str) -> Self {
        let database = Self::new();
        let dialect = if database.is_shared() {
            "postgres"
        } else {
            "sqlite"
        };

        let dump = std::fs::read_to_string(format!("{FORMATS}/{format}/{dialect}.sql")).unwrap();
        database.run(&dump);
        database
    }

    /// Returns whether this is PostgreSQL, which several nodes can share.
    pub fn is_shared(&self) -> bool {
        self.postgres.is_some()
    }

    /// Opens a connection to PostgreSQL, as a host application would have one.
    pub fn connect(&self) -> postgres::Client {
        postgres::Client::connect(&self.location, postgres::NoTls).unwrap()
    }

    /// Runs one or more SQL statements.
    pub fn run(&self, script: &str) {
        if self.is_shared() {
            run_on_postgres(&self.location, script);
        } else {
            let connection = rusqlite::Connection::open(&self.location).unwrap();
            connection.execute_batch(script).unwrap();
        }
    }

    /// Runs one SQL statement and returns its first column, which must be text.
    pub fn query(&self, sql: &str) -> Vec<String> {
        if self.is_shared() {
            query_postgres(&self.location, sql)
        } else {
            query_sqlite(&self.location, sql)
        }
    }

    /// Returns every row of every table that is copied, as text that is the same on both databases.
    pub fn rows(&self) -> Vec<String> {
        let mut rows = Vec::new();
        for table in self.tables() {
            if UNCOPIED_TABLES.contains(&table.as_str()) {
                continue;
            }

            let mut cells = Vec::new();
            for column in self.columns(&table) {
                let (name, data_type) = column.split_once(' ').unwrap();
                let text = self.cast_to_text(name, data_type);
                cells.push(format!("coalesce({text}, 'none')"));
            }

            let row = cells.join(" || '|' || ");
            rows.extend(self.query(&format!("SELECT '{table} ' || {row} FROM {table}")));
        }

        rows.sort();
        rows
    }

    fn tables(&self) -> Vec<String> {
        if self.is_shared() {
            self.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        } else {
            self.query("SELECT name FROM sqlite_schema WHERE type = 'table'")
        }
    }

    /// Returns the name and the type of each column of a table, with a space between them.
    fn columns(&self, table: &str) -> Vec<String> {
        let sql = if self.is_shared() {
            format!(
                "SELECT column_name || ' ' || data_type FROM information_schema.columns
                 WHERE table_name = '{table}' ORDER BY ordinal_position"
            )
        } else {
            format!("SELECT name || ' ' || type FROM pragma_table_info('{table}')")
        };
        self.query(&sql)
    }

    /// Returns an SQL expression for a column as text. Bytes become hex, and booleans 0 or 1.
    fn cast_to_text(&self, name: &str, data_type: &str) -> String {
        if !self.is_shared() {
            return format!("iif(typeof({name}) = 'blob', lower(hex({name})), {name})");
        }
        match data_type {
            "bytea" => format!("encode({name}, 'hex')"),
            "boolean" => format!("({name}::int)::text"),
            _ => format!("{name}::text"),
        }
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        if let Some(PostgresDatabase { server_url, name }) = &self.postgres {
            run_on_postgres(server_url, &format!("DROP DATABASE {name} WITH (FORCE)"));
        }
    }
}

fn run_on_postgres(url: &str, script: &str) {
    let mut client = postgres::Client::connect(url, NoTls).unwrap();
    client.batch_execute(script).unwrap();
}

fn query_postgres(url: &str, sql: &str) -> Vec<String> {
    let mut client = postgres::Client::connect(url, NoTls).unwrap();

    let mut cells = Vec::new();
    for message in client.simple_query(sql).unwrap() {
        if let SimpleQueryMessage::Row(row) = message
            && let Some(cell) = row.get(0)
        {
            cells.push(cell.to_owned());
        }
    }
    cells
}

fn query_sqlite(path: &str, sql: &str) -> Vec<String> {
    let connection = rusqlite::Connection::open(path).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    let cells = statement.query_map([], |row| row.get(0)).unwrap();
    cells.map(Result::unwrap).collect()
}
