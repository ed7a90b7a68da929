use std::{fmt, str::FromStr};

use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::ParseError;

const MINUTES_PER_DAY: u16 = 24 * 60;

/// A time on the wall clock, to the minute. It runs from 00:00 through 24:00, so that opening hours
/// can end at midnight.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr,
)]
pub struct ClockTime {
    /// The minutes since midnight.
    minutes: u16,
}

crate::string_schema!(
    ClockTime,
    "A local clock time, from 00:00 through 24:00.",
    "15:00"
);

impl ClockTime {
    pub const MIDNIGHT: Self = Self { minutes: 0 };
    pub const LAST_MINUTE: Self = Self {
        minutes: MINUTES_PER_DAY - 1,
    };

    /// Returns every minute of a day, from 00:00 through 23:59.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..MINUTES_PER_DAY).map(|minutes| Self { minutes })
    }

    pub(crate) fn hour(self) -> u32 {
        u32::from(self.minutes / 60)
    }

    pub(crate) fn minute(self) -> u32 {
        u32::from(self.minutes % 60)
    }

    /// Combines this time with a date. 24:00 becomes the start of the next day.
    pub fn on(self, date: Date) -> DateTime {
        let since_midnight = SignedDuration::from_mins(self.minutes.into());
        date.to_datetime(Time::midnight())
            .saturating_add(since_midnight)
    }

    /// Parses `9:00` or `09:00`. Returns `None` if the text is malformed or later than 24:00.
    fn parse(text: &str) -> Option<Self> {
        let (hour_digits, minute_digits) = text.trim().split_once(':')?;
        if minute_digits.len() != 2 {
            return None;
        }

        let hour: u8 = hour_digits.parse().ok()?;
        let minute: u8 = minute_digits.parse().ok()?;
        let minutes = u16::from(hour) * 60 + u16::from(minute);
        if minute >= 60 || minutes > MINUTES_PER_DAY {
            return None;
        }
        Some(Self { minutes })
    }
}

impl FromStr for ClockTime {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text).ok_or_else(|| {
            ParseError(format!(
                "{text:?} is not a clock time; write it like 09:00 or 17:30"
            ))
        })
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.hour(), self.minute())
    }
}
