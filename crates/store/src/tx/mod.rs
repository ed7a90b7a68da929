//! The transaction on which every query of this crate runs, whichever database is behind it.

mod row;
mod writes;

use std::collections::HashSet;

use dueline_domain::{Id, Refusal};
pub(crate) use row::Row;
pub(crate) use writes::insert_sql;

pub(crate) use crate::driver::Dialect;
use crate::{
    Error, Result,
    column::{Fields, FromCell, Value, params},
    driver::{Cells, Connection, Statement},
};

/// An open transaction. Only this crate can run SQL on it.
///
/// Statements are written in the SQL that both databases share, with parameters `$1`, `$2` and so
/// on. The drivers translate two additions:
///
/// - A trailing `FOR UPDATE`, with or without `SKIP LOCKED`, is dropped for SQLite, which has one
///   writer.
/// - A statement can be run for each of many rows, its *input*, whose fields it names as
///   `input.field`. PostgreSQL gets all rows as arrays in one round trip, and SQLite runs one
///   prepared statement in a loop. The forms are:
///
/// ```sql
/// SELECT title FROM items WHERE id = input.id
/// INSERT INTO lanes (org, lane) SELECT $1, input.lane FROM input WHERE true
/// UPDATE items SET state = input.state FROM input WHERE items.id = input.id
/// DELETE FROM item_words USING input WHERE item_words.item = input.item
/// ```
///
/// A condition such as `org + 0 = $1` hides that column from both planners, so that they take the
/// index of another condition.
pub struct Tx<'c> {
    connection: &'c mut dyn Connection,
    others_are_waiting: &'c dyn Fn() -> bool,
}

impl<'c> Tx<'c> {
    /// Wraps a connection on which a transaction has begun. It assumes that others are waiting.
    pub(crate) fn new(connection: &'c mut dyn Connection) -> Self {
        Self::with_waiting_check(connection, &|| true)
    }

    /// Like [`Self::new`], for a driver that can tell whether other transactions are waiting.
    pub(crate) fn with_waiting_check(
        connection: &'c mut dyn Connection,
        others_are_waiting: &'c dyn Fn() -> bool,
    ) -> Self {
        Self {
            connection,
            others_are_waiting,
        }
    }

    /// Returns whether someone may be waiting for this transaction to end.
    ///
    /// Long work stays in one transaction for as long as nobody is. SQLite writes each changed page
    /// once per commit, so a few large commits cost far less than many small ones.
    pub fn holds_up_others(&self) -> bool {
        (self.others_are_waiting)()
    }

    /// Returns whether this transaction writes while others may, as it does on PostgreSQL.
    pub(crate) fn writes_beside_others(&self) -> bool {
        self.connection.writes_beside_others()
    }

    /// Returns a handle to the same transaction with a shorter lifetime, for a struct to own.
    pub fn reborrow(&mut self) -> Tx<'_> {
        Tx {
            connection: self.connection,
            others_are_waiting: self.others_are_waiting,
        }
    }

    /// Returns the connection, so that a test can watch what runs on it.
    #[cfg(test)]
    pub(crate) fn connection(&mut self) -> &mut dyn Connection {
        self.connection
    }
}

/// What differs between the two databases.
impl Tx<'_> {
    pub(crate) fn dialect(&self) -> Dialect {
        self.connection.dialect()
    }

    pub(crate) fn has_table(&mut self, table: &str) -> Result<bool> {
        let sql = match self.dialect() {
            Dialect::Sqlite => "SELECT count(*) > 0 FROM sqlite_schema WHERE name = $1",
            Dialect::Postgres => "SELECT to_regclass($1) IS NOT NULL",
        };
        self.value(sql, params![table])
    }

    /// Locks something that has no row, by its name, until the transaction ends. The lock is either
    /// `exclusive` or shared. On SQLite this does nothing, as there is only one writer.
    pub(crate) fn lock_name(&mut self, name: &str, exclusive: bool) -> Result<()> {
        if self.dialect() == Dialect::Sqlite {
            return Ok(());
        }

        let sql = if exclusive {
            "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))"
        } else {
            "SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))"
        };
        self.execute(sql, params![name])?;
        Ok(())
    }

    /// Returns an SQL expression for the database's own time, which all nodes share. It is in
    /// milliseconds since 1970.
    pub(crate) fn clock(&self) -> &'static str {
        match self.dialect() {
            Dialect::Sqlite => "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
            Dialect::Postgres => "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
        }
    }

    /// Lets this transaction pause for any time between two statements, or while it reads a result.
    /// PostgreSQL would otherwise end it after some seconds.
    pub(crate) fn disable_timeouts(&mut self) -> Result<()> {
        match self.dialect() {
            Dialect::Sqlite => Ok(()),
            Dialect::Postgres => self.script(
                "SET LOCAL idle_in_transaction_session_timeout = 0;
                 SET LOCAL tcp_user_timeout = 0",
            ),
        }
    }
}

