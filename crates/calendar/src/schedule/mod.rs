//! Schedules, which say when a job recurs.
//!
//! A [`Schedule`] is the form that people write in the settings. [`Recurrence::new`] validates one,
//! and the [`Recurrence`] then computes its *slots*: the instants at which the job is due to run.

mod crontab;
mod day_of_month;
mod days;
mod display;
mod recurrence;

use std::{fmt::Display, ops::RangeInclusive};

pub use day_of_month::DayOfMonth;
pub use recurrence::Recurrence;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{ClockTime, Day, Moment, Zone};

/// When a job runs. `every` chooses the pattern, and decides which of the other fields apply.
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

/// The pattern by which a schedule repeats.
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
    strum::VariantArray,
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

/// What happens to a slot on a weekend or holiday: it runs, is skipped, or moves to the previous or
/// the next working day.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnHoliday {
    #[default]
    Run,
    Skip,
    Previous,
    Next,
}

/// The reason why a schedule can't be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct ScheduleError {
    /// The field of the [`Schedule`] that has to change.
    pub field: &'static str,
    pub cause: String,
}

impl ScheduleError {
    fn new(field: &'static str, cause: impl ToString) -> Self {
        Self {
            field,
            cause: cause.to_string(),
        }
    }
}

impl Every {
    /// Returns the fields of a [`Schedule`] that this pattern uses, besides those that all use.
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
    /// Returns what its author should know, if the schedule may not mean what they think.
    pub fn warning(&self) -> Option<String> {
        crontab::difference(self.expression.as_deref()?)
    }

    /// Refuses a field that the pattern would ignore, because whoever wrote it expects an effect.
    fn check_fields(&self) -> Result<(), ScheduleError> {
        let pattern_fields = [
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

        for (field, is_given) in pattern_fields {
            if is_given && !self.every.fields().contains(&field) {
                let cause = format!("has no meaning with every = \"{}\"", self.every);
                return Err(ScheduleError::new(field, cause));
            }
        }
        Ok(())
    }

    /// Returns the value of a field that the pattern needs, or an error if it is missing.
    fn required<T>(&self, field: &'static str, value: Option<T>) -> Result<T, ScheduleError> {
        value.ok_or_else(|| {
            ScheduleError::new(
                field,
                format!("is required with every = \"{}\"", self.every),
            )
        })
    }
}

fn check_range<T: PartialOrd + Display>(
    field: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ScheduleError> {
    if range.contains(&value) {
        return Ok(());
    }
    let cause = format!("must be from {} to {}", range.start(), range.end());
    Err(ScheduleError::new(field, cause))
}
