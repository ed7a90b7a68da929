//! The daily sums from which reports are made.
//!
//! An item is counted once under each [`Grouping`], so that a report by any of them
//! reads ready sums. Finished items are counted when they are archived, and the backlog is counted
//! from time to time.

use std::{cmp::Reverse, collections::BTreeMap, ops::AddAssign};

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[expect(deprecated)]
pub use crate::compat::{Heading, Traits};
use crate::{
    Key,
    office::{Collection, Office},
    worklist::{Event, Item, State, Urgency},
};

/// Stands for the group without a key, in an address. No key is a dash, and a customer that is one
/// counts as no customer.
pub const NO_KEY: &str = "-";

/// What the items of a report are grouped by.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    #[default]
    Action,
    Sla,
    Team,
    User,
    Customer,
}

impl Grouping {
    /// Returns the collection of settings in which the keys of the groups can be looked up.
    pub fn collection(self) -> Collection {
        match self {
            Self::Action => Collection::Actions,
            Self::Sla => Collection::Slas,
            Self::Team => Collection::Teams,
            Self::User => Collection::Users,
            Self::Customer => Collection::Customers,
        }
    }
}

/// The sums for a group of items.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Figures {
    pub done: i64,
    /// How many of the done items were done after their deadline.
    pub late: i64,
    pub cancelled: i64,
    /// How many of the done items had been held for some time. `worked_seconds` and
    /// `expected_seconds` are sums over these items only.
    pub timed: i64,
    pub worked_seconds: i64,
    pub expected_seconds: i64,
    /// How many items were open, waiting or held at the last count of the last day.
    pub backlog: i64,
    /// How many of the done items were done after the deadline that they had before a lead moved it.
    pub originally_late: i64,
    /// How many of the done items had waited for someone outside the office.
    pub waited_for_others: i64,
    /// The working time for which those had waited.
    pub waited_for_others_seconds: i64,
    /// How often signers gave their final word on a piece of work, by releasing, returning or
    /// rejecting it. It counts for the person who did the work.
    pub reviewed: i64,
    /// How many of those times the work was returned for correction.
    pub returned: i64,
    /// The ages of the backlog's items, added up. An age is the clock time since it was received.
    pub backlog_age_seconds: i64,
    /// The age of the backlog's oldest item.
    pub oldest_seconds: i64,
}

impl Figures {
    /// Returns the percentage of done items that met their deadline, or `None` if none was done.
    pub fn on_time_percent(&self) -> Option<f64> {
        percent(self.done - self.late, self.done)
    }

    /// Returns the time worked as a percentage of the time expected, or `None` if none was
    /// expected.
    pub fn worked_percent(&self) -> Option<f64> {
        percent(self.worked_seconds, self.expected_seconds)
    }

    /// Returns the percentage of reviews that ended in a return, or `None` if there were none.
    pub fn returned_percent(&self) -> Option<f64> {
        percent(self.returned, self.reviewed)
    }

    /// Returns the mean age of the backlog in seconds, or `None` if there is no backlog.
    pub fn mean_age_seconds(&self) -> Option<i64> {
        self.backlog_age_seconds.checked_div(self.backlog)
    }

    /// Returns these figures without those of the backlog.
    pub fn without_backlog(self) -> Self {
        Self {
            backlog: 0,
            backlog_age_seconds: 0,
            oldest_seconds: 0,
            ..self
        }
    }

    /// Returns what one open item adds to the sums.
    pub fn of_open_item(received_at: Timestamp, now: Timestamp) -> Self {
        let age = now.duration_since(received_at).as_secs().max(0);
        Self {
            backlog: 1,
            backlog_age_seconds: age,
            oldest_seconds: age,
            ..Self::default()
        }
    }

    /// Returns what a finished signature adds to the sums of the work's maker, if it ended a review.
    fn of_review(item: &Item) -> Option<Self> {
        let slot = item.slot.as_ref()?;
        let verdict: Event = item.finish.as_ref()?.outcome.as_ref()?.parse().ok()?;
        let is_final = verdict != Event::Signed || slot.later.is_empty();
        if item.for_admins || !is_final || verdict == Event::Released {
            return None;
        }
        Some(Self {
            reviewed: 1,
            returned: (verdict == Event::Returned).into(),
            ..Self::default()
        })
    }

    /// Returns what one finished item adds to the sums.
    fn of_finished_item(item: &Item, finished_at: Timestamp, office: &Office) -> Self {
        if item.state != State::Done {
            return Self {
                cancelled: 1,
                ..Self::default()
            };
        }

        let mut figures = Self {
            done: 1,
            ..Self::default()
        };
        if item.urgency(finished_at) == Urgency::Red {
            figures.late = 1;
        }
        let original_due_at = item.original_due_at();
        if original_due_at.is_some_and(|due_at| Urgency::has_passed(due_at, finished_at)) {
            figures.originally_late = 1;
        }
        figures.waited_for_others_seconds = item.waited_until(office, finished_at);
        if figures.waited_for_others_seconds > 0 {
            figures.waited_for_others = 1;
        }
        if item.worked_seconds > 0 {
            figures.timed = 1;
            figures.worked_seconds = item.worked_seconds;
            figures.expected_seconds = item.terms.takes.seconds();
        }
        figures
    }
}

