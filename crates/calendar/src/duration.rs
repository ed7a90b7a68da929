use std::{fmt, str::FromStr};

use jiff::SignedDuration;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::ParseError;

/// The longest duration that parses, which is about 100 years.
const MAX_SECONDS: i64 = Duration::days(36_600).seconds;

/// A length of time in whole seconds. It displays in the smallest unit that it was written with.
/// The unit also counts in comparisons, so `60m` is not equal to `1h`.
///
/// ```
/// use dueline_calendar::Duration;
///
/// let takes: Duration = "1h30m".parse()?;
/// assert_eq!(takes.seconds(), 5400);
/// assert_eq!(takes.to_string(), "90m");
/// # Ok::<(), dueline_calendar::ParseError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Duration {
    seconds: i64,
    unit: Unit,
}

crate::string_schema!(
    Duration,
    "A whole number of `s`, `m`, `h` or `d`. A day is 24 hours.",
    "45m"
);

/// A unit in which a duration can be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Day,
    Hour,
    Minute,
    Second,
}

impl Unit {
    const ALL: [Self; 4] = [Self::Day, Self::Hour, Self::Minute, Self::Second];

    const fn seconds(self) -> i64 {
        match self {
            Self::Day => 86_400,
            Self::Hour => 3_600,
            Self::Minute => 60,
            Self::Second => 1,
        }
    }

    fn suffix(self) -> char {
        match self {
            Self::Day => 'd',
            Self::Hour => 'h',
            Self::Minute => 'm',
            Self::Second => 's',
        }
    }
}

impl Duration {
    pub const ZERO: Self = Self::hours(0);

    const fn new(count: i64, unit: Unit) -> Self {
        Self {
            seconds: count * unit.seconds(),
            unit,
        }
    }

    pub const fn days(days: i64) -> Self {
        Self::new(days, Unit::Day)
    }

    pub const fn hours(hours: i64) -> Self {
        Self::new(hours, Unit::Hour)
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self::new(minutes, Unit::Minute)
    }

    pub const fn from_seconds(seconds: i64) -> Self {
        Self::new(seconds, Unit::Second)
    }

    pub const fn seconds(self) -> i64 {
        self.seconds
    }

    pub const fn is_zero(self) -> bool {
        self.seconds == 0
    }

    /// Converts to jiff's duration, for arithmetic on timestamps.
    pub const fn signed(self) -> SignedDuration {
        SignedDuration::from_secs(self.seconds)
    }

    /// Converts to the standard library's duration, for timeouts and sleeps. The sign is dropped.
    pub fn unsigned(self) -> std::time::Duration {
        self.signed().unsigned_abs()
    }

    /// Parses one or more parts, such as `1h30m`, and adds them up. Each part must have a smaller
    /// unit than the one before it.
    fn parse_parts(text: &str) -> Option<Self> {
        let mut parts = text.trim().split_inclusive(char::is_alphabetic);
        let mut total = Self::parse_part(parts.next()?)?;

        for part in parts {
            let next = Self::parse_part(part)?;
            if next.unit.seconds() >= total.unit.seconds() {
                return None;
            }
            total.seconds += next.seconds;
            total.unit = next.unit;
        }
        Some(total)
    }

    /// Parses a whole number that is followed by a unit, such as `30m`.
    fn parse_part(text: &str) -> Option<Self> {
        let unit = Unit::ALL
            .into_iter()
            .find(|unit| text.ends_with(unit.suffix()))?;
        let digits = text.strip_suffix(unit.suffix())?;
        let count: u32 = digits.trim().parse().ok()?;
        Some(Self::new(count.into(), unit))
    }
}

impl FromStr for Duration {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let Some(duration) = Self::parse_parts(text) else {
            return Err(ParseError(format!(
                "{text:?} is not a duration; write it like 90s, 45m, 2h or 30d"
            )));
        };
        if duration.seconds > MAX_SECONDS {
            return Err(ParseError(format!("{text:?} is longer than 100 years")));
        }
        Ok(duration)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.seconds / self.unit.seconds();
        write!(f, "{count}{}", self.unit.suffix())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_back_as_written() {
        for (text, seconds) in [
            ("90s", 90),
            ("60m", 3600),
            ("2h", 7200),
            ("30d", 2_592_000),
            ("0h", 0),
        ] {
            let duration: Duration = text.parse().unwrap();
            assert_eq!(
                (duration.seconds(), duration.to_string()),
                (seconds, text.to_owned())
            );
        }
    }

    #[test]
    fn refuses_what_is_not_a_duration() {
        for text in [
            "",
            "45",
            "m",
            "-5m",
            "1.5h",
            "5ms",
            "30m1h",
            "2 weeks",
            "5é",
            "4000000000d",
        ] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
