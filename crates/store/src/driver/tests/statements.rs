//! Each form of the shared SQL has the same effect on both databases, once it is translated.

use dueline_domain::Id;

use crate::{
    Error, Result, Tx,
    column::{by_id, fields, params},
    driver::testing::TestDatabase,
};

#[test]
fn each_form_of_statement_runs_on_sqlite() {
    each_form_of_statement_runs(&TestDatabase::sqlite());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_each_form_of_statement_runs() {
    each_form_of_statement_runs(&TestDatabase::postgres());
}

fn each_form_of_statement_runs(database: &TestDatabase) {
    let outcome = database.write(|tx| {
        tx.script(
            "CREATE TABLE notes (id BIGINT PRIMARY KEY, body TEXT, pinned BOOLEAN, scan BYTEA)",
        )?;
        values_of_each_type_come_back(tx)?;
        writes_change_only_the_rows_of_their_input(tx)?;
        a_limit_applies_to_each_row_of_the_input(tx)
    });
    outcome.unwrap();

    let duplicate = database.write(|tx| tx.insert("notes", &[fields![id: Id(1)]]));
    assert!(matches!(duplicate, Err(Error::Duplicate)), "{duplicate:?}");

    let with_nul = database.write(|tx| tx.insert("notes", &[fields![id: Id(9), body: "a\0b"]]));
    assert!(matches!(with_nul, Err(Error::Refused(_))), "{with_nul:?}");
}

/// Leaves the notes 1 and 2.
fn values_of_each_type_come_back(tx: &mut Tx) -> Result<()> {
    // The translation must leave such text alone when it is a value.
    let text = "it's $1 FROM input.id, {\"ü\"} FOR UPDATE";
    let bytes: &[u8] = &[0, 255];
    let rows = [
        fields![id: Id(1), body: text, pinned: true, scan: bytes],
        fields![id: Id(2), body: None::<&str>, pinned: None::<bool>, scan: None::<&[u8]>],
    ];
    assert_eq!(tx.insert("notes", &rows)?, 2);

    let sql = "SELECT body, pinned, scan FROM notes ORDER BY id FOR UPDATE SKIP LOCKED";
    let stored = tx.query(sql, &[], |row| {
        let body: Option<String> = row.get()?;
        let pinned: Option<bool> = row.get()?;
        let scan: Option<Vec<u8>> = row.get()?;
        Ok((body, pinned, scan))
    })?;
    let first = (Some(text.to_owned()), Some(true), Some(bytes.to_vec()));
    assert_eq!(stored, [first, (None, None, None)]);
    Ok(())
}

/// Leaves the notes 1, 2 and 3.
fn writes_change_only_the_rows_of_their_input(tx: &mut Tx) -> Result<()> {
    let rows = [
        fields![id: Id(2), body: "b"],
        fields![id: Id(3), body: "c"],
        fields![id: Id(4), body: "d"],
        fields![id: Id(5), body: "e"],
    ];
    tx.upsert("notes", &["id"], &rows)?;
    tx.update_one("notes", Id(1), fields![body: "a"])?;
    assert_eq!(tx.insert_if_new("notes", fields![id: Id(1)])?, None);
    assert_eq!(bodies(tx)?, ["a", "b", "c", "d", "e"]);

    tx.delete("notes", "id", [Id(5), Id(6)])?;
    let sql = "DELETE FROM notes USING input WHERE notes.id = input.id AND body = $1";
    let deleted = tx.execute_each(sql, params!["d"], &by_id([Id(3), Id(4)]))?;
    assert_eq!(deleted, 1);
    assert_eq!(bodies(tx)?, ["a", "b", "c"]);
    Ok(())
}

fn a_limit_applies_to_each_row_of_the_input(tx: &mut Tx) -> Result<()> {
    let sql = "SELECT id FROM notes WHERE id > input.id ORDER BY id LIMIT $1";
    let input = by_id([Id(1), Id(2), Id(3)]);

    let mut following: Vec<Id> = tx.query_each(sql, params![1_i64], &input, |row| row.get())?;
    following.sort();
    assert_eq!(following, [Id(2), Id(3)]);
    Ok(())
}

fn bodies(tx: &mut Tx) -> Result<Vec<String>> {
    tx.query("SELECT body FROM notes ORDER BY id", &[], |row| row.get())
}
