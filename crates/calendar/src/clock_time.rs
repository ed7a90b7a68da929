use std::{fmt, str::FromStr};

use jiff::civil::{Date, DateTime, Time};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::ParseError;

/// A time on the wall clock, from 00:00 through 24:00.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub struct ClockTime {
    minutes: u16,
}

crate::string_schema!(ClockTime, "A local clock time, from 00:00 through 24:00.", "15:00");

impl ClockTime {
    pub const MIDNIGHT: Self = Self { minutes: 0 };
    pub const LAST_MINUTE: Self = Self { minutes: 24 * 60 - 1 };

    /// Every minute of a day, each with its hour and its minute.
    pub(crate) fn all() -> impl Iterator<Item = (Self, u32, u32)> {
        (0..=Self::LAST_MINUTE.minutes)
            .map(|minutes| (Self { minutes }, u32::from(minutes / 60), u32::from(minutes % 60)))
    }

    /// This time on a date. 24:00 is the first moment of the next.
    pub fn on(self, date: Date) -> DateTime {
        date.to_datetime(Time::midnight()).saturating_add(jiff::SignedDuration::from_mins(self.minutes.into()))
    }
}

impl FromStr for ClockTime {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = || {
            let (hour, minute) = text.trim().split_once(':').filter(|(_, minute)| minute.len() == 2)?;
            let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
            let minutes = u16::from(hour) * 60 + u16::from(minute);
            (minute < 60 && minutes <= 24 * 60).then_some(Self { minutes })
        };
        read().ok_or_else(|| ParseError(format!("{text:?} is not a clock time; write it like 09:00 or 17:30")))
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.minutes / 60, self.minutes % 60)
    }
}
