//! Prints a made-up event log of a trade finance department, as CSV that `dueline replay` reads.
//!
//! `cargo run -p dueline-replay --example synthetic -- [SEED [DAYS [PEOPLE]]]`
//!
//! The same arguments always give the same log. Without any, it is `examples/synthetic-log.csv`.

use std::num::ParseIntError;

use jiff::{
    SignedDuration, ToSpan,
    civil::{Date, DateTime, Weekday, date},
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

struct Activity {
    name: &'static str,
    mean_minutes: f64,
    /// The share of people who can do it.
    share_able: f64,
}

static ACTIVITIES: [Activity; 5] = [
    Activity {
        name: "Answer enquiry",
        mean_minutes: 10.0,
        share_able: 0.9,
    },
    Activity {
        name: "Amend credit",
        mean_minutes: 20.0,
        share_able: 0.6,
    },
    Activity {
        name: "Open credit",
        mean_minutes: 35.0,
        share_able: 0.5,
    },
    Activity {
        name: "Check documents",
        mean_minutes: 40.0,
        share_able: 0.4,
    },
    Activity {
        name: "Review sanctions hit",
        mean_minutes: 25.0,
        share_able: 0.15,
    },
];

/// Each person works one of these numbers of hours on each day, drawn at random.
const HOURS_PER_DAY: [i32; 8] = [0, 4, 8, 8, 8, 8, 8, 8];

/// One piece of work, before it has a case. Rows are ordered by their start.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    start: DateTime,
    end: DateTime,
    activity: &'static str,
    person: usize,
}

/// A case that will get a further row.
struct OpenCase {
    number: u32,
    last_row_ended: DateTime,
}

fn main() -> Result<(), ParseIntError> {
    let seed = argument(1, 1)?;
    let days = argument(2, 15)?;
    let people = argument(3, 8)?;
    let mut rng = StdRng::seed_from_u64(seed as u64);

    let skills: Vec<_> = (0..people)
        .map(|person| draw_skills(person, &mut rng))
        .collect();

    let mut rows = Vec::new();
    for day in working_days().take(days) {
        for (person, activities) in skills.iter().enumerate() {
            rows.extend(draw_day(day, person, activities, &mut rng));
        }
    }
    rows.sort();

    print_with_cases(rows, &mut rng);
    Ok(())
}

fn argument(position: usize, default: usize) -> Result<usize, ParseIntError> {
    match std::env::args().nth(position) {
        Some(given) => given.parse(),
        None => Ok(default),
    }
}

fn working_days() -> impl Iterator<Item = Date> {
    date(2027, 2, 1)
        .series(1.day())
        .filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
}

/// Draws the activities that a person can do. Each person is sure to get one, a different one in
/// turn, so that five people cover them all.
fn draw_skills(person: usize, rng: &mut StdRng) -> Vec<&'static Activity> {
    let mut skills = Vec::new();
    for (index, activity) in ACTIVITIES.iter().enumerate() {
        let is_sure = index == person % ACTIVITIES.len();
        if is_sure || rng.random_bool(activity.share_able) {
            skills.push(activity);
        }
    }
    skills
}

/// Draws one person's work on one day, with a short break after each piece.
fn draw_day(day: Date, person: usize, skills: &[&Activity], rng: &mut StdRng) -> Vec<Row> {
    let mut start = day.at(8, 0, 0, 0) + rng.random_range(0..90).minutes();
    let hours = HOURS_PER_DAY.choose(rng).expect("the list is not empty");
    let leaves = start + hours.hours();

    let mut rows = Vec::new();
    // The activity is drawn before the time is checked. Another order would give another log.
    while let Some(activity) = skills.choose(rng)
        && start < leaves
    {
        let seconds = activity.mean_minutes * 60.0 * rng.random_range(0.3..1.7);
        let end = start + SignedDuration::from_secs(seconds as i64);
        rows.push(Row {
            start,
            end,
            activity: activity.name,
            person,
        });
        start = end + rng.random_range(1..12).minutes();
    }
    rows
}

/// Gives each row a case, and prints it. Most rows go on with a case whose last row has ended, and
/// the more cases are open, the likelier that is.
fn print_with_cases(rows: Vec<Row>, rng: &mut StdRng) {
    let mut open_cases: Vec<OpenCase> = Vec::new();
    let mut next_number = 1000;

    println!("case_id,activity,resource,start_time,end_time");
    for Row {
        start,
        end,
        activity,
        person,
    } in rows
    {
        let drawn = rng.random_range(0..open_cases.len().max(1));
        let is_ready = open_cases
            .get(drawn)
            .is_some_and(|case| case.last_row_ended < start);
        let chance_to_go_on = open_cases.len().min(40) as f64 / 41.0;

        let number;
        if is_ready && rng.random_bool(chance_to_go_on) {
            number = open_cases.swap_remove(drawn).number;
        } else {
            number = next_number;
            next_number += 1;
        }

        let stays_open = rng.random_bool(0.7);
        if stays_open {
            open_cases.push(OpenCase {
                number,
                last_row_ended: end,
            });
        }
        println!("{number},{activity},clerk-{person},{start},{end}");
    }
}
