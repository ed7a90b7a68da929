//! Named leases, which keep two nodes from doing the same background work at once.
//!
//! A lease only saves effort. It can expire while its holder is still working, so no work may rely
//! on it for correctness.

use crate::{Result, Tx, column::params};

/// Takes or renews a lease for the node `holder`, and returns whether the node has it now. It fails
/// to get a lease that another node holds and that hasn't expired.
///
/// Expiry goes by the database's clock, which all nodes share.
pub fn take(tx: &mut Tx, name: &str, holder: i64, milliseconds: i64) -> Result<bool> {
    let now = tx.clock();
    let sql = format!(
        "INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, {now} + $3)
         ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
         WHERE leases.holder = excluded.holder OR leases.expires_at < {now}"
    );
    let changed_rows = tx.execute(&sql, params![name, holder, milliseconds])?;
    Ok(changed_rows == 1)
}

/// Ends a lease early, if the node `holder` still has it.
pub fn give_up(tx: &mut Tx, name: &str, holder: i64) -> Result<()> {
    tx.execute(
        "DELETE FROM leases WHERE name = $1 AND holder = $2",
        params![name, holder],
    )?;
    Ok(())
}
