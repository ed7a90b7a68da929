//! Writes items, and reads them by id, by subject, or in the batches that the balancer works
//! through. The filtered lists that people see are in [`super::lists`].

use std::collections::{BTreeMap, BTreeSet, HashSet};

use dueline_domain::{
    Id, Key,
    office::{Address, Collection, SweepScope},
    worklist::{Item, Subject},
};
use jiff::Timestamp;

pub use super::words::index_note;
use super::{row, unindexed, words};
#[allow(deprecated)]
pub use crate::compat::{about, draw_ids, following};
use crate::{
    Result, Tx,
    column::{Fields, by_id, fields, params},
    sql::Conditions,
    tx::{Dialect, insert_sql},
};

/// Whether a query locks the rows that it reads. This makes a difference only on PostgreSQL,
/// because SQLite has one writer at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    /// Takes no lock, because the rows are only read.
    None,
    /// Locks the rows, and waits for those that another transaction has locked.
    Wait,
    /// Locks the rows, and leaves out those that another transaction has locked.
    Skip,
}

impl Lock {
    /// Returns the clause to append to a query, with its leading space.
    pub(crate) fn sql(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Wait => " FOR UPDATE",
            Self::Skip => " FOR UPDATE SKIP LOCKED",
        }
    }
}

/// Reserves ids for new items. An item needs its id before it is stored, as part of its rank.
pub fn reserve_ids(tx: &mut Tx, count: usize) -> Result<Vec<Id>> {
    match tx.dialect() {
        Dialect::Postgres => {
            let sql = "SELECT nextval('item_ids') FROM generate_series(1, $1)";
            tx.query(sql, params![count], |row| row.get())
        }
        Dialect::Sqlite => {
            let sql = "UPDATE item_ids SET last = last + $1 RETURNING last";
            let last: i64 = tx.value(sql, params![count])?;
            let first = last + 1 - count as i64;
            Ok((first..=last).map(Id).collect())
        }
    }
}

/// Stores new items and indexes their words. Returns the ids of those that were left out, because
/// an unfinished item already has their subject.
pub fn insert(tx: &mut Tx, org: Id, items: &[&Item]) -> Result<HashSet<Id>> {
    let all_words: Vec<_> = items
        .iter()
        .map(|item| words::column_value(item, &[]))
        .collect();
    let left_out = insert_rows(tx, org, items, &all_words)?;

    let with_words = items
        .iter()
        .zip(&all_words)
        .map(|(item, words)| (item.id, words.as_str()));
    words::add(tx, org, with_words.filter(|(id, _)| !left_out.contains(id)))?;
    Ok(left_out)
}

/// Does what [`insert`] does, but leaves the words to [`unindexed::index_chunk`].
pub fn insert_unindexed(tx: &mut Tx, org: Id, items: &[&Item]) -> Result<HashSet<Id>> {
    let left_out = insert_rows(tx, org, items, &vec![String::new(); items.len()])?;

    let ids = items.iter().map(|item| item.id);
    unindexed::add(tx, org, ids.filter(|id| !left_out.contains(id)))?;
    Ok(left_out)
}

/// Stores the rows of items, a part at a time, because the values of a row take several kilobytes.
fn insert_rows(tx: &mut Tx, org: Id, items: &[&Item], all_words: &[String]) -> Result<HashSet<Id>> {
    const PART: usize = 1_000;
    let mut left_out = HashSet::new();
    for (items, all_words) in items.chunks(PART).zip(all_words.chunks(PART)) {
        left_out.extend(insert_part(tx, org, items, all_words)?);
    }
    Ok(left_out)
}

fn insert_part(tx: &mut Tx, org: Id, items: &[&Item], all_words: &[String]) -> Result<HashSet<Id>> {
    let mut rows = Vec::with_capacity(items.len());
    for (item, words) in items.iter().zip(all_words) {
        let mut row = row::write(org, item);
        row.extend(fields![words: words]);
        rows.push(row);
    }

    let mut left_out = HashSet::new();
    if items.iter().any(|item| item.details.subject.is_some()) {
        let sql = format!("{} ON CONFLICT DO NOTHING", insert_sql("items", &rows));
        let inserted = tx.execute_on_items(&sql, &rows)?;
        left_out = items
            .iter()
            .map(|item| item.id)
            .filter(|id| !inserted.contains(id))
            .collect();
    } else {
        tx.insert("items", &rows)?;
    }
    Ok(left_out)
}

