//! The full-text search of items.
//!
//! An item's words are stored twice. The table `item_words` has a row for each, and is the index.
//! The item's own column `words` has them all, so that `LIKE` can test one item.
//!
//! A search with a rare word reads only the items that have that word. A search whose words are all
//! common walks its list in order instead, where it soon fills a page.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    worklist::{Filter, Item, words::of_query},
};

use super::row;
use crate::{
    Result, Tx,
    column::{Fields, by_id, fields, params},
    sql::Conditions,
};

/// A query's word is common if it is the start of at least this many entries of the index.
const COMMON_FROM: usize = 2_000;

/// Returns the value of an item's column `words`: each of its words, with a space before it.
pub(super) fn column_value(item: &Item) -> String {
    item.details
        .words()
        .iter()
        .flat_map(|word| [" ", word])
        .collect()
}

/// Adds items to the index. Each comes as its id and its [`column_value`].
pub(super) fn add<'a>(
    tx: &mut Tx,
    org: Id,
    items: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<()> {
    let sql = "INSERT INTO item_words (org, word, item)
               SELECT $1, input.word, input.item FROM input WHERE true";
    tx.execute_each(sql, params![org], &index_rows(items))?;
    Ok(())
}

/// Removes items from the index. Each comes as its id and its [`column_value`].
pub(super) fn remove<'a>(
    tx: &mut Tx,
    org: Id,
    items: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<()> {
    let sql = "DELETE FROM item_words USING input WHERE org = $1 \
               AND item_words.word = input.word AND item_words.item = input.item";
    tx.execute_each(sql, params![org], &index_rows(items))?;
    Ok(())
}

/// Updates the index for an item whose texts have changed, and returns its new [`column_value`].
pub(super) fn reindex(tx: &mut Tx, org: Id, old: &Item, new: &Item) -> Result<String> {
    let old_words = column_value(old);
    remove(tx, org, [(old.id, old_words.as_str())])?;

    let new_words = column_value(new);
    add(tx, org, [(new.id, new_words.as_str())])?;
    Ok(new_words)
}

/// Returns the rows of `item_words` for some items. They are sorted as the index is, so that each
/// of its pages is visited once.
fn index_rows<'a>(items: impl IntoIterator<Item = (Id, &'a str)>) -> Vec<Fields<'a>> {
    let mut entries = Vec::new();
    for (id, words) in items {
        // The text starts with a space, so the first part is empty.
        entries.extend(words.split(' ').skip(1).map(|word| (word, id)));
    }
    entries.sort_unstable();
    entries.dedup();
    entries
        .into_iter()
        .map(|(word, id)| fields![word: word, item: id])
        .collect()
}

/// Adds the conditions that each word of the filter's text is the start of one of the item's.
pub(super) fn require(conditions: &mut Conditions, filter: &Filter) {
    let Some(query) = &filter.text else { return };
    for word in of_query(query) {
        // `_` and `!` need no escaping, because they separate words.
        let escaped = word.replace('%', "!%");
        conditions.with("words LIKE ? ESCAPE '!'", format!("% {escaped}%"));
    }
}

/// Returns all the items of a table that meet the conditions, unsorted, if the filter has a rare
/// word to find them by. Returns `None` if it has none.
pub(super) fn find(
    tx: &mut Tx,
    org: Id,
    table: &str,
    filter: &Filter,
    conditions: &Conditions,
) -> Result<Option<Vec<Item>>> {
    let Some(query) = &filter.text else {
        return Ok(None);
    };
    let Some(ids) = items_of_rarest_word(tx, org, query)? else {
        return Ok(None);
    };

    // The inner query keeps the planner on the primary key, whatever index the conditions suggest.
    let sql = format!(
        "{} FROM (SELECT * FROM {table} WHERE id = input.id LIMIT 1) AS one WHERE {}",
        row::select(),
        conditions.sql
    );
    let input = by_id(BTreeSet::from_iter(ids));
    let items = tx.query_each(&sql, &conditions.params, &input, row::read)?;
    Ok(Some(items))
}

/// Returns the ids of the items that match the query's rarest word, or `None` if all its words are
/// common. An id is repeated if several of the item's words match.
fn items_of_rarest_word(tx: &mut Tx, org: Id, query: &str) -> Result<Option<Vec<Id>>> {
    const MATCHES: &str = "FROM item_words WHERE org = $1 AND word >= $2 AND word < $3 LIMIT $4";

    let mut fewest: Option<Vec<Id>> = None;
    for word in of_query(query) {
        // Counting stops as soon as the word is known to be no rarer than the best so far.
        let limit = fewest.as_ref().map_or(COMMON_FROM, Vec::len);
        let end_of_prefix = format!("{word}{}", char::MAX);
        let params = params![org, &word, &end_of_prefix, limit];

        let count_sql = format!("SELECT count(*) FROM (SELECT 1 {MATCHES}) AS first");
        let count: i64 = tx.value(&count_sql, params)?;
        if count < limit as i64 {
            let ids = tx.query(&format!("SELECT item {MATCHES}"), params, |row| row.get())?;
            fewest = Some(ids);
        }
    }
    Ok(fewest)
}
