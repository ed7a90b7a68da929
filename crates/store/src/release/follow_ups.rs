//! The items that are to be created once a release is signed. Each is stored as the JSON of the
//! request to create it.

use dueline_domain::{Id, worklist::NewItem};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

/// Adds follow-ups to a release. Each replaces an earlier one that has the same subject. No two of
/// `items` may share a subject.
pub fn add(tx: &mut Tx, release: Id, items: &[&NewItem]) -> Result<()> {
    let mut rows = Vec::new();
    for item in items {
        rows.push(fields![
            release_id: release,
            subject: item.subject.as_ref().map(Json),
            item: Json(item),
        ]);
    }
    tx.upsert("follow_ups", &["release_id", "subject"], &rows)
}

/// Removes a release's follow-ups, and returns them in the order in which they were added.
pub fn take(tx: &mut Tx, release: Id) -> Result<Vec<NewItem>> {
    // Adding zero keeps the planner on the index of `release_id`.
    let sql = "SELECT item FROM follow_ups WHERE release_id = $1 ORDER BY id + 0";
    let items = tx.query(sql, params![release], |row| row.json())?;

    if !items.is_empty() {
        tx.execute(
            "DELETE FROM follow_ups WHERE release_id = $1",
            params![release],
        )?;
    }
    Ok(items)
}
