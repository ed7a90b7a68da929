//! The content of documents. A file is written and read in pieces, each in a transaction of its
//! own, so that a large one takes little memory and holds nobody up.
//!
//! A file is [begun](begin), gets its [pieces](add_piece), and is [finished](finish). It counts as
//! unused until an attachment has it, and [`purge`] deletes it if that never happens.

use dueline_domain::Id;
use jiff::Timestamp;

use crate::{
    Error, Result, Tx,
    column::{fields, params},
};

/// How many pieces one call of [`purge`] deletes.
const PIECES_PER_PURGE: usize = 8;

/// Returns the finished file that has this content, and keeps [`purge`] from it for now.
fn reuse(tx: &mut Tx, org: Id, sha256: &str, now: Timestamp) -> Result<Option<Id>> {
    let sql = "UPDATE files SET unused_since = $3 WHERE org = $1 AND sha256 = $2 RETURNING id";
    tx.first(sql, params![org, sha256, now], |row| row.get())
}

/// The file in which some content is to be stored.
pub enum Begun {
    /// A finished file has the content already.
    Known(Id),
    /// This new file needs its pieces.
    New(Id),
}

pub fn begin(tx: &mut Tx, org: Id, sha256: &str, size: i64, now: Timestamp) -> Result<Begun> {
    if let Some(file) = reuse(tx, org, sha256, now)? {
        return Ok(Begun::Known(file));
    }
    let file = tx.insert_one("files", fields![org: org, size: size, unused_since: now])?;
    Ok(Begun::New(file))
}

pub fn add_piece(tx: &mut Tx, file: Id, position: i64, content: &[u8]) -> Result<()> {
    let sql = "INSERT INTO file_pieces (file, position, content) VALUES ($1, $2, $3)";
    tx.execute(sql, params![file, position, content])?;
    Ok(())
}

/// Finishes a file, and returns the one to use. That is another if the same content was finished
/// meanwhile.
pub fn finish(tx: &mut Tx, org: Id, file: Id, sha256: &str, now: Timestamp) -> Result<Id> {
    tx.lock_name(&format!("file/{org}/{sha256}"), true)?;
    if let Some(earlier) = reuse(tx, org, sha256, now)? {
        return Ok(earlier);
    }

    let sql = "UPDATE files SET sha256 = $2, unused_since = $3 WHERE id = $1
               AND size = (SELECT coalesce(sum(length(content)), 0) FROM file_pieces WHERE file = $1)";
    if tx.execute(sql, params![file, sha256, now])? == 0 {
        return Err(took_too_long());
    }
    Ok(file)
}

/// Marks a finished file as used. The caller must add its attachment in the same transaction.
pub(super) fn keep(tx: &mut Tx, file: Id) -> Result<()> {
    let sql = "UPDATE files SET unused_since = NULL WHERE id = $1 AND sha256 IS NOT NULL";
    if tx.execute(sql, params![file])? == 0 {
        return Err(took_too_long());
    }
    Ok(())
}

fn took_too_long() -> Error {
    Error::Failed("a file took so long to store that it was given up".to_owned())
}

/// Returns one piece of a file, or `None` after its last.
pub fn piece(tx: &mut Tx, file: Id, position: i64) -> Result<Option<Vec<u8>>> {
    let sql = "SELECT content FROM file_pieces WHERE file = $1 AND position = $2";
    tx.first(sql, params![file, position], |row| row.get())
}

/// Does one part of deleting the files that have been unused since before an instant. Returns
/// whether there was anything to do.
pub fn purge(tx: &mut Tx, before: Timestamp) -> Result<bool> {
    let sql = "SELECT id FROM files WHERE unused_since < $1 LIMIT 1 FOR UPDATE SKIP LOCKED";
    let Some(file) = tx.first(sql, params![before], |row| row.get::<Id>())? else {
        return Ok(false);
    };

    let sql = "SELECT EXISTS (SELECT 1 FROM attachments WHERE file = $1)";
    if tx.value(sql, params![file])? {
        tx.execute(
            "UPDATE files SET unused_since = NULL WHERE id = $1",
            params![file],
        )?;
        return Ok(true);
    }

    // Without its digest, nobody can reuse the file while its pieces go.
    tx.execute(
        "UPDATE files SET sha256 = NULL WHERE id = $1",
        params![file],
    )?;
    let sql = "DELETE FROM file_pieces WHERE file = $1
               AND position IN (SELECT position FROM file_pieces WHERE file = $1 LIMIT $2)";
    if tx.execute(sql, params![file, PIECES_PER_PURGE])? == 0 {
        tx.execute("DELETE FROM files WHERE id = $1", params![file])?;
    }
    Ok(true)
}
