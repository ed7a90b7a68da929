//! Turns the controls of a posted form into a record, as JSON. What can't be read stays text, so
//! that the engine's check of the record refuses it and names its field.
//!
//! A control is named after where its value is, as in `rules[2].priority`. A list of objects or a
//! map also has one hidden `rules#entry` for each entry, and a map's keys are in controls such as
//! `rates[0]#key`. A button that rearranges a list sends `do` as in `up rules[2]`.

use std::collections::HashMap;

use dueline_domain::{Problems, Refusal};
use serde_json::{Map, Value};

use super::shape::{Member, Shape};
use crate::web::common::form::{Form, body::FORM_VALUES};

/// A map can't have a key twice, so a repeated one gets this at its end. Its row then comes back
/// in the form, and [`refuse_repeated_keys`] finds it. No typed key ends in it.
const REPEAT_MARK: char = ' ';

/// Returns whether the form would be read into too many values. One control can hold many, as a
/// list or as JSON.
pub(super) fn is_too_large(form: &Form) -> bool {
    let values: usize = form
        .fields()
        .map(|(_, text)| text.matches([',', '\n', '[', '{']).count())
        .sum();
    values > FORM_VALUES
}

pub(super) fn record(form: &Form, shape: &Shape) -> Value {
    read(&Controls::of(form), "", shape).unwrap_or_default()
}

/// A form's values by the names of their controls, so that a long form isn't searched for each.
struct Controls<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Controls<'a> {
    fn of(form: &'a Form) -> Self {
        let mut values = HashMap::<_, Vec<_>>::new();
        for (name, value) in form.fields() {
            values.entry(name).or_default().push(value);
        }
        Self(values)
    }

    fn all(&self, name: &str) -> &[&'a str] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Returns the first value without the space around it, unless it is blank.
    fn text(&self, name: &str) -> Option<&'a str> {
        self.all(name)
            .first()
            .map(|text| text.trim())
            .filter(|text| !text.is_empty())
    }
}

/// Returns the name or path of a field within `parent`, which is empty for the record itself.
pub(super) fn joined(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}

/// Reads the value at `name`. A simple value is in the control of that name. An object, a map or a
/// nested list is in the controls whose names start with it. Returns `None` if the value is blank.
fn read(controls: &Controls, name: &str, shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Text { .. } | Shape::Choice(_) => controls.text(name).map(Value::from),
        Shape::Number => {
            let text = controls.text(name)?;
            Some(text.parse::<i64>().map_or(text.into(), Value::from))
        }
        Shape::Json => {
            let text = controls.text(name)?;
            Some(serde_json::from_str(text).unwrap_or_else(|_| text.into()))
        }
        Shape::Flag => {
            let is_ticked = controls.text(name).is_some();
            Some(is_ticked.into())
        }
        Shape::Object(members) => read_object(controls, name, members),
        Shape::List(entry) if entry.is_nested() => read_nested_list(controls, name, entry),
        Shape::List(entry) | Shape::Set(entry) => read_simple_list(controls, name, entry),
        Shape::Map(entry) => read_map(controls, name, entry),
    }
}

fn read_object(controls: &Controls, name: &str, members: &[Member]) -> Option<Value> {
    let is_record = name.is_empty();

    let mut fields = Map::new();
    for member in members {
        if let Some(value) = read(controls, &joined(name, &member.name), &member.shape) {
            fields.insert(member.name.clone(), value);
        }
    }
    if fields.is_empty() && !is_record {
        return None;
    }

    // A blank list is given as empty if leaving it out would be refused, or would bring back the
    // record's default for it.
    for member in members {
        let is_list = matches!(member.shape, Shape::List(_) | Shape::Set(_));
        if is_list && (member.required || is_record) {
            fields
                .entry(&member.name)
                .or_insert(Value::Array(Vec::new()));
        }
    }
    Some(fields.into())
}

/// Reads a list whose entries each have controls of their own. Blank entries are left out.
fn read_nested_list(controls: &Controls, name: &str, shape: &Shape) -> Option<Value> {
    let entries = entry_names(controls, name)
        .iter()
        .filter_map(|entry_name| read(controls, entry_name, shape))
        .collect();
    list_unless_empty(entries)
}

