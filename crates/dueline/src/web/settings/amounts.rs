//! Reads the amounts in a record's form, such as limits and bands, as people type them.

use dueline_domain::{Problems, Refusal};
use serde_json::Value;

use super::{reader::joined, shape::Shape};
use crate::web::common::amount::read_amount;

/// Rewrites each amount in `typed` in the API's form, and refuses those that could be read in two
/// ways. An amount that is the same as in `stored` was not typed, and keeps its meaning.
pub(super) fn normalise(typed: &mut Value, stored: &Value, shape: &Shape) -> Result<(), Refusal> {
    let mut problems = Problems::default();
    visit(typed, stored, shape, "", &mut problems);
    problems.finish()
}

/// Walks a value and its stored counterpart together, down to the amounts in them.
fn visit(typed: &mut Value, stored: &Value, shape: &Shape, path: &str, problems: &mut Problems) {
    match (shape, typed) {
        (Shape::Object(members), Value::Object(fields)) => {
            for member in members {
                let Some(field) = fields.get_mut(&member.name) else {
                    continue;
                };
                let stored = &stored[&member.name];
                let path = joined(path, &member.name);
                if !member.is_amount {
                    visit(field, stored, &member.shape, &path, problems);
                } else if field != stored {
                    rewrite_amount(field, &path, problems);
                }
            }
        }
        (Shape::Map(shape), Value::Object(entries)) => {
            for (key, entry) in entries {
                visit(entry, &stored[key], shape, &joined(path, key), problems);
            }
        }
        (Shape::List(shape), Value::Array(entries)) => {
            for (index, entry) in entries.iter_mut().enumerate() {
                let path = format!("{path}[{index}]");
                visit(entry, &stored[index], shape, &path, problems);
            }
        }
        _ => {}
    }
}

fn rewrite_amount(field: &mut Value, path: &str, problems: &mut Problems) {
    let reading = read_amount(path, field.as_str().unwrap_or_default());
    if let Some(amount) = problems.include("", reading) {
        *field = amount.to_string().into();
    }
}
