//! Indexes the words of items that came with so much text that doing so at once would hold up every
//! other write. Until then such an item has no words, and a row in the table `unindexed_items`.

use std::collections::BTreeMap;

use dueline_domain::{Id, worklist::Item};

use super::{row, words};
use crate::{
    Result, Tx,
    column::{by_id, fields, params},
};

/// The most text that is indexed in the transaction that stores it.
const MOST_TEXT_BYTES: usize = 1 << 20;

/// How many items one transaction indexes.
const CHUNK: usize = 100;

/// Returns whether these new items are stored without their words.
pub fn have_too_much_text(items: &[&Item]) -> bool {
    let texts = items
        .iter()
        .flat_map(|item| item.details.all_searched_texts());
    let bytes: usize = texts.flatten().map(str::len).sum();
    bytes > MOST_TEXT_BYTES
}

pub(super) fn add(tx: &mut Tx, org: Id, items: impl Iterator<Item = Id>) -> Result<()> {
    let rows: Vec<_> = items.map(|item| fields![item: item, org: org]).collect();
    tx.insert("unindexed_items", &rows)?;
    Ok(())
}

/// Returns the newest of the items, if there is any.
pub fn last(tx: &mut Tx) -> Result<Option<Id>> {
    tx.value("SELECT max(item) FROM unindexed_items", &[])
}

/// Indexes some of the items up to `last`, as they are now. Returns whether there were any.
pub fn index_chunk(tx: &mut Tx, last: Id) -> Result<bool> {
    let sql =
        "SELECT org, item FROM unindexed_items WHERE item <= $1 ORDER BY item LIMIT $2 FOR UPDATE";
    let mut by_org = BTreeMap::<Id, Vec<Id>>::new();
    tx.query(sql, params![last, CHUNK], |row| {
        by_org.entry(row.get()?).or_default().push(row.get()?);
        Ok(())
    })?;

    for (org, ids) in &by_org {
        // The live table is read first, so that an item that is being archived isn't missed.
        for table in ["items", "finished_items"] {
            let sql = format!(
                "{}, words FROM {table} WHERE id = input.id FOR UPDATE",
                row::select()
            );
            let input = by_id(ids.iter().copied());
            let stored = tx.query_each(&sql, &[], &input, |row| {
                Ok((row::read(row)?, row.get::<String>()?))
            })?;

            // An item that has been changed since has words already.
            let old_words = stored.iter().map(|(item, words)| (item.id, words.as_str()));
            words::remove(tx, *org, old_words)?;
            let items: Vec<_> = stored.into_iter().map(|(item, _)| item).collect();
            words::index_items(tx, *org, table, &items)?;
        }
        tx.delete("unindexed_items", "item", ids.iter().copied())?;
    }
    Ok(!by_org.is_empty())
}