/// Writes a percentage with at most one decimal, which it has only where a whole number would
/// mislead. Only all is written as `100`, and only none as `0`.
pub fn percent_in_digits(value: f64) -> String {
    if value > 0.0 && value < 1.0 {
        format!("{:.1}", value.max(0.1))
    } else if value > 99.0 && value < 100.0 {
        format!("{:.1}", value.min(99.9))
    } else {
        format!("{value:.0}")
    }
}

fn percent(part: i64, whole: i64) -> Option<f64> {
    if whole > 0 {
        Some(100.0 * part as f64 / whole as f64)
    } else {
        None
    }
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.done += other.done;
        self.late += other.late;
        self.cancelled += other.cancelled;
        self.timed += other.timed;
        self.worked_seconds += other.worked_seconds;
        self.expected_seconds += other.expected_seconds;
        self.backlog += other.backlog;
        self.originally_late += other.originally_late;
        self.waited_for_others += other.waited_for_others;
        self.waited_for_others_seconds += other.waited_for_others_seconds;
        self.reviewed += other.reviewed;
        self.returned += other.returned;
        self.backlog_age_seconds += other.backlog_age_seconds;
        self.oldest_seconds = self.oldest_seconds.max(other.oldest_seconds);
    }
}

/// The properties of an item that decide in which groups it is counted.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Dimensions {
    pub entity: Key,
    pub action: Option<Key>,
    /// The item's service class.
    pub class: Key,
    /// The person who completed the item, or else who has it or had it when it was cancelled.
    pub person: Option<Key>,
    /// The item's own team. It is used only if there is no person, or the person has no team.
    pub team: Option<Key>,
    pub customer: Option<Key>,
}

impl Dimensions {
    pub fn of(item: &Item) -> Self {
        // Whoever cancels an item is often a lead of another team, and didn't work on it.
        let person = match &item.finish {
            Some(finish) if item.state == State::Done => finish.by.clone(),
            Some(_) | None => item.assignee.clone(),
        };
        Self {
            entity: item.entity.clone(),
            action: item.details.action.clone(),
            class: item.terms.sla.clone(),
            person,
            team: item.assigned_team.clone().or(item.details.team.clone()),
            customer: item.details.customer.as_deref().map(Key::verbatim),
        }
    }
}

/// One group of items on one day, such as those of the action `credit-open` in Hamburg today.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct DailyGroup {
    pub entity: Key,
    pub grouping: Grouping,
    /// The day in the entity's time zone.
    pub day: Date,
    /// The action, service class, team, user or customer. It is `None` for items that have none.
    pub key: Option<Key>,
}

/// The sums of some items, for each group and day.
#[derive(Debug, Clone, Default)]
pub struct Results(pub BTreeMap<DailyGroup, Figures>);

impl Results {
    /// Sums up finished items, each on the day on which it finished. Other items are ignored.
    pub fn of_finished(items: &[Item], office: &Office) -> Self {
        let mut results = Self::default();
        for item in items {
            let Some(finish) = &item.finish else {
                continue;
            };

            let figures = Figures::of_finished_item(item, finish.at, office);
            results.count(Dimensions::of(item), finish.at, figures, office);

            if let Some(review) = Figures::of_review(item) {
                let of_maker = Dimensions {
                    person: item
                        .slot
                        .as_ref()
                        .and_then(|slot| slot.completed_by.clone()),
                    ..Dimensions::of(item)
                };
                results.count(of_maker, finish.at, review, office);
            }
        }
        results
    }

    /// Keeps the `most` customers that have the largest backlogs, and adds the sums of the others to
    /// the group without a customer.
    pub fn keep_largest_customers(&mut self, most: usize) {
        let mut customers: Vec<_> = self
            .0
            .extract_if(.., |group, _| {
                group.grouping == Grouping::Customer && group.key.is_some()
            })
            .collect();
        customers.sort_by_key(|(_, figures)| Reverse(figures.backlog));

        for (position, (mut group, figures)) in customers.into_iter().enumerate() {
            if position >= most {
                group.key = None;
            }
            *self.0.entry(group).or_default() += figures;
        }
    }

    /// Adds figures to one group of each grouping, on the entity's day that holds the instant `at`.
    pub fn count(
        &mut self,
        dimensions: Dimensions,
        at: Timestamp,
        figures: Figures,
        office: &Office,
    ) {
        let Dimensions {
            entity,
            action,
            class,
            person,
            team,
            customer,
        } = dimensions;
        let day = office.time_of_entity(&entity).zone.date(at);

        let user = person.as_ref().and_then(|key| office.users.get(key));
        let team_of_person = user.and_then(|user| user.team.clone());
        let keys = [
            (Grouping::Action, action),
            (Grouping::Sla, Some(class)),
            (Grouping::Team, team_of_person.or(team)),
            (Grouping::User, person),
            (
                Grouping::Customer,
                customer.filter(|name| name.as_str() != NO_KEY),
            ),
        ];

        for (grouping, key) in keys {
            let group = DailyGroup {
                entity: entity.clone(),
                grouping,
                day,
                key,
            };
            *self.0.entry(group).or_default() += figures;
        }
    }
}
