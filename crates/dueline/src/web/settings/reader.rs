//! From a filled-in form to a record. What can't be read stays text, so that the check of the record names it.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::shape::Shape;
use crate::web::common::form::{Form, body::FORM_VALUES};

/// Whether the form would be read into too many values. One control can hold many, as a list of words or as JSON.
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

/// A form's values by the names of their controls, so that reading a long form doesn't search it for each of them.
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

/// `name` is the control's, such as `rules[2].priority`. What is left blank reads as nothing.
fn read(form: &Controls, name: &str, shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Text(_) | Shape::Choice(_) => form.text(name).map(Value::from),
        Shape::Number => form
            .text(name)
            .map(|text| text.parse::<i64>().map_or(text.into(), Value::from)),
        Shape::Json => form
            .text(name)
            .map(|text| serde_json::from_str(text).unwrap_or_else(|_| text.into())),
        Shape::Flag => Some(form.text(name).is_some().into()),
        Shape::Table(members) => {
            let mut fields: Map<_, _> = members
                .iter()
                .filter_map(|member| {
                    Some((
                        member.name.clone(),
                        read(form, &joined(name, &member.name), &member.shape)?,
                    ))
                })
                .collect();
            if fields.is_empty() && !name.is_empty() {
                return None;
            }
            // Where a list must be given, or has a default, a blank one is empty.
            for member in members
                .iter()
                .filter(|member| is_said_by_blank(member, name.is_empty()))
            {
                fields
                    .entry(&member.name)
                    .or_insert(Value::Array(Vec::new()));
            }
            Some(fields.into())
        }
        Shape::List(entry) if entry.is_nested() => {
            filled(arranged(form, name, |at| read(form, at, entry)))
        }
        Shape::List(entry) | Shape::Set(entry) => {
            // A program's argument may hold commas and spaces.
            let is_command = name.ends_with("command");
            let words = form
                .all(name)
                .iter()
                .flat_map(|text| text.lines())
                .flat_map(|line| {
                    if is_command {
                        vec![line]
                    } else {
                        line.split(',').map(str::trim).collect()
                    }
                });
            let word = |word: &str| {
                if matches!(**entry, Shape::Choice(_)) && word.len() == 1 {
                    word.to_uppercase()
                } else {
                    word.to_owned()
                }
            };
            filled(words.filter(|word| !word.is_empty()).map(word).collect())
        }
        Shape::Map(entry) => {
            let pair = |at: &str| match (form.text(&format!("{at}#key")), read(form, at, entry)) {
                (None, None) => None,
                (key, value) => Some((
                    key.unwrap_or_default().to_owned(),
                    value.unwrap_or_else(|| blank(entry)),
                )),
            };
            Some(Map::from_iter(arranged(form, name, pair)))
                .filter(|entries| !entries.is_empty())
                .map(Value::from)
        }
    }
}

pub(super) fn joined(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}

fn is_said_by_blank(member: &super::shape::Member, of_record: bool) -> bool {
    matches!(member.shape, Shape::List(_) | Shape::Set(_)) && (member.required || of_record)
}

fn blank(shape: &Shape) -> Value {
    match shape {
        Shape::Table(_) => Map::new().into(),
        Shape::List(_) => Value::Array(Vec::new()),
        _ => "".into(),
    }
}

fn filled<T: Into<Value>>(entries: Vec<T>) -> Option<Value> {
    (!entries.is_empty()).then(|| entries.into())
}

/// The entries of a list, after what the pressed button does to one of them.
fn arranged<T>(form: &Controls, name: &str, read: impl Fn(&str) -> Option<T>) -> Vec<T> {
    // The names are not taken from the form, which could list one long entry thousands of times.
    let count = form.all(&format!("{name}#entry")).len();
    let mut names: Vec<_> = (0..count).map(|index| format!("{name}[{index}]")).collect();
    if let Some((verb, target)) = form.text("do").and_then(|order| order.split_once(' '))
        && let Some(index) = names.iter().position(|name| name == target)
    {
        match verb {
            "up" if index > 0 => names.swap(index - 1, index),
            "down" if index + 1 < names.len() => names.swap(index, index + 1),
            "drop" => drop(names.remove(index)),
            _ => {}
        }
    }
    names.iter().filter_map(|name| read(name)).collect()
}
