//! How the settings are divided into records, and how one record is addressed.
//!
//! In an office file, `[users.anna]` is the record with the key `anna` in the collection `users`,
//! and `[organisation]` is a collection that is a single record.
//!
//! A `match` that decides a rule by the [`Collection`] names every variant and has no `_` arm. So a
//! new collection doesn't compile until each rule, such as who may read it, has been decided.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantNames;
use utoipa::ToSchema;

use crate::{Key, Problems, Refusal, decode};

/// A collection of settings. Each is a table of the office file, and a path of the API.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Collection {
    Organisation,
    Balancing,
    Calendars,
    Entities,
    Teams,
    Actions,
    Slas,
    Customers,
    Kinds,
    Users,
    Alerts,
    Jobs,
    Queues,
    Requestors,
    Managers,
    Triggers,
    Mailboxes,
}

impl Collection {
    /// Returns whether the collection is one record without a key.
    pub fn is_single(self) -> bool {
        match self {
            Self::Organisation | Self::Balancing | Self::Alerts => true,
            Self::Calendars
            | Self::Entities
            | Self::Teams
            | Self::Actions
            | Self::Slas
            | Self::Customers
            | Self::Kinds
            | Self::Users
            | Self::Jobs
            | Self::Queues
            | Self::Requestors
            | Self::Managers
            | Self::Triggers
            | Self::Mailboxes => false,
        }
    }

    /// Returns whether each record belongs to the entity that its field `entity` names, and is
    /// hidden from the users of other entities. Other records belong to the whole organisation.
    pub fn is_per_entity(self) -> bool {
        match self {
            Self::Jobs | Self::Mailboxes => true,
            Self::Organisation
            | Self::Balancing
            | Self::Calendars
            | Self::Entities
            | Self::Teams
            | Self::Actions
            | Self::Slas
            | Self::Customers
            | Self::Kinds
            | Self::Users
            | Self::Alerts
            | Self::Queues
            | Self::Requestors
            | Self::Managers
            | Self::Triggers => false,
        }
    }
}

/// The address of one record of the settings.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Address {
    pub collection: Collection,
    /// Empty if the collection is a single record.
    pub key: Option<Key>,
}

impl Address {
    /// Returns the address of a collection that is one record, such as `organisation`.
    pub fn single(collection: Collection) -> Self {
        Self {
            collection,
            key: None,
        }
    }

    /// Returns an address such as `users.anna`.
    pub fn keyed(collection: Collection, key: Key) -> Self {
        Self {
            collection,
            key: Some(key),
        }
    }

    /// Returns the record's key if the record is in `collection`, and `None` otherwise.
    pub fn key_in(&self, collection: Collection) -> Option<&Key> {
        if self.collection == collection {
            self.key.as_ref()
        } else {
            None
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "{}.{key}", self.collection),
            None => self.collection.fmt(f),
        }
    }
}

/// Settings as JSON, record by record. In this form they are stored, compared and versioned.
pub type Records = BTreeMap<Address, Value>;

/// Splits the content of an office file into records. It checks the names of the tables and the
/// keys, but not what is in a record.
pub fn records_of_document(document: Value) -> Result<Records, Refusal> {
    let tables: BTreeMap<String, Value> = decode(document)?;
    let mut records = Records::new();
    let mut problems = Problems::default();

    for (name, table) in tables {
        let Ok(collection) = name.parse::<Collection>() else {
            let known = Collection::VARIANTS.join(", ");
            problems.add(
                &name,
                format!("unknown table `{name}`, expected one of {known}"),
            );
            continue;
        };
        if collection.is_single() {
            records.insert(Address::single(collection), table);
            continue;
        }

        let Value::Object(entries) = table else {
            let message = format!("must hold one table for each key, as in [{name}.some-key]");
            problems.add(&name, message);
            continue;
        };
        for (key, body) in entries {
            match key.parse() {
                Ok(key) => {
                    records.insert(Address::keyed(collection, key), body);
                }
                Err(error) => problems.add(format!("{name}.{key}"), error),
            }
        }
    }

    problems.finish()?;
    Ok(records)
}
