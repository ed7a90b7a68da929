//! Reading and writing single items, and the batches that the manager works through.

use std::collections::{BTreeMap, HashSet};

use dueline_domain::{
    Id, Key,
    office::{Address, Collection},
    worklist::{Item, Subject},
};
use jiff::Timestamp;

use super::{
    row::{self, COLUMNS},
    words,
};
use crate::{
    Result, Tx,
    column::{Fields, by_id, fields, params},
    tx::{Dialect, insert_sql},
};

/// What to do about other transactions that are changing the same items.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    /// Nothing: the items are only read.
    None,
    Wait,
    /// Leave those items out.
    Skip,
}

impl Lock {
    pub(crate) fn sql(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Wait => " FOR UPDATE",
            Self::Skip => " FOR UPDATE SKIP LOCKED",
        }
    }
}

pub fn draw_ids(tx: &mut Tx, count: usize) -> Result<Vec<Id>> {
    match tx.dialect() {
        Dialect::Postgres => tx.query(
            "SELECT nextval('item_ids') FROM generate_series(1, $1)",
            params![count],
            |row| row.get(),
        ),
        Dialect::Sqlite => {
            let last: i64 = tx.value(
                "UPDATE item_ids SET last = last + $1 RETURNING last",
                params![count],
            )?;
            Ok((last + 1 - count as i64..=last).map(Id).collect())
        }
    }
}

/// Answers those that were left out, because an unfinished item already has their subject.
pub fn insert(tx: &mut Tx, org: Id, items: &[&Item]) -> Result<HashSet<Id>> {
    let texts: Vec<_> = items.iter().map(|item| words::text(item)).collect();
    let rows: Vec<_> = items
        .iter()
        .zip(&texts)
        .map(|(item, words)| {
            row::write(org, item)
                .into_iter()
                .chain(fields![words: words])
                .collect()
        })
        .collect();
    let mut left_out = HashSet::new();
    if items.iter().all(|item| item.details.subject.is_none()) {
        tx.insert("items", &rows)?;
    } else {
        let inserted = tx.execute_on_items(
            &format!("{} ON CONFLICT DO NOTHING", insert_sql("items", &rows)),
            &rows,
        )?;
        left_out.extend(
            items
                .iter()
                .map(|item| item.id)
                .filter(|id| !inserted.contains(id)),
        );
    }
    let texts = items
        .iter()
        .map(|item| item.id)
        .zip(texts.iter().map(String::as_str));
    words::add(tx, org, texts.filter(|(id, _)| !left_out.contains(id))).map(|()| left_out)
}

/// Takes locked items as they were and as they are now. Only the columns that differ are written, so that the indexes
/// on the others are left alone.
pub fn update<'a>(
    tx: &mut Tx,
    org: Id,
    changed: impl IntoIterator<Item = (&'a Item, &'a Item)>,
) -> Result<()> {
    let mut by_columns: BTreeMap<Vec<&str>, Vec<Fields>> = BTreeMap::new();
    for (old, new) in changed {
        let pairs = row::write(org, old).into_iter().zip(row::write(org, new));
        let mut row: Fields = pairs
            .filter(|(old, new)| old != new)
            .map(|(_, new)| new)
            .collect();
        if old.details.searched_texts() != new.details.searched_texts() {
            let words = words::text(new);
            words::remove(tx, org, [(old.id, words::text(old).as_str())])?;
            words::add(tx, org, [(new.id, words.as_str())])?;
            row.extend(fields![words: words]);
        }
        let columns = row.iter().map(|(name, _)| *name).collect();
        row.extend(fields![id: new.id]);
        by_columns.entry(columns).or_default().push(row);
    }
    by_columns
        .iter()
        .filter(|(columns, _)| !columns.is_empty())
        .try_for_each(|(_, rows)| tx.update("items", rows))
}

/// An item, live or archived.
pub fn get(tx: &mut Tx, org: Id, id: Id, lock: Lock) -> Result<Option<Item>> {
    if let Some(item) = live(tx, org, [id], lock)?.pop() {
        return Ok(Some(item));
    }
    tx.first(
        &format!("SELECT {COLUMNS} FROM finished_items WHERE id = $1 AND org = $2"),
        params![id, org],
        row::read,
    )
}

/// Those of these items that are in the live table, in rank order.
pub fn live(
    tx: &mut Tx,
    org: Id,
    ids: impl IntoIterator<Item = Id>,
    lock: Lock,
) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items WHERE id = input.id AND org = $1{}",
        lock.sql()
    );
    let mut items = tx.query_each(&sql, params![org], &by_id(ids), row::read)?;
    items.sort_unstable_by_key(|item| item.standing.rank);
    Ok(items)
}

/// The unfinished item that has a subject.
pub fn with_subject(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subject: &Subject,
    lock: Lock,
) -> Result<Option<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items WHERE subject_id = $1 AND subject_type = $2 AND subject_sub_id = $3
         AND org = $4 AND entity = $5 AND finished_at IS NULL{}",
        lock.sql()
    );
    let sub_id = subject.sub_id.as_deref().unwrap_or("");
    tx.first(
        &sql,
        params![&subject.id, &subject.r#type, sub_id, org, entity],
        row::read,
    )
}

/// Some unfinished items that are about one thing, whatever their `sub_id`.
pub fn about(tx: &mut Tx, org: Id, r#type: &str, id: &str) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items
         WHERE subject_id = $1 AND subject_type = $2 AND org + 0 = $3 AND finished_at IS NULL LIMIT 100"
    );
    tx.query(&sql, params![id, r#type, org], row::read)
}

/// Items whose standing has changed with time.
pub fn due_for_review(
    tx: &mut Tx,
    org: Id,
    now: Timestamp,
    limit: usize,
    lock: Lock,
) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items WHERE org = $1 AND review_at <= $2 ORDER BY review_at LIMIT $3{}",
        lock.sql()
    );
    tx.query(&sql, params![org, now, limit], row::read)
}

pub fn held(tx: &mut Tx, org: Id, after: Id, limit: usize) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items WHERE org = $1 AND holder IS NOT NULL AND id > $2 ORDER BY id LIMIT $3"
    );
    tx.query(&sql, params![org, after, limit], row::read)
}

/// The next of all live items, by id.
pub fn following(tx: &mut Tx, org: Id, after: Id, limit: usize, lock: Lock) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM items WHERE org = $1 AND id > $2 ORDER BY id LIMIT $3{}",
        lock.sql()
    );
    tx.query(&sql, params![org, after, limit], row::read)
}

/// An unfinished item that would be stranded if this setting were removed.
pub fn one_that_needs(tx: &mut Tx, org: Id, setting: &Address) -> Result<Option<Id>> {
    let condition = match setting.collection {
        Collection::Entities => "entity = $2",
        Collection::Teams => "$2 IN (team, assigned_team)",
        Collection::Actions => "action = $2",
        Collection::Slas => "$2 IN (given_sla, order_sla)",
        Collection::Kinds => "kind = $2",
        Collection::Users => "assignee = $2 AND NOT movable",
        _ => return Ok(None),
    };
    let sql = format!(
        "SELECT id FROM items WHERE org = $1 AND finished_at IS NULL AND {condition} LIMIT 1"
    );
    tx.first(&sql, params![org, setting.key.as_ref()], |row| row.get())
}
