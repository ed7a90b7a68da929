//! The types of the simpler records of the settings: the organisation, entities, teams, actions,
//! service classes, customers and kinds. Users, jobs, queues and the rest have modules of their
//! own.
//!
//! The doc comments of these types also appear in the OpenAPI document and on the settings pages.

use std::{collections::BTreeMap, ops::Not, sync::Arc};

use dueline_calendar::{ClockTime, Duration, Hours, Zone};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::Level;
use crate::{
    Amount, Currency, Key, Rate, Selection,
    case::{FieldDefinition, Outcome},
};

/// The settings that apply to the whole organisation.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Organisation {
    pub key: Key,
    pub name: Option<String>,
    /// The currency in which amounts are compared.
    pub currency: Currency,
    pub time_zone: Zone,
    /// The calendar of weekends and holidays. Without one, the hours say which days are worked.
    pub calendar: Option<Key>,
    /// The working hours. The default is Monday to Friday, 09:00 to 17:00.
    #[serde(default)]
    pub hours: Arc<Hours>,
    /// The expected work of an item, where no other setting gives it. The default is 15 minutes.
    #[serde(default = "quarter_hour")]
    pub default_takes: Duration,
    /// After how many working days a waiting item comes back, unless a day was chosen for it. The
    /// default is 5.
    pub wait_days: Option<u16>,
    /// How long the event feed keeps an event. With `0d` there is no feed. The default is 7 days
    /// where a user has the role `service`, and no feed elsewhere.
    pub keep_events: Option<Duration>,
    /// What one unit of each other currency is worth in the organisation's currency.
    #[serde(
        default,
        deserialize_with = "serde_with::rust::maps_duplicate_key_is_error::deserialize"
    )]
    pub rates: BTreeMap<Currency, Rate>,
    /// The collections in which a change waits for a second admin, or `["*"]` for all.
    #[serde(default)]
    pub four_eyes: Selection,
}

impl Organisation {
    /// Returns `wait_days`, or its default.
    pub fn default_wait_days(&self) -> u16 {
        self.wait_days.unwrap_or(5)
    }
}

fn quarter_hour() -> Duration {
    Duration::minutes(15)
}

/// A branch or a legal entity. A field that is left out is taken from the organisation.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Entity {
    pub name: Option<String>,
    pub time_zone: Option<Zone>,
    pub calendar: Option<Key>,
    pub hours: Option<Arc<Hours>>,
}

/// A group of users to which items can be assigned. Each user names their own team.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Team {
    pub name: Option<String>,
}

/// A type of business transaction in the host application, such as opening a credit.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: Option<String>,
    /// The expected work of one item.
    pub takes: Option<Duration>,
    /// The expected work of one signature.
    pub release_takes: Option<Duration>,
    /// The link into the host application, with placeholders such as `{reference}`.
    pub url: Option<String>,
    /// The bands of amounts, in rising order. The first that holds an amount says who must sign.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<Band>,
    /// What is recorded on each item, in the order in which the pages show it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = BTreeMap<Key, FieldDefinition>)]
    pub fields: IndexMap<Key, FieldDefinition>,
    /// The ways in which an item can end. Without any, its outcome is free text.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = BTreeMap<Key, Outcome>)]
    pub outcomes: IndexMap<Key, Outcome>,
}

/// A range of amounts, with the signatures that work in that range needs.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Band {
    /// The band's highest amount, in the organisation's currency. The last band leaves it out.
    pub up_to: Option<Amount>,
    /// One signature is needed for each of these levels, in this order.
    pub levels: Vec<Level>,
}

/// A service class, which says how soon its items are due.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sla {
    pub name: Option<String>,
    /// The working time until the deadline.
    pub within: Option<Duration>,
    /// The number of working days until the deadline, in place of `within`.
    pub within_days: Option<u16>,
    /// When an item is due on the last of `within_days`. The default is `same-time`.
    pub due: Option<DueTime>,
    /// An item that arrives after this time of day counts from the next working day's opening.
    pub cut_off: Option<ClockTime>,
    /// How much earlier than strictly needed an item turns yellow.
    pub buffer: Option<Duration>,
    /// Whether the deadline moves by the working time for which an item waits.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub stops_clock: bool,
    /// Other terms for some actions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub actions: BTreeMap<Key, SlaTerms>,
}

/// A service class's terms for one action. A field that is left out is taken from the class.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SlaTerms {
    pub within: Option<Duration>,
    pub within_days: Option<u16>,
    pub due: Option<DueTime>,
    pub cut_off: Option<ClockTime>,
    pub buffer: Option<Duration>,
    pub takes: Option<Duration>,
}

/// The time of day of a deadline that is counted in working days.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DueTime {
    /// The time of day at which the item's clock started.
    SameTime,
    /// The day's last closing.
    Close,
}

impl Sla {
    /// The service class of an item that has no other.
    pub const DEFAULT: Key = Key::fixed("Z");

    /// Returns the terms that apply to an action: its own, with those of the class filling the
    /// gaps.
    pub fn terms_for(&self, action: Option<&Key>) -> SlaTerms {
        let mut terms = action
            .and_then(|key| self.actions.get(key))
            .copied()
            .unwrap_or_default();

        // These two are alternatives, so an action that gives either inherits neither.
        if terms.within.is_none() && terms.within_days.is_none() {
            terms.within = self.within;
            terms.within_days = self.within_days;
        }
        terms.due = terms.due.or(self.due);
        terms.cut_off = terms.cut_off.or(self.cut_off);
        terms.buffer = terms.buffer.or(self.buffer);
        terms
    }
}

/// A customer of the organisation, whom items can name.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Customer {
    pub name: Option<String>,
    /// The service class of their items, where an item names none.
    pub sla: Option<Key>,
    /// The addresses and domains from which their mail comes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mail_from: Vec<String>,
}

/// A kind of item that the organisation adds, or a built-in one that it changes.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    pub name: Option<String>,
    /// If this is false, items of the kind are stored, but appear in nobody's list.
    #[serde(default = "yes")]
    pub interactive: bool,
}

/// Returns `true`, for `#[serde(default = "yes")]`.
pub(crate) fn yes() -> bool {
    true
}
