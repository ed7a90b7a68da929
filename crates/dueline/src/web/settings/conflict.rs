//! What a record's form shows when someone else changed the record while the form was open.
//!
//! The form comes back with their changes merged into what was typed, so that saving it again
//! undoes none of them unseen.

use std::collections::BTreeSet;

use dueline_domain::{
    ErrorKind,
    office::{Address, Difference, Effect},
};
use dueline_engine::{Context, Error, Paging, Result, office};
use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::web::common::{difference::difference, ui::Ui};

/// Rewords the API's refusal of an outdated version for a person. Any other error is returned as it
/// is.
pub(super) fn in_plain_words(mut error: Error) -> Error {
    if let Error::Refused(refusal) = &mut error
        && refusal.ground == ErrorKind::Outdated
    {
        let message = "this record changed after you opened it, so nothing was done. \
                       Check it, and try again";
        refusal.message = message.to_owned();
    }
    error
}

/// Returns how the record has changed since its form was rendered, if that is why the form was
/// refused.
pub(super) fn find(
    cx: &mut Context,
    ui: &Ui,
    address: &Address,
    current: &Value,
) -> Result<Option<Difference>> {
    let refused_as = ui.refusal.as_ref().map(|refusal| refusal.ground);
    if refused_as != Some(ErrorKind::Outdated) {
        return Ok(None);
    }

    let shown_version = ui.form.require("version")?;
    Ok(Some(Difference {
        address: address.clone(),
        effect: Effect::Changed,
        before: record_at_version(cx, address, shown_version)?,
        after: Some(current.clone()),
    }))
}

fn record_at_version(cx: &mut Context, address: &Address, version: i64) -> Result<Option<Value>> {
    // Versions are listed newest first, so the page after the next version starts with this one.
    let paging = Paging {
        after: Some(version.saturating_add(1).to_string()),
        ..Paging::first(1)
    };
    let mut page = office::versions(cx, address, &paging)?;
    Ok(page.data.pop().and_then(|version| version.body))
}

pub(super) fn card(change: &Difference) -> Markup {
    html! {
        section.card.warning #changes {
            h2 { "Changed since you opened it" }
            (difference(change))
            p.muted {
                "The form now has these changes too. "
                "Where you changed the same field, it keeps what you typed."
            }
        }
    }
}

/// Returns what was typed, with the other person's changes in the fields that were left alone.
pub(super) fn merged(typed: &Value, change: &Difference) -> Value {
    let shown = change.before.as_ref().unwrap_or(&Value::Null);
    let current = change.after.as_ref().unwrap_or(&Value::Null);
    merge(shown, typed, current)
}

/// Merges two edits of `shown`, field by field. Where both changed a value, `typed` wins.
fn merge(shown: &Value, typed: &Value, current: &Value) -> Value {
    if is_alike(typed, shown) {
        return current.clone();
    }
    let (Value::Object(typed_fields), Value::Object(current_fields)) = (typed, current) else {
        return typed.clone();
    };

    let names: BTreeSet<_> = typed_fields.keys().chain(current_fields.keys()).collect();
    let mut fields = Map::new();
    for name in names {
        let value = merge(&shown[name], &typed[name], &current[name]);
        if !value.is_null() {
            fields.insert(name.clone(), value);
        }
    }
    fields.into()
}

/// Compares two values as a form does, which can't tell a missing field from an empty one.
fn is_alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(left), Value::Object(right)) => left
            .keys()
            .chain(right.keys())
            .all(|name| is_alike(&a[name], &b[name])),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| is_alike(a, b))
        }
        _ => a == b || (is_blank(a) && is_blank(b)),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(entries) => entries.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
    }
}
