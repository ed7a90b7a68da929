//! Tests on the loan office of the BPI Challenge 2012 (B. F. van Dongen, 4TU.ResearchData). The
//! files are not part of the project: `DUELINE_TEST_DATA` names their folder.

mod backtest;

use serde_json::Value;

use crate::{
    replay::figures,
    support::{Installation, assert_contains, at},
};

/// Returns the path of one of the files.
fn data(name: &str) -> String {
    let folder = std::env::var("DUELINE_TEST_DATA").expect("DUELINE_TEST_DATA is set");
    format!("{folder}/{name}")
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn the_loan_offices_work_goes_to_people_who_may_do_it() {
    let office_file = std::fs::read_to_string(data("loan-office.toml")).unwrap();
    let office: Value = toml::from_str(&office_file).unwrap();
    let installation = Installation::with_office(&office_file);
    let server = installation.serve();
    let run = |arguments: &[&str]| installation.run_as(&server, "gateway", arguments).unwrap();

    let imported = run(&["import", "items", &data("loan-items.csv")]);
    assert_eq!(imported, "Created 26318 items in office, from 26318 rows.");
    assert_contains(&run(&["balance"]), " 12 left with nobody");

    let gateway = installation.client(&server, "gateway");
    let items = gateway.all("/items?limit=1000");
    let (unassigned, assigned): (Vec<_>, Vec<_>) = items
        .as_array()
        .unwrap()
        .iter()
        .partition(|item| item["assignee"].is_null());
    assert_eq!(unassigned.len(), 12);
    assert_eq!(assigned.len(), 26_306);

    for item in assigned {
        let assignee = &office["users"][item["assignee"].as_str().unwrap()];
        let allowed = assignee["actions"].as_array().unwrap();
        assert!(allowed.contains(&item["action"]), "{item}");
    }
    for item in unassigned {
        let why = gateway.get(&at(item, "/why")).ok();
        assert_eq!(
            why["assignment"],
            "Nobody is eligible: no enabled clerk of office is allowed the action \
             wijzigen-contractgegevens."
        );
    }
}

/// Replays a log under each of these policies, and returns the outcome.
fn replay(log: &str, flags: &[&str], policies: &[&str]) -> Value {
    let path = data(log);
    let mut arguments = vec!["replay", &path, "--json"];
    arguments.extend(flags);
    for &policy in policies {
        arguments.extend(["--policy", policy]);
    }

    let printed = Installation::without_database().run(&arguments).unwrap();
    serde_json::from_str(&printed).unwrap()
}

/// The baselines' figures come from a separate model of the same assumptions.
#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn help_leaves_as_few_late_as_the_best_baseline() {
    let policies = [
        "round-robin",
        "fewest-items",
        "pool-oldest",
        "pool-due",
        "help",
    ];
    // For each load, the percentage of late items under the first four policies.
    let cases: [(&str, [f64; 4]); 2] = [
        ("0.85", [23.7, 2.48, 1.13, 0.18]),
        ("0.95", [36.1, 4.04, 3.65, 0.20]),
    ];

    for (load, baselines) in cases {
        let outcome = replay("BPIC_2012_W.csv.gz", &["--load", load], &policies);
        assert_eq!(outcome["items"], 52_967);
        assert_eq!(outcome["people"], 57);

        let late = figures(&outcome, "late_percent");
        for (replayed, baseline) in late.iter().zip(baselines) {
            let tolerance = (baseline / 10.0).max(0.1);
            assert!((replayed - baseline).abs() <= tolerance, "{late:?}");
        }

        let fewest_items = late[1];
        let pool_due = late[3];
        let help = late[4];
        assert!(help <= pool_due, "{late:?}");
        assert!(help <= fewest_items / 10.0, "{late:?}");
    }
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn in_overload_triage_leaves_far_fewer_late_and_by_size_fewer_hours_too() {
    let policies = ["pool-due", "triage", "triage-by-size"];
    let outcome = replay("BPIC_2012_W.csv.gz", &["--load", "1.05"], &policies);

    let late = figures(&outcome, "late_percent");
    let hours = figures(&outcome, "hours_late");
    let worst_hours = figures(&outcome, "worst_hours_late");
    assert!(
        late[1] <= late[0] / 4.0 && worst_hours[1] <= 55.0,
        "{outcome}"
    );
    assert!(
        late[2] <= late[0] / 10.0 && worst_hours[2] <= 60.0,
        "{outcome}"
    );
    assert!(hours[2] <= hours[0] / 2.0, "{outcome}");
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn every_event_of_the_published_xes_is_used_or_accounted_for() {
    let outcome = replay("bpic2012.xes.gz", &[], &["pool-due"]);

    // An item takes two events: its start and its completion.
    let mut events = 2 * outcome["items"].as_u64().unwrap();
    for cause in outcome["left_out"].as_array().unwrap() {
        events += cause["rows"].as_u64().unwrap();
    }
    assert_eq!(events, 262_200);
}

/// Returns a published calendar's holidays in one year, each as its date and its name.
fn holidays(calendar: &str, year: &str) -> Vec<String> {
    let installation = Installation::without_database();
    let path = data(&format!("calendars/{calendar}.ics"));
    crate::files::days(&installation, &[&path, "--year", year]).unwrap()
}

/// Returns the month and day of each holiday that has this name.
fn dates_of<'a>(holidays: &'a [String], name: &str) -> Vec<&'a str> {
    holidays
        .iter()
        .filter(|day| day.to_lowercase().ends_with(name))
        .map(|day| &day[5..10])
        .collect()
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn published_holiday_calendars_are_read() {
    assert_eq!(holidays("govuk-england-and-wales", "2018").len(), 8);

    let dutch = holidays("thunderbird-DutchHolidays", "2012");
    assert_eq!(dates_of(&dutch, "carnaval"), ["02-19", "02-20", "02-21"]);
    assert_eq!(dates_of(&dutch, "tweede paasdag"), ["04-09"]);

    for (calendar, year) in [("google-germany", "2018"), ("calendarlabs-germany", "2019")] {
        let german = holidays(calendar, year);
        let unity_day = german.iter().filter(|day| day[5..].starts_with("10-03"));
        assert_eq!(unity_day.count(), 1, "{calendar}");
    }
}
