//! Checks the history against its chain, and the chain against a head that was kept elsewhere.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    worklist::{Event, HistoryEvent},
};
use serde::Serialize;

use super::{
    CHUNK, Head,
    digests::{self, Digest, ENTRY_COLUMNS, StoredEntry, Text},
};
use crate::{Result, Tx, check::MAX_REPORTED, column::params};

/// What a check of the chain has found. With a kept head, the counts are of the entries up to that.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Verification {
    pub sealed: u64,
    pub sealed_at_upgrade: u64,
    /// How many entries retention has removed. With a kept head, only removals after it count.
    pub removed: u64,
    /// How many entries have lost their personal text. With a kept head, only later erasures count.
    pub erased: u64,
}

/// One row of the chain, with its entry.
struct Link {
    head: Head,
    entry_id: Id,
    at_upgrade: bool,
    /// What is left of the entry if retention has removed it.
    entry_digest: Option<Digest>,
    removed_by: Option<Id>,
    text: Text,
    entry: StoredEntry,
}

/// The state of a walk along the chain.
struct Walk {
    kept: Option<Head>,
    /// The head as far as the walk has come.
    head: Head,
    has_passed_kept: bool,
    counts: Verification,
    /// The entries that record removals, each of which is checked once.
    removals: BTreeSet<Id>,
    /// Each fault, with the entry that it is about.
    faults: BTreeSet<(Id, String)>,
}

/// Returns the counts, and a message for each of the first faults in the order of their entries.
pub(crate) fn verify(tx: &mut Tx, kept: Option<Head>) -> Result<(Verification, Vec<String>)> {
    let mut walk = Walk {
        kept,
        head: Head::default(),
        has_passed_kept: false,
        counts: Verification::default(),
        removals: BTreeSet::new(),
        faults: BTreeSet::new(),
    };

    let mut after = i64::MIN;
    loop {
        let links = links_after(tx, after)?;
        let Some(last) = links.last() else {
            break;
        };
        after = last.head.position;
        for link in &links {
            walk.check_link(link);
            walk.check_removal_or_erasure(tx, link)?;
        }
    }
    walk.check_unsealed(tx)?;

    let mut faults: Vec<_> = walk.faults.into_iter().map(|(_, fault)| fault).collect();
    if let Some(kept) = kept
        && !walk.has_passed_kept
    {
        faults.push(if walk.head.position < kept.position {
            format!(
                "the history has {} sealed entries, and the head was of {}: its end was cut off, \
                 or this is an older copy or another database",
                walk.head.position, kept.position
            )
        } else {
            "the history up to the head is not what it was: it was changed and sealed anew, \
             or the head is of another database"
                .to_owned()
        });
    }
    Ok((walk.counts, faults))
}

fn links_after(tx: &mut Tx, position: i64) -> Result<Vec<Link>> {
    let sql = format!(
        "SELECT position, hash, entry, at_upgrade, entry_digest, removed_by, salt, text_digest,
             {ENTRY_COLUMNS}
         FROM history_seals LEFT JOIN history ON history.id = entry
         WHERE position > $1 ORDER BY position LIMIT $2"
    );
    tx.query(&sql, params![position, CHUNK], |row| {
        Ok(Link {
            head: Head {
                position: row.get()?,
                hash: row.get()?,
            },
            entry_id: row.get()?,
            at_upgrade: row.get()?,
            entry_digest: row.get()?,
            removed_by: row.get()?,
            text: Text::read(row)?,
            entry: StoredEntry::read(row)?,
        })
    })
}

impl Walk {
    fn report(&mut self, entry: Id, fault: &str) {
        self.faults
            .insert((entry, format!("history entry {entry} {fault}")));
        if self.faults.len() > MAX_REPORTED {
            self.faults.pop_last();
        }
    }

    /// Checks one link against the one before it. The walk goes on from the stored hash, so that a
    /// fault is reported only where it is.
    fn check_link(&mut self, link: &Link) {
        if let Some(fault) = self.fault_of(link) {
            self.report(link.entry_id, &fault);
        }
        self.head = link.head;
        self.has_passed_kept |= self.kept == Some(link.head);

        if self.is_counted(link) {
            self.counts.sealed += 1;
            self.counts.sealed_at_upgrade += u64::from(link.at_upgrade);
        }
    }

