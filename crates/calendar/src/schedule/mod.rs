//! When something recurs. A [`Schedule`] is what people write, and a [`Recurrence`] gives its slots.

mod days;
mod display;
mod recurrence;

pub use recurrence::Recurrence;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{ClockTime, Day, Moment, Zone};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub every: Every,
    /// The one slot. A date means `earliest` on that day.
    pub at: Option<Moment>,
    /// The elapsed time from one slot to the next, up to a day.
    pub minutes: Option<u16>,
    pub days: Option<u16>,
    /// The date from which `days` are counted.
    pub from: Option<Moment>,
    pub weekday: Option<Day>,
    /// 1 is the first of the week or month, and -1 the last.
    pub working_day: Option<i8>,
    pub day: Option<DayOfMonth>,
    /// One of the months in which it runs. January, unless given.
    pub month: Option<i8>,
    /// Five fields: minute, hour, day of the month, month and day of the week.
    pub expression: Option<String>,
    /// When the daily window opens. 00:00, unless given.
    pub earliest: Option<ClockTime>,
    /// The last minute of the window. 23:59, unless given.
    pub latest: Option<ClockTime>,
    /// What becomes of a slot on a day that isn't a working day. It runs, unless given.
    pub on_holiday: Option<OnHoliday>,
    /// The entity's, unless given.
    pub calendar: Option<String>,
    /// The entity's, unless given.
    pub time_zone: Option<Zone>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Every {
    #[default]
    Manual,
    Once,
    Minutes,
    WorkingDayMinutes,
    Hour,
    Day,
    WorkingDay,
    Days,
    Week,
    Month,
    Quarter,
    HalfYear,
    Year,
    Cron,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnHoliday {
    #[default]
    Run,
    Skip,
    Previous,
    Next,
}

/// From 1 to 31, or `"last"`. A day that a month lacks is its last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "must be a number from 1 to 31, or \"last\"")]
pub enum DayOfMonth {
    Number(i8),
    Word(String),
}

/// Why a schedule can't be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Fault {
    pub field: &'static str,
    pub cause: String,
}

impl Fault {
    fn new(field: &'static str, cause: impl ToString) -> Self {
        Self { field, cause: cause.to_string() }
    }
}

impl Every {
    /// The fields that it takes, besides those that all do.
    pub fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Manual | Self::Hour | Self::Day | Self::WorkingDay => &[],
            Self::Once => &["at"],
            Self::Minutes | Self::WorkingDayMinutes => &["minutes"],
            Self::Days => &["days", "from"],
            Self::Week => &["weekday", "working_day"],
            Self::Month => &["day", "working_day"],
            Self::Quarter | Self::HalfYear | Self::Year => &["day", "working_day", "month"],
            Self::Cron => &["expression"],
        }
    }
}

impl Schedule {
    /// A field that the pattern would ignore is refused, because its writer expects something of it.
    fn check_fields(&self) -> Result<(), Fault> {
        let given = [
            ("at", self.at.is_some()),
            ("minutes", self.minutes.is_some()),
            ("days", self.days.is_some()),
            ("from", self.from.is_some()),
            ("weekday", self.weekday.is_some()),
            ("working_day", self.working_day.is_some()),
            ("day", self.day.is_some()),
            ("month", self.month.is_some()),
            ("expression", self.expression.is_some()),
        ];
        match given.into_iter().find(|(field, given)| *given && !self.every.fields().contains(field)) {
            Some((field, _)) => Err(Fault::new(field, format!("has no meaning with every = \"{}\"", self.every))),
            None => Ok(()),
        }
    }

    fn required<T>(&self, field: &'static str, value: Option<T>) -> Result<T, Fault> {
        value.ok_or_else(|| Fault::new(field, format!("is required with every = \"{}\"", self.every)))
    }
}

fn within<T: PartialOrd + std::fmt::Display>(field: &'static str, value: T, low: T, high: T) -> Result<T, Fault> {
    if value < low || value > high {
        Err(Fault::new(field, format!("must be from {low} to {high}")))
    } else {
        Ok(value)
    }
}
