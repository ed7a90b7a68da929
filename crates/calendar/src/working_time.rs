//! Arithmetic that counts only working hours. Due dates, capacity and the simulator all rest on it.

use std::{collections::BTreeMap, iter, sync::Arc};

use jiff::{SignedDuration, Timestamp, civil::Date};

use crate::{Calendar, Hours, Zone};

/// How many days a search through the calendar covers before it gives up: about 100 years.
const HORIZON_DAYS: usize = 36_600;

/// The time from `start` up to, but not including, `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Period {
    pub fn length(self) -> SignedDuration {
        self.end.duration_since(self.start)
    }

    /// Returns whether an instant is in the period, which has its start and not its end.
    pub fn contains(self, at: Timestamp) -> bool {
        self.start <= at && at < self.end
    }

    /// Returns the part of this period that overlaps `other`, or `None` if they don't overlap.
    pub fn within(self, other: Self) -> Option<Self> {
        let overlap = Self {
            start: self.start.max(other.start),
            end: self.end.min(other.end),
        };
        if overlap.is_empty() {
            None
        } else {
            Some(overlap)
        }
    }

    /// Returns the parts of this period that lie before and after `other`. There are at most two.
    pub fn without(self, other: Self) -> impl Iterator<Item = Self> {
        let before = Self {
            start: self.start,
            end: self.end.min(other.start),
        };
        let after = Self {
            start: self.start.max(other.end),
            end: self.end,
        };
        [before, after].into_iter().filter(|part| !part.is_empty())
    }

    fn is_empty(self) -> bool {
        self.start >= self.end
    }
}

/// The times at which an office or a person works: the opening hours on each working day, in one
/// time zone. Its methods return `None` if the result would lie over a hundred years away.
///
/// ```
/// use dueline_calendar::{Calendar, Hours, WorkingTime};
/// use jiff::SignedDuration;
///
/// let berlin = "Europe/Berlin".parse()?;
/// let office = WorkingTime::new(berlin, Calendar::default().into(), Hours::default().into());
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
    /// Whether the hours are a person's own. A short day then cuts them, and doesn't replace them.
    pub has_own_hours: bool,
}

impl WorkingTime {
    pub fn new(zone: Zone, calendar: Arc<Calendar>, hours: Arc<Hours>) -> Self {
        Self {
            zone,
            calendar,
            hours,
            has_own_hours: false,
        }
    }

    /// Returns the open periods of a local date with the `gaps`, such as absences, cut out of them.
    pub fn periods_less(&self, date: Date, gaps: &[Period]) -> Vec<Period> {
        let mut remaining: Vec<Period> = self.periods(date).collect();
        for gap in gaps {
            remaining = remaining
                .iter()
                .flat_map(|period| period.without(*gap))
                .collect();
        }
        remaining
    }

    /// Returns `at` itself if the office is open then, and otherwise the time when it next opens.
    pub fn next_opening(&self, at: Timestamp) -> Option<Timestamp> {
        self.periods_after(at).next().map(|period| period.start)
    }

    /// Does what [`Self::next_opening`] does, as if the office were also closed in the `gaps`.
    pub fn next_opening_outside(&self, at: Timestamp, gaps: &[Period]) -> Option<Timestamp> {
        let mut opening = self.next_opening(at)?;
        while let Some(gap) = gaps.iter().find(|gap| gap.contains(opening)) {
            opening = self.next_opening(gap.end)?;
        }
        Some(opening)
    }

    /// Adds working time to an instant. A result that falls exactly on a closing time stays there,
    /// and does not move on to the next opening.
    pub fn add(&self, at: Timestamp, length: SignedDuration) -> Option<Timestamp> {
        let mut remaining = length;
        for period in self.periods_after(at) {
            if remaining <= period.length() {
                return Some(period.start + remaining);
            }
            remaining -= period.length();
        }
        None
    }

    /// Subtracts working time from an instant. A result that falls exactly on an opening time stays
    /// there, and does not move back to the previous closing.
    pub fn subtract(&self, at: Timestamp, length: SignedDuration) -> Option<Timestamp> {
        let mut remaining = length;
        for period in self.periods_before(at) {
            if remaining <= period.length() {
                return Some(period.end - remaining);
            }
            remaining -= period.length();
        }
        None
    }

