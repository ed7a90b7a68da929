//! Compares the next slots of random schedules with those that a slow and simple reference finds,
//! which walks through every day and minute. The cases begin shortly before a change of the clocks.

use std::collections::BTreeSet;

use dueline_calendar::{Calendar, Day, Recurrence, Schedule, Zone};
use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Date, date},
    tz::TimeZone,
};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

/// About how many days ahead the slots are compared.
const DAYS: i64 = 400;
/// At most this many slots are compared.
const SLOTS: usize = 50;
/// How many more days the reference walks on each side, as a holiday may move a slot that far.
const MARGIN_DAYS: i64 = 20;
const MINUTES_PER_DAY: i64 = 1_440;

/// The part of a day in which slots fall, in minutes after midnight. If `latest` is the smaller,
/// the window ends on the next day.
#[derive(Debug, Clone, Copy)]
struct Window {
    earliest: i64,
    latest: i64,
}

/// The reference: a schedule, as its JSON pattern, with all that its slots depend on.
struct Reference<'a> {
    pattern: &'a Value,
    window: Window,
    calendar: &'a Calendar,
    zone: &'a TimeZone,
}

impl Reference<'_> {
    /// Returns the slots in order, from two days before `first`. A slot may appear twice.
    fn slots_from(&self, first: Date) -> impl Iterator<Item = Timestamp> {
        let days: BTreeSet<_> = (first - MARGIN_DAYS.days())
            .series(1.day())
            .take((DAYS + 2 * MARGIN_DAYS) as usize)
            .filter(|day| self.names(*day))
            .filter_map(|day| self.moved_for_holiday(day))
            .filter(|day| *day >= first - 2.days())
            .collect();
        days.into_iter().flat_map(|day| self.slots_on(day))
    }

    fn slots_on(&self, day: Date) -> impl Iterator<Item = Timestamp> {
        let Window {
            earliest,
            mut latest,
        } = self.window;
        if latest < earliest {
            latest += MINUTES_PER_DAY;
        }
        let opens = self.first_instant_at(day, earliest);
        let closes = self.first_instant_at(day, latest);

        // A pattern without `minutes` has one slot a day, so any step beyond the window will do.
        let step = self.number("minutes").unwrap_or(10_000);
        opens
            .series(step.minutes())
            .take_while(move |slot| *slot <= closes)
    }

    /// Returns the first instant at which the zone's clock has reached a minute of a day. It
    /// searches by hours, and then by minutes from a little earlier.
    fn first_instant_at(&self, day: Date, minute: i64) -> Timestamp {
        let wanted = day.at(0, 0, 0, 0) + SignedDuration::from_mins(minute);
        let has_reached = |at: &Timestamp| self.zone.to_datetime(*at) >= wanted;

        let surely_before =
            TimeZone::UTC.to_timestamp(wanted).unwrap() - SignedDuration::from_hours(12);
        let hour = surely_before.series(1.hour()).find(has_reached).unwrap();
        let shortly_before = hour - SignedDuration::from_hours(3);
        shortly_before.series(1.minute()).find(has_reached).unwrap()
    }

    /// Returns the day on which a named day's slots fall, or `None` if they are skipped.
    fn moved_for_holiday(&self, day: Date) -> Option<Date> {
        let is_working_day = |day: &Date| self.calendar.is_working_day(*day);
        match self.pattern["on_holiday"].as_str().unwrap() {
            "run" => Some(day),
            "skip" => is_working_day(&day).then_some(day),
            "previous" => day.series((-1).day()).find(is_working_day),
            _ => day.series(1.day()).find(is_working_day),
        }
    }

    /// Returns whether the pattern names a day, before any move for a holiday.
    fn names(&self, day: Date) -> bool {
        match self.pattern["every"].as_str().unwrap() {
            "day" | "minutes" => true,
            "working-day" | "working-day-minutes" => self.calendar.is_working_day(day),
            "days" => {
                let step = self.number("days").unwrap().days();
                let named_days = date(2025, 12, 3).series(step);
                named_days.take_while(|named| *named <= day).last() == Some(day)
            }
            "week" if self.pattern["weekday"].is_string() => {
                self.pattern["weekday"] == json!(Day::from(day.weekday()))
            }
            "week" => self.is_named_working_day(day, self.start_of_week(day), 7),
            "month" => self.names_every_few_months(day, 1),
            "quarter" => self.names_every_few_months(day, 3),
            "half-year" => self.names_every_few_months(day, 6),
            _ => self.names_every_few_months(day, 12),
        }
    }

    fn names_every_few_months(&self, day: Date, months: i64) -> bool {
        let first_month = self.number("month").unwrap_or(1);
        if (i64::from(day.month()) - first_month) % months != 0 {
            return false;
        }

        let days_in_month = day.days_in_month();
        match self.number("day") {
            Some(wanted) => i64::from(day.day()) == wanted.min(days_in_month.into()),
            None => self.is_named_working_day(day, day.first_of_month(), days_in_month as usize),
        }
    }

    /// Returns whether `day` is the pattern's `working_day` among the `length` days from `first`.
    /// A negative number counts from the end, and one that is too large means the last there is.
    fn is_named_working_day(&self, day: Date, first: Date, length: usize) -> bool {
        let working_days: Vec<_> = first
            .series(1.day())
            .take(length)
            .filter(|day| self.calendar.is_working_day(*day))
            .collect();
        if working_days.is_empty() {
            return false;
        }

        let count = working_days.len() as i64;
        let nth = self.number("working_day").unwrap();
        let index = if nth > 0 { nth - 1 } else { count + nth };
        working_days[index.clamp(0, count - 1) as usize] == day
    }

    /// Returns the latest day, up to `day`, that follows a weekend.
    fn start_of_week(&self, day: Date) -> Date {
        let is_weekend = |day: Date| self.calendar.weekend.contains(&day.weekday().into());
        day.series((-1).day())
            .find(|day| !is_weekend(*day) && is_weekend(*day - 1.day()))
            .unwrap()
    }

    fn number(&self, field: &str) -> Option<i64> {
        self.pattern[field].as_i64()
    }
}

