//! What a record's form shows when someone else changed the record while the form was open.
//!
//! The form comes back with their changes merged into what was typed, so that saving it again undoes none of them
//! unseen.

use std::collections::BTreeSet;

use dueline_domain::{
    ErrorKind, Refusal,
    office::{Address, Difference, Effect},
};
use dueline_engine::{Context, Error, Paging, Result, office};
use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::web::common::{difference::difference, ui::Ui};

/// Rewords the API's refusal of an outdated version for a person. Any other error is returned as it is.
pub(super) fn in_plain_words(error: Error) -> Error {
    match error {
        Error::Refused(refusal) if refusal.ground == ErrorKind::Outdated => {
            let message = "this record changed after you opened it, so nothing was done. Check it, and try again";
            Refusal {
                message: message.to_owned(),
                ..refusal
            }
            .into()
        }
        other => other,
    }
}

/// Returns how the record has changed since the form was drawn, if that is why the form was refused.
pub(super) fn find(
    cx: &mut Context,
    ui: &Ui,
    address: &Address,
    current: &Value,
) -> Result<Option<Difference>> {
    if ui
        .refusal
        .as_ref()
        .is_none_or(|refusal| refusal.ground != ErrorKind::Outdated)
    {
        return Ok(None);
    }
    let shown: i64 = ui.form.require("version")?;
    let from_shown = Paging {
        after: Some(shown.saturating_add(1).to_string()),
        ..Paging::first(1)
    };
    let before = office::versions(cx, address, &from_shown)?
        .data
        .pop()
        .and_then(|version| version.body);
    Ok(Some(Difference {
        address: address.clone(),
        effect: Effect::Changed,
        before,
        after: Some(current.clone()),
    }))
}

pub(super) fn card(change: &Difference) -> Markup {
    html! {
        section.card.warning #changes {
            h2 { "Changed since you opened it" }
            (difference(change))
            p.muted { "The form now has these changes too. Where you changed the same field, it keeps what you typed." }
        }
    }
}

/// Returns what was typed, with the other person's changes in the fields that were left alone.
pub(super) fn merged(typed: &Value, change: &Difference) -> Value {
    let shown = change.before.as_ref().unwrap_or(&Value::Null);
    let current = change.after.as_ref().unwrap_or(&Value::Null);
    merge(shown, typed, current)
}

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
