//! Compares the plan's expected arrivals with what then came to the loan office, and with the guess
//! that each day is like the same day a week earlier. `--nocapture` shows the errors.

use std::{collections::BTreeMap, fmt};

use dueline_calendar::{Calendar, Duration, Zone};
use dueline_domain::{balancing::Lane, staffing::ArrivalHistory};
use jiff::{Timestamp, ToSpan, civil::Date};
use serde_json::Value;

use super::data;

/// The seconds of work that arrived on each day in each lane.
type Arrivals = BTreeMap<Date, BTreeMap<Lane, f64>>;

/// The absolute errors of one way of guessing, added up over all days.
#[derive(Default)]
struct Errors {
    of_days: f64,
    of_actions: f64,
    /// All the work that arrived on those days.
    arrived: f64,
}

impl Errors {
    fn add(&mut self, guessed: &BTreeMap<Lane, f64>, actual: &BTreeMap<Lane, f64>) {
        let mut differences = guessed.clone();
        for (lane, seconds) in actual {
            *differences.entry(lane.clone()).or_default() -= seconds;
        }
        self.arrived += actual.values().sum::<f64>();
        self.of_days += differences.values().sum::<f64>().abs();
        self.of_actions += differences
            .values()
            .map(|seconds| seconds.abs())
            .sum::<f64>();
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_day = 100.0 * self.of_days / self.arrived;
        let by_action = 100.0 * self.of_actions / self.arrived;
        write!(f, "{by_day:.1}% by day, {by_action:.1}% by day and action")
    }
}

fn read_arrivals() -> Arrivals {
    let office: Value =
        toml::from_str(&std::fs::read_to_string(data("loan-office.toml")).unwrap()).unwrap();
    let zone: Zone = "Europe/Amsterdam".parse().unwrap();

    let mut arrivals = Arrivals::new();
    let mut file = csv::Reader::from_path(data("loan-items.csv")).unwrap();
    for row in file.deserialize::<BTreeMap<String, String>>() {
        let row = row.unwrap();
        let action = &row["action"];
        let takes: Duration = office["actions"][action]["takes"]
            .as_str()
            .unwrap_or("10m")
            .parse()
            .unwrap();
        let day = zone.date(row["received_at"].parse::<Timestamp>().unwrap());

        let lane = format!("office/{action}//").parse().unwrap();
        *arrivals.entry(day).or_default().entry(lane).or_default() += takes.seconds() as f64;
    }
    arrivals
}

/// The errors of the plan and of the simple guess.
struct Backtest {
    plan: Errors,
    last_week: Errors,
}

impl Backtest {
    /// At the start of each week from the fourth on, guesses the `weeks` ahead from the days before.
    /// The log's last two weeks are left out, because it was cut off and they hold only a remnant.
    fn run(arrivals: &Arrivals, weeks: usize) -> Self {
        let history = history_of(arrivals);
        let arrived_on = |day: Date| arrivals.get(&day).cloned().unwrap_or_default();
        let first_day = *arrivals.keys().next().unwrap();
        let last_day = *arrivals.keys().next_back().unwrap() - 2.weeks();

        let mut plan = Errors::default();
        let mut last_week = Errors::default();
        let week_starts = (first_day + 3.weeks()).series(1.week());
        for today in week_starts.take_while(|today| *today + 1.week() <= last_day) {
            let days = today.series(1.day()).take(7 * weeks);
            for (ahead, day) in days.take_while(|day| *day <= last_day).enumerate() {
                let expected = history.expected_on(day, today, &Calendar::default());
                let expected = expected
                    .into_iter()
                    .map(|(lane, seconds)| (lane.clone(), seconds))
                    .collect();
                let same_day_last_week = today + (ahead as i64 % 7 - 7).days();

                let actual = arrived_on(day);
                plan.add(&expected, &actual);
                last_week.add(&arrived_on(same_day_last_week), &actual);
            }
        }

        println!("{weeks} weeks ahead: the plan {plan}; last week {last_week}");
        Self { plan, last_week }
    }
}

fn history_of(arrivals: &Arrivals) -> ArrivalHistory {
    let mut history = ArrivalHistory::default();
    for (day, lanes) in arrivals {
        for (lane, seconds) in lanes {
            history.add(*day, lane, *seconds as i64);
        }
    }
    history
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn expected_arrivals_are_nearer_the_truth_than_the_same_day_last_week() {
    let arrivals = read_arrivals();

    let six_weeks = Backtest::run(&arrivals, 6);
    assert!(six_weeks.plan.of_days < six_weeks.last_week.of_days);
    assert!(six_weeks.plan.of_actions < six_weeks.last_week.of_actions);

    // For the coming week alone, a day's total is no better than last week's.
    let one_week = Backtest::run(&arrivals, 1);
    assert!(one_week.plan.of_days < 1.05 * one_week.last_week.of_days);
    assert!(one_week.plan.of_actions < one_week.last_week.of_actions);
}
