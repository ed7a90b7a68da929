//! The tables of an office file, but for users and balancing.

use std::{collections::BTreeMap, sync::Arc};

use dueline_calendar::{ClockTime, Duration, Hours, Zone};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::Level;
use crate::{Amount, Currency, Key, Rate, Selection};

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Organisation {
    pub key: Key,
    pub name: Option<String>,
    /// What amounts are compared in.
    pub currency: Currency,
    pub time_zone: Zone,
    /// Without one, the hours alone say which days are worked.
    pub calendar: Option<Key>,
    /// Monday to Friday, 09:00 to 17:00, unless given.
    #[serde(default)]
    pub hours: Arc<Hours>,
    /// The expected work of an item for which nothing else says. 15 minutes, unless given.
    #[serde(default = "quarter_hour")]
    pub default_takes: Duration,
    #[serde(default)]
    pub rates: BTreeMap<Currency, Rate>,
    /// The collections in which a change waits for a second admin, or `["*"]`.
    #[serde(default)]
    pub four_eyes: Selection,
}

fn quarter_hour() -> Duration {
    Duration::minutes(15)
}

/// A branch or a legal entity. What it leaves out, it takes from the organisation.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Entity {
    pub name: Option<String>,
    pub time_zone: Option<Zone>,
    pub calendar: Option<Key>,
    pub hours: Option<Arc<Hours>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Team {
    pub name: Option<String>,
}

/// A business transaction of the host.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: Option<String>,
    pub takes: Option<Duration>,
    /// The expected work of one signature.
    pub release_takes: Option<Duration>,
    /// The link into the host, with placeholders such as `{reference}`.
    pub url: Option<String>,
    /// The first band that holds the amount says who must sign.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<Band>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Band {
    /// In the organisation's currency, inclusive. The last band leaves it out.
    pub up_to: Option<Amount>,
    /// One signature for each, in this order.
    pub levels: Vec<Level>,
}

/// A service class: how soon its items are due.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sla {
    pub name: Option<String>,
    /// Working time until the deadline.
    pub within: Option<Duration>,
    /// Working days until the deadline, in place of `within`.
    pub within_days: Option<u16>,
    /// What arrives later than this counts from the next working day's opening.
    pub cut_off: Option<ClockTime>,
    /// How much earlier than strictly needed an item turns yellow.
    pub buffer: Option<Duration>,
    /// Other terms for some actions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub actions: BTreeMap<Key, SlaTerms>,
}

/// A class's terms for one action. What they leave out, they take from the class.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SlaTerms {
    pub within: Option<Duration>,
    pub within_days: Option<u16>,
    pub cut_off: Option<ClockTime>,
    pub buffer: Option<Duration>,
    pub takes: Option<Duration>,
}

impl Sla {
    /// The class of an item that has no other.
    pub const DEFAULT: Key = Key::fixed("Z");

    pub fn terms_for(&self, action: Option<&Key>) -> SlaTerms {
        let own = action
            .and_then(|action| self.actions.get(action))
            .copied()
            .unwrap_or_default();
        let (within, within_days) = match (own.within, own.within_days) {
            (None, None) => (self.within, self.within_days),
            given => given,
        };
        SlaTerms {
            within,
            within_days,
            cut_off: own.cut_off.or(self.cut_off),
            buffer: own.buffer.or(self.buffer),
            ..own
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Customer {
    pub name: Option<String>,
    /// The class of their items, where an item names none.
    pub sla: Option<Key>,
}

/// A kind of item that the organisation adds, or a built-in one that it changes.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    pub name: Option<String>,
    /// If false, its items are stored and reach nobody's list.
    #[serde(default = "yes")]
    pub interactive: bool,
}

pub(crate) fn yes() -> bool {
    true
}
