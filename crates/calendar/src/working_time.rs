use std::{collections::BTreeMap, iter, sync::Arc};

use jiff::{SignedDuration, Timestamp, civil::Date};

use crate::{Calendar, Hours, Zone};

/// How far a walk through the calendar goes before it gives up.
const HORIZON_DAYS: usize = 36_600;

/// The time from `start` up to `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Period {
    pub fn length(self) -> SignedDuration {
        self.end.duration_since(self.start)
    }

    /// The part that lies within `other`, if any.
    pub fn within(self, other: Self) -> Option<Self> {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }.unless_empty()
    }

    /// The parts that lie before and after `other`.
    pub fn without(self, other: Self) -> impl Iterator<Item = Self> {
        let parts =
            [Self { end: self.end.min(other.start), ..self }, Self { start: self.start.max(other.end), ..self }];
        parts.into_iter().filter_map(Self::unless_empty)
    }

    fn unless_empty(self) -> Option<Self> {
        (self.start < self.end).then_some(self)
    }
}

/// When an office or a person works. Arithmetic answers `None` where the result lies over a hundred years away.
///
/// ```
/// use dueline_calendar::{Calendar, Hours, WorkingTime};
/// use jiff::SignedDuration;
///
/// let office = WorkingTime::new("Europe/Berlin".parse()?, Calendar::default().into(), Hours::default().into());
/// let friday_at_four = "2027-02-05T16:00:00+01:00".parse()?;
/// let monday_at_ten = "2027-02-08T10:00:00+01:00".parse()?;
/// assert_eq!(office.add(friday_at_four, SignedDuration::from_hours(2)), Some(monday_at_ten));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkingTime {
    pub zone: Zone,
    pub calendar: Arc<Calendar>,
    pub hours: Arc<Hours>,
}

impl WorkingTime {
    pub fn new(zone: Zone, calendar: Arc<Calendar>, hours: Arc<Hours>) -> Self {
        Self { zone, calendar, hours }
    }

    /// The open periods of a local date, in order.
    pub fn periods(&self, date: Date) -> impl DoubleEndedIterator<Item = Period> {
        let hours = if self.calendar.is_working_day(date) { self.hours.on(date.weekday().into()) } else { &[] };
        hours.iter().filter_map(move |(opens, closes)| {
            Period { start: self.zone.instant(opens.on(date)), end: self.zone.instant(closes.on(date)) }.unless_empty()
        })
    }

    /// The same, without what lies in any of the `gaps`.
    pub fn periods_less(&self, date: Date, gaps: &[Period]) -> Vec<Period> {
        let less = |left: Vec<Period>, gap: &Period| left.iter().flat_map(|period| period.without(*gap)).collect();
        gaps.iter().fold(self.periods(date).collect(), less)
    }

    /// `at` itself while the office is open, or else its next opening.
    pub fn next_opening(&self, at: Timestamp) -> Option<Timestamp> {
        self.periods_from(at).next().map(|period| period.start)
    }

    /// Adds working time. A sum that ends at closing time stays on that day.
    pub fn add(&self, at: Timestamp, mut length: SignedDuration) -> Option<Timestamp> {
        for period in self.periods_from(at) {
            if length <= period.length() {
                return Some(period.start + length);
            }
            length -= period.length();
        }
        None
    }

    /// Takes working time away. A difference that ends at opening time stays on that day.
    pub fn subtract(&self, at: Timestamp, mut length: SignedDuration) -> Option<Timestamp> {
        let until = Period { start: Timestamp::MIN, end: at };
        let days = iter::successors(Some(self.zone.date(at)), |date| date.yesterday().ok()).take(HORIZON_DAYS);
        for period in days.flat_map(|date| self.periods(date).rev()).filter_map(|period| period.within(until)) {
            if length <= period.length() {
                return Some(period.end - length);
            }
            length -= period.length();
        }
        None
    }

    /// The same clock time `days` working days later, moved into that day's hours.
    pub fn add_days(&self, at: Timestamp, days: usize) -> Option<Timestamp> {
        let Some(skipped) = days.checked_sub(1) else { return Some(at) };
        let local = self.zone.local(at);
        let date = days_from(local.date()).skip(1).filter(|date| self.periods(*date).next().is_some()).nth(skipped)?;
        let target = self.zone.instant(date.to_datetime(local.time()));
        match self.periods(date).find(|period| target <= period.end) {
            Some(period) => Some(target.max(period.start)),
            None => self.periods(date).next_back().map(|period| period.end),
        }
    }