/// Running statements. With an empty `input`, a method does nothing.
impl Tx<'_> {
    /// Runs several statements that take no parameters. They are not translated.
    pub(crate) fn script(&mut self, sql: &str) -> Result<()> {
        self.connection.script(sql)
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(crate) fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        let statement = checked_statement(sql, params, None)?;
        self.connection.execute(&statement)
    }

    /// Runs a statement for each row of `input`, and returns how many rows it changed in all.
    pub(crate) fn execute_each(
        &mut self,
        sql: &str,
        params: &[Value],
        input: &[Fields],
    ) -> Result<u64> {
        if input.is_empty() {
            return Ok(0);
        }
        let statement = checked_statement(sql, params, Some(input))?;
        self.connection.execute(&statement)
    }

    /// Runs a write to the table `items` for each row of `input`, which must have the field `id`.
    /// Returns the ids of the items that it changed.
    pub(crate) fn execute_on_items(&mut self, sql: &str, input: &[Fields]) -> Result<HashSet<Id>> {
        if input.is_empty() {
            return Ok(HashSet::new());
        }
        let statement = checked_statement(sql, &[], Some(input))?;
        self.connection.execute_on_items(&statement)
    }

    /// Runs a query, and converts each row of its result with `read`.
    pub(crate) fn query<T>(
        &mut self,
        sql: &str,
        params: &[Value],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let statement = checked_statement(sql, params, None)?;
        self.read_all(&statement, read)
    }

    /// Runs a query for each row of `input`, and returns all the results in one list.
    pub(crate) fn query_each<T>(
        &mut self,
        sql: &str,
        params: &[Value],
        input: &[Fields],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let statement = checked_statement(sql, params, Some(input))?;
        self.read_all(&statement, read)
    }

    /// Runs a query, and returns its first row, if any. It adds no `LIMIT`: all rows are read.
    pub(crate) fn first<T>(
        &mut self,
        sql: &str,
        params: &[Value],
        read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let rows = self.query(sql, params, read)?;
        Ok(rows.into_iter().next())
    }

    /// Runs a query that always has one row with one column, and returns that value.
    pub(crate) fn value<T: FromCell>(&mut self, sql: &str, params: &[Value]) -> Result<T> {
        let value = self.first(sql, params, |row| row.get())?;
        value.ok_or_else(|| Error::Failed(format!("no row from: {sql}")))
    }

    /// Runs a query, and calls `visit` with each row as it arrives. No row is kept in memory.
    pub(crate) fn stream(
        &mut self,
        sql: &str,
        mut visit: impl FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()> {
        let statement = Statement {
            sql,
            params: &[],
            input: None,
        };
        self.connection.query(&statement, &mut visit)
    }

    fn read_all<T>(
        &mut self,
        statement: &Statement,
        mut read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.connection.query(statement, &mut |cells| {
            rows.push(read(&mut Row::new(cells))?);
            Ok(())
        })?;
        Ok(rows)
    }
}

/// Builds a statement, unless one of its texts holds a NUL character. PostgreSQL can't store that,
/// and it is refused on SQLite too, so that both databases behave alike.
fn checked_statement<'a>(
    sql: &'a str,
    params: &'a [Value],
    input: Option<&'a [Fields]>,
) -> Result<Statement<'a>> {
    let mut input_fields = input.unwrap_or_default().iter().flatten();
    if params.iter().any(holds_nul) || input_fields.any(|(_, value)| holds_nul(value)) {
        return Err(Refusal::invalid("", "text must not hold a NUL character").into());
    }
    Ok(Statement { sql, params, input })
}

fn holds_nul(value: &Value) -> bool {
    matches!(value, Value::Text(Some(text)) if text.contains('\0'))
}
