//! A queue's rate: no span of its length has more than so many check-outs, on all nodes together.

use std::{fmt, num::NonZeroU32, str::FromStr};

use dueline_calendar::{Duration, ParseError};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The check-outs of one span are remembered in about this many bursts.
const BURSTS_KEPT: i64 = 50;

/// The most requests that may be checked out in any span of some length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct CheckoutRate {
    count: NonZeroU32,
    span: Duration,
}

dueline_calendar::string_schema!(
    CheckoutRate,
    "A number of requests in a span of time, such as `100/m` or `5/10s`.",
    "100/m"
);

/// Check-outs that were close together. They all count as if made with the last of them, so the
/// rate errs on the low side.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Burst {
    #[serde(with = "jiff::fmt::serde::timestamp::millisecond::required")]
    at: Timestamp,
    count: usize,
}

impl CheckoutRate {
    /// Returns how many more requests may be checked out now.
    pub fn room(&self, recent: &[Burst], now: Timestamp) -> usize {
        let counting = recent.iter().filter(|burst| self.counts(burst, now));
        let used: usize = counting.map(|burst| burst.count).sum();
        (self.count.get() as usize).saturating_sub(used)
    }

    /// Returns when there will be more room, or `None` if there is some now.
    pub fn frees_at(&self, recent: &[Burst], now: Timestamp) -> Option<Timestamp> {
        if self.room(recent, now) > 0 {
            return None;
        }
        let oldest = recent.iter().find(|burst| self.counts(burst, now))?;
        Some(oldest.at + self.span.signed())
    }

    /// Notes that `count` requests are checked out now, and forgets those that no longer count.
    pub fn record(&self, recent: &mut Vec<Burst>, count: usize, now: Timestamp) {
        recent.retain(|burst| self.counts(burst, now));

        let width = self.span.seconds() * 1_000 / BURSTS_KEPT;
        let slice_of = |at: Timestamp| at.as_millisecond() / width;
        match recent.last_mut() {
            Some(last) if slice_of(last.at) == slice_of(now) => {
                last.at = last.at.max(now);
                last.count += count;
            }
            _ => recent.push(Burst { at: now, count }),
        }
    }

    /// A burst that lies far in the future was made by a clock that has been set back since.
    fn counts(&self, burst: &Burst, now: Timestamp) -> bool {
        now.duration_since(burst.at).abs() < self.span.signed()
    }
}

impl FromStr for CheckoutRate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid = || ParseError("must be a rate such as 100/m or 5/10s".into());

        let (count, span) = text.split_once('/').ok_or_else(invalid)?;
        let count = count.trim().parse().map_err(|_| invalid())?;
        let span: Duration = match span.trim() {
            unit @ ("s" | "m" | "h" | "d") => format!("1{unit}").parse()?,
            span => span.parse().map_err(|_| invalid())?,
        };
        if span.is_zero() {
            return Err(invalid());
        }
        Ok(Self { count, span })
    }
}

impl fmt::Display for CheckoutRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = self.span.to_string();
        let span = match span.as_str() {
            "1s" | "1m" | "1h" | "1d" => &span[1..],
            longer => longer,
        };
        write!(f, "{}/{span}", self.count)
    }
}
