//! Stores the batches of event groups.

use dueline_domain::{Id, dispatch::Batch};

#[expect(deprecated)]
pub use crate::compat::any_written_for;
use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    tx::Row,
};

const SELECT: &str = "SELECT id, group_id, manager, parent, depth, request FROM batches WHERE";

/// Stores a new batch, and returns its id. The batch's `id` and `request` are ignored.
pub fn add(tx: &mut Tx, batch: &Batch) -> Result<Id> {
    let row = fields![
        group_id: batch.group,
        manager: &batch.manager,
        parent: batch.parent,
        depth: batch.depth,
    ];
    tx.insert_one("batches", row)
}

pub fn get(tx: &mut Tx, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Batch>> {
    tx.query_each(&format!("{SELECT} id = input.id"), &[], &by_id(ids), read)
}

pub fn of_group(tx: &mut Tx, group: Id) -> Result<Vec<Batch>> {
    let sql = format!("{SELECT} group_id = $1 ORDER BY id");
    tx.query(&sql, params![group], read)
}

/// Returns how many batches a group has.
pub fn count(tx: &mut Tx, group: Id) -> Result<i64> {
    let sql = "SELECT count(*) FROM batches WHERE group_id = $1";
    tx.value(sql, params![group])
}

/// Returns whether any of a group's batches is in its manager's queue, and so has something to run.
pub fn any_offered(tx: &mut Tx, group: Id) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM batches WHERE group_id = $1 AND request IS NOT NULL)";
    tx.value(sql, params![group])
}

/// Sets or clears the request that stands for each batch in its manager's queue. Each pair is the
/// id of a batch and that of its request.
pub fn set_requests(tx: &mut Tx, batches: impl Iterator<Item = (Id, Option<Id>)>) -> Result<()> {
    let rows: Vec<_> = batches
        .map(|(id, request)| fields![id: id, request: request])
        .collect();
    let sql = "UPDATE batches SET request = input.request FROM input WHERE batches.id = input.id";
    tx.execute_each(sql, &[], &rows)?;
    Ok(())
}

fn read(row: &mut Row) -> Result<Batch> {
    Ok(Batch {
        id: row.get()?,
        group: row.get()?,
        manager: row.get()?,
        parent: row.get()?,
        depth: row.get()?,
        request: row.get()?,
    })
}
