//! Keeping the live table small.

use dueline_domain::{Id, Key};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
};

/// Moves some finished items out of the live table, and answers the entity of each.
pub fn move_finished(tx: &mut Tx, org: Id, limit: usize) -> Result<Vec<Key>> {
    let sql = "SELECT id, entity FROM items WHERE org = $1 AND finished_at IS NOT NULL LIMIT $2 FOR UPDATE SKIP LOCKED";
    let (ids, entities): (Vec<_>, _) = tx
        .query(sql, params![org, limit], |row| Ok((fields![id: row.get::<Id>()?], row.get::<Key>()?)))?
        .into_iter()
        .unzip();
    let copy = "INSERT INTO finished_items SELECT * FROM items WHERE items.id IN (SELECT input.id FROM input)";
    tx.execute_each(copy, &[], &ids)?;
    tx.execute_each("DELETE FROM items WHERE items.id IN (SELECT input.id FROM input)", &[], &ids)?;
    Ok(entities)
}

/// Drops some items that finished before an instant, with their data and history, and answers the entity of each.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<Vec<Key>> {
    let sql = "DELETE FROM finished_items WHERE id IN
               (SELECT id FROM finished_items WHERE org = $1 AND finished_at < $2 LIMIT $3) RETURNING id, entity";
    let (ids, entities): (Vec<_>, _) = tx
        .query(sql, params![org, before, limit], |row| Ok((fields![id: row.get::<Id>()?], row.get::<Key>()?)))?
        .into_iter()
        .unzip();
    for table in ["item_data", "history"] {
        tx.execute_each(&format!("DELETE FROM {table} WHERE item IN (SELECT input.id FROM input)"), &[], &ids)?;
    }
    Ok(entities)
}

/// How many finished items of each entity are still in the live table.
pub fn count_finished(tx: &mut Tx, org: Id) -> Result<Vec<(Key, i64)>> {
    let sql = "SELECT entity, count(*) FROM items WHERE org = $1 AND finished_at IS NOT NULL GROUP BY entity";
    tx.query(sql, params![org], |row| Ok((row.get()?, row.get()?)))
}

/// How many items each person has completed in an entity since an instant.
pub fn completed_since(tx: &mut Tx, org: Id, entity: &Key, since: Timestamp) -> Result<Vec<(Key, i64)>> {
    let of = |table| {
        format!(
            "SELECT finished_by FROM {table} WHERE org = $1 AND finished_at >= $3 AND entity = $2 AND state = 'done'"
        )
    };
    let sql = format!(
        "SELECT finished_by, count(*) FROM ({} UNION ALL {}) AS done WHERE finished_by IS NOT NULL GROUP BY finished_by",
        of("items"),
        of("finished_items")
    );
    tx.query(&sql, params![org, entity, since], |row| Ok((row.get()?, row.get()?)))
}
