//! Keeping the live table small.

use dueline_domain::{Id, Key, worklist::Item};
use jiff::Timestamp;

use super::row::COLUMNS;
use crate::{
    Result, Tx,
    column::{by_id, params},
    worklist::items::Lock,
};

/// Some of the finished items that are still in the live table.
pub fn waiting(tx: &mut Tx, org: Id, limit: usize, lock: Lock) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items WHERE org = $1 AND finished_at IS NOT NULL LIMIT $2{}",
        lock.sql()
    );
    tx.query(&sql, params![org, limit], super::row::read)
}

pub fn move_out(tx: &mut Tx, items: &[Item]) -> Result<()> {
    let ids = || items.iter().map(|item| item.id);
    let copy = "INSERT INTO finished_items SELECT * FROM items WHERE items.id IN (SELECT input.id FROM input)";
    tx.execute_each(copy, &[], &by_id(ids()))?;
    tx.delete("items", "id", ids())
}

/// Drops some items that finished before an instant, with their data and history, and answers the entity of each.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<Vec<Key>> {
    let sql = "DELETE FROM finished_items WHERE id IN
               (SELECT id FROM finished_items WHERE org = $1 AND finished_at < $2 LIMIT $3) RETURNING id, entity, words";
    let purged: Vec<(Id, Key, String)> = tx.query(sql, params![org, before, limit], |row| {
        Ok((row.get()?, row.get()?, row.get()?))
    })?;
    super::words::remove(
        tx,
        org,
        purged.iter().map(|(id, _, words)| (*id, words.as_str())),
    )?;
    for table in ["item_data", "history"] {
        tx.delete(table, "item", purged.iter().map(|(id, ..)| *id))?;
    }
    Ok(purged.into_iter().map(|(_, entity, _)| entity).collect())
}

/// How many finished items of each entity are still in the live table.
pub fn count_finished(tx: &mut Tx, org: Id) -> Result<Vec<(Key, i64)>> {
    let sql = "SELECT entity, count(*) FROM items WHERE org = $1 AND finished_at IS NOT NULL GROUP BY entity";
    tx.query(sql, params![org], |row| Ok((row.get()?, row.get()?)))
}
