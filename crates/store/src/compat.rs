//! What earlier releases exported, and has since been replaced. Each item is exported where it used to be.

use dueline_domain::{Id, Key, dispatch::Execution};

use crate::{Result, Tx, column::params, dispatch::executions};

/// Returns whether a group that has not been dispatched needs a manager.
#[deprecated(note = "overlooks failed and skipped executions; use `groups::first_needing`")]
pub fn any_written_for(tx: &mut Tx, org: Id, manager: &Key) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM event_groups JOIN batches ON group_id = event_groups.id
               WHERE org = $1 AND state = 'written' AND manager = $2)";
    tx.value(sql, params![org, manager])
}

/// Returns a group's first execution that has failed or timed out.
#[deprecated(note = "overlooks skipped executions; use `executions::first_unresolved`")]
pub fn first_failure(tx: &mut Tx, group: Id) -> Result<Option<Execution>> {
    Ok(executions::first_unresolved(tx, group)?.filter(|execution| execution.state.is_failure()))
}

#[deprecated(note = "use `balancing::moves::StoredMovableItems`")]
pub type StoredLists<'a, 'c> = crate::balancing::moves::StoredMovableItems<'a, 'c>;

#[deprecated(note = "use `worklist::sources`")]
pub mod shelves {
    pub type Search<'a> = crate::worklist::sources::Search<'a>;
}

#[deprecated(note = "use `nodes::LoopStatus`")]
pub type Turn = crate::nodes::LoopStatus;

#[deprecated(note = "use `queue::counters`")]
pub mod stocks {
    pub use crate::queue::counters::*;
}

#[deprecated(note = "use `queue::deliveries`")]
pub mod turns {
    pub use crate::queue::deliveries::*;
}
