//! Which dates are working days. The opening hours within a day are in [`crate::Hours`].

use std::collections::BTreeSet;

use jiff::civil::{Date, Weekday};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{ParseError, parse_date};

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

/// The days on which nobody works. The default has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Calendar {
    /// Saturday and Sunday, unless given.
    #[serde(default = "default_weekend")]
    pub weekend: BTreeSet<Day>,
    #[serde(default, deserialize_with = "deserialize_holidays")]
    pub holidays: BTreeSet<Date>,
}

impl Calendar {
    /// Returns the day that follows the weekend, or Monday if there is no such day.
    pub fn first_day_of_week(&self) -> Day {
        Day::ALL
            .into_iter()
            .find(|day| !self.weekend.contains(day) && self.weekend.contains(&day.previous()))
            .unwrap_or(Day::Mon)
    }

    /// Returns whether a date is neither on the weekend nor a holiday.
    pub fn is_working_day(&self, date: Date) -> bool {
        let weekday = Day::from(date.weekday());
        !self.weekend.contains(&weekday) && !self.holidays.contains(&date)
    }
}

fn default_weekend() -> BTreeSet<Day> {
    [Day::Sat, Day::Sun].into()
}

/// A date that is deserialized with [`parse_date`], which is stricter than jiff's own parser and
/// has a clearer error message.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Holiday(Date);

impl TryFrom<String> for Holiday {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        parse_date(&text).map(Self)
    }
}

fn deserialize_holidays<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeSet<Date>, D::Error> {
    let holidays = Vec::<Holiday>::deserialize(deserializer)?;
    Ok(holidays.into_iter().map(|Holiday(date)| date).collect())
}
