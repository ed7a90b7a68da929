//! Runs statements on an SQLite connection, and converts values to and from SQLite's.

use std::collections::HashSet;

use dueline_domain::Id;
use rusqlite::{
    ToSql,
    types::{Assign, ValueRef},
};

use crate::{
    Result,
    column::{Cell, Fields, Value, damaged},
    driver::{Cells, Connection, Dialect, RowVisitor, Statement, translate},
};

impl Connection for rusqlite::Connection {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    fn execute(&mut self, statement: &Statement) -> Result<u64> {
        let mut changed_rows = 0;
        for_each_input_row(self, statement, |prepared, _| {
            changed_rows += prepared.raw_execute()? as u64;
            Ok(())
        })?;
        Ok(changed_rows)
    }

    fn execute_on_items(&mut self, statement: &Statement) -> Result<HashSet<Id>> {
        // The ids are taken from the input, as `RETURNING` would build a temporary table each time.
        let mut changed_ids = HashSet::new();
        for_each_input_row(self, statement, |prepared, input_row| {
            let changed_rows = prepared.raw_execute()?;
            if changed_rows > 0
                && let Some(id) = input_row.and_then(id_field)
            {
                changed_ids.insert(id);
            }
            Ok(())
        })?;
        Ok(changed_ids)
    }

    fn query(&mut self, statement: &Statement, visit: &mut RowVisitor) -> Result<()> {
        for_each_input_row(self, statement, |prepared, _| {
            let mut rows = prepared.raw_query();
            while let Some(row) = rows.next()? {
                visit(row)?;
            }
            Ok(())
        })
    }
}

/// Prepares a statement, and calls `run` for each row of its input, with that row bound. If the
/// statement has no input, `run` is called once.
fn for_each_input_row(
    connection: &rusqlite::Connection,
    statement: &Statement,
    mut run: impl FnMut(&mut rusqlite::Statement, Option<&Fields>) -> Result<()>,
) -> Result<()> {
    let mut prepared = connection.prepare_cached(&translate::for_sqlite(statement))?;

    // SQLite counts parameters from 1.
    for (index, value) in statement.params.iter().enumerate() {
        prepared.raw_bind_parameter(index + 1, value)?;
    }

    let Some(input) = statement.input else {
        return run(&mut prepared, None);
    };
    let first_field_number = statement.params.len() + 1;
    for row in input {
        for (index, (_, value)) in row.iter().enumerate() {
            prepared.raw_bind_parameter(first_field_number + index, value)?;
        }
        run(&mut prepared, Some(row))?;
    }
    Ok(())
}

/// Returns the value of an input row's field `id`.
fn id_field(row: &Fields) -> Option<Id> {
    row.iter().find_map(|field| match field {
        ("id", Value::Int(Some(id))) => Some(Id(*id)),
        _ => None,
    })
}

impl ToSql for Value<'_> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Int(number) => number.map(ValueRef::Integer),
            Self::Bool(flag) => flag.map(|flag| ValueRef::Integer(flag.into())),
            Self::Text(text) => text.as_deref().map(ValueRef::from),
            Self::Bytes(bytes) => bytes.map(ValueRef::Blob),
        };
        value.unwrap_or(ValueRef::Null).to_sql(target)
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, index: usize) -> Result<Cell<'_>> {
        match self.get_ref(index)? {
            ValueRef::Null => Ok(Cell::Null),
            ValueRef::Integer(number) => Ok(Cell::Int(number)),
            ValueRef::Text(text) => str::from_utf8(text).map(Cell::Text).map_err(damaged),
            ValueRef::Blob(bytes) => Ok(Cell::Bytes(bytes)),
            // Dueline stores no floats.
            ValueRef::Real(number) => Err(damaged(format!("the float {number}"))),
        }
    }
}
