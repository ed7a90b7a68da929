//! Expects an entity's new work on a day from what arrived on that weekday in the past weeks.
//!
//! The day's total is the median of those days, so that neither an import of old work nor a quiet
//! week throws it off. It is divided among the lanes as all those days' work was.

use std::collections::{BTreeMap, BTreeSet};

use dueline_calendar::Calendar;
use jiff::{ToSpan, civil::Date};

use crate::balancing::Lane;

/// How many past weeks are looked at.
pub const HISTORY_WEEKS: i64 = 8;

/// The work that has arrived in one entity, in seconds for each day and lane.
#[derive(Debug, Clone, Default)]
pub struct ArrivalHistory(BTreeMap<Date, BTreeMap<Lane, i64>>);

impl ArrivalHistory {
    pub fn add(&mut self, day: Date, lane: &Lane, seconds: i64) {
        let of_day = self.0.entry(day).or_default();
        *of_day.entry(lane.clone()).or_default() += seconds;
    }

    /// Returns in how many of the weeks before `today` any work arrived.
    pub fn weeks_with_work(&self, today: Date) -> usize {
        let days = self.0.range(first_day_looked_at(today)..today);
        let weeks: BTreeSet<_> = days.map(|(day, _)| weeks_between(*day, today)).collect();
        weeks.len()
    }

    /// Returns the seconds of work that are expected in each lane on a `day` from `today` on.
    /// Nothing is expected on a holiday, and past holidays are not learned from.
    pub fn expected_on(&self, day: Date, today: Date, calendar: &Calendar) -> BTreeMap<&Lane, f64> {
        let mut expected = BTreeMap::new();
        if calendar.is_holiday(day) {
            return expected;
        }

        let mut totals = Vec::new();
        for past_day in self.days_like(day, today) {
            if calendar.is_holiday(past_day) {
                continue;
            }
            let mut total = 0.0;
            for (lane, seconds) in self.0.get(&past_day).into_iter().flatten() {
                *expected.entry(lane).or_default() += *seconds as f64;
                total += *seconds as f64;
            }
            totals.push(total);
        }

        let sum: f64 = totals.iter().sum();
        if sum > 0.0 {
            let scale = median(&mut totals) / sum;
            for seconds in expected.values_mut() {
                *seconds *= scale;
            }
        }
        expected
    }

    /// Returns the past days that have the weekday of `day`. It leaves out those before the first
    /// arrival, and those in a week without any.
    fn days_like(&self, day: Date, today: Date) -> Vec<Date> {
        let known = self.0.range(first_day_looked_at(today)..today);
        let weeks: BTreeSet<_> = known
            .map(|(known, _)| weeks_between(*known, today))
            .collect();
        let first_arrival = self.0.keys().next().copied().unwrap_or(today);

        first_day_looked_at(today)
            .series(1.day())
            .take_while(|past| *past < today)
            .filter(|past| past.weekday() == day.weekday())
            .filter(|past| *past >= first_arrival && weeks.contains(&weeks_between(*past, today)))
            .collect()
    }
}

fn first_day_looked_at(today: Date) -> Date {
    today - HISTORY_WEEKS.weeks()
}

/// Returns 0 for the seven days before `today`, 1 for the seven before those, and so on.
fn weeks_between(past: Date, today: Date) -> i64 {
    (today.duration_since(past).as_hours() / 24 - 1) / 7
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    let upper = values[values.len() / 2];
    let lower = values[(values.len() - 1) / 2];
    (lower + upper) / 2.0
}
