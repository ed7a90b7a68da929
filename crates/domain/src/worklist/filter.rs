//! The filter that every list of items takes. The store turns it into SQL.

use dueline_calendar::{Moment, Zone};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::{IntoParams, ToSchema};

use super::{State, Urgency};
use crate::Key;

/// The conditions that narrow a list of items. An item must meet all that are given.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub state: Option<State>,
    /// A kind, or `paused` for the paused items of any kind.
    pub kind: Option<Key>,
    pub action: Option<Key>,
    pub assignee: Option<Key>,
    /// If true, only items that are assigned to no person or team.
    pub unassigned: Option<bool>,
    /// Items that are restricted to this team, or are assigned to it.
    pub team: Option<Key>,
    pub urgency: Option<Urgency>,
    /// The contract's id.
    pub contract: Option<String>,
    pub contract_type: Option<String>,
    pub order: Option<String>,
    /// The customer, exactly as the item names it.
    pub customer: Option<String>,
    /// If true, only waiting items. If false, only the others.
    pub waiting: Option<bool>,
    /// The earliest time that `date` may have. A date stands for the start of that day.
    pub from: Option<Moment>,
    /// The time that `date` must be before. A date stands for the end of that day.
    pub until: Option<Moment>,
    /// Which of an item's times `from` and `until` are about. The default is `received`.
    #[param(inline)]
    pub date: Option<DateField>,
    /// Words to search for, in the item's texts, its notes and its customer's name. Each must be the
    /// start of a word or the end of a number. Case and accents are ignored.
    pub text: Option<String>,
}

/// One of an item's times, by which a list can be filtered.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DateField {
    #[default]
    Received,
    Due,
    Finished,
}

impl Filter {
    /// Returns the filter with its dates turned into instants. The store reads a date in UTC.
    pub fn in_zone(&self, zone: &Zone) -> Self {
        Self {
            from: self.from.map(|from| Moment::Instant(from.start(zone))),
            until: self.until.map(|until| Moment::Instant(until.end(zone))),
            ..self.clone()
        }
    }
}
