//! What earlier releases exported, and has since been replaced. Each item is exported where it used
//! to be.

use std::collections::HashMap;

use dueline_domain::{
    Id, Key,
    alert::Cause,
    balancing::{Tallies, Tally},
    dispatch::Execution,
    report::Dimensions,
    worklist::Item,
};

use crate::{
    Result, Tx, alerts,
    balancing::tallies,
    column::params,
    dispatch::executions,
    worklist::items::{self, Lock},
};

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

#[deprecated(note = "use `credentials::CredentialLookup`")]
pub type Presented = crate::access::credentials::CredentialLookup;

#[deprecated(note = "use `alerts::is_active`")]
pub fn lasts(tx: &mut Tx, org: Id, cause: &Cause) -> Result<bool> {
    alerts::is_active(tx, org, cause)
}

#[deprecated(note = "use `items::reserve_ids`")]
pub fn draw_ids(tx: &mut Tx, count: usize) -> Result<Vec<Id>> {
    items::reserve_ids(tx, count)
}

#[deprecated(note = "use `items::unfinished_with_subject_id`")]
pub fn about(tx: &mut Tx, org: Id, r#type: &str, id: &str) -> Result<Vec<Item>> {
    items::unfinished_with_subject_id(tx, org, r#type, id)
}

#[deprecated(note = "use `items::batch_after`")]
pub fn following(tx: &mut Tx, org: Id, after: Id, limit: usize, lock: Lock) -> Result<Vec<Item>> {
    items::batch_after(tx, org, after, limit, lock)
}

#[deprecated(note = "use `tallies::outside_personal_lists`")]
pub fn impersonal(tx: &mut Tx, org: Id) -> Result<Vec<Tally>> {
    tallies::outside_personal_lists(tx, org)
}

#[deprecated(note = "use `tallies::add_changes`")]
pub fn book(tx: &mut Tx, org: Id, changes: &Tallies) -> Result<()> {
    tallies::add_changes(tx, org, changes)
}

#[deprecated(note = "use `report::visit_backlog`")]
pub fn census(tx: &mut Tx, org: Id) -> Result<HashMap<Dimensions, i64>> {
    let mut counts = HashMap::new();
    crate::report::visit_backlog(tx, org, |dimensions, _| {
        *counts.entry(dimensions).or_default() += 1;
    })?;
    Ok(counts)
}

#[deprecated(note = "use `archive::purge_as_of`")]
pub fn purge_archive(
    tx: &mut crate::Tx,
    org: dueline_domain::Id,
    before: jiff::Timestamp,
    limit: usize,
) -> crate::Result<Vec<dueline_domain::Key>> {
    crate::worklist::archive::purge_as_of(tx, org, jiff::Timestamp::now(), before, limit)
}
