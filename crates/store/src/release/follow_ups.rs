use dueline_domain::{Id, worklist::NewItem};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

/// One replaces an earlier one with the same subject. Among these, no two may share a subject.
pub fn add(tx: &mut Tx, release: Id, items: &[&NewItem]) -> Result<()> {
    let row = |item: &&NewItem| fields![release_id: release, subject: item.subject.as_ref().map(Json), item: Json(item)];
    let rows: Vec<_> = items.iter().map(row).collect();
    tx.upsert("follow_ups", &["release_id", "subject"], &rows)
}

/// Removes a release's follow-ups, and answers them in the order in which they came.
pub fn take(tx: &mut Tx, release: Id) -> Result<Vec<NewItem>> {
    let items = tx.query(
        "SELECT item FROM follow_ups WHERE release_id = $1 ORDER BY id + 0",
        params![release],
        |row| row.json(),
    )?;
    if !items.is_empty() {
        tx.execute(
            "DELETE FROM follow_ups WHERE release_id = $1",
            params![release],
        )?;
    }
    Ok(items)
}
