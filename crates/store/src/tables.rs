//! The registry of all tables. Backups, copies and the consistency check go by it.
//!
//! When a migration adds a table, add it to [`TABLES`]. A test fails until that has been done.

use crate::check::rules::{self, Rule};

/// Every table, each after those that its foreign keys refer to.
pub(crate) const TABLES: &[Table] = &[
    Table::new("organisations"),
    Table::new("settings"),
    Table::new("setting_versions"),
    Table::new("accounts"),
    Table::new("sign_in_attempts"),
    Table::new("credentials"),
    Table::new("idempotency_keys"),
    Table::new("absences"),
    Table::new("items").checked_by(rules::ITEMS),
    Table::new("finished_items"),
    Table::new("item_words").checked_by(rules::ITEM_WORDS),
    Table::new("results"),
    Table::new("orders"),
    Table::new("item_data"),
    Table::new("history"),
    Table::new("tallies").checked_by(rules::TALLIES),
    Table::new("lanes"),
    Table::new("manager_runs"),
    Table::new("imports"),
    Table::new("import_rows"),
    Table::new("releases").checked_by(rules::RELEASES),
    Table::new("follow_ups"),
    Table::new("proposals"),
    Table::new("job_agendas").checked_by(rules::JOB_AGENDAS),
    Table::new("job_runs"),
    Table::new("job_output"),
    Table::new("alerts"),
    Table::new("outbox"),
    Table::new("queues").checked_by(rules::QUEUES),
    Table::new("requests"),
    Table::new("request_turns"),
    Table::new("request_ends").checked_by(rules::REQUEST_ENDS),
    Table::new("event_groups"),
    Table::new("batches"),
    Table::new("executions").checked_by(rules::EXECUTIONS),
    Table::new("suspensions"),
    // These describe running servers, of which a copy has none.
    Table::new("nodes").not_copied(),
    Table::new("leases").not_copied(),
    // The target of a copy has had its own migrations.
    Table::new("dueline_migrations").not_copied(),
    // On PostgreSQL this is a sequence, so a copy sends its value apart from the rows.
    Table::new("item_ids").not_copied(),
];

/// A table, with what the operations on the whole database need to know about it.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    pub name: &'static str,
    /// Whether backups and copies include its rows.
    pub is_copied: bool,
    /// The rules by which `dueline check` tests its rows.
    pub rules: &'static [Rule],
}

impl Table {
    /// Describes a table that is copied, and that has no rules.
    const fn new(name: &'static str) -> Self {
        Self {
            name,
            is_copied: true,
            rules: &[],
        }
    }

    const fn not_copied(self) -> Self {
        Self {
            is_copied: false,
            ..self
        }
    }

    const fn checked_by(self, rules: &'static [Rule]) -> Self {
        Self { rules, ..self }
    }
}

/// Returns the names of the tables that a backup or a copy includes, in the order of [`TABLES`].
pub(crate) fn copied() -> impl DoubleEndedIterator<Item = &'static str> {
    TABLES
        .iter()
        .filter(|table| table.is_copied)
        .map(|table| table.name)
}

#[cfg(test)]
mod tests {
    use super::TABLES;
    use crate::{Tx, migrate};

    /// Runs a query on an empty database of the current format, and returns its first column.
    fn query_schema(sql: &str) -> Vec<String> {
        let mut connection = rusqlite::Connection::open_in_memory().unwrap();
        let mut tx = Tx::new(&mut connection);
        migrate::run(&mut tx).unwrap();
        tx.query(sql, &[], |row| row.get()).unwrap()
    }

    #[test]
    fn the_registry_names_each_table_of_the_schema_once() {
        let in_schema = query_schema(
            "SELECT name FROM sqlite_schema
             WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name",
        );

        let mut registered: Vec<&str> = TABLES.iter().map(|table| table.name).collect();
        registered.sort_unstable();
        assert_eq!(registered, in_schema);
    }

    #[test]
    fn each_table_comes_after_those_that_it_refers_to() {
        for (position, table) in TABLES.iter().enumerate() {
            let sql = format!(
                "SELECT \"table\" FROM pragma_foreign_key_list('{}')",
                table.name
            );
            for parent in query_schema(&sql) {
                let is_earlier = TABLES[..position].iter().any(|other| other.name == parent);
                assert!(is_earlier, "{} must come after {parent}", table.name);
            }
        }
    }
}
