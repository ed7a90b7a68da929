//! The next slots, against a walk through every minute of every day.

use dueline_calendar::{Calendar, Day, Recurrence, Schedule, Zone};
use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Date, date},
    tz::TimeZone,
};
use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

const DAYS: i64 = 400;

/// The first instant at which the clock has reached a minute of a day.
fn reached(zone: &TimeZone, day: Date, minute: i64) -> Timestamp {
    let wanted = day.at(0, 0, 0, 0) + SignedDuration::from_mins(minute);
    let early = TimeZone::UTC.to_timestamp(wanted).unwrap() - SignedDuration::from_hours(12);
    let hour = early.series(1.hour()).find(|at| zone.to_datetime(*at) >= wanted).unwrap();
    (hour - SignedDuration::from_hours(3)).series(1.minute()).find(|at| zone.to_datetime(*at) >= wanted).unwrap()
}

fn names(pattern: &Value, calendar: &Calendar, day: Date) -> bool {
    let number = |field: &str| pattern[field].as_i64();
    let is_nth = |first: Date, length: usize| {
        let working: Vec<_> = first.series(1.day()).take(length).filter(|day| calendar.is_working_day(*day)).collect();
        let (nth, count) = (number("working_day").unwrap(), working.len() as i64);
        count > 0 && working[(if nth > 0 { nth - 1 } else { count + nth }).clamp(0, count - 1) as usize] == day
    };
    let monthly = |every: i64| {
        (i64::from(day.month()) - number("month").unwrap_or(1)) % every == 0
            && match number("day") {
                Some(wanted) => i64::from(day.day()) == wanted.min(day.days_in_month().into()),
                None => is_nth(day.first_of_month(), day.days_in_month() as usize),
            }
    };
    match pattern["every"].as_str().unwrap() {
        "day" | "minutes" => true,
        "working-day" | "working-day-minutes" => calendar.is_working_day(day),
        "days" => {
            date(2025, 12, 3).series(number("days").unwrap().days()).take_while(|own| *own <= day).last() == Some(day)
        }
        "week" if pattern["weekday"].is_string() => pattern["weekday"] == json!(Day::from(day.weekday())),
        "week" => {
            let in_weekend = |day: Date| calendar.weekend.contains(&day.weekday().into());
            is_nth(day.series((-1).day()).find(|day| !in_weekend(*day) && in_weekend(*day - 1.day())).unwrap(), 7)
        }
        "month" => monthly(1),
        "quarter" => monthly(3),
        "half-year" => monthly(6),
        _ => monthly(12),
    }
}

fn walk(
    pattern: &Value,
    calendar: &Calendar,
    zone: &TimeZone,
    (earliest, latest): (i64, i64),
    first: Date,
) -> impl Iterator<Item = Timestamp> {
    let moved = |day: Date| {
        let nearest = |step: i64| day.series(step.days()).find(|day| calendar.is_working_day(*day));
        match pattern["on_holiday"].as_str().unwrap() {
            "run" => Some(day),
            "skip" => calendar.is_working_day(day).then_some(day),
            "previous" => nearest(-1),
            _ => nearest(1),
        }
    };
    let named =
        (first - 20.days()).series(1.day()).take(DAYS as usize + 40).filter(|day| names(pattern, calendar, *day));
    let days: std::collections::BTreeSet<_> = named.filter_map(moved).filter(|day| *day >= first - 2.days()).collect();
    days.into_iter().flat_map(move |day| {
        let (opens, closes) =
            (reached(zone, day, earliest), reached(zone, day, if latest < earliest { latest + 1_440 } else { latest }));
        opens.series(pattern["minutes"].as_i64().unwrap_or(10_000).minutes()).take_while(move |slot| *slot <= closes)
    })
}

fn patterns() -> impl Strategy<Value = Value> {
    let nth = || prop_oneof![1..25_i64, -25..0_i64];
    let long = || select(vec!["quarter", "half-year", "year"]);
    prop_oneof![
        select(vec!["day", "working-day"]).prop_map(|every| json!({ "every": every })),
        (select(vec!["minutes", "working-day-minutes"]), 20..400)
            .prop_map(|(every, minutes)| json!({ "every": every, "minutes": minutes })),
        (1..40).prop_map(|days| json!({ "every": "days", "days": days, "from": "2025-12-03" })),
        select(Day::NAMES.to_vec()).prop_map(|day| json!({ "every": "week", "weekday": day })),
        (select(vec!["week", "month"]), nth()).prop_map(|(every, nth)| json!({ "every": every, "working_day": nth })),
        (1..=31).prop_map(|day| json!({ "every": "month", "day": day })),
        (long(), 1..=12, 27..=31).prop_map(|(every, month, day)| json!({ "every": every, "month": month, "day": day })),
        (long(), 1..=12, nth())
            .prop_map(|(every, month, nth)| json!({ "every": every, "month": month, "working_day": nth })),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_next_slots_are_those_that_a_walk_finds(
        mut pattern in patterns(),
        name in select(vec!["Africa/Cairo", "Australia/Lord_Howe", "America/Santiago"]),
        on_holiday in select(vec!["run", "skip", "previous", "next"]),
        // The clocks of these zones change between 23:00 and 03:00.
        window in (prop_oneof![0..200_i64, 1_370..1_440_i64, 0..1_440_i64], 0..1_440_i64),
        holidays in prop::collection::btree_set(0..600_i64, 0..60),
        (weekend, change, minutes_before) in (4..6_usize, 0..2_usize, 0..3_000_i64),
    ) {
        let (zone, year) = (TimeZone::get(name).unwrap(), date(2026, 1, 1));
        let calendar = Calendar {
            weekend: Day::ALL[weekend..weekend + 2].iter().copied().collect(),
            holidays: holidays.iter().map(|day| year + day.days()).collect(),
        };
        let change = zone.following("2026-02-01T00:00Z".parse().unwrap()).nth(change).unwrap();
        let after = change.timestamp() - SignedDuration::from_mins(minutes_before);
        let clock = |minute: i64| json!(format!("{:02}:{:02}", minute / 60, minute % 60));
        (pattern["earliest"], pattern["latest"], pattern["on_holiday"]) = (clock(window.0), clock(window.1), on_holiday.into());

        let end = after + SignedDuration::from_hours((DAYS - 5) * 24);
        let walked = walk(&pattern, &calendar, &zone, window, zone.to_datetime(after).date());
        let mut expected: Vec<_> = walked.filter(|slot| *slot > after && *slot < end).take(61).collect();
        expected.dedup();
        expected.truncate(50);
        let schedule: Schedule = serde_json::from_value(pattern.clone()).unwrap();
        let recurrence = Recurrence::new(&schedule, name.parse::<Zone>().unwrap(), calendar.into()).unwrap();
        let found: Vec<_> = recurrence.slots_after(after).take_while(|slot| *slot < end).take(50).collect();
        prop_assert_eq!(found, expected, "{} after {}", pattern, after);
    }
}
