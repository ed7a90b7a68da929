//! The two ways in which Dueline itself takes something out of the history: an erasure, and
//! retention. Each leaves in the seal the digest of what it takes, so the chain stays whole.
//!
//! That digest is made from the entry as it is now. If it was tampered with, the chain still shows it.

use std::collections::BTreeMap;

use dueline_domain::{
    Id,
    worklist::{Change, HistoryEvent},
};
use jiff::Timestamp;

use super::{
    Extension,
    digests::{self, ENTRY_COLUMNS, StoredEntry, Text},
    lock_chain,
};
use crate::{
    Result, Tx,
    column::{Json, by_id, fields, params},
};

/// An entry with its place in the chain.
struct Sealed {
    position: i64,
    text: Text,
    entry: StoredEntry,
}

/// Returns the entries of some items in the order of their ids, and first seals any that aren't yet.
fn sealed_entries_of(tx: &mut Tx, items: &[Id]) -> Result<Vec<Sealed>> {
    lock_chain(tx)?;
    let input = by_id(items.to_vec());

    let sql = "SELECT history.id FROM history JOIN unsealed_entries ON entry = history.id
               WHERE item = input.id";
    let unsealed = tx.query_each(sql, &[], &input, |row| row.get())?;
    if !unsealed.is_empty() {
        Extension::of_unsealed(tx, &unsealed)?.insert(tx)?;
    }

    let sql = format!(
        "SELECT position, salt, text_digest, {ENTRY_COLUMNS}
         FROM history JOIN history_seals ON entry = history.id WHERE item = input.id"
    );
    let mut entries = tx.query_each(&sql, &[], &input, |row| {
        Ok(Sealed {
            position: row.get()?,
            text: Text::read(row)?,
            entry: StoredEntry::read(row)?,
        })
    })?;
    entries.sort_unstable_by_key(|sealed| sealed.entry.id);
    Ok(entries)
}

/// Erases the personal text in the history of some items. The caller must then record a
/// [`HistoryEvent::Erased`] on each.
pub(crate) fn erase_text_of_items(tx: &mut Tx, items: &[Id]) -> Result<()> {
    let mut digests = Vec::new();
    let mut entries = Vec::new();
    for Sealed {
        position,
        text,
        entry,
    } in sealed_entries_of(tx, items)?
    {
        if let Some(salt) = text.salt() {
            digests.push((position, entry.text_digest(salt)));
            entries.push(fields![id: entry.id, detail: entry.erased_detail()]);
        }
    }
    tx.update("history", &entries)?;

    let mut seals = Vec::new();
    for (position, digest) in &digests {
        seals.push(fields![place: *position, digest: digest.as_slice()]);
    }
    let sql = "UPDATE history_seals SET salt = NULL, text_digest = input.digest
               FROM input WHERE position = input.place";
    tx.execute_each(sql, &[], &seals)?;
    Ok(())
}

/// Deletes the history of items that finished before an instant, and records that in each entity.
pub(crate) fn remove_entries_of_items(
    tx: &mut Tx,
    org: Id,
    items: &[Id],
    before: Timestamp,
    now: Timestamp,
) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }

    let mut by_entity = BTreeMap::<_, Vec<Sealed>>::new();
    for sealed in sealed_entries_of(tx, items)? {
        let entity = sealed.entry.entity.clone();
        by_entity.entry(entity).or_default().push(sealed);
    }

    for (entity, removed) in by_entity {
        let ids: Vec<Id> = removed.iter().map(|sealed| sealed.entry.id).collect();
        let change = Change::from(HistoryEvent::HistoryPurged {
            before,
            entries: ids.len(),
            digest: digests::of_ids(&ids),
        });

        // The record comes first, because SQLite would give it the id of a deleted last entry.
        let row = fields![org: org, entity: entity, at: now, event: change.event, detail: Json(&change.detail)];
        let record = tx.insert_one("history", row)?;
        tx.insert("unsealed_entries", &[fields![entry: record]])?;

        // An entry that another node has committed meanwhile has no digest here, and so must stay.
        keep_digests(tx, &removed, record)?;
        tx.delete("history", "id", ids)?;
    }
    Ok(())
}

fn keep_digests(tx: &mut Tx, removed: &[Sealed], record: Id) -> Result<()> {
    let digests: Vec<_> = removed
        .iter()
        .map(|sealed| sealed.entry.digest(&sealed.text))
        .collect();

    let mut rows = Vec::new();
    for (sealed, digest) in removed.iter().zip(&digests) {
        rows.push(fields![place: sealed.position, digest: digest.as_slice()]);
    }
    let sql = "UPDATE history_seals
               SET salt = NULL, text_digest = NULL, entry_digest = input.digest, removed_by = $1
               FROM input WHERE position = input.place";
    tx.execute_each(sql, params![record], &rows)?;
    Ok(())
}
