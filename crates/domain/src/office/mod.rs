//! An organisation's settings: who works where and when, on what, and to which deadlines.
//!
//! The settings have three forms. [`Records`] is their JSON, record by record, as it is stored and
//! compared. [`Settings`] is the same with types. [`Office`] adds what is derived from them, and is
//! what the rules take as an argument. An *office file* is the TOML document that holds them all.

mod absence;
mod address;
mod authority;
mod check;
mod credential;
mod difference;
mod one_record;
mod records;
mod settings;
mod sweep;
mod user;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

pub use absence::{Absence, NewAbsence, covered_by, substitutes_of};
pub use address::{Address, Collection, Records, records_of_document};
pub use authority::{Authority, AuthorityOverride, Level};
pub use credential::{Credential, CredentialKind, Grant};
pub use difference::{Difference, Effect};
use dueline_calendar::{Duration, WorkingTime};
pub(crate) use records::yes;
pub use records::{
    Action, Band, Customer, DueTime, Entity, Kind, Organisation, Sla, SlaTerms, Team,
};
pub use settings::Settings;
pub use sweep::SweepScope;
pub use user::{Role, User};
pub use warnings::Warning;

use crate::{
    Amount, Currency, Key, balancing::BandEdges, trigger::TriggerEventType, worklist::kinds,
};

/// An office is an organisation's settings, with some values derived from them in advance.
///
/// It dereferences to [`Settings`], so `office.users` and the like read the settings themselves.
#[derive(Debug, Clone)]
pub struct Office {
    settings: Settings,
    /// The organisation's own working time.
    time: WorkingTime,
    /// Each entity's working time, with what it inherits from the organisation filled in.
    entity_times: BTreeMap<Key, WorkingTime>,
    /// Every signing limit that anyone has, in the organisation's currency.
    limits: BTreeSet<Amount>,
    band_edges: BandEdges,
    mean_takes: Duration,
    events_kept: Option<Duration>,
}

impl Office {
    /// Builds an office from any settings. Call [`Self::check`] to find out whether they are valid.
    pub fn new(settings: Settings) -> Self {
        let time = organisation_time(&settings);

        let mut entity_times = BTreeMap::new();
        for (key, entity) in &settings.entities {
            entity_times.insert(key.clone(), entity_time(entity, &time, &settings));
        }

        let limits = authority::all_limits(&settings);
        Self {
            band_edges: BandEdges::around(&limits),
            mean_takes: mean_takes(&settings),
            events_kept: events_kept(&settings),
            settings,
            time,
            entity_times,
            limits,
        }
    }

    /// Returns the working time in which an entity's deadlines are counted. For an unknown entity
    /// it is the organisation's.
    pub fn time_of_entity(&self, entity: &str) -> &WorkingTime {
        self.entity_times.get(entity).unwrap_or(&self.time)
    }

    /// Returns a person's working time: that of their first entity, with their own hours if they
    /// have any.
    pub fn time_of_user(&self, user: &User) -> WorkingTime {
        let home_time = match user.entities.first() {
            Some(home) => self.time_of_entity(home),
            None => &self.time,
        };
        let hours = user.hours.as_ref().unwrap_or(&home_time.hours);
        WorkingTime {
            hours: hours.clone(),
            has_own_hours: user.hours.is_some(),
            ..home_time.clone()
        }
    }

    /// Converts an amount to the organisation's currency. Returns `None` if there is no rate.
    pub fn base_amount(&self, amount: Amount, currency: Currency) -> Option<Amount> {
        self.organisation.base_amount(amount, currency)
    }

    /// Returns the smallest of all people's signing limits that is at least `base_amount`.
    ///
    /// Whoever may sign that limit may sign the amount, and nobody else may.
    pub fn limit_covering(&self, base_amount: Amount) -> Option<Amount> {
        self.limits.range(base_amount..).next().copied()
    }

    pub(crate) fn band_edges(&self) -> &BandEdges {
        &self.band_edges
    }

    /// Returns the mean `takes` of the actions that have one, or else `default_takes`.
    pub fn mean_takes(&self) -> Duration {
        self.mean_takes
    }

    /// Returns the settings of an item's action, if it has one.
    pub fn action(&self, key: Option<&Key>) -> Option<&Action> {
        self.actions.get(key?)
    }

    /// Returns an action's signature bands. If there are none, its work needs no release.
    pub fn bands(&self, action: Option<&Key>) -> &[Band] {
        match self.action(action) {
            Some(action) => &action.signatures,
            None => &[],
        }
    }

    /// Returns whether any trigger is set up for this type of event.
    pub fn has_trigger_for(&self, event_type: TriggerEventType) -> bool {
        self.triggers
            .values()
            .any(|trigger| trigger.on == event_type)
    }

    /// Returns how long the event feed keeps an event, or `None` if the office has no feed.
    pub fn events_kept(&self) -> Option<Duration> {
        self.events_kept
    }

    /// Returns whether the feed or any trigger takes this type of event.
    pub fn watches(&self, event_type: TriggerEventType) -> bool {
        self.events_kept.is_some() || self.has_trigger_for(event_type)
    }

