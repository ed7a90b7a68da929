//! Checks each release's signatures against the four-eyes rule, and against the sealed history.

use std::collections::BTreeSet;

use dueline_domain::{
    Id,
    release::{Release, Signature},
    worklist::Event,
};

use super::MAX_REPORTED;
use crate::{
    Result, Tx,
    history::{self, Entry},
    release::releases,
};

/// Returns a message for each of the first releases whose signatures are wrong.
pub(super) fn violations(tx: &mut Tx, org: Id) -> Result<Vec<String>> {
    let mut violations = Vec::new();
    let mut all = Vec::new();
    releases::for_each(tx, org, |release| {
        if !has_independent_signers(&release) {
            violations.push(format!(
                "a release was signed by its maker, or twice by one person: {}",
                release.id
            ));
        }
        all.push((release.id, release.signatures));
    })?;

    for (id, signatures) in all {
        let entries = history::of_release(tx, id, Id::BEFORE_FIRST, usize::MAX)?;
        if !agree(&signatures, &entries) {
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
/// items retention has removed are left out.
fn agree(signatures: &[Signature], entries: &[Entry]) -> bool {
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
        if entries.iter().any(|entry| entry.item == item) {
            in_release.push((item, Some(&signature.by), &signature.via));
        }
    }
    in_release == in_history
}
