//! Accounts, and failed attempts to sign in.
//!
//! A user is a record in the settings. Their account holds what is no part of the settings: their
//! password, their filters and what they want to be told of. It has the user's key, which is unique across organisations.

use std::collections::BTreeMap;

use dueline_domain::{Id, Key, notification::Preferences, worklist::Filter};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, params},
    worklist::items::Lock,
};

/// What signing in needs to know about a user.
#[derive(Debug, Clone)]
pub struct Account {
    pub org: Id,
    /// The hash of the password, as a PHC string.
    pub password: Option<String>,
}

pub fn add(tx: &mut Tx, org: Id, key: &Key) -> Result<()> {
    let sql = "INSERT INTO accounts (key, org) VALUES ($1, $2)";
    tx.execute(sql, params![key, org])?;
    Ok(())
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
    tx.execute("DELETE FROM accounts WHERE key = $1", params![key])?;
    Ok(())
}

/// Stores the hash of a password. With `must_change`, it is a one-time password.
pub fn set_password(tx: &mut Tx, key: &Key, hash: &str, must_change: bool) -> Result<()> {
    let sql = "UPDATE accounts SET password = $2, must_change = $3 WHERE key = $1";
    tx.execute(sql, params![key, hash, must_change])?;
    Ok(())
}

/// Removes an account's password if it is a one-time password.
pub fn drop_one_time_password(tx: &mut Tx, key: &Key) -> Result<()> {
    let sql = "UPDATE accounts SET password = NULL, must_change = FALSE
               WHERE key = $1 AND must_change";
    tx.execute(sql, params![key])?;
    Ok(())
}

/// Returns the filter that the user has chosen as their default, if they have.
pub fn default_filter(tx: &mut Tx, key: &Key) -> Result<Option<Filter>> {
    let sql = "SELECT default_filter FROM accounts WHERE key = $1";
    let filter = tx.first(sql, params![key], |row| row.optional_json())?;
    Ok(filter.flatten())
}

pub fn set_default_filter(tx: &mut Tx, key: &Key, filter: &Filter) -> Result<()> {
    let sql = "UPDATE accounts SET default_filter = $2 WHERE key = $1";
    tx.execute(sql, params![key, Json(filter)])?;
    Ok(())
}

/// Returns the filters that the user has saved, by name.
pub fn saved_filters(tx: &mut Tx, key: &Key) -> Result<BTreeMap<String, Filter>> {
    let sql = "SELECT saved_filters FROM accounts WHERE key = $1";
    let saved = tx.first(sql, params![key], |row| row.optional_json())?;
    Ok(saved.flatten().unwrap_or_default())
}

pub fn set_saved_filters(tx: &mut Tx, key: &Key, filters: &BTreeMap<String, Filter>) -> Result<()> {
    let sql = "UPDATE accounts SET saved_filters = $2 WHERE key = $1";
    tx.execute(sql, params![key, Json(filters)])?;
    Ok(())
}

/// Returns what the user wants to be told of.
pub fn preferences(tx: &mut Tx, key: &Key) -> Result<Preferences> {
    let sql = "SELECT preferences FROM accounts WHERE key = $1";
    let chosen = tx.first(sql, params![key], |row| row.optional_json())?;
    Ok(chosen.flatten().unwrap_or_default())
}

pub fn set_preferences(tx: &mut Tx, key: &Key, preferences: &Preferences) -> Result<()> {
    let sql = "UPDATE accounts SET preferences = $2 WHERE key = $1";
    tx.execute(sql, params![key, Json(preferences)])?;
    Ok(())
}

/// Returns when the user was last mailed a digest of their notifications.
pub fn last_digest_at(tx: &mut Tx, key: &Key, lock: Lock) -> Result<Option<Timestamp>> {
    let sql = format!(
        "SELECT last_digest_at FROM accounts WHERE key = $1{}",
        lock.sql()
    );
    let last = tx.first(&sql, params![key], |row| row.get())?;
    Ok(last.flatten())
}

pub fn set_last_digest_at(tx: &mut Tx, key: &Key, at: Timestamp) -> Result<()> {
    let sql = "UPDATE accounts SET last_digest_at = $2 WHERE key = $1";
    tx.execute(sql, params![key, at])?;
    Ok(())
}

/// Locks the record of the attempts to sign in under a name, which need not be a user's. Returns
/// how many in a row have failed, and when the last was made.
pub fn lock_attempts(tx: &mut Tx, name: &Key, now: Timestamp) -> Result<(i64, Timestamp)> {
    // The update changes nothing. It is there to lock and return a row that already exists.
    let sql = "INSERT INTO sign_in_attempts (name, failures, last_at) VALUES ($1, 0, $2)
               ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING failures, last_at";
    let attempts = tx.first(sql, params![name, now], |row| Ok((row.get()?, row.get()?)))?;
    Ok(attempts.unwrap_or((0, now)))
}

/// Counts one more failure. Call [`lock_attempts`] first, which creates the record.
pub fn count_attempt(tx: &mut Tx, name: &Key, now: Timestamp) -> Result<()> {
    let sql = "UPDATE sign_in_attempts SET failures = failures + 1, last_at = $2 WHERE name = $1";
    tx.execute(sql, params![name, now])?;
    Ok(())
}

/// Deletes the record of one name's failed attempts.
pub fn clear_attempts(tx: &mut Tx, name: &Key) -> Result<()> {
    let sql = "DELETE FROM sign_in_attempts WHERE name = $1";
    tx.execute(sql, params![name])?;
    Ok(())
}

/// Deletes the records of all names whose last attempt was made before this time.
pub fn forget_attempts(tx: &mut Tx, before: Timestamp) -> Result<()> {
    let sql = "DELETE FROM sign_in_attempts WHERE last_at < $1";
    tx.execute(sql, params![before])?;
    Ok(())
}
