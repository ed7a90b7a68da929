use std::{fmt, str::FromStr, sync::LazyLock};

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, TimeZone, TimeZoneDatabase},
};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::ParseError;

/// The rules of all zones, as they are built into the binary. The system's are never used, because
/// two nodes whose systems differ would then disagree about a deadline.
static RULES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

/// An IANA time zone, which converts between instants and the local wall clock.
#[derive(Debug, Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Zone(TimeZone);

crate::string_schema!(Zone, "An IANA time zone name.", "Europe/Berlin");

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    /// Returns the names of all zones, in no order.
    pub fn names() -> impl Iterator<Item = String> {
        RULES.available().map(|name| name.to_string())
    }

    /// Returns the local date and time at an instant.
    pub fn local(&self, at: Timestamp) -> DateTime {
        self.0.to_datetime(at)
    }

    /// Returns the local date at an instant.
    pub fn date(&self, at: Timestamp) -> Date {
        self.local(at).date()
    }

    /// Returns the instant at which the wall clock shows `local`.
    ///
    /// If the clocks skip that time, as they do when daylight saving starts, this is the end of the
    /// gap. If they show it twice, this is the first of the two. A time outside the range of a
    /// timestamp is clamped to it.
    pub fn instant(&self, local: DateTime) -> Timestamp {
        let candidates = self.0.to_ambiguous_timestamp(local);
        let is_skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
        let earlier = match candidates.earlier() {
            Ok(earlier) => earlier,
            Err(_) if local.year() < 0 => Timestamp::MIN,
            Err(_) => Timestamp::MAX,
        };

        // For a skipped time, `earlier` lies before the gap, which ends at the next transition.
        if is_skipped && let Some(transition) = self.0.following(earlier).next() {
            return transition.timestamp();
        }
        earlier
    }

    /// Returns the first instant of a local date.
    pub fn start_of(&self, date: Date) -> Timestamp {
        self.instant(date.to_datetime(Time::midnight()))
    }

    /// Returns the first instant that no longer belongs to a local date.
    pub fn end_of(&self, date: Date) -> Timestamp {
        match date.tomorrow() {
            Ok(tomorrow) => self.start_of(tomorrow),
            Err(_) => Timestamp::MAX,
        }
    }
}

impl FromStr for Zone {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        match RULES.get(name) {
            // jiff accepts the name `Etc/Unknown`, which is no real zone.
            Ok(zone) if !zone.is_unknown() => Ok(Self(zone)),
            _ => Err(ParseError(format!(
                "unknown time zone {name:?}; use a name like Europe/Berlin"
            ))),
        }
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
        "Europe/Berlin"
            .parse::<Zone>()
            .unwrap()
            .instant(local.parse().unwrap())
            .to_string()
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
