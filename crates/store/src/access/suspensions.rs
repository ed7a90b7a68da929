//! The users who are suspended. A suspension outlives its user's record, so that removing the user and adding them
//! again is no way round it.

use dueline_domain::{Id, Key};

use crate::{Result, Tx, column::params};

/// Returns false if the user was suspended already.
pub fn add(tx: &mut Tx, org: Id, user: &Key) -> Result<bool> {
    let sql = "INSERT INTO suspensions (org, account) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(tx.execute(sql, params![org, user])? == 1)
}

pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<Key>> {
    tx.query(
        "SELECT account FROM suspensions WHERE org = $1",
        params![org],
        |row| row.get(),
    )
}

pub fn remove(tx: &mut Tx, org: Id, user: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM suspensions WHERE org = $1 AND account = $2",
        params![org, user],
    )?;
    Ok(())
}
