use std::{fmt, ops::RangeInclusive, str::FromStr};

use jiff::{Timestamp, civil::Date};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::{ParseError, Zone};

/// Far enough from the ends of the time library's range that no sum of working time can pass them.
const YEARS: RangeInclusive<i16> = 1900..=2999;

/// A whole day, whose instants depend on the zone of whoever it concerns, or an instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub enum Moment {
    Date(Date),
    Instant(Timestamp),
}

crate::string_schema!(Moment, "A date, or an RFC 3339 instant.", "2027-02-01");

impl Moment {
    pub fn start(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Date(date) => zone.start_of(date),
            Self::Instant(at) => at,
        }
    }

    pub fn end(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Date(date) => zone.end_of(date),
            Self::Instant(at) => at,
        }
    }
}

/// Reads `2027-02-01`, and nothing longer.
pub fn parse_date(text: &str) -> Result<Date, ParseError> {
    let date = text.parse::<Date>().ok().filter(|_| text.len() == 10);
    let date = date.ok_or_else(|| ParseError(format!("{text:?} is not a date; write it like 2027-02-01")))?;
    check_year(text, date.year()).map(|()| date)
}

/// Reads an RFC 3339 instant, and keeps it to the millisecond, which is what storage holds.
pub fn parse_instant(text: &str) -> Result<Timestamp, ParseError> {
    let at = text.parse::<Timestamp>().and_then(|at| Timestamp::from_millisecond(at.as_millisecond()));
    let at = at.map_err(|_| {
        ParseError(format!("{text:?} is not a time with an offset; write it like 2027-02-01T09:30:00+01:00"))
    })?;
    check_year(text, Zone::UTC.date(at).year()).map(|()| at)
}

fn check_year(text: &str, year: i16) -> Result<(), ParseError> {
    if YEARS.contains(&year) {
        return Ok(());
    }
    Err(ParseError(format!("{text:?} is outside the years {} to {}", YEARS.start(), YEARS.end())))
}

impl FromStr for Moment {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.len() <= 10 { parse_date(text).map(Self::Date) } else { parse_instant(text).map(Self::Instant) }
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
