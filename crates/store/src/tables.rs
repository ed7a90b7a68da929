//! The registry of all tables. Backups, copies and the consistency check go by it, and it states
//! how long each table keeps its rows.
//!
//! When a migration adds a table, add it to [`TABLES`]. A test fails until that has been done.

use Retention::{ByHousekeeping, BySetting, Forever, WhileInUse};

use crate::check::rules::{self, Rule};

/// Every table, each after those that its foreign keys refer to.
pub(crate) const TABLES: &[Table] = &[
    Table::new("organisations", Forever),
    Table::new("settings", WhileInUse),
    Table::new("setting_versions", Forever),
    Table::new("accounts", WhileInUse),
    Table::new("sign_in_attempts", ByHousekeeping),
    Table::new("credentials", ByHousekeeping),
    Table::new("idempotency_keys", ByHousekeeping),
    Table::new("absences", Forever),
    Table::new("items", WhileInUse).checked_by(rules::ITEMS),
    Table::new("finished_items", BySetting),
    Table::new("item_words", BySetting).checked_by(rules::ITEM_WORDS),
    Table::new("unindexed_items", WhileInUse),
    Table::new("customer_words", WhileInUse),
    Table::new("results", Forever),
    Table::new("work_times", ByHousekeeping),
    Table::new("arrivals", ByHousekeeping),
    Table::new("orders", BySetting),
    Table::new("item_data", BySetting),
    Table::new("files", ByHousekeeping).checked_by(rules::FILES),
    Table::new("file_pieces", ByHousekeeping),
    Table::new("attachments", BySetting).checked_by(rules::ATTACHMENTS),
    Table::new("mails", BySetting),
    Table::new("mailboxes", WhileInUse),
    Table::new("history", BySetting).checked_by(rules::HISTORY),
    Table::new("history_seals", Forever),
    Table::new("unsealed_entries", WhileInUse),
    Table::new("tallies", WhileInUse).checked_by(rules::TALLIES),
    Table::new("lanes", WhileInUse),
    Table::new("manager_runs", ByHousekeeping),
    Table::new("imports", Forever),
    Table::new("import_rows", WhileInUse),
    Table::new("import_skips", Forever),
    Table::new("import_mappings", Forever),
    Table::new("releases", BySetting).checked_by(rules::RELEASES),
    Table::new("follow_ups", WhileInUse),
    Table::new("proposals", WhileInUse),
    Table::new("job_agendas", WhileInUse).checked_by(rules::JOB_AGENDAS),
    Table::new("job_runs", ByHousekeeping),
    Table::new("job_output", ByHousekeeping),
    Table::new("alerts", WhileInUse),
    Table::new("notifications", ByHousekeeping),
    Table::new("outbox", WhileInUse),
    Table::new("queues", WhileInUse).checked_by(rules::QUEUES),
    Table::new("requests", ByHousekeeping),
    Table::new("request_turns", WhileInUse).checked_by(rules::DELIVERIES),
    Table::new("request_ends", ByHousekeeping).checked_by(rules::REQUEST_ENDS),
    Table::new("request_inbox", WhileInUse),
    Table::new("events", ByHousekeeping),
    Table::new("feeds", Forever).checked_by(rules::FEEDS),
    Table::new("event_groups", ByHousekeeping),
    Table::new("batches", ByHousekeeping),
    Table::new("executions", ByHousekeeping).checked_by(rules::EXECUTIONS),
    Table::new("suspensions", WhileInUse),
    // These describe running servers, of which a copy has none.
    Table::new("nodes", WhileInUse).not_copied(),
    Table::new("dead_nodes", ByHousekeeping).not_copied(),
    Table::new("leases", WhileInUse).not_copied(),
    // The target of a copy has had its own migrations.
    Table::new("dueline_migrations", Forever).not_copied(),
    // On PostgreSQL this is a sequence, so a copy sends its value apart from the rows.
    Table::new("item_ids", Forever).not_copied(),
];

/// A table, with what the operations on the whole database need to know about it.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    pub name: &'static str,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "a test compares it with what is purged")
    )]
    pub retention: Retention,
    /// Whether backups and copies include its rows.
    pub is_copied: bool,
    /// The rules by which `dueline check` tests its rows.
    pub rules: &'static [Rule],
}

/// What keeps a table from growing without end.
///
/// The deletes themselves are beside each table's other queries, because which rows are old depends
/// on the rows of other tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retention {
    /// No row is deleted because of its age.
    Forever,
    /// A row is deleted when what it describes has ended, been removed or moved to another table.
    WhileInUse,
    /// The balancer deletes the rows of finished work after the setting `balancing.retention`.
    BySetting,
    /// The engine's housekeeping loop deletes old rows.
    ByHousekeeping,
}

impl Table {
    /// Describes a table that is copied, and that has no rules.
    const fn new(name: &'static str, retention: Retention) -> Self {
        Self {
            name,
            retention,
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
    use std::collections::BTreeSet;

    use dueline_domain::Id;
    use jiff::Timestamp;

    use super::{Retention, TABLES};
    use crate::{
        Tx,
        driver::testing::{TestDatabase, statements_of},
        migrate,
        release::releases,
        worklist::{archive, orders},
    };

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

    #[test]
    fn the_retention_setting_purges_the_tables_that_are_registered_for_it() {
        let statements = TestDatabase::sqlite().write(|tx| {
            tx.script(
                "INSERT INTO finished_items (id, org, entity, finished_at, words)
                 VALUES (1, 1, 'hamburg', 0, ' word');
                 INSERT INTO history (org, item, at, event) VALUES (1, 1, 0, 'created');
                 INSERT INTO unsealed_entries VALUES (1)",
            )?;
            statements_of(tx, |tx| {
                archive::purge_as_of(tx, Id(1), Timestamp::MAX, Timestamp::MAX, 10)?;
                releases::purge(tx, Id(1), Timestamp::MAX, 10)?;
                orders::purge(tx, Id(1), Timestamp::MAX, 10)
            })
        });

        let statements = statements.unwrap();
        let purged: BTreeSet<&str> = statements
            .iter()
            .filter_map(|sql| sql.strip_prefix("DELETE FROM ")?.split_whitespace().next())
            .filter(|table| *table != "unsealed_entries")
            .collect();
        let registered: BTreeSet<&str> = TABLES
            .iter()
            .filter(|table| table.retention == Retention::BySetting)
            .map(|table| table.name)
            .collect();
        assert_eq!(purged, registered);
    }
}
