use std::collections::HashSet;

use dueline_domain::{Id, Refusal};
use serde::de::DeserializeOwned;

use crate::{
    Result,
    column::{Cell, Fields, FromCell, Json, Value, by_id, fields},
};

/// An open transaction. Only this crate can run SQL on it.
///
/// Statements are written in the SQL that both databases share, with these additions:
///
/// - A trailing `FOR UPDATE`, with or without `SKIP LOCKED`, is dropped for SQLite, which has one writer.
/// - A statement can be run for each of many rows, whose fields it names as `input.field`. A write says `FROM input`,
///   a delete `USING input`, and an insert `SELECT … FROM input WHERE true`.
///   PostgreSQL gets the rows as arrays in one round trip; SQLite runs one prepared statement in a loop.
///
/// A column that is written as `org + 0` is hidden from the planners, so that they take the index of another condition.
pub struct Tx<'c> {
    connection: &'c mut dyn Connection,
    holds_up_others: &'c dyn Fn() -> bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

pub(crate) struct Statement<'a> {
    pub sql: &'a str,
    pub params: &'a [Value<'a>],
    /// Never empty. Each row has the same fields.
    pub input: Option<&'a [Fields<'a>]>,
}

pub(crate) trait Connection {
    fn dialect(&self) -> Dialect;

    /// Runs several statements that take no parameters.
    fn script(&mut self, sql: &str) -> Result<()>;

    /// Answers how many rows were changed.
    fn execute(&mut self, statement: &Statement) -> Result<u64>;

    /// Runs a write whose input has the field `id`, and answers the ids of the rows of `items` that it changed.
    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>>;

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()>;
}

pub(crate) trait Cells {
    fn cell(&self, index: usize) -> Result<Cell<'_>>;
}

/// A row of a result, read from left to right.
pub(crate) struct Row<'a> {
    cells: &'a dyn Cells,
    index: usize,
}

impl Row<'_> {
    pub fn get<T: FromCell>(&mut self) -> Result<T> {
        self.index += 1;
        T::from_cell(self.cells.cell(self.index - 1)?)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.get().map(|Json(value)| value)
    }

    pub fn optional_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        Ok(self.get::<Option<_>>()?.map(|Json(value)| value))
    }
}

impl<'c> Tx<'c> {
    pub(crate) fn new(connection: &'c mut dyn Connection) -> Self {
        Self {
            connection,
            holds_up_others: &|| true,
        }
    }

    pub(crate) fn watching(self, holds_up_others: &'c dyn Fn() -> bool) -> Self {
        Self {
            holds_up_others,
            ..self
        }
    }

    /// Whether someone may be waiting for this transaction to end. Long work goes on only while nobody is, because
    /// SQLite writes each page once per commit, and a few large commits cost far less than many small ones.
    pub fn holds_up_others(&self) -> bool {
        (self.holds_up_others)()
    }

