//! All of an organisation's settings as one typed value, and its conversion from and to records.

use std::{collections::BTreeMap, sync::Arc};

use dueline_calendar::Calendar;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    Action, Address, Collection, Customer, Entity, Kind, Organisation, Records, Role, Sla, Team,
    User, records_of_document,
};
use crate::{
    Key, Problem, Problems, Refusal,
    alert::Alerts,
    balancing::Balancing,
    decode,
    dispatch::Manager,
    job::Job,
    mail::Mailbox,
    queue::{Queue, Requestor},
    step::Step,
    trigger::Trigger,
};

/// All the settings of an organisation. There is one field for each collection.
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
    #[serde(default)]
    pub mailboxes: BTreeMap<Key, Mailbox>,
}

impl Settings {
    /// Parses each record on its own, so that the refusal names every faulty one. What must hold
    /// between records is left to [`super::Office::check`].
    pub fn from_records(records: &Records) -> Result<Self, Refusal> {
        let mut parser = RecordParser {
            records,
            problems: Problems::default(),
        };
        if !records.contains_key(&Address::single(Collection::Organisation)) {
            parser.problems.add("organisation", "is required");
        }

        let organisation = parser.single(Collection::Organisation);
        let balancing = parser.single(Collection::Balancing).unwrap_or_default();
        let Some(organisation) = organisation else {
            let outcome = parser.problems.finish();
            return Err(outcome.expect_err("a missing or faulty organisation is a problem"));
        };

        let settings = Self {
            organisation,
            balancing,
            calendars: parser.keyed(Collection::Calendars),
            entities: parser.keyed(Collection::Entities),
            teams: parser.keyed(Collection::Teams),
            actions: parser.keyed(Collection::Actions),
            slas: parser.keyed(Collection::Slas),
            customers: parser.keyed(Collection::Customers),
            kinds: parser.keyed(Collection::Kinds),
            users: parser.keyed(Collection::Users),
            alerts: parser.single(Collection::Alerts).unwrap_or_default(),
            jobs: parser.keyed(Collection::Jobs),
            queues: parser.keyed(Collection::Queues),
            requestors: parser.keyed(Collection::Requestors),
            managers: parser.keyed(Collection::Managers),
            triggers: parser.keyed(Collection::Triggers),
            mailboxes: parser.keyed(Collection::Mailboxes),
        };
        parser.problems.finish()?;
        Ok(settings)
    }

    /// Returns the records with their defaults written out, so that a changed default in a later
    /// version of Dueline can't change a stored office.
    pub fn to_records(&self) -> Records {
        let document = serde_json::to_value(self).expect("settings are plain data");
        records_of_document(document).expect("each field is named after its collection")
    }

    /// Gives an entity to each job that names none: the one that the job had in the `earlier`
    /// settings, or else the caller's `active` entity.
    pub fn fill_job_entities(&mut self, earlier: Option<&Self>, active: Option<&Key>) {
        for (key, job) in &mut self.jobs {
            if job.entity.is_none() {
                let earlier_job = earlier.and_then(|settings| settings.jobs.get(key));
                let earlier_entity = earlier_job.and_then(|job| job.entity.as_ref());
                job.entity = earlier_entity.or(active).cloned();
            }
        }
    }

    /// Returns whether there is anyone who can change the settings.
    pub fn has_enabled_admin(&self) -> bool {
        self.users
            .values()
            .any(|user| user.is_enabled_as(Role::Admin))
    }

    /// Returns the entity that a record belongs to. Returns `None` if the record belongs to the
    /// whole organisation, as most do, or if it doesn't exist.
    pub fn entity_at(&self, address: &Address) -> Option<&Key> {
        let key = address.key.as_ref()?;
        match address.collection {
            Collection::Jobs => self.jobs.get(key)?.entity.as_ref(),
            Collection::Mailboxes => Some(&self.mailboxes.get(key)?.entity),
            Collection::Organisation
            | Collection::Balancing
            | Collection::Calendars
            | Collection::Entities
            | Collection::Teams
            | Collection::Actions
            | Collection::Slas
            | Collection::Customers
            | Collection::Kinds
            | Collection::Users
            | Collection::Alerts
            | Collection::Queues
            | Collection::Requestors
            | Collection::Managers
            | Collection::Triggers => None,
        }
    }

    /// Returns the step that a record runs, if it has one, and the name of the field that holds it.
    pub fn step_at(&self, address: &Address) -> Option<(&'static str, &Step)> {
        let key = address.key.as_ref()?;
        match address.collection {
            Collection::Jobs => Some(("step", &self.jobs.get(key)?.step)),
            Collection::Queues => Some(("processor", self.queues.get(key)?.processor.as_ref()?)),
            Collection::Managers => Some(("step", &self.managers.get(key)?.step)),
            Collection::Organisation
            | Collection::Balancing
            | Collection::Calendars
            | Collection::Entities
            | Collection::Teams
            | Collection::Actions
            | Collection::Slas
            | Collection::Customers
            | Collection::Kinds
            | Collection::Users
            | Collection::Alerts
            | Collection::Requestors
            | Collection::Triggers
            | Collection::Mailboxes => None,
        }
    }
}

/// Parses records into their types. A faulty record is left out, and its problem is collected.
struct RecordParser<'a> {
    records: &'a Records,
    problems: Problems,
}

impl RecordParser<'_> {
    /// Parses a collection that is one record. Returns `None` if that is missing or faulty.
    fn single<T: DeserializeOwned>(&mut self, collection: Collection) -> Option<T> {
        let address = Address::single(collection);
        let body = self.records.get(&address)?;
        self.parse(&address, body)
    }

    /// Parses all records of a collection that has keys.
    fn keyed<T: DeserializeOwned>(&mut self, collection: Collection) -> BTreeMap<Key, T> {
        let mut parsed = BTreeMap::new();
        for (address, body) in self.records {
            if address.collection == collection
                && let Some(key) = &address.key
                && let Some(record) = self.parse(address, body)
            {
                parsed.insert(key.clone(), record);
            }
        }
        parsed
    }

    fn parse<T: DeserializeOwned>(&mut self, address: &Address, body: &Value) -> Option<T> {
        match parse_record(address, body) {
            Ok(record) => Some(record),
            Err(problem) => {
                self.problems.push(problem);
                None
            }
        }
    }
}

pub(super) fn parse_record<T: DeserializeOwned>(
    address: &Address,
    body: &Value,
) -> Result<T, Problem> {
    // Without this test, serde would also fill a struct from a list, by position.
    let parsed = if body.is_object() {
        decode(body)
    } else {
        Err(Problem::new("", "must be a table of fields"))
    };
    parsed.map_err(|problem| problem.under(&address.to_string()))
}