/// Generates every sort of schedule, as yet without its window and its rule for holidays.
fn patterns() -> impl Strategy<Value = Value> {
    let nth = || prop_oneof![1..25_i64, -25..0_i64];
    let long_period = || select(vec!["quarter", "half-year", "year"]);

    let daily = select(vec!["day", "working-day"]).prop_map(|every| json!({ "every": every }));
    let by_minutes = (select(vec!["minutes", "working-day-minutes"]), 20..400)
        .prop_map(|(every, minutes)| json!({ "every": every, "minutes": minutes }));
    let by_days =
        (1..40).prop_map(|days| json!({ "every": "days", "days": days, "from": "2025-12-03" }));
    let on_weekday =
        select(Day::NAMES.to_vec()).prop_map(|day| json!({ "every": "week", "weekday": day }));
    let on_working_day = (select(vec!["week", "month"]), nth())
        .prop_map(|(every, nth)| json!({ "every": every, "working_day": nth }));
    let on_day_of_month = (1..=31).prop_map(|day| json!({ "every": "month", "day": day }));
    let rarely_on_day = (long_period(), 1..=12, 27..=31)
        .prop_map(|(every, month, day)| json!({ "every": every, "month": month, "day": day }));
    let rarely_on_working_day = (long_period(), 1..=12, nth()).prop_map(
        |(every, month, nth)| json!({ "every": every, "month": month, "working_day": nth }),
    );

    prop_oneof![
        daily,
        by_minutes,
        by_days,
        on_weekday,
        on_working_day,
        on_day_of_month,
        rarely_on_day,
        rarely_on_working_day,
    ]
}

/// Generates windows, of which most open at night. The test's zones change their clocks between
/// 23:00 and 03:00.
fn windows() -> impl Strategy<Value = Window> {
    let earliest = prop_oneof![0..200_i64, 1_370..MINUTES_PER_DAY, 0..MINUTES_PER_DAY];
    (earliest, 0..MINUTES_PER_DAY).prop_map(|(earliest, latest)| Window { earliest, latest })
}

fn clock_time(minute: i64) -> Value {
    json!(format!("{:02}:{:02}", minute / 60, minute % 60))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_next_slots_are_those_that_a_walk_finds(
        mut pattern in patterns(),
        zone_name in select(vec!["Africa/Cairo", "Australia/Lord_Howe", "America/Santiago"]),
        on_holiday in select(vec!["run", "skip", "previous", "next"]),
        window in windows(),
        holidays in prop::collection::btree_set(0..600_i64, 0..60),
        (weekend_start, nth_change, minutes_before) in (4..6_usize, 0..2_usize, 0..3_000_i64),
    ) {
        pattern["earliest"] = clock_time(window.earliest);
        pattern["latest"] = clock_time(window.latest);
        pattern["on_holiday"] = on_holiday.into();
        let calendar = Calendar {
            weekend: Day::ALL[weekend_start..weekend_start + 2].iter().copied().collect(),
            holidays: holidays.iter().map(|day| date(2026, 1, 1) + day.days()).collect(),
            ..Calendar::default()
        };

        let zone = TimeZone::get(zone_name).unwrap();
        let mut clock_changes = zone.following("2026-02-01T00:00Z".parse().unwrap());
        let clock_change = clock_changes.nth(nth_change).unwrap().timestamp();
        let after = clock_change - SignedDuration::from_mins(minutes_before);
        let end = after + SignedDuration::from_hours((DAYS - 5) * 24);

        // A few more are taken than are compared, because some may be duplicates.
        let reference = Reference { pattern: &pattern, window, calendar: &calendar, zone: &zone };
        let mut expected: Vec<_> = reference
            .slots_from(zone.to_datetime(after).date())
            .filter(|slot| *slot > after && *slot < end)
            .take(SLOTS + 11)
            .collect();
        expected.dedup();
        expected.truncate(SLOTS);

        let schedule: Schedule = serde_json::from_value(pattern.clone()).unwrap();
        let own_zone: Zone = zone_name.parse().unwrap();
        let recurrence = Recurrence::new(&schedule, own_zone, calendar.into()).unwrap();
        let found: Vec<_> = recurrence
            .slots_after(after)
            .take_while(|slot| *slot < end)
            .take(SLOTS)
            .collect();

        prop_assert_eq!(found, expected, "{} after {}", pattern, after);
    }
}
