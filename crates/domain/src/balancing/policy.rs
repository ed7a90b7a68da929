use std::num::NonZeroU16;

use dueline_calendar::Duration;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{
    Key, Selection,
    worklist::{Item, kinds},
};

/// How items are ranked and dealt.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Balancing {
    /// How often the manager runs when no new work wakes it.
    pub every: Duration,
    pub target: Target,
    /// The kinds that are ranked by the rules and dealt.
    pub kinds: Selection,
    /// Whether an overloaded person gives up items.
    pub reexamine: bool,
    /// By how much load may exceed capacity before a person counts as overloaded.
    pub overload_percent: u16,
    /// Whether people may take over their colleagues' `automatic` items.
    pub help: bool,
    /// A colleague's item that is due within this much working time ranks with one's own.
    pub help_within: Duration,
    /// An item that can no longer be finished on time sorts as if due this much working time later.
    pub patience: Duration,
    /// How long a hold lasts without a heartbeat, beyond the item's `takes`.
    pub hold_timeout: Duration,
    /// How long finished items and their history are kept. For ever, unless given.
    pub retention: Option<Duration>,
    /// Tried in order. The first that matches ranks the item.
    pub rules: Vec<Rule>,
}

impl Default for Balancing {
    fn default() -> Self {
        Self {
            every: Duration::minutes(1),
            target: Target::User,
            kinds: Selection::all(),
            reexamine: true,
            overload_percent: 20,
            help: true,
            help_within: Duration::hours(2),
            patience: Duration::ZERO,
            hold_timeout: Duration::minutes(30),
            retention: None,
            rules: Vec::new(),
        }
    }
}

impl Balancing {
    pub fn is_overloaded(&self, load: i64, capacity: i64) -> bool {
        i128::from(load) * 100 > i128::from(capacity) * (100 + i128::from(self.overload_percent))
    }

    pub(super) fn covers(&self, item: &Item) -> bool {
        names_kind_of(&self.kinds, item)
    }
}

/// Whom items are dealt to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    None,
    User,
    Team,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub kinds: Option<Selection>,
    pub sla: Option<Key>,
    /// Matches an item that is due within this much clock time, or overdue. Absent or zero, it matches all.
    pub due_within: Option<Duration>,
    /// 1 is first.
    #[schema(value_type = u16, minimum = 1)]
    pub priority: NonZeroU16,
    #[serde(default)]
    pub sort: Sort,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    /// Earliest deadline, then largest amount.
    #[default]
    Due,
    /// Largest amount, then earliest deadline.
    Amount,
}

impl Rule {
    /// The instant from which it matches an item, if it ever will.
    pub(super) fn matches_from(&self, item: &Item) -> Option<jiff::Timestamp> {
        if self.kinds.as_ref().is_some_and(|kinds| !names_kind_of(kinds, item))
            || self.sla.as_ref().is_some_and(|sla| *sla != item.terms.sla)
        {
            return None;
        }
        match self.due_within.filter(|within| !within.is_zero()) {
            Some(within) => Some(item.terms.due_at? - within.signed()),
            None => Some(jiff::Timestamp::MIN),
        }
    }
}

fn names_kind_of(selection: &Selection, item: &Item) -> bool {
    selection.includes(&item.details.kind) || (item.paused && selection.includes(&kinds::PAUSED))
}
