use postgres::{NoTls, SimpleQueryMessage};
use tempfile::TempDir;

/// An empty database that is removed with this value.
pub struct TestDatabase {
    pub location: String,
    pub folder: TempDir,
    /// The server's URL and the database's name.
    postgres: Option<(String, String)>,
}

impl TestDatabase {
    pub fn new() -> Self {
        let Ok(server) = std::env::var("DUELINE_TEST_POSTGRES") else {
            return Self::sqlite();
        };
        let name = format!("dueline_test_{:x}", rand::random::<u64>());
        postgres::Client::connect(&server, NoTls)
            .unwrap()
            .batch_execute(&format!("CREATE DATABASE {name}"))
            .unwrap();
        let location = format!(
            "{server}{}dbname={name}",
            if server.contains('?') { '&' } else { '?' }
        );
        Self {
            location,
            folder: TempDir::new().unwrap(),
            postgres: Some((server, name)),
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

    pub fn is_shared(&self) -> bool {
        self.postgres.is_some()
    }

    pub fn run(&self, script: &str) {
        match self.is_shared() {
            true => postgres::Client::connect(&self.location, NoTls)
                .unwrap()
                .batch_execute(script)
                .unwrap(),
            false => rusqlite::Connection::open(&self.location)
                .unwrap()
                .execute_batch(script)
                .unwrap(),
        }
    }

    /// Runs SQL behind Dueline's back, and answers the first column, which must be text.
    pub fn query(&self, sql: &str) -> Vec<String> {
        if self.is_shared() {
            let messages = postgres::Client::connect(&self.location, NoTls)
                .unwrap()
                .simple_query(sql)
                .unwrap();
            let first_cell = |message| {
                if let SimpleQueryMessage::Row(row) = message {
                    row.get(0).map(str::to_owned)
                } else {
                    None
                }
            };
            return messages.into_iter().filter_map(first_cell).collect();
        }
        let connection = rusqlite::Connection::open(&self.location).unwrap();
        connection
            .prepare(sql)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    }

    /// Every row of every table that both databases have, in a form in which they are alike.
    pub fn rows(&self) -> Vec<String> {
        let (tables, columns, cell) = match self.is_shared() {
            true => (
                "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
                "SELECT column_name || ' ' || data_type FROM information_schema.columns WHERE table_name = '?'
                 ORDER BY ordinal_position",
                ["encode(?, 'hex')", "(?::int)::text"],
            ),
            false => (
                "SELECT name FROM sqlite_schema WHERE type = 'table'",
                "SELECT name || ' ' || type FROM pragma_table_info('?')",
                ["", ""],
            ),
        };
        let text = |column: &String| match column.split_once(' ').unwrap() {
            (name, "bytea") => cell[0].replace('?', name),
            (name, "boolean") => cell[1].replace('?', name),
            (name, _) if self.is_shared() => format!("{name}::text"),
            (name, _) => format!("iif(typeof({name}) = 'blob', lower(hex({name})), {name})"),
        };
        let rows_of = |table: String| {
            let cells = Vec::from_iter(
                self.query(&columns.replace('?', &table))
                    .iter()
                    .map(|column| format!("coalesce({}, 'none')", text(column))),
            );
            self.query(&format!(
                "SELECT '{table} ' || {} FROM {table}",
                cells.join(" || '|' || ")
            ))
        };
        let is_copied = |table: &String| {
            !["nodes", "leases", "item_ids", "sqlite_sequence"].contains(&table.as_str())
        };
        let mut rows: Vec<_> = self
            .query(tables)
            .into_iter()
            .filter(is_copied)
            .flat_map(rows_of)
            .collect();
        rows.sort();
        rows
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        if let Some((server, name)) = &self.postgres {
            postgres::Client::connect(server, NoTls)
                .unwrap()
                .batch_execute(&format!("DROP DATABASE {name} WITH (FORCE)"))
                .unwrap();
        }
    }
}
