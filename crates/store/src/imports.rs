//! Imports of items, and their staged rows, which wait here until they are turned into items.

use dueline_domain::{Id, Key, Problem, worklist::NewItem};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
    tx::Row,
};

/// Where an import stands. It goes from `Checking` either to `Staged` and `Live`, or to
/// `Discarded`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// The file is being read, and its rows are being staged. They don't count yet.
    Checking,
    /// The file was accepted, and its rows are being turned into items.
    Staged,
    /// Every row has been dealt with.
    Live,
    /// The file was refused, or its upload died. Its rows are being removed.
    Discarded,
}

/// What has become of a file's rows so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub rows: u64,
    pub created: u64,
    /// The number of rows whose subject an unfinished item already had.
    pub duplicates: u64,
    /// The number of bad rows that were left out.
    pub skipped: u64,
    pub problems: Vec<Problem>,
    /// The number of items that rows have updated.
    #[serde(default)]
    pub changed: u64,
    /// The number of rows that were there already, from an earlier import or by their reference.
    #[serde(default)]
    pub unchanged: u64,
    #[serde(default)]
    pub notes: Vec<Problem>,
    /// The items that were created, as long as they are few enough to be undone.
    #[serde(default)]
    pub created_items: Vec<Id>,
    pub undone_at: Option<Timestamp>,
}

/// What an import may do when its rows go live.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ImportTerms {
    /// Whether a row updates the item that has its reference.
    pub matches_references: bool,
    /// Whether the file comes from a lead, who lacks the rights of a host.
    pub is_by_lead: bool,
}

/// One upload of a file of items.
#[derive(Debug, Clone)]
pub struct Import {
    pub id: Id,
    pub org: Id,
    pub entity: Key,
    pub stage: Stage,
    /// The user who uploaded the file.
    pub actor: Key,
    /// The token or sign-in with which they did.
    pub credential: Id,
    pub created_at: Timestamp,
    /// When the upload last staged rows, which shows whether it is still alive.
    pub touched_at: Timestamp,
    pub progress: Progress,
    pub terms: ImportTerms,
}

/// The start of a query whose rows [`read`] takes.
const SELECT: &str = "SELECT id, org, entity, state, actor, credential, created_at, touched_at, \
                      progress, terms FROM imports";

/// Stores a new import with the hash of its file, and returns its id.
pub fn add(tx: &mut Tx, import: &Import, hash: &[u8]) -> Result<Id> {
    let row = fields![
        org: import.org,
        entity: &import.entity,
        hash: hash,
        state: import.stage,
        actor: &import.actor,
        credential: import.credential,
        created_at: import.created_at,
        touched_at: import.touched_at,
        progress: Json(&import.progress),
        terms: Json(&import.terms),
    ];
    tx.insert_one("imports", row)
}

/// Stores an import's stage, `touched_at` and progress. Fails with [`crate::Error::Duplicate`] if
/// that would accept the same file a second time.
pub fn save(tx: &mut Tx, import: &Import) -> Result<()> {
    let sql = "UPDATE imports SET state = $2, touched_at = $3, progress = $4 WHERE id = $1";
    let progress = Json(&import.progress);
    tx.execute(
        sql,
        params![import.id, import.stage, import.touched_at, progress],
    )?;
    Ok(())
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM import_skips WHERE import = $1", params![id])?;
    tx.execute("DELETE FROM imports WHERE id = $1", params![id])?;
    Ok(())
}

/// Replaces the hash of an import's file with one that no file has, so that the file is new again.
pub fn forget_file(tx: &mut Tx, id: Id) -> Result<()> {
    let unique = id.0.to_be_bytes();
    let sql = "UPDATE imports SET hash = $2 WHERE id = $1";
    tx.execute(sql, params![id, unique.as_slice()])?;
    Ok(())
}

/// Returns the latest imports that an entity has accepted, the newest first.
pub fn latest(tx: &mut Tx, org: Id, entity: &Key, limit: usize) -> Result<Vec<Import>> {
    let sql = format!(
        "{SELECT} WHERE org = $1 AND entity = $2 AND state IN ('staged', 'live')
         ORDER BY id DESC LIMIT $3"
    );
    tx.query(&sql, params![org, entity, limit], read)
}

