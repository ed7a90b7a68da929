//! Simple inserts, updates and deletes, whose SQL is built from the names of the rows' fields.
//!
//! A row is made with `fields![column: value, …]`. All rows of one call must have the same fields
//! in the same order. Names of tables and columns go into the SQL as they are, so they must come
//! from the source code and never from a caller.

use dueline_domain::Id;

use super::Tx;
use crate::{
    Error, Result,
    column::{Fields, by_id, fields},
};

impl Tx<'_> {
    /// Inserts rows, and returns their number.
    pub(crate) fn insert(&mut self, table: &str, rows: &[Fields]) -> Result<u64> {
        self.execute_each(&insert_sql(table, rows), &[], rows)
    }

    /// Inserts one row, and returns the id that the database gave it.
    pub(crate) fn insert_one(&mut self, table: &str, row: Fields) -> Result<Id> {
        let id = self.insert_returning_id(table, row, "")?;
        id.ok_or_else(|| Error::Failed(format!("no row was added to {table}")))
    }

    /// Like [`Self::insert_one`], but returns `None` if the row would violate a unique index. The
    /// transaction can then go on, which on PostgreSQL it couldn't after an error.
    pub(crate) fn insert_if_new(&mut self, table: &str, row: Fields) -> Result<Option<Id>> {
        self.insert_returning_id(table, row, "ON CONFLICT DO NOTHING")
    }

    fn insert_returning_id(
        &mut self,
        table: &str,
        row: Fields,
        on_conflict: &str,
    ) -> Result<Option<Id>> {
        let rows = [row];
        let sql = format!("{} {on_conflict} RETURNING id", insert_sql(table, &rows));
        let mut ids = self.query_each(&sql, &[], &rows, |row| row.get())?;
        Ok(ids.pop())
    }

    /// Inserts rows. Where a stored row has the same values in the `key` columns, which must have a
    /// unique index, its other fields are overwritten instead.
    pub(crate) fn upsert(&mut self, table: &str, key: &[&str], rows: &[Fields]) -> Result<()> {
        let insert = insert_sql(table, rows);
        let key_columns = key.join(", ");
        let assignments = assignments_sql(rows, key, "excluded");

        let sql = format!("{insert} ON CONFLICT ({key_columns}) DO UPDATE SET {assignments}");
        self.execute_each(&sql, &[], rows)?;
        Ok(())
    }

    /// Updates stored rows. The field `id` says which, and the other fields are the new values.
    pub(crate) fn update(&mut self, table: &str, rows: &[Fields]) -> Result<()> {
        let assignments = assignments_sql(rows, &["id"], "input");
        let sql =
            format!("UPDATE {table} SET {assignments} FROM input WHERE {table}.id = input.id");
        self.execute_each(&sql, &[], rows)?;
        Ok(())
    }

    /// Writes the fields of `row` to the stored row that has this id.
    pub(crate) fn update_one(&mut self, table: &str, id: Id, mut row: Fields) -> Result<()> {
        row.extend(fields![id: id]);
        self.update(table, &[row])
    }

    /// Deletes the rows in which `column` holds one of the ids.
    pub(crate) fn delete(
        &mut self,
        table: &str,
        column: &str,
        ids: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        let sql =
            format!("DELETE FROM {table} WHERE {table}.{column} IN (SELECT input.id FROM input)");
        self.execute_each(&sql, &[], &by_id(ids))?;
        Ok(())
    }
}

/// Returns a statement that inserts all the fields of `rows`, which are to be its input. The caller
/// can append `ON CONFLICT` and `RETURNING`.
pub(crate) fn insert_sql(table: &str, rows: &[Fields]) -> String {
    let names = field_names(rows);
    let columns = names.join(", ");
    let values = names.join(", input.");
    format!("INSERT INTO {table} ({columns}) SELECT input.{values} FROM input WHERE true")
}

/// Returns `a = source.a, b = source.b` and so on, for the fields that are not part of `key`.
fn assignments_sql(rows: &[Fields], key: &[&str], source: &str) -> String {
    let assignments: Vec<String> = field_names(rows)
        .into_iter()
        .filter(|name| !key.contains(name))
        .map(|name| format!("{name} = {source}.{name}"))
        .collect();
    assignments.join(", ")
}

fn field_names(rows: &[Fields]) -> Vec<&'static str> {
    match rows.first() {
        Some(row) => row.iter().map(|(name, _)| *name).collect(),
        None => Vec::new(),
    }
}
