//! Copying a database, row for row, to one of either sort. A backup is a copy in an SQLite file.

use std::{borrow::Cow, sync::LazyLock};

use dueline_domain::Refusal;

use crate::{
    Access, Database, Error, Result, Tx,
    column::{Cell, Fields, Value, damaged, params},
    migrate,
    tx::Dialect,
};

/// These tell of running servers, which a copy has none of.
const LEFT_OUT: [&str; 2] = ["nodes", "leases"];
const PIECE_BYTES: usize = 1 << 20;

/// A statement's input has fixed names, so columns go by their position.
static POSITIONS: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..100).map(|position| format!("c{position}")).collect());

enum Piece {
    Rows(&'static str, Vec<Vec<Kept>>),
    /// All has been sent. It has the last id that an item was given.
    End(i64),
}

/// A cell that outlives its row.
enum Kept {
    Null,
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Database {
    /// Copies one snapshot in one transaction, and answers the number of rows. The target must be empty, unless it is to
    /// be `replaced`.
    pub async fn copy_to(&self, target: &Self, replaced: bool) -> Result<u64> {
        let (sender, pieces) = crossbeam_channel::bounded(2);
        let reading = self.run(Access::Read, move |tx| {
            send(tx, |piece| sender.send(piece).map_err(|_| Error::Collision))
        });
        let writing = target.run(Access::WriteAlone, move |tx| {
            receive(tx, pieces.iter(), replaced)
        });
        match tokio::join!(reading, writing) {
            // The reader was only told that nobody takes its rows.
            (Ok(()) | Err(Error::Collision), written) => written,
            (Err(error), _) => Err(error),
        }
    }
}

fn send(tx: &mut Tx, send: impl Fn(Piece) -> Result<()>) -> Result<()> {
    tx.take_its_time()?;
    for table in migrate::tables().filter(|table| !LEFT_OUT.contains(table)) {
        let width = columns(tx, table)?.len();
        let (mut rows, mut bytes) = (Vec::new(), 0);
        tx.stream(&format!("SELECT * FROM {table}"), |cells| {
            let row = (0..width)
                .map(|index| cells.cell(index).map(Kept::of))
                .collect::<Result<Vec<_>>>()?;
            bytes += row.iter().map(Kept::size).sum::<usize>();
            rows.push(row);
            if bytes < PIECE_BYTES {
                return Ok(());
            }
            bytes = 0;
            send(Piece::Rows(table, std::mem::take(&mut rows)))
        })?;
        send(Piece::Rows(table, rows))?;
    }
    let last = match tx.dialect() {
        Dialect::Sqlite => "SELECT last FROM item_ids",
        Dialect::Postgres => "SELECT last_value FROM item_ids",
    };
    send(Piece::End(tx.value(last, &[])?))
}

fn receive(tx: &mut Tx, pieces: impl Iterator<Item = Piece>, replaced: bool) -> Result<u64> {
    tx.take_its_time()?;
    if replaced {
        let tables = Vec::from_iter(migrate::tables().filter(|table| !LEFT_OUT.contains(table)));
        tables
            .iter()
            .rev()
            .try_for_each(|table| tx.script(&format!("DELETE FROM {table}")))?;
    } else if tx.value::<i64>("SELECT count(*) FROM organisations", &[])? > 0 {
        return Err(Refusal::conflict(
            "not-empty",
            "the target already holds an organisation; give an empty database, or say --replace",
        )
        .into());
    }
    let mut count = 0;
    for piece in pieces {
        match piece {
            Piece::Rows(table, rows) => count += insert(tx, table, &rows)?,
            Piece::End(last_item) => return continue_ids(tx, last_item).map(|()| count),
        }
    }
    Err(Error::Failed("the source broke off".into()))
}

fn insert(tx: &mut Tx, table: &str, rows: &[Vec<Kept>]) -> Result<u64> {
    let columns = columns(tx, table)?;
    let fields = |row| {
        let cells = std::iter::zip::<&Vec<Kept>, _>(row, &columns).zip(POSITIONS.iter());
        cells
            .map(|((cell, (_, sort)), position)| Ok((position.as_str(), cell.value(sort)?)))
            .collect()
    };
    let rows: Vec<Fields> = rows.iter().map(fields).collect::<Result<_>>()?;
    let sql = format!(
        "INSERT INTO {table} SELECT input.{} FROM input WHERE true",
        POSITIONS[..columns.len()].join(", input.")
    );
    tx.execute_each(&sql, &[], &rows)
}

/// Each one's name and type.
fn columns(tx: &mut Tx, table: &str) -> Result<Vec<(String, String)>> {
    let sql = match tx.dialect() {
        Dialect::Sqlite => "SELECT name, type FROM pragma_table_info($1) ORDER BY cid",
        Dialect::Postgres => {
            "SELECT attname::text, format_type(atttypid, NULL) FROM pg_attribute
             WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        }
    };
    tx.query(sql, params![table], |row| Ok((row.get()?, row.get()?)))
}

/// Makes new ids follow those that were copied.
fn continue_ids(tx: &mut Tx, last_item: i64) -> Result<()> {
    if tx.dialect() == Dialect::Sqlite {
        return tx
            .execute("UPDATE item_ids SET last = $1", params![last_item])
            .map(drop);
    }
    tx.execute(
        "SELECT setval('item_ids', greatest($1, 1))",
        params![last_item],
    )?;
    for table in migrate::tables() {
        if columns(tx, table)?
            .iter()
            .any(|(name, sort)| name == "id" && sort == "bigint")
        {
            tx.script(&format!(
                "SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}"
            ))?;
        }
    }
    Ok(())
}

impl Kept {
    fn of(cell: Cell) -> Self {
        match cell {
            Cell::Null => Self::Null,
            Cell::Int(number) => Self::Int(number),
            Cell::Text(text) => Self::Text(text.to_owned()),
            Cell::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
        }
    }

    fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Null | Self::Int(_) => 0,
                Self::Text(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
            }
    }

    /// PostgreSQL's types are in lower case. SQLite takes any value in any column.
    fn value(&self, sort: &str) -> Result<Value<'_>> {
        Ok(match (self, sort) {
            (Self::Null, "boolean") => Value::Bool(None),
            (Self::Null, "text") => Value::Text(None),
            (Self::Null, "bytea") => Value::Bytes(None),
            (Self::Null, _) => Value::Int(None),
            (Self::Int(number), "boolean") => Value::Bool(Some(*number != 0)),
            (Self::Int(_), "text" | "bytea")
            | (Self::Text(_), "bigint" | "boolean" | "bytea")
            | (Self::Bytes(_), "bigint" | "boolean" | "text") => {
                return Err(damaged(format!(
                    "a value of another type in a column of {sort}"
                )));
            }
            (Self::Int(number), _) => Value::Int(Some(*number)),
            (Self::Text(text), _) => Value::Text(Some(Cow::Borrowed(text))),
            (Self::Bytes(bytes), _) => Value::Bytes(Some(bytes)),
        })
    }
}
