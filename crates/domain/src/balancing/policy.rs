//! The `[balancing]` table of an office's settings: how items are ranked and dealt.

use std::num::NonZeroU16;

use dueline_calendar::Duration;
use jiff::Timestamp;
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
    /// How often the balancer runs when no new work wakes it.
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
    /// A colleague's item that is due within this much working time ranks with one's own. The
    /// default is so long that people work in the order of one shared list.
    pub help_within: Duration,
    /// The method by which items that can still be saved are ranked ahead of late ones.
    pub triage: Triage,
    /// An item that can no longer be finished on time sorts as if due this much working time
    /// later. With triage by size, this is for an item of mean size, and zero stands for 25 hours.
    pub patience: Duration,
    /// Whether each action's `takes` and `release_takes` follow the time that its work really takes.
    pub learn_takes: bool,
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
            help_within: Duration::hours(100),
            triage: Triage::ByPatience,
            patience: Duration::ZERO,
            learn_takes: false,
            hold_timeout: Duration::minutes(30),
            retention: None,
            rules: Vec::new(),
        }
    }
}

impl Balancing {
    /// Returns whether `load` exceeds `capacity` by more than `overload_percent`.
    pub fn is_overloaded(&self, load: i64, capacity: i64) -> bool {
        let allowed_percent = 100 + i128::from(self.overload_percent);
        i128::from(load) * 100 > i128::from(capacity) * allowed_percent
    }

    /// Returns whether an item is of a kind that is ranked by the rules and dealt.
    pub(super) fn covers(&self, item: &Item) -> bool {
        includes_kind_of(&self.kinds, item)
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

/// The method by which items that can still be saved are ranked ahead of late ones.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Triage {
    /// Every such item is set back by `patience`. With no patience, there is no triage.
    ByPatience,
    /// Short work goes a little ahead of long work, and a late item is set back by its size.
    BySize,
}

/// A rule gives a priority to the items that meet all of its conditions.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub kinds: Option<Selection>,
    pub sla: Option<Key>,
    /// Matches an item that is due within this much clock time, or overdue. Absent or zero, it
    /// matches all.
    pub due_within: Option<Duration>,
    /// 1 is first.
    #[schema(value_type = u16, minimum = 1)]
    pub priority: NonZeroU16,
    #[serde(default)]
    pub sort: Sort,
}

/// The order of the items that share a priority.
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
    /// Returns the instant from which this rule matches an item, or `None` if it never will.
    pub(super) fn matches_from(&self, item: &Item) -> Option<Timestamp> {
        let kind_matches = self
            .kinds
            .as_ref()
            .is_none_or(|kinds| includes_kind_of(kinds, item));
        let class_matches = self.sla.as_ref().is_none_or(|sla| *sla == item.terms.sla);
        if !kind_matches || !class_matches {
            return None;
        }

        match self.due_within {
            Some(within) if !within.is_zero() => Some(item.terms.due_at? - within.signed()),
            _ => Some(Timestamp::MIN),
        }
    }
}

/// Returns whether a selection includes an item's kind. A paused item also has the kind `paused`.
fn includes_kind_of(selection: &Selection, item: &Item) -> bool {
    selection.includes(&item.details.kind)
        || (item.phase().is_paused() && selection.includes(&kinds::PAUSED))
}
