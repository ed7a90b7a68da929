//! The users who are suspended. A suspension outlives its user's record, so that removing the user
//! and adding them again doesn't lift it.

use dueline_domain::{Id, Key};

use crate::{Result, Tx, column::params};

/// Suspends a user. Returns false if the user was suspended already.
pub fn add(tx: &mut Tx, org: Id, user: &Key) -> Result<bool> {
    let sql = "INSERT INTO suspensions (org, account) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    let inserted = tx.execute(sql, params![org, user])?;
    Ok(inserted == 1)
}

/// Returns the keys of an organisation's suspended users.
pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<Key>> {
    let sql = "SELECT account FROM suspensions WHERE org = $1";
    tx.query(sql, params![org], |row| row.get())
}

/// Lifts a user's suspension, if they have one.
pub fn remove(tx: &mut Tx, org: Id, user: &Key) -> Result<()> {
    let sql = "DELETE FROM suspensions WHERE org = $1 AND account = $2";
    tx.execute(sql, params![org, user])?;
    Ok(())
}
