//! Puts an edit of an item into words, with the old and the new value of each field.

use std::collections::BTreeSet;

use dueline_calendar::Moment;
use dueline_domain::{
    Money,
    office::Collection,
    worklist::{FieldChanges, ItemChanges},
};
use serde_json::{Map, Value};

use super::{
    field_values,
    ui::{Ui, money},
    wording::label,
};

const NONE: &str = "none";

/// Returns the part of a history's sentence that follows its subject, as in "changed its title
/// from “A” to “B”".
pub fn describe(ui: &Ui, changes: &ItemChanges) -> String {
    let mut changed = Vec::new();

    let has_amounts = changes.old_amount.is_some() || changes.new_amount.is_some();
    if has_amounts {
        let old = money_or(changes.old_amount.as_ref(), NONE);
        let new = money_or(changes.new_amount.as_ref(), NONE);
        changed.push(format!("amount from {old} to {new}"));
    }
    for field in changes.fields.after.iter().flat_map(Map::keys) {
        let is_told_with_amounts = has_amounts && matches!(field.as_str(), "amount" | "currency");
        if field == "fields" {
            changed.extend(describe_values(ui, &changes.fields));
        } else if !is_told_with_amounts {
            changed.push(describe_field(ui, field, &changes.fields));
        }
    }
    if changes.data_changed {
        changed.push("data".to_owned());
    }

    // An edit shows no difference if it confirms a lowered amount, or its values have been erased.
    if changed.is_empty() {
        return match &changes.amount_confirmed {
            Some(confirmed) => format!(
                "let its signatures go by {}",
                money_or(Some(confirmed), NONE)
            ),
            None => "changed its fields".to_owned(),
        };
    }
    format!("changed its {}", changed.join(", and its "))
}

fn describe_field(ui: &Ui, field: &str, changes: &FieldChanges) -> String {
    let value_in = |side: &Option<Map<String, Value>>| {
        let value = side.as_ref().and_then(|fields| fields.get(field));
        value_in_words(ui, field, value.unwrap_or(&Value::Null))
    };
    let name = match field {
        "due_at" => "given deadline".to_owned(),
        "not_before" => "opening".to_owned(),
        "received_at" => "time of receipt".to_owned(),
        "takes" => "expected time".to_owned(),
        _ => label(field).to_lowercase(),
    };

    let old = value_in(&changes.before);
    let new = value_in(&changes.after);
    format!("{name} from {old} to {new}")
}

/// Describes each of the action's own fields whose value has changed.
fn describe_values(ui: &Ui, changes: &FieldChanges) -> Vec<String> {
    let values_in = |side: &Option<Map<String, Value>>| {
        let values = side
            .as_ref()
            .and_then(|fields| fields.get("fields")?.as_object());
        values.cloned().unwrap_or_default()
    };
    let before = values_in(&changes.before);
    let after = values_in(&changes.after);

    let mut described = Vec::new();
    for key in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let in_words = |values: &Map<String, Value>| match values.get(key) {
            Some(value) => format!("“{}”", field_values::in_words(ui.office, key, value)),
            None => NONE.to_owned(),
        };
        if before.get(key) != after.get(key) {
            let name = ui.office.field_name(None, key);
            described.push(format!(
                "{name} from {} to {}",
                in_words(&before),
                in_words(&after)
            ));
        }
    }
    described
}

fn value_in_words(ui: &Ui, field: &str, value: &Value) -> String {
    let text = match value {
        Value::Null => return NONE.to_owned(),
        Value::String(text) => text,
        Value::Object(parts) => return parts_in_words(parts),
        other => return other.to_string(),
    };

    let name_in = |collection| ui.office.name_of(collection, text).to_owned();
    match field {
        "action" => name_in(Collection::Actions),
        "customer" => name_in(Collection::Customers),
        "kind" => name_in(Collection::Kinds),
        "sla" => name_in(Collection::Slas),
        "team" => name_in(Collection::Teams),
        "due_at" | "not_before" | "received_at" => time_in_words(ui, text),
        "amount" | "currency" | "takes" => text.clone(),
        _ => format!("“{text}”"),
    }
}

/// Puts a subject, a contract or a message into words, which start with its type.
fn parts_in_words(parts: &Map<String, Value>) -> String {
    let words: Vec<&str> = ["type", "id", "sub_id", "sender"]
        .into_iter()
        .filter_map(|name| parts.get(name)?.as_str())
        .collect();
    format!("“{}”", words.join(" "))
}

fn time_in_words(ui: &Ui, stored: &str) -> String {
    match stored.parse() {
        Ok(Moment::Instant(at)) => ui.time_in_sentence(at),
        Ok(Moment::Date(date)) => date.strftime("%a %-d %b %Y").to_string(),
        Err(_) => stored.to_owned(),
    }
}

fn money_or(value: Option<&Money>, if_missing: &str) -> String {
    match value {
        Some(value) => money(Some(value.amount), Some(value.currency)),
        None => if_missing.to_owned(),
    }
}
