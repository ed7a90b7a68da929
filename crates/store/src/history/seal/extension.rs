//! The links by which the chain is extended.

use std::collections::HashSet;

use dueline_domain::Id;

use super::{
    CHUNK, Head,
    digests::{self, ENTRY_COLUMNS, StoredEntry, Text},
};
use crate::{
    Result, Tx,
    column::{by_id, fields},
};

/// The seals of some entries, which have been computed and are not stored yet.
pub struct Extension {
    /// The head that they follow.
    pub(super) base: Head,
    at_upgrade: bool,
    links: Vec<NewLink>,
}

struct NewLink {
    entry: Id,
    head: Head,
    text: Text,
}

impl Extension {
    pub(super) fn new(tx: &mut Tx, entries: &[StoredEntry], at_upgrade: bool) -> Result<Self> {
        let base = super::head(tx)?.unwrap_or_default();

        let mut head = base;
        let mut links = Vec::with_capacity(entries.len());
        for entry in entries {
            let text = Text::of_new(entry);
            head = digests::next_head(head, entry.id, at_upgrade, entry.digest(&text));
            links.push(NewLink {
                entry: entry.id,
                head,
                text,
            });
        }
        Ok(Self {
            base,
            at_upgrade,
            links,
        })
    }

    /// Computes the seals of entries that are listed as unsealed. One that has vanished is sealed
    /// too, as empty, so that a check still finds it missing.
    pub(super) fn of_unsealed(tx: &mut Tx, ids: &[Id]) -> Result<Self> {
        let sql = format!("SELECT {ENTRY_COLUMNS} FROM history WHERE id = input.id");
        let mut entries = tx.query_each(&sql, &[], &by_id(ids.to_vec()), StoredEntry::read)?;

        let found: HashSet<Id> = entries.iter().map(|entry| entry.id).collect();
        let vanished = ids.iter().filter(|id| !found.contains(id));
        entries.extend(vanished.map(|id| StoredEntry::empty(*id)));
        entries.sort_unstable_by_key(|entry| entry.id);

        let at_upgrade = false;
        Self::new(tx, &entries, at_upgrade)
    }

    /// Returns whether more entries may be waiting than this has room for.
    pub fn is_full(&self) -> bool {
        self.links.len() >= CHUNK
    }

    /// Stores the seals. The caller must have locked the chain, whose head must still be the base.
    pub(super) fn insert(&self, tx: &mut Tx) -> Result<()> {
        let mut rows = Vec::with_capacity(self.links.len());
        for link in &self.links {
            rows.push(fields![
                position: link.head.position,
                entry: link.entry,
                hash: link.head.hash.as_slice(),
                at_upgrade: self.at_upgrade,
                salt: link.text.salt(),
            ]);
        }
        tx.insert("history_seals", &rows)?;

        let sealed = self.links.iter().map(|link| link.entry);
        tx.delete("unsealed_entries", "entry", sealed)
    }
}
