//! An organisation's settings: who works where and when, on what, and to which deadlines.

mod absence;
mod authority;
mod check;
mod credential;
mod difference;
mod records;
mod settings;
mod user;

use std::collections::{BTreeMap, BTreeSet};

pub use absence::{Absence, NewAbsence, covered_by};
pub use authority::{Authority, AuthorityOverride, Level};
pub use credential::{Credential, CredentialKind, Grant};
pub use difference::{Difference, Effect};
use dueline_calendar::WorkingTime;
pub(crate) use records::yes;
pub use records::{Action, Band, Customer, Entity, Kind, Organisation, Sla, SlaTerms, Team};
pub use settings::{Address, Collection, Records, Settings, records_of_document};
pub use user::{Role, User};

use crate::{Amount, Currency, Key, trigger::Occasion, worklist::kinds};

/// The settings, with what follows from them worked out.
#[derive(Debug, Clone)]
pub struct Office {
    settings: Settings,
    time: WorkingTime,
    entity_times: BTreeMap<Key, WorkingTime>,
    limits: BTreeSet<Amount>,
}

impl Office {
    pub fn new(settings: Settings) -> Self {
        let organisation = &settings.organisation;
        let calendar = |key: &Option<Key>| {
            key.as_ref()
                .and_then(|key| settings.calendars.get(key))
                .cloned()
        };
        let time = WorkingTime::new(
            organisation.time_zone.clone(),
            calendar(&organisation.calendar).unwrap_or_default(),
            organisation.hours.clone(),
        );
        let time_of = |entity: &Entity| {
            WorkingTime::new(
                entity
                    .time_zone
                    .clone()
                    .unwrap_or_else(|| time.zone.clone()),
                calendar(&entity.calendar).unwrap_or_else(|| time.calendar.clone()),
                entity.hours.clone().unwrap_or_else(|| time.hours.clone()),
            )
        };
        let entity_times = settings
            .entities
            .iter()
            .map(|(key, entity)| (key.clone(), time_of(entity)))
            .collect();
        Self {
            limits: authority::limits(&settings),
            settings,
            time,
            entity_times,
        }
    }

    /// The working time that an entity's deadlines count in.
    pub fn time_of_entity(&self, entity: &str) -> &WorkingTime {
        self.entity_times.get(entity).unwrap_or(&self.time)
    }

    /// A person's working time: that of their first entity, with their own hours if they have any.
    pub fn time_of_user(&self, user: &User) -> WorkingTime {
        let home = user
            .entities
            .first()
            .map_or(&self.time, |home| self.time_of_entity(home));
        WorkingTime {
            hours: user.hours.as_ref().unwrap_or(&home.hours).clone(),
            ..home.clone()
        }
    }

    /// An amount in the organisation's currency, if there is a rate.
    pub fn base_amount(&self, amount: Amount, currency: Currency) -> Option<Amount> {
        self.organisation.base_amount(amount, currency)
    }

    /// The smallest of all people's limits that covers an amount. Whoever may sign that much may sign the amount, and
    /// nobody else may, so amounts between two limits can share a lane.
    pub fn limit_covering(&self, base_amount: Amount) -> Option<Amount> {
        self.limits.range(base_amount..).next().copied()
    }

    /// An action's bands. Without any, its work needs no release.
    pub fn bands(&self, action: Option<&Key>) -> &[Band] {
        action
            .and_then(|action| self.actions.get(action))
            .map_or(&[], |action| &action.signatures)
    }

    /// Whether any trigger waits for this.
    pub fn awaits(&self, occasion: Occasion) -> bool {
        self.triggers.values().any(|trigger| trigger.on == occasion)
    }

    /// Whether the manager must notice when an item turns yellow or red.
    pub fn escalates(&self) -> bool {
        self.awaits(Occasion::ItemYellow) || self.awaits(Occasion::ItemRed)
    }

    pub fn is_clerk(&self, user: &Key) -> bool {
        self.users
            .get(user)
            .is_some_and(|user| user.has(Role::Clerk))
    }

    /// Whether a user is anything other than a host application. An admin has a service's rights, but is a person.
    pub fn is_person(&self, user: &Key) -> bool {
        self.users
            .get(user)
            .is_some_and(|user| user.roles != [Role::Service].into())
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
            Collection::Jobs => self.jobs.get(key).map(|record| &record.name),
            Collection::Queues => self.queues.get(key).map(|record| &record.name),
            Collection::Managers => self.managers.get(key).map(|record| &record.name),
            Collection::Requestors => self.requestors.get(key).map(|record| &record.name),
            Collection::Triggers => self.triggers.get(key).map(|record| &record.name),
            Collection::Slas => self.slas.get(key).map(|record| &record.name),
            Collection::Kinds => self.kinds.get(key).map(|record| &record.name),
            _ => None,
        };
        name.and_then(Option::as_deref).unwrap_or(key)
    }

    /// Whether items that were reckoned under `earlier` could have other deadlines, amounts, ranks or lanes now.
    pub fn reckons_differently(&self, earlier: &Self) -> bool {
        fn inputs(office: &Office) -> impl PartialEq {
            let Settings {
                organisation,
                balancing,
                ..
            } = &office.settings;
            let takes = office
                .actions
                .iter()
                .map(|(key, action)| (key, action.takes, action.release_takes));
            let classes = office
                .customers
                .iter()
                .filter_map(|(key, customer)| Some((key, customer.sla.as_ref()?)));
            let hidden = office
                .kinds
                .iter()
                .filter(|(_, kind)| !kind.interactive)
                .map(|(key, _)| key);
            (
                (
                    organisation.currency,
                    &organisation.rates,
                    organisation.default_takes,
                ),
                (&office.entity_times, &office.slas, &office.limits),
                (
                    takes.collect::<Vec<_>>(),
                    classes.collect::<Vec<_>>(),
                    hidden.collect::<Vec<_>>(),
                ),
                (
                    &balancing.kinds,
                    &balancing.rules,
                    balancing.help,
                    balancing.help_within,
                    balancing.patience,
                ),
                office.escalates(),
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
