//! Imports absences. An absence is known by its person and its days, so importing it again changes
//! nothing, and importing it with another substitute replaces it.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key, Refusal, decode,
    office::{Absence, NewAbsence},
};
use serde_json::Value;

use super::{Imported, records::RecordRow};
use crate::{Context, Result, office};

/// An absence to record.
pub(super) struct AbsenceChange {
    new: NewAbsence,
    /// The stored absence whose place it takes.
    replaces: Option<Id>,
}

/// What tells one absence from another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct AbsenceKey {
    user: Key,
    from: String,
    until: String,
}

impl AbsenceKey {
    fn of(absence: &Absence) -> Self {
        Self {
            user: absence.user.clone(),
            from: absence.from.to_string(),
            until: absence.until.to_string(),
        }
    }
}

/// Returns the changes that the rows ask for, and counts each row in `outcome`. An absence that has
/// ended is of no use, and counts as unchanged.
pub(super) fn plan(
    cx: &mut Context,
    rows: &[RecordRow],
    outcome: &mut Imported,
) -> Result<Vec<AbsenceChange>> {
    let mut stored_ids = BTreeMap::new();
    // This has the substitute of each absence that is stored, or that an earlier row has.
    let mut substitutes = BTreeMap::new();
    for absence in cx.absences()? {
        let key = AbsenceKey::of(&absence);
        stored_ids.insert(key.clone(), absence.id);
        substitutes.insert(key, absence.substitute);
    }

    let mut changes = BTreeMap::new();
    for row in rows {
        let (new, absence) = match check_row(cx, row.record.clone()) {
            Ok(checked) => checked,
            Err(refusal) => {
                outcome.skip_row(row.line, refusal);
                continue;
            }
        };

        let key = AbsenceKey::of(&absence);
        let has_ended = absence.period(cx.office).end <= cx.now;
        if has_ended || substitutes.get(&key) == Some(&absence.substitute) {
            outcome.unchanged += 1;
            continue;
        }
        if substitutes.contains_key(&key) {
            outcome.changed += 1;
        } else {
            outcome.added += 1;
        }

        let replaces = stored_ids.get(&key).copied();
        substitutes.insert(key.clone(), absence.substitute);
        changes.insert(key, AbsenceChange { new, replaces });
    }
    Ok(changes.into_values().collect())
}

/// Returns what a row asks for, and the absence that would be stored. A row without an end lasts
/// for its first day.
fn check_row(cx: &Context, mut record: Value) -> Result<(NewAbsence, Absence), Refusal> {
    if record["until"].is_null() {
        record["until"] = record["from"].clone();
    }
    let new: NewAbsence = decode(record)?;
    if new.user.is_none() {
        return Err(Refusal::invalid("user", "is required"));
    }

    let absence = office::checked_absence(cx, &new)?;
    Ok((new, absence))
}

pub(super) fn store(cx: &mut Context, changes: &[AbsenceChange]) -> Result<()> {
    for change in changes {
        if let Some(replaced) = change.replaces {
            office::remove_absence(cx, replaced)?;
        }
        office::record_absence(cx, &change.new)?;
    }
    Ok(())
}
