//! Reads and changes one record of the settings, at a cost that doesn't grow with the others.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Address, Collection, Office, Settings, settings::parse_record};
use crate::{Key, Problem};

impl Settings {
    /// Returns a record as [`Self::to_records`] has it.
    pub fn record(&self, address: &Address) -> Option<Value> {
        match address.collection {
            Collection::Organisation => Some(json!(self.organisation)),
            Collection::Balancing => Some(json!(self.balancing)),
            Collection::Alerts => Some(json!(self.alerts)),
            Collection::Calendars => record_in(&self.calendars, address),
            Collection::Entities => record_in(&self.entities, address),
            Collection::Teams => record_in(&self.teams, address),
            Collection::Actions => record_in(&self.actions, address),
            Collection::Slas => record_in(&self.slas, address),
            Collection::Customers => record_in(&self.customers, address),
            Collection::Kinds => record_in(&self.kinds, address),
            Collection::Users => record_in(&self.users, address),
            Collection::Jobs => record_in(&self.jobs, address),
            Collection::Queues => record_in(&self.queues, address),
            Collection::Requestors => record_in(&self.requestors, address),
            Collection::Managers => record_in(&self.managers, address),
            Collection::Triggers => record_in(&self.triggers, address),
            Collection::Mailboxes => record_in(&self.mailboxes, address),
        }
    }

    /// Puts a record in place, or removes it if there is no `body`. A faulty body changes nothing.
    pub fn set_record(&mut self, address: &Address, body: Option<&Value>) -> Result<(), Problem> {
        match address.collection {
            Collection::Organisation => set_single(&mut self.organisation, address, body),
            Collection::Balancing => set_single(&mut self.balancing, address, body),
            Collection::Alerts => set_single(&mut self.alerts, address, body),
            Collection::Calendars => set_keyed(&mut self.calendars, address, body),
            Collection::Entities => set_keyed(&mut self.entities, address, body),
            Collection::Teams => set_keyed(&mut self.teams, address, body),
            Collection::Actions => set_keyed(&mut self.actions, address, body),
            Collection::Slas => set_keyed(&mut self.slas, address, body),
            Collection::Customers => set_keyed(&mut self.customers, address, body),
            Collection::Kinds => set_keyed(&mut self.kinds, address, body),
            Collection::Users => set_keyed(&mut self.users, address, body),
            Collection::Jobs => set_keyed(&mut self.jobs, address, body),
            Collection::Queues => set_keyed(&mut self.queues, address, body),
            Collection::Requestors => set_keyed(&mut self.requestors, address, body),
            Collection::Managers => set_keyed(&mut self.managers, address, body),
            Collection::Triggers => set_keyed(&mut self.triggers, address, body),
            Collection::Mailboxes => set_keyed(&mut self.mailboxes, address, body),
        }
    }

    /// Returns a copy on which a change of one record can be checked. Customers are by far the most
    /// records, so for a change of one the copy has only those that could clash with it.
    pub fn copy_for_change(&self, address: &Address, body: Option<&Value>) -> Self {
        let Some(customer) = address.key_in(Collection::Customers) else {
            return self.clone();
        };

        let senders = body
            .and_then(|body| body["mail_from"].as_array())
            .map_or(&[][..], Vec::as_slice);
        let own = self.customers.get_key_value(customer);
        let had_sender = |sender: &Value| {
            own.is_some_and(|(_, own)| own.mail_from.iter().any(|had| sender == had))
        };

        let mut customers = Vec::from_iter(own);
        if !senders.iter().all(had_sender) {
            customers.extend(
                self.customers
                    .iter()
                    .filter(|(_, other)| !other.mail_from.is_empty()),
            );
        }

        Self {
            customers: customers
                .into_iter()
                .map(|(key, record)| (key.clone(), record.clone()))
                .collect(),
            organisation: self.organisation.clone(),
            balancing: self.balancing.clone(),
            alerts: self.alerts.clone(),
            calendars: self.calendars.clone(),
            entities: self.entities.clone(),
            teams: self.teams.clone(),
            actions: self.actions.clone(),
            slas: self.slas.clone(),
            kinds: self.kinds.clone(),
            users: self.users.clone(),
            jobs: self.jobs.clone(),
            queues: self.queues.clone(),
            requestors: self.requestors.clone(),
            managers: self.managers.clone(),
            triggers: self.triggers.clone(),
            mailboxes: self.mailboxes.clone(),
        }
    }
}

impl Office {
    /// Does what [`Settings::set_record`] does, and derives the office's other values again.
    pub fn set_record(&mut self, address: &Address, body: Option<&Value>) -> Result<(), Problem> {
        self.settings.set_record(address, body)?;

        // Nothing is derived from the customers, so they are spared the copy.
        if address.collection != Collection::Customers {
            let customers = std::mem::take(&mut self.settings.customers);
            *self = Self::new(self.settings.clone());
            self.settings.customers = customers;
        }
        Ok(())
    }
}

fn record_in<T: Serialize>(records: &BTreeMap<Key, T>, address: &Address) -> Option<Value> {
    let record = records.get(address.key.as_ref()?)?;
    Some(json!(record))
}

/// A collection that is one record goes back to its defaults when it is removed.
fn set_single<T: DeserializeOwned>(
    record: &mut T,
    address: &Address,
    body: Option<&Value>,
) -> Result<(), Problem> {
    *record = parse_record(address, body.unwrap_or(&json!({})))?;
    Ok(())
}

fn set_keyed<T: DeserializeOwned>(
    records: &mut BTreeMap<Key, T>,
    address: &Address,
    body: Option<&Value>,
) -> Result<(), Problem> {
    let Some(key) = &address.key else {
        return Err(Problem::new(address.to_string(), "needs a key"));
    };
    match body {
        Some(body) => records.insert(key.clone(), parse_record(address, body)?),
        None => records.remove(key),
    };
    Ok(())
}
