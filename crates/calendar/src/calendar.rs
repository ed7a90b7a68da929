use std::collections::BTreeSet;

use jiff::civil::{Date, Weekday};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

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
    pub const ALL: [Self; 7] = [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];
    pub const NAMES: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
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
    #[serde(default = "usual_weekend")]
    pub weekend: BTreeSet<Day>,
    #[serde(default, deserialize_with = "dates")]
    pub holidays: BTreeSet<Date>,
}

fn usual_weekend() -> BTreeSet<Day> {
    [Day::Sat, Day::Sun].into()
}

fn dates<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<Date>, D::Error> {
    #[derive(Deserialize)]
    #[serde(try_from = "String")]
    struct Holiday(Date);

    impl TryFrom<String> for Holiday {
        type Error = crate::ParseError;

        fn try_from(text: String) -> Result<Self, Self::Error> {
            crate::parse_date(&text).map(Self)
        }
    }

    Ok(Vec::<Holiday>::deserialize(deserializer)?.into_iter().map(|holiday| holiday.0).collect())
}

impl Calendar {
    /// The day after the weekend.
    pub fn first_day_of_week(&self) -> Day {
        let follows_weekend =
            |day: &Day| !self.weekend.contains(day) && self.weekend.contains(&Day::ALL[(*day as usize + 6) % 7]);
        Day::ALL.into_iter().find(follows_weekend).unwrap_or(Day::Mon)
    }

    pub fn is_working_day(&self, date: Date) -> bool {
        !self.weekend.contains(&date.weekday().into()) && !self.holidays.contains(&date)
    }
}
