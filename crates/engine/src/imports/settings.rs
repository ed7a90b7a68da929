//! Imports users, customers and rates, as one revision of the settings.
//!
//! A row is known by its key or its currency, so importing it again changes nothing. A field that a
//! row leaves out stays as it is.

use std::collections::BTreeMap;

use dueline_domain::{
    Currency, Problem, Rate, Refusal, decode,
    office::{Address, Collection, Customer, Records, Role, User},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Importable, Imported, records::RecordRow};
use crate::{Context, Error, Result, office::Revision};

/// The value that one row gives to one place in the settings.
struct Edit {
    line: u64,
    address: Address,
    /// The currency of a rate. A rate is not a record of its own, but part of the organisation's.
    currency: Option<Currency>,
    value: Value,
}

/// A file's edits, by their [`Edit::path`].
type Edits = BTreeMap<String, Edit>;

impl Edit {
    /// Returns the path by which a problem with the settings would name the edited place.
    fn path(&self) -> String {
        match self.currency {
            Some(currency) => format!("{}.rates.{currency}", self.address),
            None => self.address.to_string(),
        }
    }

    /// Returns what `records` have in the edited place.
    fn value_in<'a>(&self, records: &'a Records) -> Option<&'a Value> {
        let record = records.get(&self.address)?;
        match self.currency {
            Some(currency) => record["rates"].get(currency.to_string()),
            None => Some(record),
        }
    }

    fn apply(&self, records: &mut Records) {
        let record = records.entry(self.address.clone()).or_default();
        match self.currency {
            Some(currency) => record["rates"][currency.to_string()] = self.value.clone(),
            None => *record = self.value.clone(),
        }
    }
}

/// Returns the revision that the good rows make, and counts each row in `outcome`.
pub(super) fn plan(
    cx: &mut Context,
    what: Importable,
    rows: &[RecordRow],
    outcome: &mut Imported,
) -> Result<Revision> {
    let before = cx.office.to_records();
    let mut edits = collect_edits(cx, what, &before, rows, outcome);
    let revision = revise_without_bad_edits(cx, &before, &mut edits, outcome)?;

    let after = revision.office.to_records();
    for edit in edits.values() {
        let old = edit.value_in(&before);
        if old.is_none() {
            outcome.added += 1;
        } else if old == edit.value_in(&after) {
            outcome.unchanged += 1;
        } else {
            outcome.changed += 1;
        }
    }
    Ok(revision)
}

/// Turns each row into an edit. Skips those that are bad by themselves, or repeat an earlier key.
fn collect_edits(
    cx: &Context,
    what: Importable,
    before: &Records,
    rows: &[RecordRow],
    outcome: &mut Imported,
) -> Edits {
    let mut edits = Edits::new();
    for row in rows {
        let edit = match what {
            Importable::Rates => rate_edit(row),
            Importable::Users => {
                let new_user = json!(User::new(Role::Clerk, vec![cx.entity.clone()]));
                record_edit::<User>(row, Collection::Users, before, new_user)
            }
            Importable::Customers => {
                record_edit::<Customer>(row, Collection::Customers, before, json!({}))
            }
            Importable::Items | Importable::Absences => unreachable!("{what} are not settings"),
        };
        if let Err(refusal) = edit.and_then(|edit| add_edit(&mut edits, edit)) {
            outcome.skip_row(row.line, refusal);
        }
    }
    edits
}

/// Refuses an edit of a place that an earlier row has edited.
fn add_edit(edits: &mut Edits, edit: Edit) -> Result<(), Refusal> {
    let path = edit.path();
    if let Some(first) = edits.get(&path) {
        let field = if edit.currency.is_some() {
            "currency"
        } else {
            "key"
        };
        let cause = format!("line {} has it too", first.line);
        return Err(Refusal::invalid(field, cause));
    }
    edits.insert(path, edit);
    Ok(())
}