    fn fault_of(&self, link: &Link) -> Option<String> {
        if link.head.position != self.head.position + 1 {
            return Some("comes after an entry that was removed together with its seal".into());
        }

        let digest = match (&link.entry.event, link.entry_digest, link.removed_by) {
            (Some(_), None, None) => link.entry.digest(&link.text),
            (None, Some(digest), Some(_)) => digest,
            (None, ..) => return Some("was removed".into()),
            (Some(_), ..) => return Some("was put in where retention had removed one".into()),
        };
        if digests::next_head(self.head, link.entry_id, link.at_upgrade, digest) == link.head {
            return None;
        }
        Some(match link.entry.item {
            Some(item) => format!("was changed; it is of item {item}"),
            None => "was changed".into(),
        })
    }

    fn is_counted(&self, link: &Link) -> bool {
        self.kept
            .is_none_or(|kept| link.head.position <= kept.position)
    }

    /// Checks that the history records the removal or the erasure that a link claims.
    fn check_removal_or_erasure(&mut self, tx: &mut Tx, link: &Link) -> Result<()> {
        if let Some(record) = link.removed_by {
            if self.removals.insert(record) && !lists_what_it_removed(tx, record)? {
                self.report(
                    link.entry_id,
                    "or one near it was removed, and not by retention",
                );
            }
            if self.was_lost_after_head(tx, link, record)? {
                self.counts.removed += 1;
            }
        } else if matches!(link.text, Text::Erased { .. }) {
            let sql = "SELECT min(id) FROM history WHERE item = $1 AND id > $2 AND event = $3";
            let record = tx.value(sql, params![link.entry.item, link.entry_id, Event::Erased])?;
            let Some(record) = record else {
                self.report(link.entry_id, "has lost its text, and not by an erasure");
                return Ok(());
            };
            if self.was_lost_after_head(tx, link, record)? {
                self.counts.erased += 1;
            }
        }
        Ok(())
    }

    /// Returns whether the kept head vouches for a link, and not for the `record` of its loss.
    fn was_lost_after_head(&self, tx: &mut Tx, link: &Link, record: Id) -> Result<bool> {
        let Some(kept) = self.kept else {
            return Ok(true);
        };
        if !self.is_counted(link) {
            return Ok(false);
        }
        let sql = "SELECT NOT EXISTS
                   (SELECT 1 FROM history_seals WHERE entry = $1 AND position + 0 <= $2)";
        tx.value(sql, params![record, kept.position])
    }

    /// Checks that the entries without a seal are exactly those that wait for one.
    fn check_unsealed(&mut self, tx: &mut Tx) -> Result<()> {
        let sql = "SELECT id FROM history
                   WHERE NOT EXISTS (SELECT 1 FROM history_seals WHERE entry = id)
                   AND NOT EXISTS (SELECT 1 FROM unsealed_entries WHERE entry = id)
                   ORDER BY id LIMIT $1";
        for entry in tx.query(sql, params![MAX_REPORTED], |row| row.get())? {
            self.report(entry, "was put in, or its seal was removed");
        }

        let sql = "SELECT entry FROM unsealed_entries
                   WHERE NOT EXISTS (SELECT 1 FROM history WHERE id = entry)
                   ORDER BY entry LIMIT $1";
        for entry in tx.query(sql, params![MAX_REPORTED], |row| row.get())? {
            self.report(entry, "was removed");
        }
        Ok(())
    }
}

/// Returns whether an entry records a removal by retention, of exactly the entries that claim it.
fn lists_what_it_removed(tx: &mut Tx, record: Id) -> Result<bool> {
    let sql = "SELECT entry FROM history_seals WHERE removed_by = $1 ORDER BY entry";
    let claimed = tx.query(sql, params![record], |row| row.get())?;

    let sql = "SELECT detail FROM history WHERE id = $1 AND event = $2";
    let detail: Option<Option<String>> =
        tx.first(sql, params![record, Event::HistoryPurged], |row| row.get())?;
    let fields = serde_json::from_str(&detail.flatten().unwrap_or_default()).unwrap_or_default();

    Ok(matches!(
        HistoryEvent::from_stored(Event::HistoryPurged, &fields),
        Some(HistoryEvent::HistoryPurged { digest, .. }) if digest == digests::of_ids(&claimed)
    ))
}
