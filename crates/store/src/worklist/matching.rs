//! Finds the items that the rows of an imported file stand for.

use std::collections::HashSet;

use dueline_domain::{
    Id, Key,
    worklist::{Item, Subject},
};

use super::{items::Lock, row};
use crate::{
    Result, Tx,
    column::{fields, params},
};

/// Returns up to two unfinished items for each reference. Signatures and corrections have the
/// reference of their work, and are left out.
pub fn unfinished_with_references(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    references: &[&str],
    lock: Lock,
) -> Result<Vec<Item>> {
    let input: Vec<_> = references
        .iter()
        .map(|text| fields![wanted: *text])
        .collect();
    // `org + 0` keeps the planner from using an index on `org`, in place of the one on references.
    let sql = format!(
        "{} FROM items WHERE reference = input.wanted AND org + 0 = $1 AND entity = $2
         AND finished_at IS NULL AND release_id IS NULL LIMIT 2{}",
        row::select(),
        lock.sql()
    );
    tx.query_each(&sql, params![org, entity], &input, row::read)
}

/// Returns those of the references that any item has or had, unless its import was undone.
pub fn known_references(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    references: &[&str],
) -> Result<HashSet<String>> {
    let input: Vec<_> = references
        .iter()
        .map(|text| fields![wanted: *text])
        .collect();

    // The live table is read first, so that an item that is being archived isn't missed.
    let mut known = HashSet::new();
    for table in ["items", "finished_items"] {
        let sql = format!(
            "SELECT reference FROM {table} WHERE reference = input.wanted AND org + 0 = $1
             AND entity = $2 AND (state <> 'cancelled' OR coalesce(outcome, '') <> $3) LIMIT 1"
        );
        let values = params![org, entity, Item::IMPORT_UNDONE];
        known.extend(tx.query_each(&sql, values, &input, |row| row.get::<String>())?);
    }
    Ok(known)
}

/// Returns the positions of those subjects that an unfinished item has.
pub fn taken_subjects<'a>(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    subjects: impl Iterator<Item = (usize, &'a Subject)>,
) -> Result<HashSet<usize>> {
    let mut input = Vec::new();
    for (position, subject) in subjects {
        input.push(fields![
            nth: position as i64,
            wanted_id: &subject.id,
            wanted_type: &subject.r#type,
            wanted_sub_id: subject.sub_id.as_deref().unwrap_or(""),
        ]);
    }

    let sql = "SELECT input.nth FROM items WHERE subject_id = input.wanted_id
        AND subject_type = input.wanted_type AND subject_sub_id = input.wanted_sub_id
        AND org = $1 AND entity = $2 AND finished_at IS NULL";
    let taken = tx.query_each(sql, params![org, entity], &input, |row| row.get::<i64>())?;
    Ok(taken
        .into_iter()
        .map(|position| position as usize)
        .collect())
}
