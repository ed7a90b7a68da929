//! The fields that an office defines for an action, and an item's values for them.

use std::{collections::BTreeMap, ops::Not};

use dueline_calendar::parse_date;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Key, Problems, Refusal,
    limits::{FIELD_CHARS, FIELD_VALUES, LABEL_CHARS},
    office::Office,
    worklist::Details,
};

/// The most digits that a number may have on each side of its point.
const MAX_DIGITS: usize = 30;

/// An item's values, by the keys of their fields. A field without a value is left out.
pub type FieldValues = BTreeMap<Key, Value>;

/// Something that is recorded on each item of an action.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldDefinition {
    pub name: Option<String>,
    pub r#type: FieldType,
    /// Whether the item can be completed only once it has a value.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub required: bool,
    /// The values to choose from, for the type `choice`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FieldType {
    Text,
    Number,
    Date,
    Choice,
    YesNo,
}

impl FieldDefinition {
    pub(crate) fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.filled("name", self.name.as_deref(), LABEL_CHARS);
        for choice in &self.choices {
            problems.filled("choices", Some(choice), LABEL_CHARS);
        }

        let is_choice = self.r#type == FieldType::Choice;
        if is_choice && self.choices.is_empty() {
            problems.add("choices", "are required for a field of the type choice");
        }
        if !is_choice && !self.choices.is_empty() {
            problems.add("choices", "are only for a field of the type choice");
        }
        problems.finish()
    }

    /// Returns a value as it is stored, or says what is wrong with it. Forms and flags have only
    /// text, so a value of any type may be given as that.
    fn accept(&self, value: &Value) -> Result<Value, String> {
        match (self.r#type, value) {
            (FieldType::Text, Value::String(text)) => accept_text(text),
            (FieldType::Text, _) => Err("must be text".to_owned()),

            (FieldType::Number, Value::Number(number)) if may_be_rounded(number) => {
                Err("has too many digits for a JSON number, so give it as text".to_owned())
            }
            (FieldType::Number, Value::Number(_)) => Ok(value.clone()),
            (FieldType::Number, Value::String(text)) if is_number(text) => Ok(value.clone()),
            (FieldType::Number, _) => Err("must be a number, like 1234.50".to_owned()),

            (FieldType::Date, _) => match value.as_str().map(parse_date) {
                Some(Ok(date)) => Ok(date.to_string().into()),
                _ => Err("must be a date, like 2027-02-01".to_owned()),
            },

            (FieldType::Choice, Value::String(text)) if self.choices.contains(text) => {
                Ok(value.clone())
            }
            (FieldType::Choice, _) => Err(format!("must be one of {}", self.choices.join(", "))),

            (FieldType::YesNo, Value::Bool(_)) => Ok(value.clone()),
            (FieldType::YesNo, _) => match value.as_str() {
                Some("yes") => Ok(true.into()),
                Some("no") => Ok(false.into()),
                _ => Err("must be yes or no".to_owned()),
            },
        }
    }
}

fn accept_text(text: &str) -> Result<Value, String> {
    if text.chars().count() > FIELD_CHARS {
        Err(format!("is longer than {FIELD_CHARS} characters"))
    } else if text.contains('\0') {
        Err("holds a NUL character".to_owned())
    } else {
        Ok(text.into())
    }
}

/// Returns whether reading a JSON number may have lost digits. A float holds 15 for certain.
fn may_be_rounded(number: &Number) -> bool {
    let digits = number.to_string().replace(['-', '.'], "");
    number.is_f64() && digits.trim_matches('0').len() > 15
}

fn is_number(text: &str) -> bool {
    let is_digits = |part: &str| {
        (1..=MAX_DIGITS).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    match unsigned.split_once('.') {
        Some((whole, fraction)) => is_digits(whole) && is_digits(fraction),
        None => is_digits(unsigned),
    }
}

/// Returns a value as text that its field accepts again.
pub fn value_as_text(value: &Value) -> String {
    match value {
        Value::Bool(true) => "yes".to_owned(),
        Value::Bool(false) => "no".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

impl Details {
    /// Checks the values that differ from the `earlier` ones, puts them into their stored form, and
    /// drops the blank ones.
    ///
    /// A value that stays as it was is not checked. It may be from an earlier step, or its field's
    /// definition may have changed since, and it must not be lost.
    pub fn accept_fields(&mut self, earlier: &FieldValues, office: &Office) -> Result<(), Refusal> {
        self.fields.retain(|_, value| !is_blank(value));
        if self.fields.len() > FIELD_VALUES {
            let message = format!("an item has at most {FIELD_VALUES} values");
            return Err(Refusal::invalid("fields", message));
        }

        let action = office.action(self.action.as_ref());
        let mut problems = Problems::default();
        for key in earlier.keys().filter(|key| !self.fields.contains_key(*key)) {
            let is_own = action.is_some_and(|action| action.fields.contains_key(key));
            if !is_own && office.field(None, key).is_some() {
                problems.add(
                    format!("fields.{key}"),
                    "is another step's, and can't be cleared",
                );
            }
        }

        for (key, value) in &mut self.fields {
            if earlier.get(key) == Some(value) {
                continue;
            }
            let accepted = match action.and_then(|action| action.fields.get(key)) {
                Some(definition) => definition.accept(value),
                None => Err("is not a field of the item's action".to_owned()),
            };
            match accepted {
                Ok(accepted) => *value = accepted,
                Err(message) => problems.add(format!("fields.{key}"), message),
            }
        }
        problems.finish()
    }

    /// Refuses details that lack a value for a required field of their action.
    pub fn must_have_required_fields(&self, office: &Office) -> Result<(), Refusal> {
        let Some(action) = office.action(self.action.as_ref()) else {
            return Ok(());
        };

        let mut problems = Problems::default();
        for (key, definition) in &action.fields {
            if definition.required && !self.fields.contains_key(key) {
                problems.add(format!("fields.{key}"), "is required");
            }
        }
        problems.finish()
    }
}

impl Office {
    /// Returns a field's definition in the given action, or else in any action that has its key.
    pub fn field(&self, action: Option<&Key>, key: &str) -> Option<&FieldDefinition> {
        let mut actions = self.action(action).into_iter().chain(self.actions.values());
        actions.find_map(|action| action.fields.get(key))
    }

    /// Returns the name to show for a field. Without one, that is its key.
    pub fn field_name<'a>(&'a self, action: Option<&Key>, key: &'a str) -> &'a str {
        let definition = self.field(action, key);
        definition
            .and_then(|definition| definition.name.as_deref())
            .unwrap_or(key)
    }

    /// Returns the fields of all actions. A key has the same type wherever it is used.
    pub fn all_fields(&self) -> BTreeMap<&Key, &FieldDefinition> {
        let fields = self.actions.values().flat_map(|action| &action.fields);
        fields.collect()
    }
}