    /// Returns whether the balancer must notice when an item turns yellow or red.
    pub fn escalates(&self) -> bool {
        self.watches(TriggerEventType::ItemYellow) || self.watches(TriggerEventType::ItemRed)
    }

    /// Returns whether a user exists and has the role `clerk`, whether enabled or not.
    pub fn is_clerk(&self, user: &Key) -> bool {
        self.users
            .get(user)
            .is_some_and(|user| user.has(Role::Clerk))
    }

    /// Returns the enabled users of an entity who have a role.
    pub fn enabled_in(&self, role: Role, entity: &Key) -> Vec<&Key> {
        self.users
            .iter()
            .filter(|(_, user)| user.is_enabled_as(role) && user.entities.contains(entity))
            .map(|(key, _)| key)
            .collect()
    }

    /// Returns whether a user exists and is not a host application, whose only role is `service`.
    /// An admin has a service's rights, but is a person.
    pub fn is_person(&self, user: &Key) -> bool {
        self.users
            .get(user)
            .is_some_and(|user| user.roles != BTreeSet::from([Role::Service]))
    }

    /// Returns whether a kind of item is built in or in the settings.
    pub fn knows_kind(&self, kind: &Key) -> bool {
        kinds::BUILT_IN.contains(kind) || self.kinds.contains_key(kind)
    }

    /// Returns whether a service class is the default one or in the settings.
    pub fn knows_class(&self, class: &Key) -> bool {
        *class == Sla::DEFAULT || self.slas.contains_key(class)
    }

    /// Returns whether items of a kind appear in people's lists, as they do by default.
    pub fn is_interactive(&self, kind: &str) -> bool {
        self.kinds.get(kind).is_none_or(|kind| kind.interactive)
    }

    /// Returns the name to show for a user, an action and so on. Without a name, that is its key.
    pub fn name_of<'a>(&'a self, collection: Collection, key: &'a str) -> &'a str {
        self.given_name(collection, key).unwrap_or(key)
    }

    fn given_name(&self, collection: Collection, key: &str) -> Option<&str> {
        let name = match collection {
            Collection::Users => &self.users.get(key)?.name,
            Collection::Teams => &self.teams.get(key)?.name,
            Collection::Actions => &self.actions.get(key)?.name,
            Collection::Entities => &self.entities.get(key)?.name,
            Collection::Customers => &self.customers.get(key)?.name,
            Collection::Jobs => &self.jobs.get(key)?.name,
            Collection::Queues => &self.queues.get(key)?.name,
            Collection::Managers => &self.managers.get(key)?.name,
            Collection::Requestors => &self.requestors.get(key)?.name,
            Collection::Triggers => &self.triggers.get(key)?.name,
            Collection::Mailboxes => &self.mailboxes.get(key)?.name,
            Collection::Slas => &self.slas.get(key)?.name,
            Collection::Kinds => &self.kinds.get(key)?.name,
            Collection::Organisation
            | Collection::Balancing
            | Collection::Calendars
            | Collection::Alerts => return None,
        };
        name.as_deref()
    }

    /// Returns the kinds whose items are on nobody's list.
    pub fn hidden_kinds(&self) -> impl Iterator<Item = &Key> {
        self.kinds
            .iter()
            .filter(|(_, kind)| !kind.interactive)
            .map(|(key, _)| key)
    }
}

impl std::ops::Deref for Office {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}

fn mean_takes(settings: &Settings) -> Duration {
    let all_takes = settings.actions.values().filter_map(|action| action.takes);
    let seconds: Vec<_> = all_takes.map(Duration::seconds).collect();
    if seconds.is_empty() {
        return settings.organisation.default_takes;
    }
    Duration::from_seconds(seconds.iter().sum::<i64>() / seconds.len() as i64)
}

/// Only an office that has a host pays for a feed by default.
fn events_kept(settings: &Settings) -> Option<Duration> {
    let mut users = settings.users.values();
    let has_host = users.any(|user| user.roles.contains(&Role::Service));
    let by_default = has_host.then_some(Duration::days(7));

    let kept = settings.organisation.keep_events.or(by_default);
    kept.filter(|kept| !kept.is_zero())
}

fn organisation_time(settings: &Settings) -> WorkingTime {
    let organisation = &settings.organisation;
    let calendar = organisation
        .calendar
        .as_ref()
        .and_then(|key| settings.calendars.get(key));

    WorkingTime::new(
        organisation.time_zone.clone(),
        calendar.cloned().unwrap_or_default(),
        organisation.hours.clone(),
    )
}

/// Returns an entity's working time. What the entity leaves out is taken from `inherited`.
fn entity_time(entity: &Entity, inherited: &WorkingTime, settings: &Settings) -> WorkingTime {
    let own_calendar = entity
        .calendar
        .as_ref()
        .and_then(|key| settings.calendars.get(key));

    WorkingTime::new(
        entity.time_zone.as_ref().unwrap_or(&inherited.zone).clone(),
        own_calendar.unwrap_or(&inherited.calendar).clone(),
        entity.hours.as_ref().unwrap_or(&inherited.hours).clone(),
    )
}
