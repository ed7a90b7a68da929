//! The host's JSON on an item. It can be large and lists don't show it, so it has its own table.

use dueline_domain::{Id, worklist::Data};

use crate::{
    Result, Tx,
    column::{fields, params},
};

pub fn get(tx: &mut Tx, item: Id) -> Result<Option<Data>> {
    let sql = "SELECT data FROM item_data WHERE item = $1";
    tx.first(sql, params![item], |row| row.json())
}

/// Stores the data of several items, in place of any that they had.
pub fn put<'a>(tx: &mut Tx, entries: impl IntoIterator<Item = (Id, &'a Data)>) -> Result<()> {
    let rows: Vec<_> = entries
        .into_iter()
        .map(|(item, data)| fields![item: item, data: data.as_str()])
        .collect();
    tx.upsert("item_data", &["item"], &rows)
}

pub fn clear(tx: &mut Tx, item: Id) -> Result<()> {
    tx.execute("DELETE FROM item_data WHERE item = $1", params![item])?;
    Ok(())
}