    /// The working time from `start` up to `end`; zero if `end` comes first.
    pub fn between(&self, start: Timestamp, end: Timestamp) -> SignedDuration {
        self.periods_from(start).map_while(|period| period.within(Period { start, end })).map(Period::length).sum()
    }

    /// The working time in each of the spans, in one walk through the calendar however long and many they are.
    pub fn in_each(&self, spans: &[Period]) -> Vec<SignedDuration> {
        let mut since_first: BTreeMap<_, _> =
            spans.iter().flat_map(|span| [span.start, span.end]).map(|at| (at, SignedDuration::ZERO)).collect();
        let mut last = None;
        for (at, sum) in &mut since_first {
            *sum = last.map_or(SignedDuration::ZERO, |(earlier, so_far)| so_far + self.between(earlier, *at));
            last = Some((*at, *sum));
        }
        spans.iter().map(|span| (since_first[&span.end] - since_first[&span.start]).max(SignedDuration::ZERO)).collect()
    }

    fn periods_from(&self, at: Timestamp) -> impl Iterator<Item = Period> {
        let since = Period { start: at, end: Timestamp::MAX };
        days_from(self.zone.date(at)).flat_map(|date| self.periods(date)).filter_map(move |period| period.within(since))
    }
}

fn days_from(date: Date) -> impl Iterator<Item = Date> {
    iter::successors(Some(date), |date| date.tomorrow().ok()).take(HORIZON_DAYS)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn office(zone: &str, days: &str, times: &[&str]) -> WorkingTime {
        WorkingTime::new(zone.parse().unwrap(), Arc::default(), Hours::new(days, times).unwrap().into())
    }

    fn at(text: &str) -> Timestamp {
        format!("2027-02-{text}:00Z").parse().unwrap()
    }

    #[test]
    fn a_difference_that_ends_at_opening_stays_on_that_day() {
        let office = office("UTC", "mon-fri", &["09:00-17:00"]);
        assert_eq!(office.subtract(at("02T10:00"), SignedDuration::from_hours(1)), Some(at("02T09:00")));
    }

    #[test]
    fn days_later_is_moved_into_that_days_hours() {
        let week = r#"{"mon": ["07:00-19:00"], "tue": ["09:00-12:00", "13:00-15:00"]}"#;
        let office = WorkingTime::new(Zone::UTC, Arc::default(), serde_json::from_str::<Hours>(week).unwrap().into());
        for (monday, tuesday) in [("07:30", "09:00"), ("10:15", "10:15"), ("12:30", "13:00"), ("18:00", "15:00")] {
            assert_eq!(office.add_days(at(&format!("01T{monday}")), 1), Some(at(&format!("02T{tuesday}"))));
        }
    }

    #[test]
    fn a_sum_past_the_horizon_has_no_answer() {
        let office = office("UTC", "mon", &["09:00-09:01"]);
        assert_eq!(office.add(at("01T09:00"), SignedDuration::from_hours(1000)), None);
    }

    #[test]
    fn spans_of_many_years_are_measured_together_as_they_are_alone() {
        let office = office("Africa/Cairo", "sun-thu", &["00:30-12:00", "13:00-17:00"]);
        let hour = |hours: i64| at("01T00:00") + SignedDuration::from_hours(hours);
        let spans: Vec<_> =
            (0..5_000).map(|nth| Period { start: hour(-120_000 + nth * 25), end: hour(nth % 99) }).collect();
        for (span, length) in spans.iter().zip(office.in_each(&spans)).step_by(499) {
            assert_eq!(length, office.between(span.start, span.end));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn sums_and_differences_span_their_working_time(
            zone in prop::sample::select(vec!["Europe/Berlin", "Africa/Cairo", "Australia/Lord_Howe", "America/Santiago"]),
            times in prop::sample::select(vec![vec!["00:00-24:00"], vec!["00:30-02:30", "14:00-18:00"]]),
            second in 1_767_225_600..1_830_297_600_i64,
            minutes in 0..20_000_i64,
        ) {
            let office = office(zone, "fri-wed", &times);
            let (start, length) = (Timestamp::from_second(second).unwrap(), SignedDuration::from_mins(minutes));
            prop_assert_eq!(office.between(start, office.add(start, length).unwrap()), length);
            prop_assert_eq!(office.between(office.subtract(start, length).unwrap(), start), length);
        }
    }
}
