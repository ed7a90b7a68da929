//! Stores the dispatcher's event groups, batches and executions.

pub mod batches;
pub mod executions;
pub mod groups;

use crate::{Result, Tx};

/// Takes the dispatcher's lock until the transaction ends. It must be taken before any change of a
/// group, a batch or an execution, and before the lock of any manager's queue.
///
/// One lock for all keeps the server-wide cap on batches and each group's state right. It costs
/// little, because a transaction records many executions.
pub fn lock(tx: &mut Tx) -> Result<()> {
    tx.lock_name("dispatcher", true)
}
