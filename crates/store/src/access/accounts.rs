use std::collections::BTreeMap;

use dueline_domain::{Id, Key, worklist::Filter};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, params},
};

#[derive(Debug, Clone)]
pub struct Account {
    pub org: Id,
    /// The hash, as a PHC string.
    pub password: Option<String>,
}

pub fn add(tx: &mut Tx, org: Id, key: &Key) -> Result<()> {
    tx.execute(
        "INSERT INTO accounts (key, org) VALUES ($1, $2)",
        params![key, org],
    )
    .map(drop)
}

pub fn get(tx: &mut Tx, key: &Key) -> Result<Option<Account>> {
    let sql = "SELECT org, password FROM accounts WHERE key = $1";
    tx.first(sql, params![key], |row| {
        Ok(Account {
            org: row.get()?,
            password: row.get()?,
        })
    })
}

pub fn remove(tx: &mut Tx, key: &Key) -> Result<()> {
    tx.execute("DELETE FROM accounts WHERE key = $1", params![key])
        .map(drop)
}

pub fn set_password(tx: &mut Tx, key: &Key, hash: &str, must_change: bool) -> Result<()> {
    let sql = "UPDATE accounts SET password = $2, must_change = $3 WHERE key = $1";
    tx.execute(sql, params![key, hash, must_change]).map(drop)
}

pub fn drop_one_time_password(tx: &mut Tx, key: &Key) -> Result<()> {
    tx.execute(
        "UPDATE accounts SET password = NULL, must_change = FALSE WHERE key = $1 AND must_change",
        params![key],
    )
    .map(drop)
}

pub fn default_filter(tx: &mut Tx, key: &Key) -> Result<Option<Filter>> {
    Ok(tx
        .first(
            "SELECT default_filter FROM accounts WHERE key = $1",
            params![key],
            |row| row.optional_json(),
        )?
        .flatten())
}

pub fn set_default_filter(tx: &mut Tx, key: &Key, filter: &Filter) -> Result<()> {
    tx.execute(
        "UPDATE accounts SET default_filter = $2 WHERE key = $1",
        params![key, Json(filter)],
    )
    .map(drop)
}

pub fn saved_filters(tx: &mut Tx, key: &Key) -> Result<BTreeMap<String, Filter>> {
    let saved = tx.first(
        "SELECT saved_filters FROM accounts WHERE key = $1",
        params![key],
        |row| row.optional_json(),
    )?;
    Ok(saved.flatten().unwrap_or_default())
}

pub fn set_saved_filters(tx: &mut Tx, key: &Key, filters: &BTreeMap<String, Filter>) -> Result<()> {
    tx.execute(
        "UPDATE accounts SET saved_filters = $2 WHERE key = $1",
        params![key, Json(filters)],
    )
    .map(drop)
}

/// Locks the record of a name's attempts, and answers how many in a row have failed, and when the last was.
pub fn lock_attempts(tx: &mut Tx, name: &Key, now: Timestamp) -> Result<(i64, Timestamp)> {
    let sql = "INSERT INTO sign_in_attempts (name, failures, last_at) VALUES ($1, 0, $2)
               ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING failures, last_at";
    Ok(tx
        .first(sql, params![name, now], |row| Ok((row.get()?, row.get()?)))?
        .unwrap_or((0, now)))
}

pub fn count_attempt(tx: &mut Tx, name: &Key, now: Timestamp) -> Result<()> {
    let sql = "UPDATE sign_in_attempts SET failures = failures + 1, last_at = $2 WHERE name = $1";
    tx.execute(sql, params![name, now]).map(drop)
}

pub fn clear_attempts(tx: &mut Tx, name: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM sign_in_attempts WHERE name = $1",
        params![name],
    )
    .map(drop)
}

pub fn forget_attempts(tx: &mut Tx, before: Timestamp) -> Result<()> {
    tx.execute(
        "DELETE FROM sign_in_attempts WHERE last_at < $1",
        params![before],
    )
    .map(drop)
}