    /// The same transaction, for a shorter while.
    pub fn reborrow(&mut self) -> Tx<'_> {
        Tx {
            connection: self.connection,
            holds_up_others: self.holds_up_others,
        }
    }

    /// Locks something that has no row, until the transaction ends. SQLite's one writer has no need to.
    pub(crate) fn lock_name(&mut self, name: &str, alone: bool) -> Result<()> {
        let sql = format!(
            "SELECT pg_advisory_xact_lock{}(hashtextextended($1, 0))",
            if alone { "" } else { "_shared" }
        );
        match self.dialect() {
            Dialect::Sqlite => Ok(()),
            Dialect::Postgres => self
                .execute(&sql, &[Value::Text(Some(name.into()))])
                .map(drop),
        }
    }

    /// An expression for the database's own time, which all nodes share.
    pub(crate) fn clock(&self) -> &'static str {
        match self.dialect() {
            Dialect::Sqlite => "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
            Dialect::Postgres => "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
        }
    }

    /// Lifts the limit on how long this transaction may pause between two statements.
    pub(crate) fn take_its_time(&mut self) -> Result<()> {
        match self.dialect() {
            Dialect::Sqlite => Ok(()),
            Dialect::Postgres => self.script(
                "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL tcp_user_timeout = 0",
            ),
        }
    }

    /// Hands over the rows one by one, without keeping them.
    pub(crate) fn stream(
        &mut self,
        sql: &str,
        mut visit: impl FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()> {
        self.connection.query(
            &Statement {
                sql,
                params: &[],
                input: None,
            },
            &mut visit,
        )
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.connection.dialect()
    }

    pub(crate) fn script(&mut self, sql: &str) -> Result<()> {
        self.connection.script(sql)
    }

    pub(crate) fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        self.connection.execute(&checked(sql, params, None)?)
    }

    pub(crate) fn execute_each(
        &mut self,
        sql: &str,
        params: &[Value],
        input: &[Fields],
    ) -> Result<u64> {
        if input.is_empty() {
            Ok(0)
        } else {
            self.connection.execute(&checked(sql, params, Some(input))?)
        }
    }

    pub(crate) fn execute_on_items(&mut self, sql: &str, input: &[Fields]) -> Result<HashSet<Id>> {
        if input.is_empty() {
            Ok(HashSet::new())
        } else {
            self.connection
                .execute_on_items(&checked(sql, &[], Some(input))?)
        }
    }

    pub(crate) fn query<T>(
        &mut self,
        sql: &str,
        params: &[Value],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.collect(&checked(sql, params, None)?, read)
    }

    pub(crate) fn query_each<T>(
        &mut self,
        sql: &str,
        params: &[Value],
        input: &[Fields],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        if input.is_empty() {
            Ok(Vec::new())
        } else {
            self.collect(&checked(sql, params, Some(input))?, read)
        }
    }

    pub(crate) fn first<T>(
        &mut self,
        sql: &str,
        params: &[Value],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.query(sql, params, read)?.into_iter().next())
    }

    /// The single value of a statement that always answers one.
    pub(crate) fn value<T: FromCell>(&mut self, sql: &str, params: &[Value]) -> Result<T> {
        self.first(sql, params, |row| row.get())?
            .ok_or_else(|| crate::Error::Failed(format!("no row from: {sql}")))
    }

    pub(crate) fn insert(&mut self, table: &str, rows: &[Fields]) -> Result<u64> {
        self.execute_each(&insert_sql(table, rows), &[], rows)
    }

    /// Inserts one row, and answers the id that the database gave it.
    pub(crate) fn insert_one(&mut self, table: &str, row: Fields) -> Result<Id> {
        self.insert_returning(table, row, "")?
            .ok_or_else(|| crate::Error::Failed(format!("no row was added to {table}")))
    }

    /// The same, unless a unique index is in the way. The transaction can then go on.
    pub(crate) fn insert_if_new(&mut self, table: &str, row: Fields) -> Result<Option<Id>> {
        self.insert_returning(table, row, "ON CONFLICT DO NOTHING")
    }

    fn insert_returning(&mut self, table: &str, row: Fields, clause: &str) -> Result<Option<Id>> {
        let rows = [row];
        let sql = format!("{} {clause} RETURNING id", insert_sql(table, &rows));
        Ok(self.query_each(&sql, &[], &rows, |row| row.get())?.pop())
    }

    /// Inserts rows, and writes over those that are there under the same `key`.
    pub(crate) fn upsert(&mut self, table: &str, key: &[&str], rows: &[Fields]) -> Result<()> {
        let (insert, set) = (insert_sql(table, rows), assignments(rows, key, "excluded"));
        let sql = format!(
            "{insert} ON CONFLICT ({}) DO UPDATE SET {set}",
            key.join(", ")
        );
        self.execute_each(&sql, &[], rows).map(drop)
    }

    /// Writes the other fields of rows that have an `id`.
    pub(crate) fn update(&mut self, table: &str, rows: &[Fields]) -> Result<()> {
        let set = assignments(rows, &["id"], "input");
        self.execute_each(
            &format!("UPDATE {table} SET {set} FROM input WHERE {table}.id = input.id"),
            &[],
            rows,
        )
        .map(drop)
    }

    pub(crate) fn update_one(&mut self, table: &str, id: Id, row: Fields) -> Result<()> {
        self.update(table, &[[row, fields![id: id]].concat()])
    }

    /// Removes the rows that have one of the ids in a column.
    pub(crate) fn delete(
        &mut self,
        table: &str,
        column: &str,
        ids: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        let sql =
            format!("DELETE FROM {table} WHERE {table}.{column} IN (SELECT input.id FROM input)");
        self.execute_each(&sql, &[], &by_id(ids)).map(drop)
    }

    fn collect<T>(
        &mut self,
        statement: &Statement,
        mut read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.connection.query(statement, &mut |cells| {
            read(&mut Row { cells, index: 0 }).map(|row| rows.push(row))
        })?;
        Ok(rows)
    }
}

/// An insert of all the fields of `rows`, to which `ON CONFLICT` and `RETURNING` can be added.
pub(crate) fn insert_sql(table: &str, rows: &[Fields]) -> String {
    let names = Vec::from_iter(names(rows));
    format!(
        "INSERT INTO {table} ({}) SELECT input.{} FROM input WHERE true",
        names.join(", "),
        names.join(", input.")
    )
}

fn names(rows: &[Fields]) -> impl Iterator<Item = &'static str> {
    rows.iter().take(1).flatten().map(|(name, _)| *name)
}

/// Sets each field outside the key from the same field of `source`.
fn assignments(rows: &[Fields], key: &[&str], source: &str) -> String {
    let others = names(rows).filter(|name| !key.contains(name));
    Vec::from_iter(others.map(|name| format!("{name} = {source}.{name}"))).join(", ")
}

/// PostgreSQL can't hold a NUL in text. Both databases refuse it, so that they behave alike.
fn checked<'a>(
    sql: &'a str,
    params: &'a [Value],
    input: Option<&'a [Fields]>,
) -> Result<Statement<'a>> {
    let mut values = params.iter().chain(
        input
            .into_iter()
            .flatten()
            .flatten()
            .map(|(_, value)| value),
    );
    if values.any(|value| matches!(value, Value::Text(Some(text)) if text.contains('\0'))) {
        return Err(Refusal::invalid("", "text must not hold a NUL character").into());
    }
    Ok(Statement { sql, params, input })
}
