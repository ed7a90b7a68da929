//! Learns how long an action's work really takes, from the time for which finished items were held.
//!
//! Dealing and the forecast add up many items, so they need the mean and not the median. But some
//! items stay open over lunch or overnight, and those are left out first. Nothing here knows who
//! did the work.

use dueline_calendar::Duration;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Key,
    worklist::{Item, State, kinds},
};

/// How many of the latest finished items of an action are learned from.
pub const CASES_KEPT: usize = 500;

/// The fewest cases from which an admin can accept a learned time.
pub const CASES_TO_ACCEPT: usize = 10;

/// The fewest cases from which a time is changed without anyone looking at it.
const CASES_TO_APPLY: usize = 20;

/// By how much a learned time must differ before it is applied without anyone looking at it.
const PERCENT_TO_APPLY: i64 = 10;

/// A time that exceeds the upper quartile by this much is taken to include a break.
const SHORTEST_BREAK_SECONDS: f64 = 45.0 * 60.0;

/// How long one finished item was worked on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkTime {
    pub action: Key,
    pub is_signature: bool,
    /// The item's service class, which may have a time of its own for the action.
    pub class: Key,
    pub seconds: i64,
}

impl WorkTime {
    /// Returns `None` for an item that says nothing about its action: one that wasn't done or was
    /// never held, a correction, and one that came with a `takes` of its own.
    pub fn of(item: &Item) -> Option<Self> {
        let is_typical = item.details.takes.is_none() && item.details.kind != kinds::CORRECTION;
        if item.state != State::Done || item.worked_seconds == 0 || !is_typical {
            return None;
        }
        Some(Self {
            action: item.details.action.clone()?,
            is_signature: item.slot.is_some(),
            class: item.terms.sla.clone(),
            seconds: item.worked_seconds,
        })
    }
}

/// What some finished items say about how long their work takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct Learned {
    /// The mean of the cases, rounded.
    pub takes: Duration,
    /// The middle half of the cases took from `low_seconds` to `high_seconds`.
    pub low_seconds: i64,
    pub high_seconds: i64,
    pub cases: usize,
    /// How many further items took so long that they must have been left open.
    pub left_out: usize,
}

impl Learned {
    /// Learns from the seconds that some items took. Returns `None` if there are none.
    pub fn from_seconds(all_seconds: &[i64]) -> Option<Self> {
        let mut cases = all_seconds.to_vec();
        cases.sort_unstable();
        if cases.is_empty() {
            return None;
        }

        let longest = longest_credible(&cases);
        cases.retain(|seconds| *seconds as f64 <= longest);

        let mean = cases.iter().sum::<i64>() / cases.len() as i64;
        Some(Self {
            takes: rounded(mean),
            low_seconds: quartile(&cases, 1),
            high_seconds: quartile(&cases, 3),
            cases: cases.len(),
            left_out: all_seconds.len() - cases.len(),
        })
    }

    /// Returns whether it should replace the configured time by itself. A small difference doesn't,
    /// so that the settings don't get a new version for every bit of chance.
    pub fn should_replace(&self, configured: Duration) -> bool {
        let difference = (self.takes.seconds() - configured.seconds()).abs();
        self.cases >= CASES_TO_APPLY && difference * 100 > configured.seconds() * PERCENT_TO_APPLY
    }
}

/// Returns the longest time that is taken to be work alone.
///
/// Times of work are skewed, so the usual fence for outliers is applied to their logarithms. Where
/// they vary widely that fence is far out, and the length of a break sets a nearer one. Twice the
/// median is always credible.
fn longest_credible(sorted: &[i64]) -> f64 {
    let [low, median, high] = [1, 2, 3].map(|number| quartile(sorted, number).max(1) as f64);

    let fence = high * (high / low).powf(1.5);
    fence.min(high + SHORTEST_BREAK_SECONDS).max(2.0 * median)
}

fn quartile(sorted: &[i64], number: usize) -> i64 {
    sorted[(sorted.len() - 1) * number / 4]
}

/// Rounds to a minute, or to ten seconds for work of less than five minutes.
fn rounded(seconds: i64) -> Duration {
    if seconds < 5 * 60 {
        let tens = (seconds + 5) / 10;
        Duration::from_seconds(tens.max(1) * 10)
    } else {
        Duration::minutes((seconds + 30) / 60)
    }
}
