//! The index of words. A search with a rare word reads only the items that have it. One whose words are all common
//! walks its list in order instead, where it soon fills a page.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    worklist::{Filter, Item, words::sought},
};

use super::row::{self, COLUMNS};
use crate::{
    Result, Tx,
    column::{Fields, by_id, fields, params},
    sql::Conditions,
};

/// A word that starts more words than this is common.
const RARE: usize = 2_000;

/// As the column `words` holds them.
pub(super) fn text(item: &Item) -> String {
    item.details
        .words()
        .iter()
        .flat_map(|word| [" ", word])
        .collect()
}

fn rows<'a>(items: impl IntoIterator<Item = (Id, &'a str)>) -> Vec<Fields<'a>> {
    // In the order of the index, each of its pages is visited once.
    let sorted = BTreeSet::from_iter(
        items
            .into_iter()
            .flat_map(|(id, text)| text.split(' ').skip(1).map(move |word| (word, id))),
    );
    sorted
        .into_iter()
        .map(|(word, id)| fields![word: word, item: id])
        .collect()
}

pub(super) fn add<'a>(
    tx: &mut Tx,
    org: Id,
    items: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<()> {
    let sql = "INSERT INTO item_words (org, word, item) SELECT $1, input.word, input.item FROM input WHERE true";
    tx.execute_each(sql, params![org], &rows(items)).map(drop)
}

pub(super) fn remove<'a>(
    tx: &mut Tx,
    org: Id,
    items: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<()> {
    let sql = "DELETE FROM item_words USING input WHERE org = $1 AND item_words.word = input.word AND item_words.item = input.item";
    tx.execute_each(sql, params![org], &rows(items)).map(drop)
}

pub(super) fn require(only: &mut Conditions, filter: &Filter) {
    for word in filter.text.iter().flat_map(|text| sought(text)) {
        let word = word.replace('%', "!%");
        only.with("words LIKE ? ESCAPE '!'", format!("% {word}%"));
    }
}

/// The items of a table that meet `only`, in no order, if the filter has a rare word to find them by.
pub(super) fn find(
    tx: &mut Tx,
    org: Id,
    table: &str,
    filter: &Filter,
    only: &Conditions,
) -> Result<Option<Vec<Item>>> {
    let mut fewest: Option<Vec<Id>> = None;
    for word in filter.text.iter().flat_map(|text| sought(text)) {
        let limit = fewest.as_ref().map_or(RARE, Vec::len);
        let (range, bounds) = (
            "item_words WHERE org = $1 AND word >= $2 AND word < $3",
            format!("{word}{}", char::MAX),
        );
        let params = params![org, &word, &bounds, limit];
        if tx.value::<i64>(
            &format!("SELECT count(*) FROM (SELECT 1 FROM {range} LIMIT $4) AS first"),
            params,
        )? < limit as i64
        {
            fewest = Some(tx.query(
                &format!("SELECT item FROM {range} LIMIT $4"),
                params,
                |row| row.get(),
            )?);
        }
    }
    // The inner query keeps the planner on the key, whatever other index the conditions suggest.
    let sql = format!(
        "SELECT {COLUMNS} FROM (SELECT * FROM {table} WHERE id = input.id LIMIT 1) AS one WHERE {}",
        only.sql
    );
    fewest
        .map(|ids| {
            tx.query_each(
                &sql,
                &only.params,
                &by_id(BTreeSet::from_iter(ids)),
                row::read,
            )
        })
        .transpose()
}
