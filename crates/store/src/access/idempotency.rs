//! Idempotency keys, each with what the first call that used it created.
//!
//! A call [takes](take) its key, creates its records and [records](record) their ids, all in one
//! transaction. Each user has keys of their own.

use dueline_domain::{Id, Key};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, params},
};

const SET_RESULT: &str = "UPDATE idempotency_keys SET result = $3 WHERE account = $1 AND key = $2";

/// The first use of a key.
pub struct Earlier {
    /// A digest of the request that used the key.
    pub fingerprint: Vec<u8>,
    /// The ids of what that request created.
    pub created: Vec<Id>,
}

/// Takes an unused key and returns `None`, or else returns the key's first use. While another
/// transaction has the key, this waits for it to end.
pub fn take(
    tx: &mut Tx,
    user: &Key,
    key: &str,
    fingerprint: &[u8],
    now: Timestamp,
) -> Result<Option<Earlier>> {
    if insert(tx, user, key, fingerprint, now)? {
        return Ok(None);
    }

    let sql = "SELECT fingerprint, result FROM idempotency_keys WHERE account = $1 AND key = $2";
    tx.first(sql, params![user, key], |row| {
        Ok(Earlier {
            fingerprint: row.get()?,
            created: row.json()?,
        })
    })
}

pub fn is_taken(tx: &mut Tx, user: &Key, key: &str) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM idempotency_keys WHERE account = $1 AND key = $2)";
    tx.value(sql, params![user, key])
}

/// Stores the ids of what was created under a key that this transaction has taken.
pub fn record(tx: &mut Tx, user: &Key, key: &str, created: &[Id]) -> Result<()> {
    tx.execute(SET_RESULT, params![user, key, Json(created)])?;
    Ok(())
}

/// Does what [`take`] does for the key of a form, whose result is the address that it led to.
pub fn take_for_form(tx: &mut Tx, user: &Key, key: &str, now: Timestamp) -> Result<Option<String>> {
    if insert(tx, user, key, &[], now)? {
        return Ok(None);
    }

    let sql = "SELECT result FROM idempotency_keys WHERE account = $1 AND key = $2";
    tx.first(sql, params![user, key], |row| row.json())
}

/// Stores the address that a form led to, under a key that this transaction has taken.
pub fn record_for_form(tx: &mut Tx, user: &Key, key: &str, address: &str) -> Result<()> {
    tx.execute(SET_RESULT, params![user, key, Json(address)])?;
    Ok(())
}

/// Stores a key that has no result yet. Returns `false` if it has been taken before.
fn insert(tx: &mut Tx, user: &Key, key: &str, fingerprint: &[u8], now: Timestamp) -> Result<bool> {
    let sql = "INSERT INTO idempotency_keys (account, key, fingerprint, at)
               VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    let inserted = tx.execute(sql, params![user, key, fingerprint, now])?;
    Ok(inserted == 1)
}

/// Deletes up to `limit` of the keys that were taken before this time, and returns how many.
pub fn forget(tx: &mut Tx, before: Timestamp, limit: usize) -> Result<u64> {
    let sql = "DELETE FROM idempotency_keys WHERE (account, key) IN
               (SELECT account, key FROM idempotency_keys WHERE at < $1 ORDER BY at LIMIT $2)";
    tx.execute(sql, params![before, limit])
}
