//! Moves finished items out of the live table, which keeps that small, and deletes them when their
//! retention ends.

use std::collections::BTreeSet;

use dueline_domain::{Id, Key, worklist::Item};
use jiff::Timestamp;

use super::{items::Lock, row, words};
#[allow(deprecated)]
pub use crate::compat::purge_archive as purge;
use crate::{
    Result, Tx,
    column::{by_id, params},
    documents::attachments,
    history::seal,
};

/// Returns up to `limit` finished items that are still in the live table.
pub fn waiting(tx: &mut Tx, org: Id, limit: usize, lock: Lock) -> Result<Vec<Item>> {
    let sql = format!(
        "{} FROM items WHERE org = $1 AND finished_at IS NOT NULL LIMIT $2{}",
        row::select(),
        lock.sql()
    );
    tx.query(&sql, params![org, limit], row::read)
}

/// Moves finished items from the live table to `finished_items`.
pub fn move_out(tx: &mut Tx, items: &[Item]) -> Result<()> {
    let ids = items.iter().map(|item| item.id);
    let copy = "INSERT INTO finished_items
                SELECT * FROM items WHERE items.id IN (SELECT input.id FROM input)";
    tx.execute_each(copy, &[], &by_id(ids.clone()))?;
    tx.delete("items", "id", ids)
}

/// What is still needed of an item whose row has been deleted.
struct Purged {
    id: Id,
    case: Id,
    entity: Key,
    words: String,
}

/// Deletes up to `limit` archived items that finished before an instant, with their words, data
/// and history. A case's documents and mails go with its last item. Returns the entity of each.
/// The history records the removal at the time `now`.
pub fn purge_as_of(
    tx: &mut Tx,
    org: Id,
    now: Timestamp,
    before: Timestamp,
    limit: usize,
) -> Result<Vec<Key>> {
    let sql = "DELETE FROM finished_items WHERE id IN
               (SELECT id FROM finished_items WHERE org = $1 AND finished_at < $2 LIMIT $3)
               RETURNING id, coalesce(case_id, id), entity, words";
    let purged = tx.query(sql, params![org, before, limit], |row| {
        Ok(Purged {
            id: row.get()?,
            case: row.get()?,
            entity: row.get()?,
            words: row.get()?,
        })
    })?;

    words::remove(
        tx,
        org,
        purged.iter().map(|item| (item.id, item.words.as_str())),
    )?;
    let ids: Vec<Id> = purged.iter().map(|item| item.id).collect();
    seal::remove_entries_of_items(tx, org, &ids, before, now)?;
    tx.delete("item_data", "item", ids)?;

    let ended = cases_without_items(tx, purged.iter().map(|item| item.case).collect())?;
    attachments::remove_of_cases(tx, &ended, before)?;
    tx.delete("mails", "case_id", ended)?;

    Ok(purged.into_iter().map(|item| item.entity).collect())
}

fn cases_without_items(tx: &mut Tx, cases: BTreeSet<Id>) -> Result<Vec<Id>> {
    let sql = "SELECT input.id WHERE NOT EXISTS (
                 SELECT 1 FROM items WHERE id = input.id
                 UNION ALL SELECT 1 FROM items WHERE case_id = input.id
                 UNION ALL SELECT 1 FROM finished_items WHERE id = input.id
                 UNION ALL SELECT 1 FROM finished_items WHERE case_id = input.id)";
    tx.query_each(sql, &[], &by_id(cases), |row| row.get())
}

/// Returns how many finished items of each entity are still in the live table.
pub fn count_finished(tx: &mut Tx, org: Id) -> Result<Vec<(Key, i64)>> {
    let sql = "SELECT entity, count(*) FROM items
               WHERE org = $1 AND finished_at IS NOT NULL GROUP BY entity";
    tx.query(sql, params![org], |row| Ok((row.get()?, row.get()?)))
}
