//! Copies a database row for row, from and to SQLite or PostgreSQL. A backup is a copy into a new
//! SQLite file, and a restore is a copy out of one.
//!
//! Two transactions run at the same time. One reads a snapshot of the source and sends it in
//! batches through a small channel, and the other writes them to the target. So memory use is
//! bounded, and the target gets either everything or nothing.

use std::{borrow::Cow, mem, sync::LazyLock};

use crossbeam_channel::{Receiver, Sender};
use dueline_domain::Refusal;

use crate::{
    Access, Database, Error, Result, Tx,
    column::{Cell, Fields, Value, damaged, params},
    tables,
    tx::Dialect,
};

/// A batch is sent once its rows take about this much memory.
const BATCH_BYTES: usize = 1 << 20;

/// The most columns that a table may have.
const MAX_COLUMNS: usize = 100;

/// The names `c0`, `c1` and so on. The fields of a statement's input need static names, so the
/// copied columns are named by their position.
static FIELD_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    (0..MAX_COLUMNS)
        .map(|position| format!("c{position}"))
        .collect()
});

/// What the reading transaction sends to the writing one.
enum Message {
    Batch {
        table: &'static str,
        rows: Vec<Vec<OwnedCell>>,
    },
    /// All rows have been sent. The counter of item ids comes last, as it is in no shared table.
    End { last_item_id: i64 },
}

impl Database {
    /// Copies one snapshot of this database to `target`, and returns the number of rows. If
    /// `replace` is set, the target's rows are deleted first. Otherwise it must be empty.
    pub async fn copy_to(&self, target: &Self, replace: bool) -> Result<u64> {
        if self.format == target.format {
            return self.copy_rows_to(target, replace).await;
        }
        let upgraded = self.upgraded_copy().await?;
        upgraded.copy_rows_to(target, replace).await
    }

    /// Does what [`Self::copy_to`] does, for a target of the same format.
    pub(crate) async fn copy_rows_to(&self, target: &Self, replace: bool) -> Result<u64> {
        let (sender, receiver) = crossbeam_channel::bounded(2);
        let reading = self.run(Access::Read, move |tx| read_source(tx, &sender));
        // This can't be run twice, as it empties the channel. So nothing else may use the target.
        let writing = target.run(Access::WriteAlone, move |tx| {
            write_target(tx, &receiver, replace)
        });

        let (read, written) = tokio::join!(reading, writing);
        match read {
            // `Collision` only means that the writer stopped first, whose error says why.
            Ok(()) | Err(Error::Collision) => written,
            Err(error) => Err(error),
        }
    }
}

fn read_source(tx: &mut Tx, sender: &Sender<Message>) -> Result<()> {
    tx.disable_timeouts()?;
    for table in tables::copied() {
        // An older format lacks the later tables.
        if tx.has_table(table)? {
            send_table(tx, table, sender)?;
        }
    }

    let last_item_id = last_item_id(tx)?;
    send(sender, Message::End { last_item_id })
}

fn last_item_id(tx: &mut Tx) -> Result<i64> {
    if tx.dialect() == Dialect::Sqlite {
        return tx.value("SELECT last FROM item_ids", &[]);
    }
    if tx.value("SELECT has_sequence_privilege('item_ids', 'SELECT')", &[])? {
        return tx.value("SELECT last_value FROM item_ids", &[]);
    }

    // A role that was granted all tables can't read the sequence. It sees each id that is in use.
    let sql =
        "SELECT greatest((SELECT max(id) FROM items), (SELECT max(id) FROM finished_items), 0)";
    tx.value(sql, &[])
}

fn send_table(tx: &mut Tx, table: &'static str, sender: &Sender<Message>) -> Result<()> {
    let column_count = columns_of(tx, table)?.len();
    let mut rows = Vec::new();
    let mut batch_bytes = 0;

    tx.stream(&format!("SELECT * FROM {table}"), |cells| {
        let mut row = Vec::with_capacity(column_count);
        for index in 0..column_count {
            let cell = OwnedCell::from(cells.cell(index)?);
            batch_bytes += cell.size();
            row.push(cell);
        }
        rows.push(row);

        if batch_bytes >= BATCH_BYTES {
            let rows = mem::take(&mut rows);
            batch_bytes = 0;
            send(sender, Message::Batch { table, rows })?;
        }
        Ok(())
    })?;

    send(sender, Message::Batch { table, rows })
}

/// Waits for room in the channel. Fails with [`Error::Collision`] if the writer has stopped.
fn send(sender: &Sender<Message>, message: Message) -> Result<()> {
    sender.send(message).map_err(|_| Error::Collision)
}

/// Writes all that arrives, and returns the number of rows.
fn write_target(tx: &mut Tx, receiver: &Receiver<Message>, replace: bool) -> Result<u64> {
    tx.disable_timeouts()?;
    if replace {
        delete_all_rows(tx)?;
    } else {
        require_empty(tx)?;
    }

    let mut row_count = 0;
    for message in receiver {
        match message {
            Message::Batch { table, rows } => row_count += insert_batch(tx, table, &rows)?,
            Message::End { last_item_id } => {
                advance_id_counters(tx, last_item_id)?;
                return Ok(row_count);
            }
        }
    }
    Err(Error::Failed("the source broke off".into()))
}