    /// Returns the same clock time `days` working days later. If the office is closed at that time,
    /// the result is its next opening on that day, or else that day's last closing.
    pub fn add_days(&self, at: Timestamp, days: usize) -> Option<Timestamp> {
        if days == 0 {
            return Some(at);
        }

        let first_date = self.working_date(at);
        let date = self.open_date_after(first_date, days)?;
        let local = self.zone.local(at);
        let same_clock_time = self
            .zone
            .instant(local.checked_add(date - first_date).ok()?);

        for period in self.periods(date) {
            if same_clock_time <= period.end {
                return Some(same_clock_time.max(period.start));
            }
        }
        self.close_of(date)
    }

    /// Returns the last closing of the working day that comes `days` working days after that of `at`.
    pub fn close_after_days(&self, at: Timestamp, days: usize) -> Option<Timestamp> {
        self.close_of(self.open_date_after(self.working_date(at), days)?)
    }

    /// Returns the `days`th date after `date` on which the office opens. For 0 that is `date`.
    fn open_date_after(&self, date: Date, days: usize) -> Option<Date> {
        let later = dates_from(date).skip(1);
        let later_open = later.filter(|date| self.is_open_on(*date));
        iter::once(date).chain(later_open).nth(days)
    }

    /// Returns the working time from `start` up to `end`, which is zero if `end` comes first.
    pub fn between(&self, start: Timestamp, end: Timestamp) -> SignedDuration {
        let span = Period { start, end };
        self.periods_after(start)
            .map_while(|period| period.within(span))
            .map(Period::length)
            .sum()
    }

    /// Returns the working time in each of the spans, as [`Self::between`] would. It passes through
    /// the calendar only once, however long and however many the spans are.
    pub fn in_each(&self, spans: &[Period]) -> Vec<SignedDuration> {
        // For each start and end, find the working time since the earliest of them all.
        let mut running_totals: BTreeMap<Timestamp, SignedDuration> = spans
            .iter()
            .flat_map(|span| [span.start, span.end])
            .map(|at| (at, SignedDuration::ZERO))
            .collect();

        let mut total = SignedDuration::ZERO;
        let mut previous = None;
        for (&at, running_total) in &mut running_totals {
            if let Some(previous) = previous {
                total += self.between(previous, at);
            }
            *running_total = total;
            previous = Some(at);
        }

        spans
            .iter()
            .map(|span| running_totals[&span.end] - running_totals[&span.start])
            .map(|length| length.max(SignedDuration::ZERO))
            .collect()
    }

    fn is_open_on(&self, date: Date) -> bool {
        self.periods(date).next().is_some()
    }

    /// Returns the open periods from `at` on, earliest first. One that contains `at` starts there.
    fn periods_after(&self, at: Timestamp) -> impl Iterator<Item = Period> {
        let future = Period {
            start: at,
            end: Timestamp::MAX,
        };
        dates_from(self.working_date(at))
            .flat_map(|date| self.periods(date))
            .filter_map(move |period| period.within(future))
    }

    /// Returns the open periods up to `at`, latest first. One that contains `at` ends there.
    fn periods_before(&self, at: Timestamp) -> impl Iterator<Item = Period> {
        let past = Period {
            start: Timestamp::MIN,
            end: at,
        };
        dates_back_from(self.zone.date(at))
            .flat_map(|date| self.periods(date).rev())
            .filter_map(move |period| period.within(past))
    }
}

/// Returns `first` and the dates after it, as far as the horizon.
fn dates_from(first: Date) -> impl Iterator<Item = Date> {
    iter::successors(Some(first), |date| date.tomorrow().ok()).take(HORIZON_DAYS)
}

