//! The documents of cases.

use dueline_domain::{Id, Key};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files;
use crate::{
    Result, Tx,
    column::{Json, by_id, fields, params},
    tx::Row,
};

/// One document of a case.
#[derive(Debug, Clone)]
pub struct Attachment {
    pub id: Id,
    pub case: Id,
    /// The case's item that was unfinished when the document came, or else the one it was added to.
    pub item: Id,
    /// Whether all the case's items were finished when it came.
    pub after_the_end: bool,
    pub name: String,
    pub content_type: String,
    pub content: Content,
    pub added_at: Timestamp,
    pub added_by: Option<Key>,
    pub withdrawal: Option<Withdrawal>,
}

/// A file that has been stored whole.
#[derive(Debug, Clone)]
pub struct Content {
    pub file: Id,
    pub size: i64,
    /// The digest, in hexadecimal.
    pub sha256: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Withdrawal {
    pub at: Timestamp,
    pub by: Key,
    pub reason: String,
}

const SELECT: &str = "SELECT attachments.id, case_id, item, after_the_end, name, content_type,
    file, size, sha256, added_at, added_by, withdrawal
    FROM attachments JOIN files ON files.id = file";

/// Stores a new attachment, and returns its id.
pub fn add(tx: &mut Tx, attachment: &Attachment) -> Result<Id> {
    files::keep(tx, attachment.content.file)?;
    let row = fields![
        case_id: attachment.case,
        item: attachment.item,
        after_the_end: attachment.after_the_end,
        file: attachment.content.file,
        name: &attachment.name,
        content_type: &attachment.content_type,
        added_at: attachment.added_at,
        added_by: attachment.added_by.as_ref(),
    ];
    tx.insert_one("attachments", row)
}

pub fn get(tx: &mut Tx, case: Id, id: Id) -> Result<Option<Attachment>> {
    let sql = format!("{SELECT} WHERE case_id = $1 AND attachments.id = $2");
    tx.first(&sql, params![case, id], read)
}

/// Returns a case's attachment that has this name and content, and has not been withdrawn.
pub fn same_as(tx: &mut Tx, case: Id, name: &str, file: Id) -> Result<Option<Attachment>> {
    let sql = format!(
        "{SELECT} WHERE case_id = $1 AND file + 0 = $2 AND name = $3 AND withdrawal IS NULL"
    );
    tx.first(&sql, params![case, file, name], read)
}

/// Returns a case's attachments, oldest first.
pub fn of_case(tx: &mut Tx, case: Id, after: Id, limit: usize) -> Result<Vec<Attachment>> {
    let sql = format!(
        "{SELECT} WHERE case_id = $1 AND attachments.id > $2 ORDER BY attachments.id LIMIT $3"
    );
    tx.query(&sql, params![case, after, limit], read)
}

pub fn count(tx: &mut Tx, case: Id) -> Result<usize> {
    let sql = "SELECT count(*) FROM attachments WHERE case_id = $1";
    let count: i64 = tx.value(sql, params![case])?;
    Ok(count as usize)
}

/// Marks an attachment as withdrawn. Returns `false` if it was withdrawn before.
pub fn withdraw(tx: &mut Tx, id: Id, withdrawal: &Withdrawal) -> Result<bool> {
    let sql = "UPDATE attachments SET withdrawal = $2 WHERE id = $1 AND withdrawal IS NULL";
    Ok(tx.execute(sql, params![id, Json(withdrawal)])? == 1)
}

/// Deletes the attachments of some cases. Their files count as unused from `since` on, until
/// [`files::purge`] has seen whether other cases have them too.
pub(crate) fn remove_of_cases(tx: &mut Tx, cases: &[Id], since: Timestamp) -> Result<()> {
    let sql = "SELECT file FROM attachments WHERE case_id = input.id";
    let files: Vec<Id> = tx.query_each(sql, &[], &by_id(cases.to_vec()), |row| row.get())?;
    tx.delete("attachments", "case_id", cases.to_vec())?;

    // A file that has a time already may be about to be attached again, and so keeps that.
    let sql = "UPDATE files SET unused_since = coalesce(unused_since, $1) FROM input
               WHERE files.id = input.id";
    tx.execute_each(sql, params![since], &by_id(files))?;
    Ok(())
}

fn read(row: &mut Row) -> Result<Attachment> {
    Ok(Attachment {
        id: row.get()?,
        case: row.get()?,
        item: row.get()?,
        after_the_end: row.get()?,
        name: row.get()?,
        content_type: row.get()?,
        content: Content {
            file: row.get()?,
            size: row.get()?,
            sha256: row.get()?,
        },
        added_at: row.get()?,
        added_by: row.get()?,
        withdrawal: row.optional_json()?,
    })
}
