//! Imports, and the rows that they have staged.

use dueline_domain::{Id, Key, Problem, worklist::NewItem};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
    tx::Row,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// The file is being read. Nothing comes of its rows unless it reaches the next stage.
    Checking,
    /// Accepted. Its rows are being made live.
    Staged,
    Live,
    /// Refused, or its upload died. Its rows are being removed.
    Discarded,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub rows: u64,
    pub created: u64,
    pub duplicates: u64,
    pub skipped: u64,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone)]
pub struct Import {
    pub id: Id,
    pub org: Id,
    pub entity: Key,
    pub stage: Stage,
    pub actor: Key,
    pub credential: Id,
    pub created_at: Timestamp,
    pub touched_at: Timestamp,
    pub progress: Progress,
}

/// Stores a new import, and answers its id.
pub fn add(tx: &mut Tx, import: &Import, hash: &[u8]) -> Result<Id> {
    let Import {
        org,
        entity,
        stage,
        actor,
        credential,
        created_at,
        touched_at,
        progress,
        ..
    } = import;
    let row = fields![
        org: *org, entity: entity, hash: hash, state: *stage, actor: actor, credential: *credential,
        created_at: *created_at, touched_at: *touched_at, progress: Json(progress),
    ];
    tx.insert_one("imports", row)
}

/// Fails with [`crate::Error::Duplicate`] if this would accept the same file a second time.
pub fn save(tx: &mut Tx, import: &Import) -> Result<()> {
    let sql = "UPDATE imports SET state = $2, touched_at = $3, progress = $4 WHERE id = $1";
    tx.execute(
        sql,
        params![
            import.id,
            import.stage,
            import.touched_at,
            Json(&import.progress)
        ],
    )
    .map(drop)
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM imports WHERE id = $1", params![id])
        .map(drop)
}

const SELECT: &str = "SELECT id, org, entity, state, actor, credential, created_at, touched_at, progress FROM imports";

pub fn get(tx: &mut Tx, id: Id) -> Result<Option<Import>> {
    tx.first(&format!("{SELECT} WHERE id = $1"), params![id], read)
}

pub fn lock(tx: &mut Tx, id: Id) -> Result<Option<Import>> {
    tx.first(
        &format!("{SELECT} WHERE id = $1 FOR UPDATE"),
        params![id],
        read,
    )
}

pub fn accepted_with_hash(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    hash: &[u8],
) -> Result<Option<Import>> {
    let sql = format!(
        "{SELECT} WHERE org = $1 AND entity = $2 AND hash = $3 AND state IN ('staged', 'live')"
    );
    tx.first(&sql, params![org, entity, hash], read)
}

/// The oldest import that has work left: rows to make live or to remove, or an upload silent since `stale`.
pub fn next_with_work(tx: &mut Tx, stale: Timestamp) -> Result<Option<Import>> {
    let sql = format!(
        "{SELECT} WHERE state <> 'live' AND (state <> 'checking' OR touched_at < $1) ORDER BY id LIMIT 1"
    );
    tx.first(&sql, params![stale], read)
}

pub fn stage_rows(tx: &mut Tx, import: Id, rows: &[(u64, NewItem)]) -> Result<()> {
    let rows = rows
        .iter()
        .map(|(line, item)| fields![import: import, line: *line as i64, item: Json(item)]);
    tx.insert("import_rows", &rows.collect::<Vec<_>>())
        .map(drop)
}

/// Returns the size in bytes of each of the first staged rows.
pub fn row_sizes(tx: &mut Tx, import: Id, limit: usize) -> Result<Vec<usize>> {
    let sql = "SELECT CAST(octet_length(item) AS BIGINT) FROM import_rows WHERE import = $1 ORDER BY line LIMIT $2";
    tx.query(sql, params![import, limit], |row| {
        Ok(row.get::<i64>()? as usize)
    })
}

/// Removes the first staged rows, and answers them with their lines.
pub fn take_rows(tx: &mut Tx, import: Id, limit: usize) -> Result<Vec<(u64, NewItem)>> {
    let sql = "SELECT line, item FROM import_rows WHERE import = $1 ORDER BY line LIMIT $2";
    let rows = tx.query(sql, params![import, limit], |row| {
        Ok((row.get::<i64>()? as u64, row.json()?))
    })?;
    let last = rows.last().map_or(0, |(line, _)| *line as i64);
    tx.execute(
        "DELETE FROM import_rows WHERE import = $1 AND line <= $2",
        params![import, last],
    )?;
    Ok(rows)
}

fn read(row: &mut Row) -> Result<Import> {
    Ok(Import {
        id: row.get()?,
        org: row.get()?,
        entity: row.get()?,
        stage: row.get()?,
        actor: row.get()?,
        credential: row.get()?,
        created_at: row.get()?,
        touched_at: row.get()?,
        progress: row.json()?,
    })
}
