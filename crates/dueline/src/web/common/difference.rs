//! Shows how a record of the settings differs between two versions.

use dueline_domain::office::Difference;
use maud::{Markup, html};
use serde_json::Value;

use super::wording::path_in_words;

/// Renders a table of the changed fields, with their values before and after.
pub fn difference(change: &Difference) -> Markup {
    html! {
        table.difference {
            thead { tr { th { (change.address) } th { "Before" } th { "After" } } }
            tbody {
                @for (name, before, after) in change.fields() {
                    tr {
                        td { (path_in_words(name)) }
                        td { (json_value(before)) }
                        td { (json_value(after)) }
                    }
                }
            }
        }
    }
}

/// Renders a string as text and any other value as JSON, with spaces at which it can wrap.
pub fn json_value(value: &Value) -> Markup {
    html! {
        @match value {
            Value::Null => span.muted { "none" },
            Value::String(text) => bdi { (text) },
            other => code { (other.to_string().replace(",\"", ", \"")) },
        }
    }
}
