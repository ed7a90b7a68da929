use std::{fmt, str::FromStr};

use jiff::SignedDuration;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::ParseError;

const UNITS: [(&str, i64); 4] = [("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)];
const LONGEST: i64 = 36_600 * 86_400;

/// A length of time in whole seconds, which reads back in the unit that it was written in.
///
/// ```
/// use dueline_calendar::Duration;
///
/// let takes: Duration = "1h30m".parse()?;
/// assert_eq!((takes.seconds(), takes.to_string().as_str()), (5400, "90m"));
/// # Ok::<(), dueline_calendar::ParseError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Duration {
    seconds: i64,
    unit: &'static (&'static str, i64),
}

crate::string_schema!(Duration, "A whole number of `s`, `m`, `h` or `d`. A day is 24 hours.", "45m");

impl Duration {
    pub const ZERO: Self = Self::hours(0);

    pub const fn days(days: i64) -> Self {
        Self { seconds: days * 86_400, unit: &UNITS[0] }
    }

    pub const fn hours(hours: i64) -> Self {
        Self { seconds: hours * 3_600, unit: &UNITS[1] }
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self { seconds: minutes * 60, unit: &UNITS[2] }
    }

    pub const fn from_seconds(seconds: i64) -> Self {
        Self { seconds, unit: &UNITS[3] }
    }

    pub const fn seconds(self) -> i64 {
        self.seconds
    }

    pub const fn is_zero(self) -> bool {
        self.seconds == 0
    }

    pub const fn signed(self) -> SignedDuration {
        SignedDuration::from_secs(self.seconds)
    }

    pub fn unsigned(self) -> std::time::Duration {
        self.signed().unsigned_abs()
    }
}

impl FromStr for Duration {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let malformed = || ParseError(format!("{text:?} is not a duration; write it like 90s, 45m, 2h or 30d"));
        let mut total: Option<Self> = None;
        for part in text.trim().split_inclusive(char::is_alphabetic) {
            let unit = UNITS.iter().find(|(suffix, _)| part.ends_with(suffix)).ok_or_else(malformed)?;
            let count: u32 = part[..part.len() - 1].trim().parse().map_err(|_| malformed())?;
            if total.is_some_and(|total| total.unit.1 <= unit.1) {
                return Err(malformed());
            }
            total = Some(Self { seconds: total.map_or(0, Self::seconds) + i64::from(count) * unit.1, unit });
        }
        match total.ok_or_else(malformed)? {
            total if total.seconds > LONGEST => Err(ParseError(format!("{text:?} is longer than 100 years"))),
            total => Ok(total),
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.seconds / self.unit.1, self.unit.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_back_as_written() {
        for (text, seconds) in [("90s", 90), ("60m", 3600), ("2h", 7200), ("30d", 2_592_000), ("0h", 0)] {
            let duration: Duration = text.parse().unwrap();
            assert_eq!((duration.seconds(), duration.to_string()), (seconds, text.to_owned()));
        }
    }

    #[test]
    fn refuses_what_is_not_a_duration() {
        for text in ["", "45", "m", "-5m", "1.5h", "5ms", "30m1h", "2 weeks", "5é", "4000000000d"] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
