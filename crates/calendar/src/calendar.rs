//! Which dates are working days. The opening hours within a day are in [`crate::Hours`].

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::{Date, Weekday};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{DayHours, ParseError, parse_date};

/// A day of the week.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Day {
    /// The days from Monday to Sunday. `day as usize` is a day's index here and in `NAMES`.
    pub const ALL: [Self; 7] = [
        Self::Mon,
        Self::Tue,
        Self::Wed,
        Self::Thu,
        Self::Fri,
        Self::Sat,
        Self::Sun,
    ];
    /// The names of the days as the settings write them.
    pub const NAMES: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

    fn previous(self) -> Self {
        Self::ALL[(self as usize + 6) % 7]
    }
}

impl From<Weekday> for Day {
    fn from(weekday: Weekday) -> Self {
        Self::ALL[weekday.to_monday_zero_offset() as usize]
    }
}

/// The days on which nobody works, and those that differ from the usual week. The default has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Calendar {
    /// Saturday and Sunday, unless given.
    #[serde(default = "default_weekend")]
    pub weekend: BTreeSet<Day>,
    #[serde(default, deserialize_with = "deserialize_dates")]
    pub holidays: BTreeSet<Date>,
    /// Dates that are worked although they are on the weekend, such as a Saturday that makes up for
    /// a holiday. One whose weekday has no hours takes those of the week's first working day.
    #[serde(default, deserialize_with = "deserialize_dates")]
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub working_days: BTreeSet<Date>,
    /// Working days with hours of their own, such as 24 December until noon.
    #[serde(default, deserialize_with = "deserialize_short_days")]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = BTreeMap<String, Vec<String>>)]
    pub short_days: BTreeMap<Date, DayHours>,
}

impl Calendar {
    /// Returns the day that follows the weekend, or Monday if there is no such day.
    pub fn first_day_of_week(&self) -> Day {
        Day::ALL
            .into_iter()
            .find(|day| !self.weekend.contains(day) && self.weekend.contains(&day.previous()))
            .unwrap_or(Day::Mon)
    }

    /// Returns whether a date is one of `working_days`, or is neither on the weekend nor a holiday.
    pub fn is_working_day(&self, date: Date) -> bool {
        let weekday = Day::from(date.weekday());
        let is_day_off = self.weekend.contains(&weekday) || self.is_holiday(date);
        !is_day_off || self.working_days.contains(&date)
    }

    /// Returns whether a date is one of `holidays`, and is not also listed as a day that is worked.
    pub fn is_holiday(&self, date: Date) -> bool {
        self.holidays.contains(&date)
            && !self.working_days.contains(&date)
            && !self.short_days.contains_key(&date)
    }

    /// Returns the days that are not on the weekend, from the first of the week on.
    pub(crate) fn weekdays(&self) -> impl Iterator<Item = Day> {
        let first = self.first_day_of_week() as usize;
        let week = Day::ALL.into_iter().cycle().skip(first).take(7);
        week.filter(|day| !self.weekend.contains(day))
    }
}

fn default_weekend() -> BTreeSet<Day> {
    [Day::Sat, Day::Sun].into()
}

/// A date that is deserialized with [`parse_date`], which is stricter than jiff's own parser and
/// has a clearer error message.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct StrictDate(Date);

impl TryFrom<String> for StrictDate {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        parse_date(&text).map(Self)
    }
}

fn deserialize_dates<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeSet<Date>, D::Error> {
    let dates = Vec::<StrictDate>::deserialize(deserializer)?;
    Ok(dates.into_iter().map(|StrictDate(date)| date).collect())
}

fn deserialize_short_days<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Date, DayHours>, D::Error> {
    let days = BTreeMap::<StrictDate, DayHours>::deserialize(deserializer)?;
    let days = days.into_iter();
    Ok(days
        .map(|(StrictDate(date), hours)| (date, hours))
        .collect())
}
