//! Leases keep two nodes from doing the same work at once. Nothing's correctness rests on them.

use crate::{Result, Tx, column::params};

/// Takes or renews a lease, unless another holder has it. Time is the database's, which all nodes share.
pub fn take(tx: &mut Tx, name: &str, holder: i64, milliseconds: i64) -> Result<bool> {
    let now = tx.clock();
    let sql = format!(
        "INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, {now} + $3)
         ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
         WHERE leases.holder = excluded.holder OR leases.expires_at < {now}"
    );
    Ok(tx.execute(&sql, params![name, holder, milliseconds])? == 1)
}

pub fn give_up(tx: &mut Tx, name: &str, holder: i64) -> Result<()> {
    tx.execute(
        "DELETE FROM leases WHERE name = $1 AND holder = $2",
        params![name, holder],
    )
    .map(drop)
}
