//! The outbox holds mail that no mail server has accepted yet.
//!
//! A use case adds mail in its own transaction, and the engine's mailer loop sends and removes it.
//! Each row has one recipient, so that a bad address holds up no other.

use dueline_domain::Id;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    column::{Fields, Json, fields, params},
};

/// The mailer waits at most about half an hour between two attempts.
const LONGER_THAN_ANY_PAUSE: SignedDuration = SignedDuration::from_hours(1);

/// One message to one recipient.
#[derive(Debug, Clone)]
pub struct Mail {
    pub id: Id,
    pub recipient: String,
    pub subject: String,
    pub body: String,
    /// How often sending it has been tried.
    pub attempts: i64,
    /// This is `None` for a mail that Dueline sends by itself, such as an alert.
    pub thread: Option<Thread>,
}

/// What ties a mail that a person wrote to its item, and to the mails before and after it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thread {
    pub org: Id,
    pub item: Id,
    pub message_id: String,
    pub in_reply_to: Option<String>,
    pub reply_to: Option<String>,
    /// Whether the item was to wait for an answer to this mail.
    pub awaits_answer: bool,
}

/// Adds a mail that a person wrote. It is due at once.
pub fn add_to_thread(
    tx: &mut Tx,
    thread: &Thread,
    recipient: &str,
    subject: &str,
    body: &str,
    now: Timestamp,
) -> Result<()> {
    let row = fields![
        recipient: recipient,
        subject: subject,
        body: body,
        attempts: 0_i64,
        due_at: now,
        thread: Json(thread),
    ];
    tx.insert("outbox", &[row])?;
    Ok(())
}

/// Adds one copy of a message for each recipient. They are due at once.
pub fn add(
    tx: &mut Tx,
    recipients: &[String],
    subject: &str,
    body: &str,
    now: Timestamp,
) -> Result<()> {
    let mut rows: Vec<Fields> = Vec::new();
    for recipient in recipients {
        rows.push(fields![
            recipient: recipient,
            subject: subject,
            body: body,
            attempts: 0_i64,
            due_at: now,
        ]);
    }
    tx.insert("outbox", &rows)?;
    Ok(())
}

/// Locks and returns the mail that has been due the longest, skipping any that another node has
/// locked. Mail that was postponed by a clock that was ahead is due too.
pub fn due(tx: &mut Tx, now: Timestamp) -> Result<Option<Mail>> {
    let sql = "SELECT id, recipient, subject, body, attempts, thread FROM outbox
               WHERE due_at <= $1 OR due_at > $2
               ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED";
    tx.first(sql, params![now, now + LONGER_THAN_ANY_PAUSE], |row| {
        Ok(Mail {
            id: row.get()?,
            recipient: row.get()?,
            subject: row.get()?,
            body: row.get()?,
            attempts: row.get()?,
            thread: row.optional_json()?,
        })
    })
}

pub fn is_empty(tx: &mut Tx) -> Result<bool> {
    tx.value("SELECT NOT EXISTS (SELECT 1 FROM outbox)", &[])
}

/// Counts one more attempt to send a mail, and makes it due again at `until`.
pub fn put_off(tx: &mut Tx, mail: &Mail, until: Timestamp) -> Result<()> {
    let changes = fields![attempts: mail.attempts + 1, due_at: until];
    tx.update_one("outbox", mail.id, changes)
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM outbox WHERE id = $1", params![id])?;
    Ok(())
}

/// Removes the mails that were written from some items, and have not left yet.
pub(crate) fn remove_of_items(tx: &mut Tx, items: &[Id]) -> Result<()> {
    let sql = "SELECT id, thread FROM outbox WHERE thread IS NOT NULL";
    let mut mails: Vec<(Id, Thread)> = tx.query(sql, &[], |row| Ok((row.get()?, row.json()?)))?;
    mails.retain(|(_, thread)| items.contains(&thread.item));
    tx.delete("outbox", "id", mails.into_iter().map(|(id, _)| id))
}
