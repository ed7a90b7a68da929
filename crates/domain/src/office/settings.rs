use std::{collections::BTreeMap, fmt, sync::Arc};

use dueline_calendar::Calendar;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Action, Customer, Entity, Kind, Organisation, Sla, Team, User};
use crate::{
    Key, Problem, Problems, Refusal,
    alert::Alerts,
    balancing::Balancing,
    decode,
    dispatch::Manager,
    job::Job,
    queue::{Queue, Requestor},
    step::Step,
    trigger::Trigger,
};

/// A table of the office file, and a path of the API.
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
}

impl Collection {
    /// Whether it is one object, with no keys.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Organisation | Self::Balancing | Self::Alerts)
    }
}

/// Where one record of the settings is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Address {
    pub collection: Collection,
    /// Empty for a single object.
    pub key: Option<Key>,
}

impl Address {
    pub fn single(collection: Collection) -> Self {
        Self {
            collection,
            key: None,
        }
    }

    pub fn keyed(collection: Collection, key: Key) -> Self {
        Self {
            collection,
            key: Some(key),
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

/// Settings as JSON, record by record: the form in which they are stored, compared and versioned.
pub type Records = BTreeMap<Address, Value>;

/// Splits a whole office, as its file holds it, into records.
pub fn records_of_document(document: Value) -> Result<Records, Refusal> {
    let (mut records, mut problems) = (Records::new(), Problems::default());
    let tables: BTreeMap<String, Value> = decode(document).map_err(|problem| vec![problem])?;
    for (name, table) in tables {
        match (name.parse::<Collection>(), table) {
            (Err(_), _) => {
                let known = <Collection as strum::VariantNames>::VARIANTS.join(", ");
                problems.add(
                    &name,
                    format!("unknown table `{name}`, expected one of {known}"),
                );
            }
            (Ok(collection), body) if collection.is_single() => {
                records.insert(Address::single(collection), body);
            }
            (Ok(collection), Value::Object(entries)) => {
                for (key, body) in entries {
                    match key.parse() {
                        Ok(key) => drop(records.insert(Address::keyed(collection, key), body)),
                        Err(error) => problems.add(format!("{name}.{key}"), error),
                    }
                }
            }
            (Ok(_), _) => problems.add(
                &name,
                format!("must hold one table for each key, as in [{name}.some-key]"),
            ),
        }
    }
    problems.finish().map(|()| records)
}

/// Everything that an organisation has set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = OfficeDocument)]
pub struct Settings {
    pub organisation: Organisation,
    #[serde(default)]
    pub balancing: Balancing,
    #[serde(default)]
    pub calendars: BTreeMap<Key, Arc<Calendar>>,
    #[serde(default)]
    pub entities: BTreeMap<Key, Entity>,
    #[serde(default)]
    pub teams: BTreeMap<Key, Team>,
    #[serde(default)]
    pub actions: BTreeMap<Key, Action>,
    #[serde(default)]
    pub slas: BTreeMap<Key, Sla>,
    #[serde(default)]
    pub customers: BTreeMap<Key, Customer>,
    #[serde(default)]
    pub kinds: BTreeMap<Key, Kind>,
    #[serde(default)]
    pub users: BTreeMap<Key, User>,
    #[serde(default)]
    pub alerts: Alerts,
    #[serde(default)]
    pub jobs: BTreeMap<Key, Job>,
    #[serde(default)]
    pub queues: BTreeMap<Key, Queue>,
    #[serde(default)]
    pub requestors: BTreeMap<Key, Requestor>,
    #[serde(default)]
    pub managers: BTreeMap<Key, Manager>,
    #[serde(default)]
    pub triggers: BTreeMap<Key, Trigger>,
}

impl Settings {
    /// Reads each record on its own, so that every faulty one is named. See [`super::Office::check`] for the rest.
    pub fn from_records(records: &Records) -> Result<Self, Refusal> {
        let mut reader = Reader {
            records,
            problems: Problems::default(),
        };
        if !records.contains_key(&Address::single(Collection::Organisation)) {
            reader.problems.add("organisation", "is required");
        }
        let organisation = reader.single(Collection::Organisation);
        let balancing = reader.single(Collection::Balancing).unwrap_or_default();
        let settings = organisation.map(|organisation| Self {
            organisation,
            balancing,
            calendars: reader.keyed(Collection::Calendars),
            entities: reader.keyed(Collection::Entities),
            teams: reader.keyed(Collection::Teams),
            actions: reader.keyed(Collection::Actions),
            slas: reader.keyed(Collection::Slas),
            customers: reader.keyed(Collection::Customers),
            kinds: reader.keyed(Collection::Kinds),
            users: reader.keyed(Collection::Users),
            alerts: reader.single(Collection::Alerts).unwrap_or_default(),
            jobs: reader.keyed(Collection::Jobs),
            queues: reader.keyed(Collection::Queues),
            requestors: reader.keyed(Collection::Requestors),
            managers: reader.keyed(Collection::Managers),
            triggers: reader.keyed(Collection::Triggers),
        });
        reader
            .problems
            .finish()
            .map(|()| settings.expect("a missing or faulty organisation is among the problems"))
    }

    /// Gives each job that names no entity the one that it had, or else the active one.
    pub fn stamp_jobs(&mut self, earlier: Option<&Self>, active: Option<&Key>) {
        for (key, job) in self.jobs.iter_mut().filter(|(_, job)| job.entity.is_none()) {
            job.entity = earlier
                .and_then(|earlier| earlier.jobs.get(key)?.entity.as_ref())
                .or(active)
                .cloned();
        }
    }

    /// The entity that a record belongs to. Most belong to the organisation.
    pub fn entity_at(&self, address: &Address) -> Option<&Key> {
        self.jobs
            .get(
                address
                    .key
                    .as_ref()
                    .filter(|_| address.collection == Collection::Jobs)?,
            )?
            .entity
            .as_ref()
    }

    /// A record's step, with the name of its field.
    pub fn step_at(&self, address: &Address) -> Option<(&'static str, &Step)> {
        let key = address.key.as_ref()?;
        match address.collection {
            Collection::Jobs => Some(("step", &self.jobs.get(key)?.step)),
            Collection::Queues => Some(("processor", self.queues.get(key)?.processor.as_ref()?)),
            Collection::Managers => Some(("step", &self.managers.get(key)?.step)),
            _ => None,
        }
    }

    /// The records with their defaults written out, so that a later change of a default can't change an office.
    pub fn to_records(&self) -> Records {
        let document = serde_json::to_value(self).expect("settings are plain data");
        records_of_document(document).expect("each field is named after its collection")
    }
}

struct Reader<'a> {
    records: &'a Records,
    problems: Problems,
}

impl Reader<'_> {
    fn single<T: DeserializeOwned>(&mut self, collection: Collection) -> Option<T> {
        let (address, body) = self.records.get_key_value(&Address::single(collection))?;
        self.read(address, body)
    }

    fn keyed<T: DeserializeOwned>(&mut self, collection: Collection) -> BTreeMap<Key, T> {
        let records = self
            .records
            .iter()
            .filter(|(address, _)| address.collection == collection);
        records
            .filter_map(|(address, body)| Some((address.key.clone()?, self.read(address, body)?)))
            .collect()
    }

    fn read<T: DeserializeOwned>(&mut self, address: &Address, body: &Value) -> Option<T> {
        // Serde would fill a struct from a list, by position.
        let read = if body.is_object() {
            decode(body)
        } else {
            Err(Problem::new("", "must be a table of fields"))
        };
        read.map_err(|problem| self.problems.push(problem.under(&address.to_string())))
            .ok()
    }
}
