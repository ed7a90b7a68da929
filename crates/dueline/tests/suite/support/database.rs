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
        let Ok(server) = std::env::var("DUELINE_TEST_POSTGRES") else { return Self::sqlite() };
        let name = format!("dueline_test_{:x}", rand::random::<u64>());
        postgres::Client::connect(&server, NoTls).unwrap().batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
        let location = format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' });
        Self { location, folder: TempDir::new().unwrap(), postgres: Some((server, name)) }
    }

    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self { location: folder.path().join("test.db").to_str().unwrap().to_owned(), folder, postgres: None }
    }

    pub fn is_shared(&self) -> bool {
        self.postgres.is_some()
    }

    /// Runs SQL behind Dueline's back, and answers the first column, which must be text.
    pub fn query(&self, sql: &str) -> Vec<String> {
        if self.is_shared() {
            let messages = postgres::Client::connect(&self.location, NoTls).unwrap().simple_query(sql).unwrap();
            let first_cell =
                |message| if let SimpleQueryMessage::Row(row) = message { row.get(0).map(str::to_owned) } else { None };
            return messages.into_iter().filter_map(first_cell).collect();
        }
        let connection = rusqlite::Connection::open(&self.location).unwrap();
        connection.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// The running totals must be what counting the items gives.
    pub fn assert_totals_hold(&self) {
        let counted = self.query(
            "SELECT place || ' ' || lane || ' ' || count(*) || ' ' || sum(CASE WHEN movable THEN 1 ELSE 0 END)
             FROM items WHERE place IS NOT NULL GROUP BY org, place, lane ORDER BY org, place, lane",
        );
        let kept = self.query(
            "SELECT place || ' ' || lane || ' ' || items || ' ' || movable
             FROM tallies WHERE items <> 0 OR seconds <> 0 ORDER BY org, place, lane",
        );
        assert_eq!(kept, counted);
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
