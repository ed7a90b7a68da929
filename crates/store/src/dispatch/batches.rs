use dueline_domain::{Id, dispatch::Batch};

#[expect(deprecated)]
pub use crate::compat::any_written_for;
use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    tx::Row,
};

const SELECT: &str = "SELECT id, group_id, manager, parent, depth, request FROM batches WHERE";

/// Stores a new batch, and answers its id.
pub fn add(
    tx: &mut Tx,
    Batch {
        group,
        manager,
        parent,
        depth,
        ..
    }: &Batch,
) -> Result<Id> {
    tx.insert_one(
        "batches",
        fields![group_id: *group, manager: manager, parent: *parent, depth: *depth],
    )
}

pub fn get(tx: &mut Tx, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Batch>> {
    tx.query_each(&format!("{SELECT} id = input.id"), &[], &by_id(ids), read)
}

pub fn of_group(tx: &mut Tx, group: Id) -> Result<Vec<Batch>> {
    tx.query(
        &format!("{SELECT} group_id = $1 ORDER BY id"),
        params![group],
        read,
    )
}

pub fn count(tx: &mut Tx, group: Id) -> Result<i64> {
    tx.value(
        "SELECT count(*) FROM batches WHERE group_id = $1",
        params![group],
    )
}

/// Whether any of a group's batches has something to run.
pub fn any_offered(tx: &mut Tx, group: Id) -> Result<bool> {
    tx.value(
        "SELECT EXISTS (SELECT 1 FROM batches WHERE group_id = $1 AND request IS NOT NULL)",
        params![group],
    )
}

/// Takes each batch with its request.
pub fn set_requests(tx: &mut Tx, batches: impl Iterator<Item = (Id, Option<Id>)>) -> Result<()> {
    let rows: Vec<_> = batches
        .map(|(id, request)| fields![id: id, request: request])
        .collect();
    tx.execute_each(
        "UPDATE batches SET request = input.request FROM input WHERE batches.id = input.id",
        &[],
        &rows,
    )
    .map(drop)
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
