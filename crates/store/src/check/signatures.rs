//! Checks each release's signatures against the four-eyes rule, and against the sealed history.

use std::collections::{BTreeMap, BTreeSet};

use dueline_domain::{
    Id, Key, Money,
    release::{Release, Signature},
    worklist::{Event, HistoryEvent},
};

use jiff::Timestamp;

use super::MAX_REPORTED;
use crate::{
    Result, Tx,
    history::{self, Entry},
    release::releases,
};

/// What the history says of a release's latest round of signing.
struct Start {
    at: Timestamp,
    makers: Vec<Key>,
    money: Option<Money>,
    takes_signatures: bool,
}

impl Start {
    /// Returns the start that an entry records, with the id of its release.
    fn of(entry: &Entry) -> Option<(Id, Self)> {
        let HistoryEvent::ReleaseStarted {
            release,
            levels,
            makers,
            amount,
            currency,
            ..
        } = entry.change.typed()?
        else {
            return None;
        };
        let start = Self {
            at: entry.at,
            makers,
            money: Money::of(amount, currency),
            takes_signatures: !levels.is_empty(),
        };
        Some((release, start))
    }

    /// Entries of format 4 have no amount.
    fn fits(&self, release: &Release) -> bool {
        let has_makers = self
            .makers
            .iter()
            .all(|maker| release.makers.contains(maker));
        let money = Money::of(release.amount, release.currency);
        has_makers && (self.money.is_none() || self.money == money)
    }
}

/// Returns a message for each of the first releases whose signatures are wrong.
pub(super) fn violations(tx: &mut Tx, org: Id) -> Result<Vec<String>> {
    let mut starts = BTreeMap::new();
    for entry in history::all_of_event(tx, org, Event::ReleaseStarted)? {
        if let Some((release, start)) = Start::of(&entry) {
            starts.insert(release, start);
        }
    }

    let mut violations = Vec::new();
    let mut all = Vec::new();
    releases::for_each(tx, org, |release| {
        let id = release.id;
        if !has_independent_signers(&release) {
            violations.push(format!(
                "a release was signed by its maker, or twice by one person: {id}"
            ));
        }
        if starts
            .remove(&id)
            .is_some_and(|start| !start.fits(&release))
        {
            violations.push(format!(
                "a release and its history differ in makers or amount: {id}"
            ));
        }
        all.push((id, release.signatures));
    })?;

    let removed_until = history::removed_until(tx, org)?;
    for (id, start) in starts {
        if start.takes_signatures && Some(start.at) > removed_until {
            violations.push(format!("a release that the history has is gone: {id}"));
        }
    }
    for (id, signatures) in all {
        let entries = history::of_release(tx, id, Id::BEFORE_FIRST, usize::MAX)?;
        if !agree(&signatures, &entries, removed_until) {
            violations.push(format!(
                "a release and its history name different signers: {id}"
            ));
        }
    }
    violations.truncate(MAX_REPORTED);
    Ok(violations)
}

/// Returns whether each signature is by another person, none of whom made the work.
fn has_independent_signers(release: &Release) -> bool {
    let mut people = BTreeSet::from_iter(&release.makers);
    for signature in &release.signatures {
        let is_new = people.insert(&signature.by);
        if !is_new {
            return false;
        }
    }
    true
}

/// Returns whether the signatures are those that the history has since the last return. Those whose
/// items retention may have removed are left out.
fn agree(signatures: &[Signature], entries: &[Entry], removed_until: Option<Timestamp>) -> bool {
    let mut in_history = Vec::new();
    for entry in entries {
        match entry.change.event {
            Event::Signed => {
                in_history.push((entry.item, entry.actor.user.as_ref(), &entry.actor.via))
            }
            Event::Returned => in_history.clear(),
            _ => {}
        }
    }

    let mut in_release = Vec::new();
    for signature in signatures {
        let item = Some(signature.item);
        let is_older_than_all = entries
            .iter()
            .all(|entry| entry.at >= signature.at && entry.item != item);
        let may_be_removed = is_older_than_all && Some(signature.at) <= removed_until;
        if !may_be_removed {
            in_release.push((item, Some(&signature.by), &signature.via));
        }
    }
    in_release == in_history
}
