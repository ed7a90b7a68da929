//! Prints a made-up log of a trade desk: `cargo run -p dueline-replay --example synthetic -- [SEED [DAYS [PEOPLE]]]`.

use jiff::{SignedDuration, ToSpan, civil::date};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

/// Each with its mean minutes, and the share of people who can do it.
const ACTIVITIES: [(&str, f64, f64); 5] = [
    ("Answer enquiry", 10.0, 0.9),
    ("Amend credit", 20.0, 0.6),
    ("Open credit", 35.0, 0.5),
    ("Check documents", 40.0, 0.4),
    ("Review sanctions hit", 25.0, 0.15),
];

fn main() -> Result<(), std::num::ParseIntError> {
    let argument =
        |position, default| std::env::args().nth(position).map_or(Ok(default), |given| given.parse::<usize>());
    let (mut dice, days, people) = (StdRng::seed_from_u64(argument(1, 1)? as u64), argument(2, 15)?, argument(3, 8)?);
    let skills_of = |person| {
        let can = |(position, (.., share)): &(usize, (&str, f64, f64))| {
            *position == person % ACTIVITIES.len() || dice.random_bool(*share)
        };
        ACTIVITIES.into_iter().enumerate().filter(can).map(|(_, activity)| activity).collect::<Vec<_>>()
    };
    let skills: Vec<_> = (0..people).map(skills_of).collect();

    let mut rows = Vec::new();
    for day in date(2027, 2, 1).series(1.day()).filter(|day| day.weekday().to_monday_zero_offset() < 5).take(days) {
        for (person, skills) in skills.iter().enumerate() {
            let mut at = day.at(8, 0, 0, 0) + dice.random_range(0..90).minutes();
            let leaves = at + [0, 4, 8, 8, 8, 8, 8, 8].choose(&mut dice).unwrap_or(&8).hours();
            while let Some((activity, minutes, _)) = skills.choose(&mut dice).filter(|_| at < leaves) {
                let end = at + SignedDuration::from_secs((minutes * 60.0 * dice.random_range(0.3..1.7)) as i64);
                rows.push((at, end, *activity, person));
                at = end + dice.random_range(1..12).minutes();
            }
        }
    }
    rows.sort();

    // Most rows go on with a case whose last step ended a while ago.
    let (mut resting, mut cases) = (Vec::new(), 1000..);
    println!("case_id,activity,resource,start_time,end_time");
    for (start, end, activity, person) in rows {
        let earlier = dice.random_range(0..resting.len().max(1));
        let goes_on = resting.get(earlier).is_some_and(|(_, ended)| *ended < start)
            && dice.random_bool(resting.len().min(40) as f64 / 41.0);
        let case = if goes_on { resting.swap_remove(earlier).0 } else { cases.next().unwrap_or_default() };
        resting.extend(dice.random_bool(0.7).then_some((case, end)));
        println!("{case},{activity},clerk-{person},{start},{end}");
    }
    Ok(())
}