/// Notes lines of an import's file that are left out as bad.
pub fn add_skips(tx: &mut Tx, import: Id, lines: &[u64]) -> Result<()> {
    let rows: Vec<_> = lines
        .iter()
        .map(|line| fields![import: import, line: *line as i64])
        .collect();
    tx.insert("import_skips", &rows)?;
    Ok(())
}

pub fn skips(tx: &mut Tx, import: Id) -> Result<Vec<u64>> {
    let sql = "SELECT line FROM import_skips WHERE import = $1";
    tx.query(sql, params![import], |row| Ok(row.get::<i64>()? as u64))
}

/// Stores how files with some headers are read. `headers` is their hash.
pub fn save_mapping(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    headers: &[u8],
    options: &impl Serialize,
) -> Result<()> {
    let row = fields![org: org, entity: entity, headers: headers, options: Json(options)];
    tx.upsert("import_mappings", &["org", "entity", "headers"], &[row])
}

pub fn mapping<T: DeserializeOwned>(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    headers: &[u8],
) -> Result<Option<T>> {
    let sql = "SELECT options FROM import_mappings WHERE org = $1 AND entity = $2 AND headers = $3";
    tx.first(sql, params![org, entity, headers], |row| row.json())
}

pub fn get(tx: &mut Tx, id: Id) -> Result<Option<Import>> {
    let sql = format!("{SELECT} WHERE id = $1");
    tx.first(&sql, params![id], read)
}

/// Returns an import, and locks it until the transaction ends.
pub fn lock(tx: &mut Tx, id: Id) -> Result<Option<Import>> {
    let sql = format!("{SELECT} WHERE id = $1 FOR UPDATE");
    tx.first(&sql, params![id], read)
}

/// Returns the import in which an entity has accepted the file with this hash, if there is one.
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

/// Returns the oldest import that has work left. That is one with rows to turn into items or to
/// remove, or an upload that has been silent since before `stale`.
pub fn next_with_work(tx: &mut Tx, stale: Timestamp) -> Result<Option<Import>> {
    let sql = format!(
        "{SELECT} WHERE state <> 'live' AND (state <> 'checking' OR touched_at < $1)
         ORDER BY id LIMIT 1"
    );
    tx.first(&sql, params![stale], read)
}

/// Stages items, each with its line in the file.
pub fn stage_rows(tx: &mut Tx, import: Id, rows: &[(u64, NewItem)]) -> Result<()> {
    let rows: Vec<_> = rows
        .iter()
        .map(|(line, item)| fields![import: import, line: *line as i64, item: Json(item)])
        .collect();
    tx.insert("import_rows", &rows)?;
    Ok(())
}

/// Returns the size in bytes of each of the first staged rows.
pub fn row_sizes(tx: &mut Tx, import: Id, limit: usize) -> Result<Vec<usize>> {
    let sql = "SELECT CAST(octet_length(item) AS BIGINT) FROM import_rows
               WHERE import = $1 ORDER BY line LIMIT $2";
    tx.query(sql, params![import, limit], |row| {
        Ok(row.get::<i64>()? as usize)
    })
}

/// Removes the first staged rows, and returns each item with its line in the file.
pub fn take_rows(tx: &mut Tx, import: Id, limit: usize) -> Result<Vec<(u64, NewItem)>> {
    let sql = "SELECT line, item FROM import_rows WHERE import = $1 ORDER BY line LIMIT $2";
    let rows = tx.query(sql, params![import, limit], |row| {
        Ok((row.get::<i64>()? as u64, row.json()?))
    })?;

    let last_line = rows.last().map_or(0, |(line, _)| *line as i64);
    let sql = "DELETE FROM import_rows WHERE import = $1 AND line <= $2";
    tx.execute(sql, params![import, last_line])?;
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
        terms: row.optional_json()?.unwrap_or_default(),
    })
}