/// Stores the changes of locked items, each given as it was and as it is now.
///
/// Only the columns that differ are written, so that the indexes on the others are left alone.
/// Items in which the same columns differ share one statement.
pub fn update<'a>(
    tx: &mut Tx,
    org: Id,
    changed: impl IntoIterator<Item = (&'a Item, &'a Item)>,
) -> Result<()> {
    let mut rows_by_columns: BTreeMap<Vec<&str>, Vec<Fields>> = BTreeMap::new();
    for (old, new) in changed {
        let mut row = differing_columns(org, old, new);
        let has_same_words = old.details.all_searched_texts() == new.details.all_searched_texts()
            && old.details.fields == new.details.fields;
        if !has_same_words {
            let words = words::reindex(tx, org, new)?;
            row.extend(fields![words: words]);
        }
        if row.is_empty() {
            continue;
        }

        let columns = row.iter().map(|(name, _)| *name).collect();
        row.extend(fields![id: new.id]);
        rows_by_columns.entry(columns).or_default().push(row);
    }

    for rows in rows_by_columns.values() {
        tx.update("items", rows)?;
    }
    Ok(())
}

/// Returns the new values of the columns in which two states of an item differ.
fn differing_columns<'a>(org: Id, old: &'a Item, new: &'a Item) -> Fields<'a> {
    let pairs = row::write(org, old).into_iter().zip(row::write(org, new));
    pairs
        .filter(|(old, new)| old != new)
        .map(|(_, new)| new)
        .collect()
}

/// Returns an item, live or archived. An archived item never changes, so it isn't locked.
pub fn get(tx: &mut Tx, org: Id, id: Id, lock: Lock) -> Result<Option<Item>> {
    if let Some(item) = live(tx, org, [id], lock)?.pop() {
        return Ok(Some(item));
    }

    let sql = format!(
        "{} FROM finished_items WHERE id = $1 AND org = $2",
        row::select()
    );
    tx.first(&sql, params![id, org], row::read)
}

/// Returns those of these items that are in the live table, in rank order. They are locked in the
/// order of `ids`.
pub fn live(
    tx: &mut Tx,
    org: Id,
    ids: impl IntoIterator<Item = Id>,
    lock: Lock,
) -> Result<Vec<Item>> {
    let sql = format!(
        "{} FROM items WHERE id = input.id AND org = $1{}",
        row::select(),
        lock.sql()
    );
    let mut items = tx.query_each(&sql, params![org], &by_id(ids), row::read)?;
    items.sort_unstable_by_key(|item| item.standing.rank);
    Ok(items)
}

/// Returns those of these items that exist, live or archived, in no order.
pub fn get_all(tx: &mut Tx, org: Id, ids: &BTreeSet<Id>) -> Result<Vec<Item>> {
    // The live table is read first, so that an item that is being archived isn't missed.
    let mut items = live(tx, org, ids.iter().copied(), Lock::None)?;
    let found: HashSet<_> = items.iter().map(|item| item.id).collect();
    let missing = ids.iter().copied().filter(|id| !found.contains(id));

    let sql = format!(
        "{} FROM finished_items WHERE id = input.id AND org + 0 = $1",
        row::select()
    );
    items.extend(tx.query_each(&sql, params![org], &by_id(missing), row::read)?);
    Ok(items)
}

