//! What is kept of a mailbox apart from its settings, so that it is in no version and no history.

use dueline_domain::{Id, Key};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

/// How far a folder on an IMAP server has been fetched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Names the server, the account, the folder and its UIDVALIDITY. If any of these changes, the
    /// messages have other numbers.
    pub numbering: String,
    /// Every message with a lower UID has been dealt with.
    pub next_uid: u32,
}

pub fn secret(tx: &mut Tx, org: Id, key: &Key) -> Result<Option<String>> {
    let sql = "SELECT secret FROM mailboxes WHERE org = $1 AND key = $2 AND secret IS NOT NULL";
    tx.first(sql, params![org, key], |row| row.get())
}

pub fn set_secret(tx: &mut Tx, org: Id, key: &Key, secret: &str) -> Result<()> {
    let row = fields![org: org, key: key, secret: secret];
    tx.upsert("mailboxes", &["org", "key"], &[row])
}

pub fn progress(tx: &mut Tx, org: Id, key: &Key) -> Result<Option<Progress>> {
    let sql = "SELECT progress FROM mailboxes WHERE org = $1 AND key = $2 AND progress IS NOT NULL";
    tx.first(sql, params![org, key], |row| row.json())
}

/// Stores a mailbox's progress, unless the mailbox has been removed.
pub fn set_progress(tx: &mut Tx, org: Id, key: &Key, progress: &Progress) -> Result<()> {
    let sql = "UPDATE mailboxes SET progress = $3 WHERE org = $1 AND key = $2";
    tx.execute(sql, params![org, key, Json(progress)])?;
    Ok(())
}

pub fn remove(tx: &mut Tx, org: Id, key: &Key) -> Result<()> {
    let sql = "DELETE FROM mailboxes WHERE org = $1 AND key = $2";
    tx.execute(sql, params![org, key])?;
    Ok(())
}
