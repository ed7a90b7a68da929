//! Puts the JSON values of fields into words for a person.

use dueline_domain::alert::clipped;
use serde_json::Value;

/// The most entries of a list that a summary names.
const SUMMARY_ENTRIES: usize = 3;
const SUMMARY_CHARS: usize = 50;

/// Returns a value as a control shows it: a string without its quotes, and `null` as nothing.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Returns a value in few enough words for a cell of a table.
pub(in crate::web) fn summary(value: &Value) -> String {
    match value {
        Value::Bool(true) => "Yes".to_owned(),
        Value::Bool(false) => "No".to_owned(),
        Value::Array(entries) if entries.len() > SUMMARY_ENTRIES => {
            format!("{}, and {} more", plain(&entries[0]), entries.len() - 1)
        }
        Value::Array(entries) => {
            let entries: Vec<_> = entries.iter().map(plain).collect();
            entries.join(", ")
        }
        other => clipped(&plain(other), SUMMARY_CHARS),
    }
}
