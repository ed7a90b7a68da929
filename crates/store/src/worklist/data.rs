//! The host's JSON on an item.

use dueline_domain::{Id, worklist::Data};

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::insert_sql,
};

pub fn get(tx: &mut Tx, item: Id) -> Result<Option<Data>> {
    tx.first("SELECT data FROM item_data WHERE item = $1", params![item], |row| row.json())
}

pub fn put<'a>(tx: &mut Tx, entries: impl IntoIterator<Item = (Id, &'a Data)>) -> Result<()> {
    let rows: Vec<_> = entries.into_iter().map(|(item, data)| fields![item: item, data: data.as_str()]).collect();
    let sql = format!("{} ON CONFLICT (item) DO UPDATE SET data = excluded.data", insert_sql("item_data", &rows));
    tx.execute_each(&sql, &[], &rows).map(drop)
}

pub fn clear(tx: &mut Tx, item: Id) -> Result<()> {
    tx.execute("DELETE FROM item_data WHERE item = $1", params![item]).map(drop)
}
