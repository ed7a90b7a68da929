//! What a caller's `Idempotency-Key` has already brought about.

use dueline_domain::{Id, Key};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, params},
};

pub struct Earlier {
    pub fingerprint: Vec<u8>,
    pub created: Vec<Id>,
}

/// Takes a key, or answers its earlier use. While another transaction has the key, this waits for it.
pub fn take(
    tx: &mut Tx,
    user: &Key,
    key: &str,
    fingerprint: &[u8],
    now: Timestamp,
) -> Result<Option<Earlier>> {
    let sql = "INSERT INTO idempotency_keys (account, key, fingerprint, at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    if tx.execute(sql, params![user, key, fingerprint, now])? == 1 {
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
    tx.value(
        "SELECT EXISTS (SELECT 1 FROM idempotency_keys WHERE account = $1 AND key = $2)",
        params![user, key],
    )
}

pub fn record(tx: &mut Tx, user: &Key, key: &str, created: &[Id]) -> Result<()> {
    let sql = "UPDATE idempotency_keys SET result = $3 WHERE account = $1 AND key = $2";
    tx.execute(sql, params![user, key, Json(created)]).map(drop)
}

/// Answers how many were forgotten.
pub fn forget(tx: &mut Tx, before: Timestamp, limit: usize) -> Result<u64> {
    let sql = "DELETE FROM idempotency_keys WHERE (account, key) IN
               (SELECT account, key FROM idempotency_keys WHERE at < $1 ORDER BY at LIMIT $2)";
    tx.execute(sql, params![before, limit])
}
