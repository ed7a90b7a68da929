//! A partial update of an item.
//!
//! A patch is laid over the JSON of the item's details, and the result is read as a [`NewItem`].
//! So a field can be patched as soon as it can be created, and is parsed in the same way.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::{Data, Details, NewItem};
use crate::{Refusal, decode};

/// The values stay unparsed, so that the host's `data` is kept exactly as it was written.
type RawFields = BTreeMap<String, Box<RawValue>>;

/// New values for some of an item's fields. `null` clears one.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Patch(RawFields);

impl Patch {
    pub fn set(&mut self, field: &str, value: impl Serialize) {
        let value = to_raw_value(&value).expect("a field is plain data");
        self.0.insert(field.to_owned(), value);
    }

    /// Returns the names of the fields that the patch sets or clears.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Returns the patched details, and what is to happen to the item's data: `None` leaves it
    /// alone, `Some(None)` clears it, and `Some(Some(_))` replaces it.
    pub fn apply(&self, details: &Details) -> Result<(Details, Option<Option<Data>>), Refusal> {
        if self.0.contains_key("assignee") {
            return Err(Refusal::invalid(
                "assignee",
                "is changed by assigning the item",
            ));
        }

        let mut fields: RawFields =
            serde_json::from_str(&to_json(details)).expect("details are an object");
        fields.extend(self.0.clone());
        let merged = to_json(&fields);
        let patched: NewItem = decode(&mut serde_json::Deserializer::from_str(&merged))?;

        // The values of the action's fields are patched one by one.
        let mut new_details = patched.details(details.received_at);
        if let Some(given) = &patched.fields {
            new_details.fields = details.fields.clone();
            new_details.fields.extend(given.clone());
        }

        let new_data = if self.0.contains_key("data") {
            Some(patched.data)
        } else {
            None
        };
        Ok((new_details, new_data))
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("fields are plain data")
}

impl ToSchema for Patch {
    fn name() -> Cow<'static, str> {
        "ItemPatch".into()
    }
}

/// The schema is that of a [`NewItem`] without `assignee`, and with no field required.
impl PartialSchema for Patch {
    fn schema() -> RefOr<Schema> {
        let mut schema = NewItem::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            object.required.clear();
            object.properties.shift_remove("assignee");
            object.description =
                Some("New values for some of an item's fields. `null` clears one.".into());
        }
        schema
    }
}
