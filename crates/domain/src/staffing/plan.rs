//! The plan for the weeks ahead, as the API returns it.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Key;

/// How far ahead a plan can look.
pub const MAX_WEEKS: u8 = 26;

/// What the rows of a plan are.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PlanBy {
    #[default]
    Action,
    Team,
}

/// The work to be expected on each day, against the time of those who can do it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StaffingPlan {
    pub by: PlanBy,
    /// In how many of the last eight weeks work arrived, in the entity with the least history.
    pub history_weeks: usize,
    /// Whether that is fewer than three, so that the expected arrivals can't be relied on.
    pub too_little_history: bool,
    /// Every day from today on.
    pub days: Vec<PlanDay>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlanDay {
    pub date: Date,
    pub work_seconds: i64,
    /// The plannable time of all the clerks. Today it is what they have left.
    pub time_seconds: i64,
    /// The work that doesn't fit, however it is shared among those who can do it.
    pub missing_seconds: i64,
    pub groups: Vec<PlanGroup>,
}

/// One action or team on one day.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PlanGroup {
    /// It is empty for work without an action, and for people without a team.
    pub key: Option<Key>,
    pub work_seconds: i64,
    /// The same work, by where it comes from.
    pub sources: ExpectedWork,
    /// The time of the team's clerks, or of all who may do the action. A person counts for each of
    /// their actions, so an action can be short although this is more than its work.
    pub time_seconds: i64,
    pub missing_seconds: i64,
}

/// Seconds of work, by where they come from. In a plan they are whole numbers.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct ExpectedWork {
    /// New work, as it arrived on this weekday in the past.
    pub arrivals: f64,
    /// Open work, spread evenly over the working days up to its deadline.
    pub backlog: f64,
    /// Scheduled work that opens on this day.
    pub diary: f64,
    /// Waiting work that comes back on this day.
    pub waiting: f64,
}

impl ExpectedWork {
    pub fn total(&self) -> f64 {
        self.arrivals + self.backlog + self.diary + self.waiting
    }

    /// Adds a `part`, from 0 to 1, of other work.
    pub(super) fn add_part(&mut self, other: &Self, part: f64) {
        self.arrivals += other.arrivals * part;
        self.backlog += other.backlog * part;
        self.diary += other.diary * part;
        self.waiting += other.waiting * part;
    }

    pub(super) fn rounded(&self) -> Self {
        Self {
            arrivals: self.arrivals.round(),
            backlog: self.backlog.round(),
            diary: self.diary.round(),
            waiting: self.waiting.round(),
        }
    }
}
