//! Mail that no server has accepted yet. Each has one recipient, so that a bad address holds up no other.

use dueline_domain::Id;
use jiff::{SignedDuration, Timestamp};

use crate::{
    Result, Tx,
    column::{fields, params},
};

/// The mailer waits at most about half an hour between two attempts.
const LONGER_THAN_ANY_PAUSE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, Clone)]
pub struct Mail {
    pub id: Id,
    pub recipient: String,
    pub subject: String,
    pub body: String,
    pub attempts: i64,
}

pub fn add(
    tx: &mut Tx,
    recipients: &[String],
    subject: &str,
    body: &str,
    now: Timestamp,
) -> Result<()> {
    let row =
        |to| fields![recipient: to, subject: subject, body: body, attempts: 0_i64, due_at: now];
    tx.insert("outbox", &recipients.iter().map(row).collect::<Vec<_>>())
        .map(drop)
}

/// Locks the mail that has been due the longest. Mail that was put off by a clock that was ahead is due too.
pub fn due(tx: &mut Tx, now: Timestamp) -> Result<Option<Mail>> {
    let sql = "SELECT id, recipient, subject, body, attempts FROM outbox WHERE due_at <= $1 OR due_at > $2
               ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED";
    tx.first(sql, params![now, now + LONGER_THAN_ANY_PAUSE], |row| {
        Ok(Mail {
            id: row.get()?,
            recipient: row.get()?,
            subject: row.get()?,
            body: row.get()?,
            attempts: row.get()?,
        })
    })
}

pub fn is_empty(tx: &mut Tx) -> Result<bool> {
    tx.value("SELECT NOT EXISTS (SELECT 1 FROM outbox)", &[])
}

pub fn put_off(tx: &mut Tx, mail: &Mail, until: Timestamp) -> Result<()> {
    tx.update_one(
        "outbox",
        mail.id,
        fields![attempts: mail.attempts + 1, due_at: until],
    )
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM outbox WHERE id = $1", params![id])
        .map(drop)
}