/// Returns `last` and the dates before it, as far as the horizon.
fn dates_back_from(last: Date) -> impl Iterator<Item = Date> {
    iter::successors(Some(last), |date| date.yesterday().ok()).take(HORIZON_DAYS)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn office(zone: &str, days: &str, times: &[&str]) -> WorkingTime {
        WorkingTime::new(
            zone.parse().unwrap(),
            Arc::default(),
            Hours::new(days, times).unwrap().into(),
        )
    }

    /// Parses a day and time such as `02T10:00` as an instant in February 2027, in UTC.
    fn at(text: &str) -> Timestamp {
        format!("2027-02-{text}:00Z").parse().unwrap()
    }

    #[test]
    fn a_difference_that_ends_at_opening_stays_on_that_day() {
        let office = office("UTC", "mon-fri", &["09:00-17:00"]);
        assert_eq!(
            office.subtract(at("02T10:00"), SignedDuration::from_hours(1)),
            Some(at("02T09:00"))
        );
    }

    #[test]
    fn days_later_is_moved_into_that_days_hours() {
        let week = r#"{"mon": ["07:00-19:00"], "tue": ["09:00-12:00", "13:00-15:00"]}"#;
        let office = WorkingTime::new(
            Zone::UTC,
            Arc::default(),
            serde_json::from_str::<Hours>(week).unwrap().into(),
        );
        for (monday, tuesday) in [
            ("07:30", "09:00"),
            ("10:15", "10:15"),
            ("12:30", "13:00"),
            ("18:00", "15:00"),
        ] {
            assert_eq!(
                office.add_days(at(&format!("01T{monday}")), 1),
                Some(at(&format!("02T{tuesday}")))
            );
        }
    }

    fn with_calendar(mut office: WorkingTime, calendar: &str) -> WorkingTime {
        office.calendar = serde_json::from_str::<Calendar>(calendar).unwrap().into();
        office
    }

    #[test]
    fn a_night_shift_is_one_day_that_belongs_to_its_evening() {
        let office = office("UTC", "mon-fri", &["22:00-06:00"]);
        let office = with_calendar(office, r#"{"holidays": ["2027-02-02"]}"#);
        let hours = SignedDuration::from_hours;

        // Monday's shift runs into the holiday, and Friday's into the weekend.
        assert_eq!(office.add(at("02T05:00"), hours(2)), Some(at("03T23:00")));
        assert_eq!(office.between(at("05T12:00"), at("08T12:00")), hours(8));
        assert_eq!(office.working_date(at("06T05:59")).day(), 5);
        assert_eq!(office.working_date(at("06T06:00")).day(), 6);
        assert_eq!(office.add_days(at("06T01:00"), 1), Some(at("09T01:00")));
        assert_eq!(
            office.close_after_days(at("06T01:00"), 1),
            Some(at("09T06:00"))
        );
    }

    #[test]
    fn a_calendar_adds_working_days_and_shortens_others() {
        let calendar = r#"{
            "working_days": ["2027-02-06"],
            "short_days": {"2027-02-05": ["08:00-12:00"], "2027-02-07": ["08:00-12:00"]}
        }"#;
        let worked = |time: &WorkingTime, day: &str| {
            let (start, end) = (at(&format!("{day}T00:00")), at(&format!("{day}T23:00")));
            time.between(start, end).as_hours()
        };

        let office_time = with_calendar(office("UTC", "mon-fri", &["09:00-17:00"]), calendar);
        assert_eq!(
            ["05", "06", "07"].map(|day| worked(&office_time, day)),
            [4, 8, 0]
        );

        let mut part_time = with_calendar(office("UTC", "wed-fri", &["11:00-14:00"]), calendar);
        part_time.has_own_hours = true;
        assert_eq!(
            ["05", "06", "07"].map(|day| worked(&part_time, day)),
            [1, 3, 0]
        );
    }

    #[test]
    fn a_sum_past_the_horizon_is_none() {
        let office = office("UTC", "mon", &["09:00-09:01"]);
        assert_eq!(
            office.add(at("01T09:00"), SignedDuration::from_hours(1000)),
            None
        );
    }

    #[test]
    fn spans_of_many_years_are_measured_together_as_they_are_alone() {
        let office = office("Africa/Cairo", "sun-thu", &["00:30-12:00", "13:00-17:00"]);
        let hour = |hours: i64| at("01T00:00") + SignedDuration::from_hours(hours);
        let spans: Vec<_> = (0..5_000)
            .map(|nth| Period {
                start: hour(-120_000 + nth * 25),
                end: hour(nth % 99),
            })
            .collect();
        for (span, length) in spans.iter().zip(office.in_each(&spans)).step_by(499) {
            assert_eq!(length, office.between(span.start, span.end));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn sums_and_differences_span_their_working_time(
            zone in prop::sample::select(vec![
                "Europe/Berlin",
                "Africa/Cairo",
                "Australia/Lord_Howe",
                "America/Santiago",
            ]),
            times in prop::sample::select(vec![
                vec!["00:00-24:00"],
                vec!["00:30-02:30", "14:00-18:00"],
                vec!["09:00-12:00", "22:00-02:30"],
            ]),
            second in 1_767_225_600..1_830_297_600_i64,
            minutes in 0..20_000_i64,
        ) {
            let office = office(zone, "fri-wed", &times);
            let start = Timestamp::from_second(second).unwrap();
            let length = SignedDuration::from_mins(minutes);

            let later = office.add(start, length).unwrap();
            prop_assert_eq!(office.between(start, later), length);

            let earlier = office.subtract(start, length).unwrap();
            prop_assert_eq!(office.between(earlier, start), length);
        }
    }
}