fn delete_all_rows(tx: &mut Tx) -> Result<()> {
    // In reverse order, no row is deleted while a foreign key still refers to it.
    for table in tables::copied().rev() {
        tx.script(&format!("DELETE FROM {table}"))?;
    }
    Ok(())
}

fn require_empty(tx: &mut Tx) -> Result<()> {
    let organisations: i64 = tx.value("SELECT count(*) FROM organisations", &[])?;
    if organisations > 0 {
        let message =
            "the target already holds an organisation; give an empty database, or say --replace";
        return Err(Refusal::conflict("not-empty", message).into());
    }
    Ok(())
}

/// Inserts rows by the position of their cells. Both databases have had the same migrations, so
/// their columns are in the same order.
fn insert_batch(tx: &mut Tx, table: &str, rows: &[Vec<OwnedCell>]) -> Result<u64> {
    let columns = columns_of(tx, table)?;
    let names = &FIELD_NAMES[..columns.len()];

    let mut input = Vec::with_capacity(rows.len());
    for row in rows {
        let mut fields = Fields::with_capacity(columns.len());
        for (position, (cell, column)) in row.iter().zip(&columns).enumerate() {
            fields.push((names[position].as_str(), cell.to_value(&column.sql_type)?));
        }
        input.push(fields);
    }

    let values = names.join(", input.");
    let sql = format!("INSERT INTO {table} SELECT input.{values} FROM input WHERE true");
    tx.execute_each(&sql, &[], &input)
}

/// Makes sure that new rows get ids after those that were copied.
fn advance_id_counters(tx: &mut Tx, last_item_id: i64) -> Result<()> {
    // SQLite advances the counters of the other tables by itself.
    if tx.dialect() == Dialect::Sqlite {
        tx.execute("UPDATE item_ids SET last = $1", params![last_item_id])?;
        return Ok(());
    }

    tx.execute(
        "SELECT setval('item_ids', greatest($1, 1))",
        params![last_item_id],
    )?;
    for table in tables::copied() {
        let has_numeric_id = columns_of(tx, table)?
            .iter()
            .any(|column| column.name == "id" && column.sql_type == "bigint");
        if has_numeric_id {
            // `setval` does nothing if the table has no sequence or no rows.
            tx.script(&format!(
                "SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}"
            ))?;
        }
    }
    Ok(())
}

/// A column, as the database's catalogue describes it.
struct Column {
    name: String,
    /// PostgreSQL reports types in lower case, and SQLite in capitals.
    sql_type: String,
}

/// Returns a table's columns in their order.
fn columns_of(tx: &mut Tx, table: &str) -> Result<Vec<Column>> {
    let sql = match tx.dialect() {
        Dialect::Sqlite => "SELECT name, type FROM pragma_table_info($1) ORDER BY cid",
        Dialect::Postgres => {
            "SELECT attname::text, format_type(atttypid, NULL) FROM pg_attribute
             WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        }
    };
    tx.query(sql, params![table], |row| {
        Ok(Column {
            name: row.get()?,
            sql_type: row.get()?,
        })
    })
}

/// A [`Cell`] that owns its content, so that it can be sent to another thread.
enum OwnedCell {
    Null,
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Cell<'_>> for OwnedCell {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Null => Self::Null,
            Cell::Int(number) => Self::Int(number),
            Cell::Text(text) => Self::Text(text.to_owned()),
            Cell::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
        }
    }
}

impl OwnedCell {
    /// Returns how many bytes of memory the cell takes.
    fn size(&self) -> usize {
        let on_heap = match self {
            Self::Null | Self::Int(_) => 0,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        };
        size_of::<Self>() + on_heap
    }

    /// Converts the cell for a column of the target. Only PostgreSQL's types, which are in lower
    /// case, are matched here, because SQLite takes any value in any column.
    fn to_value(&self, sql_type: &str) -> Result<Value<'_>> {
        let value = match (self, sql_type) {
            (Self::Null, "boolean") => Value::Bool(None),
            (Self::Null, "text") => Value::Text(None),
            (Self::Null, "bytea") => Value::Bytes(None),
            (Self::Null, _) => Value::Int(None),

            (Self::Int(_), "text" | "bytea")
            | (Self::Text(_), "bigint" | "boolean" | "bytea")
            | (Self::Bytes(_), "bigint" | "boolean" | "text") => {
                return Err(damaged(format!(
                    "a value of another type in a column of {sql_type}"
                )));
            }

            (Self::Int(number), "boolean") => Value::Bool(Some(*number != 0)),
            (Self::Int(number), _) => Value::Int(Some(*number)),
            (Self::Text(text), _) => Value::Text(Some(Cow::Borrowed(text))),
            (Self::Bytes(bytes), _) => Value::Bytes(Some(bytes)),
        };
        Ok(value)
    }
}