fn rate_edit(row: &RecordRow) -> Result<Edit, Refusal> {
    let mut fields = row.record.clone();
    let currency: Currency = take_field(&mut fields, "currency")?;
    let rate: Rate = take_field(&mut fields, "rate")?;
    Ok(Edit {
        line: row.line,
        address: Address::single(Collection::Organisation),
        currency: Some(currency),
        value: json!(rate),
    })
}

/// Merges a row into the record that has its key, or into `default` if there is none. The result
/// must be a valid `T`.
fn record_edit<T: DeserializeOwned>(
    row: &RecordRow,
    collection: Collection,
    before: &Records,
    default: Value,
) -> Result<Edit, Refusal> {
    let mut fields = row.record.clone();
    let address = Address::keyed(collection, take_field(&mut fields, "key")?);

    let mut value = before.get(&address).cloned().unwrap_or(default);
    merge(&mut value, &fields);
    decode::<T>(&value)?;

    Ok(Edit {
        line: row.line,
        address,
        currency: None,
        value,
    })
}

/// Removes a required field from a row's record, and decodes it.
fn take_field<T: DeserializeOwned>(record: &mut Value, field: &str) -> Result<T, Problem> {
    let value = record
        .as_object_mut()
        .and_then(|fields| fields.remove(field))
        .ok_or_else(|| Problem::new(field, "is required"))?;
    decode(value).map_err(|problem| problem.under(field))
}

/// Copies a row's fields into a record. Roles may be written in any case, and an object such as
/// `release` keeps the parts that the row leaves out.
fn merge(record: &mut Value, fields: &Value) {
    for (name, value) in fields.as_object().into_iter().flatten() {
        match value {
            Value::Array(roles) if name == "roles" => {
                let roles = roles.iter().filter_map(Value::as_str);
                record[name] = roles.map(str::to_lowercase).collect();
            }
            Value::Object(parts) => {
                for (part, value) in parts {
                    record[name][part] = value.clone();
                }
            }
            _ => record[name] = value.clone(),
        }
    }
}

/// Checks the edits together. Those that the check blames are removed and their rows skipped, until
/// the rest pass. Fails if the check has only problems that no edit is to blame for.
fn revise_without_bad_edits(
    cx: &mut Context,
    before: &Records,
    edits: &mut Edits,
    outcome: &mut Imported,
) -> Result<Revision> {
    loop {
        let mut wanted = before.clone();
        for edit in edits.values() {
            edit.apply(&mut wanted);
        }
        let refusal = match Revision::to(cx, &wanted) {
            Ok(revision) => return Ok(revision),
            Err(Error::Refused(refusal)) => refusal,
            Err(error) => return Err(error),
        };

        let blamed = problems_by_edit(&refusal.problems, edits);
        if blamed.is_empty() {
            return Err(refusal.into());
        }
        for (path, problems) in blamed {
            if let Some(edit) = edits.remove(&path) {
                outcome.skip_row(edit.line, problems.into());
            }
        }
    }
}

/// Groups problems by the path of the edit that they lie in, and names their fields as a row does.
fn problems_by_edit(problems: &[Problem], edits: &Edits) -> BTreeMap<String, Vec<Problem>> {
    let mut by_edit: BTreeMap<String, Vec<Problem>> = BTreeMap::new();
    for problem in problems {
        if let Some((path, rest)) = split_after_edit(&problem.field, edits) {
            let in_row = Problem::new(rest.trim_start_matches('.'), &problem.message);
            by_edit.entry(path.to_owned()).or_default().push(in_row);
        }
    }
    by_edit
}

/// Splits a path like `users.anna.team` after its longest start that is the path of an edit. A key
/// may have dots in it, so every possible end is tried.
fn split_after_edit<'a>(path: &'a str, edits: &Edits) -> Option<(&'a str, &'a str)> {
    let mut end = path.len();
    while !edits.contains_key(&path[..end]) {
        end = path[..end].rfind(['.', '['])?;
    }
    Some(path.split_at(end))
}
