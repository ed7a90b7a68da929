//! Erases the personal data of finished cases, wherever it is stored. The domain's module `erasure`
//! says which text is personal.

pub(crate) mod copies;

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key,
    worklist::{
        Item,
        erasure::{ERASED, erased_outcome},
    },
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    documents::{attachments, files},
    history::seal,
    outbox,
    release::releases,
    tx::Row,
    worklist::{items::ITEMS_OF_CASE, row, words},
};

/// How many steps of deleting files an erasure does itself. Housekeeping does the rest.
const FILE_STEPS: usize = 100;

/// An item, as far as it matters for choosing what to erase.
pub struct ErasableItem {
    pub case: Id,
    pub entity: Key,
    pub is_finished: bool,
    /// Whether it has been erased, and nothing has been added since.
    pub is_erased: bool,
}

fn select_candidates(table: &str) -> String {
    format!(
        "SELECT coalesce(case_id, id), entity, finished_at IS NOT NULL, coalesce(
             (SELECT event = 'erased' FROM history WHERE item = {table}.id ORDER BY id DESC LIMIT 1),
             FALSE)
         FROM {table}"
    )
}

fn read_candidate(row: &mut Row) -> Result<ErasableItem> {
    Ok(ErasableItem {
        case: row.get()?,
        entity: row.get()?,
        is_finished: row.get()?,
        is_erased: row.get()?,
    })
}

pub fn candidates_of_case(tx: &mut Tx, case: Id) -> Result<Vec<ErasableItem>> {
    let sql = format!(
        "{} WHERE id IN ({ITEMS_OF_CASE}) UNION ALL {} WHERE id IN ({ITEMS_OF_CASE})",
        select_candidates("items"),
        select_candidates("finished_items")
    );
    tx.query(&sql, params![case], read_candidate)
}

pub fn candidates_of_customer(tx: &mut Tx, org: Id, customer: &str) -> Result<Vec<ErasableItem>> {
    // The archive has no index by customer, but that of the search has a word for each.
    let sql = format!(
        "{} WHERE customer = $2 AND org + 0 = $1 UNION ALL {} WHERE customer = $2
         AND id IN (SELECT item FROM item_words WHERE org = $1 AND word = $3)",
        select_candidates("items"),
        select_candidates("finished_items")
    );
    let word = words::customer_word(customer);
    tx.query(&sql, params![org, customer, word], read_candidate)
}

/// Erases the personal data of cases that have ended, and returns their items. The caller must
/// record the erasure in the history of each.
pub fn erase(tx: &mut Tx, org: Id, cases: &[Id]) -> Result<Vec<Item>> {
    let mut ids = Vec::new();
    for case in cases {
        ids.extend(tx.query(ITEMS_OF_CASE, params![*case], |row| row.get::<Id>())?);
    }
    ids.sort_unstable();

    // The live table comes first, so that an item that is being archived isn't missed.
    let live = erase_rows(tx, org, "items", &ids)?;
    let archived = erase_rows(tx, org, "finished_items", &ids)?;
    let items = [live.as_slice(), &archived].concat();

    let releases: BTreeSet<Id> = items.iter().filter_map(|item| item.release).collect();
    for release in &releases {
        erase_release(tx, org, *release)?;
    }

    erase_orders(tx, org, &items)?;
    tx.delete("item_data", "item", ids.clone())?;
    tx.delete("mails", "case_id", cases.to_vec())?;
    outbox::remove_of_items(tx, &ids)?;
    erase_documents(tx, cases)?;
    copies::erase(tx, org, ids.clone(), Vec::from_iter(releases))?;

    // This comes last, because nothing else is sealed from here until the commit.
    seal::erase_text_of_items(tx, &ids)?;
    words::index_items(tx, org, "items", &live)?;
    words::index_items(tx, org, "finished_items", &archived)?;
    Ok(items)
}

/// Erases those of the items that are in one table, and takes them out of the search index.
fn erase_rows(tx: &mut Tx, org: Id, table: &str, ids: &[Id]) -> Result<Vec<Item>> {
    let sql = format!(
        "{}, words FROM {table} WHERE id = input.id AND org + 0 = $1 FOR UPDATE",
        row::select()
    );
    let stored = tx.query_each(&sql, params![org], &by_id(ids.to_vec()), |row| {
        Ok((row::read(row)?, row.get::<String>()?))
    })?;
    words::remove(
        tx,
        org,
        stored.iter().map(|(item, words)| (item.id, words.as_str())),
    )?;

    let mut rows = Vec::new();
    for (item, _) in &stored {
        let outcome = item
            .finish
            .as_ref()
            .and_then(|finish| finish.outcome.as_deref());
        rows.push(fields![id: item.id, outcome: outcome.map(erased_outcome)]);
    }
    let sql = format!(
        "UPDATE {table} SET title = $1, description = NULL, fields = NULL, message_sender = NULL,
             outcome = input.outcome, version = version + 1, revision = revision + 1
         FROM input WHERE {table}.id = input.id"
    );
    tx.execute_each(&sql, params![ERASED], &rows)?;

    let sql = format!("{} FROM {table} WHERE id = input.id", row::select());
    let erased = by_id(stored.iter().map(|(item, _)| item.id));
    tx.query_each(&sql, &[], &erased, row::read)
}

fn erase_release(tx: &mut Tx, org: Id, id: Id) -> Result<()> {
    // Retention may have removed it already.
    let Some(release) = releases::get(tx, org, id)? else {
        return Ok(());
    };
    let row = fields![
        title: ERASED,
        reason: release.reason.as_ref().map(|_| ERASED),
        outcome: release.outcome.as_deref().map(erased_outcome),
    ];
    tx.update_one("releases", id, row)?;

    // The notification of a rejected release that had no item of work has the title as its text.
    if release.work.is_none() {
        let sql = "DELETE FROM notifications WHERE account = $1 AND topic = 'rejected' AND at = $2";
        tx.execute(sql, params![&release.maker, release.finished_at])?;
    }
    Ok(())
}

/// Erases the titles of the items' orders, unless those have other work too. The order that Dueline
/// makes for a case has that case's title.
fn erase_orders(tx: &mut Tx, org: Id, items: &[Item]) -> Result<()> {
    let mut orders = BTreeSet::new();
    for item in items {
        if let Some(order) = &item.details.order {
            orders.insert((&item.entity, order));
        }
    }

    let input: Vec<_> = orders
        .into_iter()
        .map(|(entity, id)| fields![entity: entity, id: id])
        .collect();
    let has_none_in = |table| {
        format!(
            "NOT EXISTS (SELECT 1 FROM {table} AS work WHERE work.order_id = orders.id
             AND work.org = $1 AND work.entity = orders.entity AND work.title <> $2)"
        )
    };
    let sql = format!(
        "UPDATE orders SET title = $2 FROM input
         WHERE orders.org = $1 AND orders.entity = input.entity AND orders.id = input.id
         AND {} AND {}",
        has_none_in("items"),
        has_none_in("finished_items")
    );
    tx.execute_each(&sql, params![org, ERASED], &input)?;
    Ok(())
}

/// Deletes the cases' documents. A file that another case has too stays for that one.
fn erase_documents(tx: &mut Tx, cases: &[Id]) -> Result<()> {
    // Files that count as unused since long ago are due for purging at once.
    let long_ago = Timestamp::UNIX_EPOCH;
    attachments::remove_of_cases(tx, cases, long_ago)?;

    for _ in 0..FILE_STEPS {
        let found_any = files::purge(tx, long_ago + SignedDuration::from_secs(1))?;
        if !found_any {
            break;
        }
    }
    Ok(())
}
