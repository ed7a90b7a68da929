//! Dates and instants as requests and settings give them, and the parsers for both.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use jiff::{Timestamp, civil::Date};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::{ParseError, WorkingTime, Zone};

/// The years that parse. They are so far from the ends of jiff's range that adding or subtracting
/// working time can't overflow it.
const YEARS: RangeInclusive<i16> = 1900..=2999;

const DATE_LENGTH: usize = "2027-02-01".len();

/// A point in time that is given either as a whole day or exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub enum Moment {
    /// A whole day. When it starts and ends depends on the time zone of whoever it concerns.
    Date(Date),
    Instant(Timestamp),
}

crate::string_schema!(Moment, "A date, or an RFC 3339 instant.", "2027-02-01");

impl Moment {
    /// Returns the start of the date in `zone`, or the instant itself.
    pub fn start(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Date(date) => zone.start_of(date),
            Self::Instant(at) => at,
        }
    }

    /// Returns the midnight that ends the date in `zone`, or the instant itself.
    pub fn end(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Date(date) => zone.end_of(date),
            Self::Instant(at) => at,
        }
    }

    /// Returns the opening on the date or on the next working day, or the instant itself. Returns
    /// `None` if the office never opens after the date.
    pub fn opening(self, time: &WorkingTime) -> Option<Timestamp> {
        match self {
            Self::Date(date) => time.next_opening(time.end_of_day(date.yesterday().ok()?)),
            Self::Instant(at) => Some(at),
        }
    }
}

/// Parses a date such as `2027-02-01`. Other forms that jiff accepts, such as a date with a time,
/// are refused.
pub fn parse_date(text: &str) -> Result<Date, ParseError> {
    match text.parse::<Date>() {
        Ok(date) if text.len() == DATE_LENGTH => {
            check_year(text, date.year())?;
            Ok(date)
        }
        _ => Err(ParseError(format!(
            "{text:?} is not a date; write it like 2027-02-01"
        ))),
    }
}

/// Parses an RFC 3339 instant, and truncates it to milliseconds, which is what the database holds.
pub fn parse_instant(text: &str) -> Result<Timestamp, ParseError> {
    let Ok(at) = text.parse().and_then(truncate_to_milliseconds) else {
        return Err(ParseError(format!(
            "{text:?} is not a time with an offset; write it like 2027-02-01T09:30:00+01:00"
        )));
    };
    check_year(text, Zone::UTC.date(at).year())?;
    Ok(at)
}

fn truncate_to_milliseconds(at: Timestamp) -> Result<Timestamp, jiff::Error> {
    Timestamp::from_millisecond(at.as_millisecond())
}

fn check_year(text: &str, year: i16) -> Result<(), ParseError> {
    if YEARS.contains(&year) {
        return Ok(());
    }
    Err(ParseError(format!(
        "{text:?} is outside the years {} to {}",
        YEARS.start(),
        YEARS.end()
    )))
}

impl FromStr for Moment {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.len() <= DATE_LENGTH {
            parse_date(text).map(Self::Date)
        } else {
            parse_instant(text).map(Self::Instant)
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Date(date) => date.fmt(f),
            Self::Instant(at) => at.fmt(f),
        }
    }
}
