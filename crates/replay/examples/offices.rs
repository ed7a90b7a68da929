//! Replays made-up offices of 5 to 500 people, with short and with long work, and prints how
//! Dueline's default and its triage by size compare with one shared list.
//!
//! `cargo run --release -p dueline-replay --example offices`
//!
//! Each line sums several seeded offices, because one small office is mostly chance.

use dueline_replay::{
    log::{Log, Row},
    model::{Model, PolicyName, assumed_office},
};
use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Weekday, date},
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

const ACTIVITIES: usize = 8;
const LOADS: [f64; 3] = [0.85, 0.95, 1.1];

/// The offices that one line of the table is made from.
struct Shape {
    people: usize,
    /// The median work of a typical activity.
    minutes: f64,
    days: usize,
    seeds: u64,
}

/// The sums of one policy over the offices of one shape.
#[derive(Default)]
struct Sums {
    late_percent: f64,
    hours_late: f64,
    take_overs: f64,
}

fn main() {
    let shapes = [
        (5, 6.0, 40, 6),
        (5, 40.0, 80, 6),
        (50, 6.0, 15, 1),
        (50, 40.0, 30, 2),
        (500, 6.0, 5, 1),
        (500, 40.0, 15, 1),
    ];

    println!(
        "people minutes load | pool: late % | help: late, hours, take-overs | by size: late, hours"
    );
    for (people, minutes, days, seeds) in shapes {
        let shape = Shape {
            people,
            minutes,
            days,
            seeds,
        };
        for load in LOADS {
            print_line(&shape, load);
        }
    }
}

/// Prints the pool's share of late items, and the other policies' figures as multiples of the pool's.
fn print_line(shape: &Shape, load: f64) {
    let models: Vec<_> = (0..shape.seeds)
        .map(|seed| {
            Model::new(&draw_log(shape, seed), assumed_office(), Some(load)).expect("it has rows")
        })
        .collect();
    let [pool, help, by_size] = std::thread::scope(|scope| {
        let models = &models;
        [
            PolicyName::PoolDue,
            PolicyName::Help,
            PolicyName::TriageBySize,
        ]
        .map(|policy| scope.spawn(move || replay(models, policy)))
        .map(|thread| thread.join().expect("a replay doesn't panic"))
    });

    if pool.late_percent == 0.0 {
        println!(
            "{:>6} {:>7} {load:.2} | nothing is late",
            shape.people, shape.minutes
        );
        return;
    }

    let offices = shape.seeds as f64;
    println!(
        "{:>6} {:>7} {load:.2} | {:>12.2} | {:>10.2} {:>6.2} {:>11.2} | {:>13.2} {:>6.2}",
        shape.people,
        shape.minutes,
        pool.late_percent / offices,
        help.late_percent / pool.late_percent,
        help.hours_late / pool.hours_late,
        help.take_overs / offices,
        by_size.late_percent / pool.late_percent,
        by_size.hours_late / pool.hours_late,
    );
}

fn replay(models: &[Model], policy: PolicyName) -> Sums {
    let mut sums = Sums::default();
    for model in models {
        let score = model.score(policy, &model.simulate(policy, &|_| {}));
        sums.late_percent += score.late_percent;
        sums.hours_late += score.hours_late;
        sums.take_overs += score.take_overs_per_item;
    }
    sums
}

/// Draws an office's log. People do about half of the activities, come in at different times, and
/// are sometimes away. Work arrives up to four hours before it was begun.
fn draw_log(shape: &Shape, seed: u64) -> Log {
    let mut rng = StdRng::seed_from_u64(seed);
    let median_minutes: Vec<_> = (0..ACTIVITIES)
        .map(|_| shape.minutes * spread(0.7, &mut rng))
        .collect();
    let mut log = Log {
        activities: (0..ACTIVITIES)
            .map(|number| format!("activity-{number}"))
            .collect(),
        people: (0..shape.people)
            .map(|number| format!("clerk-{number}"))
            .collect(),
        ..Log::default()
    };

    for person in 0..shape.people {
        let skills: Vec<_> = (0..ACTIVITIES)
            .filter(|activity| activity % 5 == person % 5 || rng.random_bool(0.5))
            .collect();
        for opening in openings().take(shape.days) {
            let mut start = opening + rng.random_range(0..90).minutes();
            let leaves = start
                + [0, 4, 8, 8, 8, 8, 8, 8]
                    .choose(&mut rng)
                    .expect("it isn't empty")
                    .hours();
            while start < leaves {
                let activity = *skills.choose(&mut rng).expect("everyone has a skill");
                let minutes = (median_minutes[activity] * spread(0.7, &mut rng)).min(120.0);
                let end = start + SignedDuration::from_secs((minutes * 60.0) as i64 + 1);
                let arrival = start - rng.random_range(1..240).minutes();
                add_work(&mut log, person, activity, [arrival, start, end]);
                start = end;
            }
        }
    }
    log.rows.sort_by_key(|row| row.start);
    log
}

/// Adds a case of two rows. The first has no person, and only says when the second arrived.
fn add_work(log: &mut Log, person: usize, activity: usize, [arrival, start, end]: [Timestamp; 3]) {
    let work = Row {
        line: 0,
        case: log.cases.len() as u32,
        activity: activity as u32,
        person: Some(person as u32),
        class: None,
        start,
        end,
    };
    log.cases.push(format!("case-{}", work.case));
    log.rows.push(Row {
        person: None,
        start: arrival,
        end: arrival,
        ..work
    });
    log.rows.push(work);
}

/// Returns 08:00 on each weekday.
fn openings() -> impl Iterator<Item = Timestamp> {
    let days = date(2027, 2, 1).series(1.day());
    days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
        .map(|day| dueline_calendar::Zone::UTC.instant(day.at(8, 0, 0, 0)))
}

/// Draws a factor whose logarithm is about normal, with this standard deviation.
fn spread(deviation: f64, rng: &mut StdRng) -> f64 {
    let sum: f64 = (0..12).map(|_| rng.random_range(-0.5..0.5)).sum();
    (sum * deviation).exp()
}
