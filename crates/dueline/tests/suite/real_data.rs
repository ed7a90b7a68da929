//! Tests on the loan office of the BPI Challenge 2012 (B. F. van Dongen, 4TU.ResearchData). The files are not part of
//! the project: `DUELINE_TEST_DATA` names their folder.

use std::path::PathBuf;

use serde_json::Value;

use crate::{
    replay::figures,
    support::{Installation, at},
};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("DUELINE_TEST_DATA").expect("DUELINE_TEST_DATA is set")).join(name)
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn the_loan_offices_work_goes_to_people_who_may_do_it() {
    let office = std::fs::read_to_string(data("loan-office.toml")).unwrap();
    let (installation, office) = (
        Installation::with_office(&office),
        toml::from_str::<Value>(&office).unwrap(),
    );
    let server = installation.serve();
    let imported = installation.run_as(
        &server,
        "gateway",
        &["import", "items", data("loan-items.csv").to_str().unwrap()],
    );
    assert_eq!(
        imported.unwrap(),
        "Created 26318 items in office, from 26318 rows."
    );
    assert!(
        installation
            .run_as(&server, "gateway", &["balance"])
            .unwrap()
            .contains(" 12 left with nobody")
    );

    let gateway = installation.client(&server, "gateway");
    let items = gateway.all("/items?limit=1000");
    let (left, dealt): (Vec<_>, Vec<_>) = items
        .as_array()
        .unwrap()
        .iter()
        .partition(|item| item["assignee"].is_null());
    assert_eq!((left.len(), dealt.len()), (12, 26_306));
    for item in dealt {
        let allowed = office["users"][item["assignee"].as_str().unwrap()]["actions"]
            .as_array()
            .unwrap();
        assert!(allowed.contains(&item["action"]), "{item}");
    }
    for item in left {
        let why = gateway.get(&at(item, "/why")).ok();
        assert_eq!(
            why["assignment"],
            "Nobody is eligible: no enabled clerk of office is allowed the action wijzigen-contractgegevens."
        );
    }
}

fn replay(log: &str, flags: &[&str]) -> Value {
    let printed = Installation::without_database()
        .run(&[&["replay", data(log).to_str().unwrap(), "--json"], flags].concat());
    serde_json::from_str(&printed.unwrap()).unwrap()
}

/// The baselines' figures come from a separate model of the same assumptions.
#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn help_leaves_as_few_late_as_the_best_baseline() {
    for (load, baselines) in [
        ("0.85", [23.7, 2.48, 1.13, 0.18]),
        ("0.95", [36.1, 4.04, 3.65, 0.20_f64]),
    ] {
        let policies = [
            "round-robin",
            "fewest-items",
            "pool-oldest",
            "pool-due",
            "help",
        ]
        .map(|name| ["--policy", name]);
        let outcome = replay(
            "BPIC_2012_W.csv.gz",
            &[&["--load", load], policies.as_flattened()].concat(),
        );
        let late = figures(&outcome, "late_percent");
        assert_eq!(
            (&outcome["items"], &outcome["people"]),
            (&52_967.into(), &57.into())
        );
        assert!(
            late.iter()
                .zip(baselines)
                .all(|(own, other)| (own - other).abs() <= (other / 10.0).max(0.1)),
            "{late:?}"
        );
        assert!(
            late[4] <= 1.15 * late[3] && late[4] <= late[1] / 10.0,
            "{late:?}"
        );
    }
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn in_overload_triage_leaves_a_quarter_as_many_late() {
    let outcome = replay(
        "BPIC_2012_W.csv.gz",
        &[
            "--load", "1.05", "--policy", "pool-due", "--policy", "triage",
        ],
    );
    let late = figures(&outcome, "late_percent");
    assert!(
        late[1] <= late[0] / 4.0 && figures(&outcome, "worst_hours_late")[1] <= 55.0,
        "{outcome}"
    );
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn every_event_of_the_published_xes_is_used_or_accounted_for() {
    let outcome = replay("bpic2012.xes.gz", &["--policy", "pool-due"]);
    let left_out = outcome["left_out"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["rows"].as_u64().unwrap());
    assert_eq!(
        2 * outcome["items"].as_u64().unwrap() + left_out.sum::<u64>(),
        262_200
    );
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn published_holiday_calendars_are_read() {
    let (installation, folder) = (
        Installation::without_database(),
        std::env::var("DUELINE_TEST_DATA").unwrap(),
    );
    let days = |file: &str, year| {
        crate::files::days(
            &installation,
            &[&format!("{folder}/calendars/{file}.ics"), "--year", year],
        )
        .unwrap()
    };
    assert_eq!(days("govuk-england-and-wales", "2018").len(), 8);
    let dutch = days("thunderbird-DutchHolidays", "2012");
    let dates_of = |name| {
        Vec::from_iter(
            dutch
                .iter()
                .filter(|day| day.to_lowercase().ends_with(name))
                .map(|day| &day[5..10]),
        )
    };
    assert_eq!(
        (dates_of("carnaval"), dates_of("tweede paasdag")),
        (vec!["02-19", "02-20", "02-21"], vec!["04-09"])
    );
    for (file, year) in [("google-germany", "2018"), ("calendarlabs-germany", "2019")] {
        assert_eq!(
            days(file, year)
                .iter()
                .filter(|day| day[5..].starts_with("10-03"))
                .count(),
            1,
            "{file}"
        );
    }
}
