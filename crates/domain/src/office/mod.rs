//! An organisation's settings: who works where and when, on what, and to which deadlines.

mod absence;
mod check;
mod credential;
mod records;
mod settings;
mod user;

use std::collections::BTreeMap;

pub use absence::{Absence, NewAbsence};
pub use credential::{Credential, CredentialKind, Grant};
use dueline_calendar::WorkingTime;
pub use records::{Action, Band, Customer, Entity, Kind, Organisation, Sla, SlaTerms, Team};
pub use settings::{Address, Collection, Records, Settings, records_of_document};
pub use user::{Authority, AuthorityOverride, Level, Role, User};

use crate::{Amount, Currency, Key, worklist::kinds};

/// The settings, with what follows from them worked out.
#[derive(Debug, Clone)]
pub struct Office {
    settings: Settings,
    time: WorkingTime,
    entity_times: BTreeMap<Key, WorkingTime>,
}

impl Office {
    pub fn new(settings: Settings) -> Self {
        let organisation = &settings.organisation;
        let calendar = |key: &Option<Key>| key.as_ref().and_then(|key| settings.calendars.get(key)).cloned();
        let time = WorkingTime::new(
            organisation.time_zone.clone(),
            calendar(&organisation.calendar).unwrap_or_default(),
            organisation.hours.clone(),
        );
        let time_of = |entity: &Entity| {
            WorkingTime::new(
                entity.time_zone.clone().unwrap_or_else(|| time.zone.clone()),
                calendar(&entity.calendar).unwrap_or_else(|| time.calendar.clone()),
                entity.hours.clone().unwrap_or_else(|| time.hours.clone()),
            )
        };
        let entity_times = settings.entities.iter().map(|(key, entity)| (key.clone(), time_of(entity))).collect();
        Self { settings, time, entity_times }
    }

    /// The working time that an entity's deadlines count in.
    pub fn time_of_entity(&self, entity: &str) -> &WorkingTime {
        self.entity_times.get(entity).unwrap_or(&self.time)
    }

    /// A person's working time: that of their first entity, with their own hours if they have any.
    pub fn time_of_user(&self, user: &User) -> WorkingTime {
        let home = user.entities.first().map_or(&self.time, |home| self.time_of_entity(home));
        WorkingTime { hours: user.hours.as_ref().unwrap_or(&home.hours).clone(), ..home.clone() }
    }

    /// An amount in the organisation's currency, if there is a rate.
    pub fn base_amount(&self, amount: Amount, currency: Currency) -> Option<Amount> {
        if currency == self.organisation.currency {
            return Some(amount);
        }
        self.organisation.rates.get(&currency).map(|rate| amount.at(*rate))
    }

    pub fn knows_kind(&self, kind: &Key) -> bool {
        kinds::BUILT_IN.contains(kind) || self.kinds.contains_key(kind)
    }

    pub fn is_interactive(&self, kind: &str) -> bool {
        self.kinds.get(kind).is_none_or(|kind| kind.interactive)
    }

    /// What to call a user, an action and so on: its name, or else its key.
    pub fn name_of<'a>(&'a self, collection: Collection, key: &'a str) -> &'a str {
        let name = match collection {
            Collection::Users => self.users.get(key).map(|record| &record.name),
            Collection::Teams => self.teams.get(key).map(|record| &record.name),
            Collection::Actions => self.actions.get(key).map(|record| &record.name),
            Collection::Entities => self.entities.get(key).map(|record| &record.name),
            Collection::Customers => self.customers.get(key).map(|record| &record.name),
            Collection::Kinds => self.kinds.get(key).map(|record| &record.name),
            _ => None,
        };
        name.and_then(Option::as_deref).unwrap_or(key)
    }

    /// Whether items that were reckoned under `earlier` could have other deadlines, amounts or ranks now.
    pub fn reckons_differently(&self, earlier: &Self) -> bool {
        fn inputs(office: &Office) -> impl PartialEq {
            let Settings { organisation, balancing, .. } = &office.settings;
            let takes = office.actions.iter().map(|(key, action)| (key, action.takes, action.release_takes));
            let classes = office.customers.iter().filter_map(|(key, customer)| Some((key, customer.sla.as_ref()?)));
            let hidden = office.kinds.iter().filter(|(_, kind)| !kind.interactive).map(|(key, _)| key);
            (
                (organisation.currency, &organisation.rates, organisation.default_takes),
                (&office.entity_times, &office.slas),
                (takes.collect::<Vec<_>>(), classes.collect::<Vec<_>>(), hidden.collect::<Vec<_>>()),
                (&balancing.kinds, &balancing.rules, balancing.help, balancing.help_within, balancing.patience),
            )
        }
        inputs(self) != inputs(earlier)
    }
}

impl std::ops::Deref for Office {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}
