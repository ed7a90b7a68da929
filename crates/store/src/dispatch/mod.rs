//! Event groups, batches and executions.

pub mod batches;
pub mod executions;
pub mod groups;

use crate::{Result, Tx};

/// Comes before any change of them, and before the lock of any manager's queue. One lock for all keeps the server-wide
/// cap and each group's state right, and costs little because a transaction records many executions.
pub fn lock(tx: &mut Tx) -> Result<()> {
    tx.lock_name("dispatcher", true)
}
