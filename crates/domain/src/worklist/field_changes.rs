//! The difference between two versions of a record, as history keeps it for items, orders and
//! settings.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

/// The old and the new values of the fields that differ, as JSON by the fields' names.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FieldChanges {
    /// This is `None` if the record was added.
    pub before: Option<Map<String, Value>>,
    /// This is `None` if the record was removed.
    pub after: Option<Map<String, Value>>,
}

impl FieldChanges {
    /// Compares two versions of a record. Each must serialize as an object, or as `null` if the
    /// record doesn't exist on that side.
    pub fn between(before: impl Serialize, after: impl Serialize) -> Self {
        let before = json!(before);
        let after = json!(after);
        Self {
            before: differing_fields(&before, &after),
            after: differing_fields(&after, &before),
        }
    }

    /// Returns the fields that got a new value.
    pub fn changed(&self) -> impl Iterator<Item = ChangedField<'_>> {
        self.after
            .iter()
            .flat_map(Map::keys)
            .map(|name| ChangedField::named(name))
    }
}

/// Returns the fields of `side` whose value is not the same in `other`.
fn differing_fields(side: &Value, other: &Value) -> Option<Map<String, Value>> {
    let mut fields = side.as_object()?.clone();
    fields.retain(|name, value| *value != other[name]);
    Some(fields)
}

/// A field of an item that was changed. Only those that rules or pages treat apart have a variant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangedField<'a> {
    Action,
    Amount,
    Currency,
    Sla,
    /// The values of the action's own fields.
    Fields,
    /// Any other field, by its name in the API.
    Other(&'a str),
}

impl<'a> ChangedField<'a> {
    fn named(name: &'a str) -> Self {
        match name {
            "action" => Self::Action,
            "amount" => Self::Amount,
            "currency" => Self::Currency,
            "sla" => Self::Sla,
            "fields" => Self::Fields,
            other => Self::Other(other),
        }
    }

    /// Returns whether the field has a say in which signatures the work takes.
    pub fn decides_signatures(self) -> bool {
        match self {
            Self::Action | Self::Amount | Self::Currency => true,
            Self::Sla | Self::Fields | Self::Other(_) => false,
        }
    }
}