/// Reads a list from checkboxes, or from text with line breaks or commas between its values.
fn read_simple_list(controls: &Controls, name: &str, shape: &Shape) -> Option<Value> {
    // A program's argument may hold commas and spaces, and so may one of a field's choices.
    let is_command = name.ends_with("command");
    let is_choices = name.ends_with(".choices");

    let mut texts = Vec::new();
    for line in controls.all(name).iter().flat_map(|text| text.lines()) {
        if is_command || is_choices {
            texts.push(line);
        } else {
            texts.extend(line.split(',').map(str::trim));
        }
    }

    let is_choice = matches!(shape, Shape::Choice(_));
    let mut entries = Vec::new();
    for text in texts {
        if is_choice && text.len() == 1 {
            // Choices of one letter, such as the levels of signatures, are capitals.
            entries.push(text.to_uppercase().into());
        } else if !text.is_empty() {
            entries.push(text.into());
        }
    }
    list_unless_empty(entries)
}

fn list_unless_empty(entries: Vec<Value>) -> Option<Value> {
    if entries.is_empty() {
        return None;
    }
    Some(entries.into())
}

/// Reads a map. An entry with only a key or only a value is kept, for the engine's check to judge.
fn read_map(controls: &Controls, name: &str, shape: &Shape) -> Option<Value> {
    let mut entries = Map::new();
    for entry_name in entry_names(controls, name) {
        let key = controls.text(&format!("{entry_name}#key"));
        let value = read(controls, &entry_name, shape);
        if key.is_none() && value.is_none() {
            continue;
        }

        let mut key = key.unwrap_or_default().to_owned();
        if name == "rates" {
            key.make_ascii_uppercase();
        }
        if entries.contains_key(&key) {
            key = format!("{key}{REPEAT_MARK}");
        }
        entries.insert(key, value.unwrap_or_else(|| empty_value(shape)));
    }

    if entries.is_empty() {
        return None;
    }
    Some(entries.into())
}

/// Refuses a record in which two rows of a map have the same key, and names the later row.
pub(super) fn refuse_repeated_keys(record: &Value, shape: &Shape) -> Result<(), Refusal> {
    let mut problems = Problems::default();
    find_repeated_keys(record, "", shape, &mut problems);
    problems.finish()
}

fn find_repeated_keys(value: &Value, path: &str, shape: &Shape, problems: &mut Problems) {
    for member in shape.members() {
        let path = joined(path, &member.name);
        find_repeated_keys(&value[&member.name], &path, &member.shape, problems);
    }

    let (Shape::Map(entry_shape), Value::Object(entries)) = (shape, value) else {
        return;
    };
    for (key, entry) in entries {
        let path = joined(path, key);
        if key.ends_with(REPEAT_MARK) {
            problems.add(&path, "is in an earlier row too; keep one of the two");
        }
        find_repeated_keys(entry, &path, entry_shape, problems);
    }
}

fn empty_value(shape: &Shape) -> Value {
    match shape {
        Shape::Object(_) => Map::new().into(),
        Shape::List(_) => Value::Array(Vec::new()),
        _ => "".into(),
    }
}

/// Returns the names of the entries of a list or a map, after the pressed button has moved or
/// removed one of them.
fn entry_names(controls: &Controls, name: &str) -> Vec<String> {
    // The hidden controls are only counted, and the names are made here. If the form supplied them,
    // it could name one large entry thousands of times, and each would be read into a copy.
    let count = controls.all(&format!("{name}#entry")).len();
    let mut names: Vec<_> = (0..count).map(|index| format!("{name}[{index}]")).collect();

    if let Some(button) = controls.text("do")
        && let Some((action, target)) = button.split_once(' ')
        && let Some(index) = names.iter().position(|name| name == target)
    {
        match action {
            "up" if index > 0 => names.swap(index - 1, index),
            "down" if index + 1 < names.len() => names.swap(index, index + 1),
            "drop" => {
                names.remove(index);
            }
            _ => {}
        }
    }
    names
}
