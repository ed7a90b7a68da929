//! Seals the history in a hash chain, so that a later change of it can be found.
//!
//! A writer only lists its entries as unsealed, and so waits for no other. A background loop
//! later gives each listed entry the next *position*, and a hash that covers the entry and
//! the hash before it. An entry that commits late thus gets a late position.
//!
//! [`digests`] says what a hash covers, [`removal`] how erasure and retention keep the chain whole,
//! and [`verify`] checks it.

mod digests;
mod extension;
mod removal;
mod verify;

use std::{collections::HashSet, fmt, str::FromStr};

use dueline_calendar::ParseError;
use dueline_domain::Id;
pub use extension::Extension;
pub(crate) use removal::{erase_text_of_items, remove_entries_of_items};
pub use verify::Verification;
pub(crate) use verify::verify;

use self::digests::{Digest, ENTRY_COLUMNS, StoredEntry};
use crate::{
    Result, Tx,
    column::{Fields, Value, by_id, params},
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

/// Computes the seals of the oldest unsealed entries. Returns `None` if there are none. This only
/// reads, so that the hashing holds up no writer.
pub fn prepare(tx: &mut Tx) -> Result<Option<Extension>> {
    let sql = "SELECT entry FROM unsealed_entries ORDER BY entry LIMIT $1";
    let ids = tx.query(sql, params![CHUNK], |row| row.get())?;
    if ids.is_empty() {
        return Ok(None);
    }
    Extension::of_unsealed(tx, &ids).map(Some)
}

/// Adds prepared seals to the chain. Returns `false` if someone else has extended it meanwhile, so
/// that they no longer fit.
pub fn store(tx: &mut Tx, extension: &Extension) -> Result<bool> {
    lock_chain(tx)?;
    if head(tx)?.unwrap_or_default() != extension.base {
        return Ok(false);
    }
    extension.insert(tx)?;
    Ok(true)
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
        Extension::new(tx, &entries, at_upgrade)?.insert(tx)?;
    }
}

fn lock_chain(tx: &mut Tx) -> Result<()> {
    tx.lock_name("history seals", true)
}
