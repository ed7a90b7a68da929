use std::{fmt, str::FromStr};

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, TimeZone},
};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::ParseError;

/// An IANA time zone.
#[derive(Debug, Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Zone(TimeZone);

crate::string_schema!(Zone, "An IANA time zone name.", "Europe/Berlin");

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    pub fn local(&self, at: Timestamp) -> DateTime {
        self.0.to_datetime(at)
    }

    pub fn date(&self, at: Timestamp) -> Date {
        self.local(at).date()
    }

    /// The instant at which the wall clock shows `local`. A time that the clocks skip means the end of the gap, and
    /// one that comes twice means the first.
    pub fn instant(&self, local: DateTime) -> Timestamp {
        let candidates = self.0.to_ambiguous_timestamp(local);
        let skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
        let earlier = candidates.earlier().unwrap_or(if local.year() < 0 { Timestamp::MIN } else { Timestamp::MAX });
        if skipped { self.0.following(earlier).next().map_or(earlier, |change| change.timestamp()) } else { earlier }
    }

    pub fn start_of(&self, date: Date) -> Timestamp {
        self.instant(date.to_datetime(Time::midnight()))
    }

    /// The first instant that no longer belongs to `date`.
    pub fn end_of(&self, date: Date) -> Timestamp {
        date.tomorrow().map_or(Timestamp::MAX, |tomorrow| self.start_of(tomorrow))
    }
}

impl FromStr for Zone {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| ParseError(format!("unknown time zone {name:?}; use a name like Europe/Berlin")))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.iana_name().unwrap_or("UTC"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_berlin(local: &str) -> String {
        "Europe/Berlin".parse::<Zone>().unwrap().instant(local.parse().unwrap()).to_string()
    }

    #[test]
    fn a_missing_time_is_the_end_of_the_gap() {
        assert_eq!(in_berlin("2026-03-29T02:00"), "2026-03-29T01:00:00Z");
        assert_eq!(in_berlin("2026-03-29T02:30"), "2026-03-29T01:00:00Z");
    }

    #[test]
    fn a_repeated_time_is_the_first() {
        assert_eq!(in_berlin("2026-10-25T02:30"), "2026-10-25T00:30:00Z");
    }
}
