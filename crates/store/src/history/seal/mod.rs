//! Seals the history in a hash chain, so that a later change of it can be found.
//!
//! A writer only lists its entries as unsealed, and so waits for no other. Whoever holds the lock of
//! the chain later gives each listed entry the next *position*, and a hash that covers the entry and
//! the hash before it. An entry that commits late thus gets a late position.
//!
//! [`digests`] says what a hash covers, [`removal`] how erasure and retention keep the chain whole,
//! and [`verify`] checks it.

mod digests;
mod removal;
mod verify;

use std::{collections::HashSet, fmt, str::FromStr};

use dueline_calendar::ParseError;
use dueline_domain::Id;
pub(crate) use removal::{erase_text_of_items, remove_entries_of_items};
pub use verify::Verification;
pub(crate) use verify::verify;

use self::digests::{Digest, ENTRY_COLUMNS, StoredEntry, Text};
use crate::{
    Result, Tx,
    column::{Fields, Value, by_id, fields, params},
    tx::Dialect,
};

/// How many entries are sealed, or verified, at a time.
const CHUNK: usize = 2_000;

/// The end of the chain at some moment. It vouches for every entry up to its position, and is written
/// as that position, a colon, and the hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Head {
    pub position: i64,
    hash: Digest,
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.position, hex::encode(self.hash))
    }
}

impl FromStr for Head {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut hash = Digest::default();
        if let Some((position, digits)) = text.trim().split_once(':')
            && let Ok(position @ 1..) = position.parse()
            && hex::decode_to_slice(digits, &mut hash).is_ok()
        {
            return Ok(Self { position, hash });
        }
        let form =
            "a head is a number, a colon and 64 hexadecimal digits, as `dueline seal` prints it";
        Err(ParseError(form.to_owned()))
    }
}

/// Returns the chain's present head, or `None` if nothing is sealed yet.
pub fn head(tx: &mut Tx) -> Result<Option<Head>> {
    let sql = "SELECT position, hash FROM history_seals ORDER BY position DESC LIMIT 1";
    tx.first(sql, &[], |row| {
        Ok(Head {
            position: row.get()?,
            hash: row.get()?,
        })
    })
}

/// Runs a statement that inserts `rows` into the history, and lists them as unsealed.
pub(super) fn insert_unsealed(
    tx: &mut Tx,
    insert: &str,
    params: &[Value],
    rows: &[Fields],
) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }

    match tx.dialect() {
        Dialect::Postgres => {
            let sql = format!(
                "WITH added AS ({insert} RETURNING id)
                 INSERT INTO unsealed_entries SELECT id FROM added"
            );
            tx.execute_each(&sql, params, rows)?;
        }
        // There is only one writer, so the newest rows are these.
        Dialect::Sqlite => {
            let count = tx.execute_each(insert, params, rows)? as i64;
            let sql = "INSERT OR IGNORE INTO unsealed_entries
                       SELECT id FROM history WHERE id > (SELECT max(id) FROM history) - $1";
            tx.execute(sql, params![count])?;
        }
    }
    Ok(())
}

pub fn has_unsealed(tx: &mut Tx) -> Result<bool> {
    tx.value("SELECT min(entry) IS NOT NULL FROM unsealed_entries", &[])
}

/// Seals the oldest unsealed entries, and returns whether there may be more.
pub fn seal_chunk(tx: &mut Tx) -> Result<bool> {
    lock_chain(tx)?;
    let sql = "SELECT entry FROM unsealed_entries ORDER BY entry LIMIT $1";
    let ids = tx.query(sql, params![CHUNK], |row| row.get())?;
    seal_listed(tx, &ids)?;
    Ok(ids.len() == CHUNK)
}

/// Returns those of these entries that were sealed at an upgrade, and not when they were written.
pub fn sealed_at_upgrade(tx: &mut Tx, ids: impl IntoIterator<Item = Id>) -> Result<HashSet<Id>> {
    let sql = "SELECT entry FROM history_seals WHERE entry = input.id AND at_upgrade";
    let marked = tx.query_each(sql, &[], &by_id(ids), |row| row.get())?;
    Ok(marked.into_iter().collect())
}

/// Seals all the entries of a database from before there were seals, and marks them so.
pub(crate) fn seal_at_upgrade(tx: &mut Tx) -> Result<()> {
    let sql = format!("SELECT {ENTRY_COLUMNS} FROM history WHERE id > $1 ORDER BY id LIMIT $2");
    let mut after = Id::BEFORE_FIRST;
    loop {
        let entries = tx.query(&sql, params![after, CHUNK], StoredEntry::read)?;
        let Some(last) = entries.last() else {
            return Ok(());
        };
        after = last.id;

        let at_upgrade = true;
        extend_chain(tx, &entries, at_upgrade)?;
    }
}

fn lock_chain(tx: &mut Tx) -> Result<()> {
    tx.lock_name("history seals", true)
}

/// Seals entries that are listed as unsealed. One that has vanished is sealed too, as empty, so
/// that a check still finds it missing.
fn seal_listed(tx: &mut Tx, ids: &[Id]) -> Result<()> {
    let sql = format!("SELECT {ENTRY_COLUMNS} FROM history WHERE id = input.id");
    let mut entries = tx.query_each(&sql, &[], &by_id(ids.to_vec()), StoredEntry::read)?;

    let found: HashSet<Id> = entries.iter().map(|entry| entry.id).collect();
    let vanished = ids.iter().filter(|id| !found.contains(id));
    entries.extend(vanished.map(|id| StoredEntry::empty(*id)));
    entries.sort_unstable_by_key(|entry| entry.id);

    let at_upgrade = false;
    extend_chain(tx, &entries, at_upgrade)?;
    tx.delete("unsealed_entries", "entry", ids.to_vec())
}

fn extend_chain(tx: &mut Tx, entries: &[StoredEntry], at_upgrade: bool) -> Result<()> {
    let mut head = head(tx)?.unwrap_or_default();

    let mut links = Vec::with_capacity(entries.len());
    for entry in entries {
        let text = Text::of_new(entry);
        head = digests::next_head(head, entry.id, at_upgrade, entry.digest(&text));
        links.push((entry.id, head, text));
    }

    let mut rows = Vec::with_capacity(links.len());
    for (entry, head, text) in &links {
        rows.push(fields![
            position: head.position,
            entry: *entry,
            hash: head.hash.as_slice(),
            at_upgrade: at_upgrade,
            salt: text.salt(),
        ]);
    }
    tx.insert("history_seals", &rows)?;
    Ok(())
}
