//! Keeps the index of the full-text search, which [`super::text_search`] reads.
//!
//! An item's words are stored twice. The table `item_words` has a row for each, and is the index.
//! The item's own column `words` has them all, so that `LIKE` can test one item.
//!
//! A customer's name is not among an item's words, so that renaming a customer changes no item. The
//! table `customer_words` leads from a name to the customer, and [`customer_word`] on to the items.

use std::collections::{BTreeSet, HashMap};

use dueline_domain::{
    Id, Refusal,
    office::Collection,
    worklist::{Item, words},
};
use serde_json::Value;

use super::row;
use crate::{
    Result, Tx,
    column::{Fields, fields, params},
    history,
    office::{organisations, settings},
};

/// What a [`customer_word`] starts with. It separates real words, so none of them has it.
pub(super) const CUSTOMER_MARK: &str = "!";

/// How many items [`rebuild`] has in memory at a time.
const REBUILD_BATCH: usize = 5_000;

/// Returns the word under which all of a customer's items are indexed.
pub(crate) fn customer_word(customer: &str) -> String {
    let without_spaces = customer.replace(' ', CUSTOMER_MARK);
    format!("{CUSTOMER_MARK}{without_spaces}")
}

/// Returns the value of the column `words` for an item that has these notes.
pub(super) fn column_value(item: &Item, notes: &[String]) -> String {
    let mut all = item.details.words();
    if let Some(customer) = &item.details.customer {
        all.insert(customer_word(customer));
    }
    for note in notes {
        all.extend(words::of_text(note));
    }
    join(&all)
}

/// Returns words as the column `words` has them, each with a space before it.
fn join(words: &BTreeSet<String>) -> String {
    words.iter().flat_map(|word| [" ", word]).collect()
}

/// Reverses [`join`].
fn split(column: &str) -> impl Iterator<Item = &str> {
    column.split(' ').skip(1)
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
pub(crate) fn remove<'a>(
    tx: &mut Tx,
    org: Id,
    items: impl IntoIterator<Item = (Id, &'a str)>,
) -> Result<()> {
    let sql = "DELETE FROM item_words USING input WHERE org = $1 \
               AND item_words.word = input.word AND item_words.item = input.item";
    tx.execute_each(sql, params![org], &index_rows(items))?;
    Ok(())
}

/// Returns the rows of `item_words` for some items. They are sorted as the index is, so that each
/// of its pages is visited once.
fn index_rows<'a>(items: impl IntoIterator<Item = (Id, &'a str)>) -> Vec<Fields<'a>> {
    let mut entries = Vec::new();
    for (id, words) in items {
        entries.extend(split(words).map(|word| (word, id)));
    }
    entries.sort_unstable();
    entries.dedup();
    entries
        .into_iter()
        .map(|(word, id)| fields![word: word, item: id])
        .collect()
}

/// Updates the index for a live item whose texts have changed, and returns its new
/// [`column_value`].
pub(super) fn reindex(tx: &mut Tx, org: Id, item: &Item) -> Result<String> {
    let old_words: String = tx.value("SELECT words FROM items WHERE id = $1", params![item.id])?;
    remove(tx, org, [(item.id, old_words.as_str())])?;

    let notes = notes_by_item(tx, [item.id])?.remove(&item.id);
    let new_words = column_value(item, &notes.unwrap_or_default());
    add(tx, org, [(item.id, new_words.as_str())])?;
    Ok(new_words)
}

fn notes_by_item(
    tx: &mut Tx,
    items: impl IntoIterator<Item = Id>,
) -> Result<HashMap<Id, Vec<String>>> {
    let mut notes: HashMap<Id, Vec<String>> = HashMap::new();
    for entry in history::notes_of_items(tx, items)? {
        if let (Some(item), Some(note)) = (entry.item, entry.change.note()) {
            notes.entry(item).or_default().push(note.to_owned());
        }
    }
    Ok(notes)
}

/// Lets a search find an item by the words of a new note. The item may be live or archived, and is
/// locked from now on.
pub fn index_note(tx: &mut Tx, org: Id, item: Id, note: &str) -> Result<()> {
    for table in ["items", "finished_items"] {
        let sql = format!("SELECT words FROM {table} WHERE id = $1 FOR UPDATE");
        let Some(stored) = tx.first(&sql, params![item], |row| row.get::<String>())? else {
            continue;
        };

        let mut new_words = words::of_text(note);
        for known in split(&stored) {
            new_words.remove(known);
        }
        let new_words = join(&new_words);

        add(tx, org, [(item, new_words.as_str())])?;
        return tx.update_one(table, item, fields![words: stored + &new_words]);
    }

    // Its retention has ended since the caller read it.
    Err(Refusal::not_found(format!("item {item}")).into())
}

/// Indexes the name in a customer's record. Without a record, the customer has been removed.
pub(crate) fn index_customer(
    tx: &mut Tx,
    org: Id,
    customer: &str,
    record: Option<&Value>,
) -> Result<()> {
    let sql = "DELETE FROM customer_words WHERE customer = $1 AND org + 0 = $2";
    tx.execute(sql, params![customer, org])?;

    let name = record.and_then(|record| record["name"].as_str());
    let rows: Vec<_> = words::of_text(name.unwrap_or_default())
        .into_iter()
        .map(|word| fields![org: org, word: word, customer: customer])
        .collect();
    tx.insert("customer_words", &rows)?;
    Ok(())
}

/// Builds the whole index again, for all organisations.
pub(crate) fn rebuild(tx: &mut Tx) -> Result<()> {
    tx.execute("DELETE FROM item_words", &[])?;

    for tenant in organisations::all(tx)? {
        let org = tenant.id;
        for customer in settings::list(tx, org, Collection::Customers, "", usize::MAX)? {
            let key = customer.address.key.as_deref().unwrap_or_default();
            index_customer(tx, org, key, Some(&customer.body))?;
        }
        index_table(tx, org, "items")?;
        index_table(tx, org, "finished_items")?;
    }
    Ok(())
}

/// Indexes all of an organisation's items in one table. None of them may be in the index yet.
fn index_table(tx: &mut Tx, org: Id, table: &str) -> Result<()> {
    let sql = format!(
        "{} FROM {table} WHERE org + 0 = $1 AND id > $2 ORDER BY id LIMIT $3",
        row::select()
    );

    let mut after = Id::BEFORE_FIRST;
    loop {
        let items = tx.query(&sql, params![org, after, REBUILD_BATCH], row::read)?;
        let Some(last) = items.last() else {
            return Ok(());
        };
        after = last.id;

        index_items(tx, org, table, &items)?;
    }
}

/// Indexes items of one table that are not in the index, with their notes.
pub(crate) fn index_items(tx: &mut Tx, org: Id, table: &str, items: &[Item]) -> Result<()> {
    let mut notes = notes_by_item(tx, items.iter().map(|item| item.id))?;
    let mut columns = Vec::new();
    for item in items {
        let notes = notes.remove(&item.id).unwrap_or_default();
        columns.push((item.id, column_value(item, &notes)));
    }

    add(
        tx,
        org,
        columns.iter().map(|(id, words)| (*id, words.as_str())),
    )?;
    let rows: Vec<_> = columns
        .iter()
        .map(|(id, words)| fields![words: words, id: *id])
        .collect();
    tx.update(table, &rows)
}
