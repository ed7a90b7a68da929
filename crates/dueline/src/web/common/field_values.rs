//! Puts the values of an action's fields into words.

use dueline_domain::{
    case::{FieldType, value_as_text},
    office::Office,
};
use jiff::civil::Date;
use serde_json::Value;

/// Returns a value as a page shows it.
pub fn in_words(office: &Office, key: &str, value: &Value) -> String {
    let typed = value_as_text(value);
    let field_type = office.field(None, key).map(|field| field.r#type);
    match (field_type, typed.parse::<Date>()) {
        (Some(FieldType::Date), Ok(date)) => date.strftime("%a %-d %b %Y").to_string(),
        _ => typed,
    }
}