/// Returns the entity's unfinished item that has this subject.
pub fn with_subject(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subject: &Subject,
    lock: Lock,
) -> Result<Option<Item>> {
    let sql = format!(
        "{} FROM items WHERE subject_id = $1 AND subject_type = $2 AND subject_sub_id = $3
         AND org = $4 AND entity = $5 AND finished_at IS NULL{}",
        row::select(),
        lock.sql()
    );
    let sub_id = subject.sub_id.as_deref().unwrap_or("");
    tx.first(
        &sql,
        params![&subject.id, &subject.r#type, sub_id, org, entity],
        row::read,
    )
}

/// Returns the item with this subject and action that was cancelled last, in either table.
pub fn last_cancelled(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subject: &Subject,
    action: &Key,
) -> Result<Option<Item>> {
    last_finished(tx, org, entity, subject, action, "state = 'cancelled'")
}

/// Returns the item with this subject and action that last ended with an outcome and no release.
pub fn last_unsigned_step(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subject: &Subject,
    action: &Key,
) -> Result<Option<Item>> {
    let condition = "first_action IS NOT NULL AND state = 'done' AND release_id IS NULL";
    last_finished(tx, org, entity, subject, action, condition)
}

fn last_finished(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subject: &Subject,
    action: &Key,
    condition: &str,
) -> Result<Option<Item>> {
    // One statement reads both tables, so that it can't miss an item that is being archived.
    // `org + 0` keeps the planner from using an index on `org`, in place of the one on subjects.
    let matches = format!(
        "subject_id = $1 AND subject_type = $2 AND subject_sub_id = $3
         AND org + 0 = $4 AND entity = $5 AND action = $6 AND {condition}"
    );
    let select = row::select();
    let sql = format!(
        "{select} FROM items WHERE {matches}
         UNION ALL {select} FROM finished_items WHERE {matches}
         ORDER BY finished_at DESC, id DESC LIMIT 1"
    );
    let sub_id = subject.sub_id.as_deref().unwrap_or("");
    let values = params![&subject.id, &subject.r#type, sub_id, org, entity, action];
    tx.first(&sql, values, row::read)
}

/// Returns up to 100 unfinished items whose subject has this type and id, whatever its `sub_id`.
pub fn unfinished_with_subject_id(
    tx: &mut Tx,
    org: Id,
    r#type: &str,
    id: &str,
) -> Result<Vec<Item>> {
    // `org + 0` keeps the planner from using an index on `org`, in place of the one on subjects.
    let sql = format!(
        "{} FROM items WHERE subject_id = $1 AND subject_type = $2 AND org + 0 = $3
         AND finished_at IS NULL LIMIT 100",
        row::select()
    );
    tx.query(&sql, params![id, r#type, org], row::read)
}

/// Returns items whose standing must be recomputed, because their `review_at` has come.
pub fn due_for_review(
    tx: &mut Tx,
    org: Id,
    now: Timestamp,
    limit: usize,
    lock: Lock,
) -> Result<Vec<Item>> {
    let sql = format!(
        "{} FROM items WHERE org = $1 AND review_at <= $2 ORDER BY review_at LIMIT $3{}",
        row::select(),
        lock.sql()
    );
    tx.query(&sql, params![org, now, limit], row::read)
}

/// Returns the next batch of held items, by id.
pub fn held(tx: &mut Tx, org: Id, after: Id, limit: usize) -> Result<Vec<Item>> {
    let sql = format!(
        "{} FROM items WHERE org = $1 AND holder IS NOT NULL AND id > $2 ORDER BY id LIMIT $3",
        row::select()
    );
    tx.query(&sql, params![org, after, limit], row::read)
}

/// Locks and returns the items that a person holds.
pub fn held_by(tx: &mut Tx, org: Id, holder: &Key) -> Result<Vec<Item>> {
    let sql = format!(
        "{} FROM items WHERE org = $1 AND holder IS NOT NULL AND holder = $2 ORDER BY id FOR UPDATE",
        row::select()
    );
    tx.query(&sql, params![org, holder], row::read)
}

/// Returns up to `limit` rows of the table `items` whose id is greater than `after`, in order.
pub fn batch_after(tx: &mut Tx, org: Id, after: Id, limit: usize, lock: Lock) -> Result<Vec<Item>> {
    let sql = format!(
        "{} FROM items WHERE org = $1 AND id > $2 ORDER BY id LIMIT $3{}",
        row::select(),
        lock.sql()
    );
    tx.query(&sql, params![org, after, limit], row::read)
}

/// Locks and returns up to `limit` items of a sweep's scope whose id is greater than `after`, in order.
pub fn next_to_sweep(
    tx: &mut Tx,
    org: Id,
    scope: &SweepScope,
    after: Id,
    limit: usize,
) -> Result<Vec<Item>> {
    let mut conditions = Conditions::new("true");
    match scope {
        SweepScope::All => return batch_after(tx, org, after, limit, Lock::Wait),
        SweepScope::Signatures => conditions.with("org = ?", org).and("slot IS NOT NULL"),
        SweepScope::OfCustomer(customer) => conditions
            .with("org + 0 = ?", org)
            .with("customer = ?", customer),
    };
    conditions.with("id > ?", after);

    let limit = conditions.param(limit);
    let sql = format!(
        "{} FROM items WHERE {} ORDER BY id LIMIT {limit} FOR UPDATE",
        row::select(),
        conditions.sql
    );
    tx.query(&sql, &conditions.params, row::read)
}

/// Selects the ids of the live and the archived items of the case `$1`.
pub(crate) const ITEMS_OF_CASE: &str = "SELECT CAST($1 AS BIGINT)
    UNION ALL SELECT id FROM items WHERE case_id = $1
    UNION ALL SELECT id FROM finished_items WHERE case_id = $1";

/// Returns the id of a case's unfinished item. A case has at most one.
pub fn unfinished_of_case(tx: &mut Tx, case: Id) -> Result<Option<Id>> {
    let sql = "SELECT id, finished_at FROM items WHERE id = $1
               UNION ALL SELECT id, finished_at FROM items WHERE case_id = $1";
    let sql = format!("SELECT id FROM ({sql}) AS of_case WHERE finished_at IS NULL");
    tx.first(&sql, params![case], |row| row.get())
}

/// Returns the id of the last item of a case's released work, which is its last signature if it
/// took any.
pub fn last_released_of_case(tx: &mut Tx, case: Id) -> Result<Option<Id>> {
    let sql = "SELECT of_case.id FROM (
                 SELECT id, release_id FROM items WHERE case_id = $1
                 UNION ALL SELECT id, release_id FROM finished_items WHERE case_id = $1
               ) AS of_case JOIN releases ON releases.id = release_id
               WHERE releases.state = 'released'";
    let ids: Vec<Id> = tx.query(sql, params![case], |row| row.get())?;
    Ok(ids.into_iter().max())
}

/// Returns the id of the item that a case made last, finished or not.
pub fn last_of_case(tx: &mut Tx, case: Id) -> Result<Id> {
    let ids: Vec<Id> = tx.query(ITEMS_OF_CASE, params![case], |row| row.get())?;
    Ok(ids.into_iter().max().unwrap_or(case))
}

/// Returns an unfinished item that would be stranded if this setting were removed, if there is one.
pub fn one_that_needs(tx: &mut Tx, org: Id, setting: &Address) -> Result<Option<Id>> {
    let condition = match setting.collection {
        Collection::Entities => "entity = $2",
        Collection::Teams => "$2 IN (team, assigned_team)",
        Collection::Actions => {
            "(action = $2 OR release_id IN (SELECT id FROM releases
                WHERE org = $1 AND finished_at IS NULL AND next_action = $2))"
        }
        Collection::Slas => "$2 IN (given_sla, order_sla)",
        Collection::Kinds => "kind = $2",
        Collection::Customers => "customer = $2",
        // The balancer deals a removed user's movable items to others.
        Collection::Users => "assignee = $2 AND NOT movable",
        Collection::Organisation
        | Collection::Balancing
        | Collection::Calendars
        | Collection::Alerts
        | Collection::Jobs
        | Collection::Queues
        | Collection::Requestors
        | Collection::Managers
        | Collection::Triggers
        | Collection::Mailboxes => return Ok(None),
    };
    // `org + 0` keeps the planner from using an index on `org`, in place of the one on customers.
    let org_column = if setting.collection == Collection::Customers {
        "org + 0"
    } else {
        "org"
    };
    let sql = format!(
        "SELECT id FROM items WHERE {org_column} = $1 AND finished_at IS NULL AND {condition} LIMIT 1"
    );
    tx.first(&sql, params![org, setting.key.as_ref()], |row| row.get())
}
