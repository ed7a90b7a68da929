//! Jobs follow a clock that was ahead and has come back.

use std::{net::TcpListener, thread};

use dueline_engine::MailServer;
use serde_json::json;

use super::{job, run_jobs_at, runs};
use crate::support::{Site, assert_has};

fn site_with_hourly_job() -> Site {
    Site::with(|office| office["jobs"]["j"] = job(json!({ "every": "hour" })))
}

/// Describes each run by the time of its slot, its state and the number of slots that it skipped.
/// The runs are in the order of their slots.
fn slots(site: &Site) -> Vec<String> {
    let mut slots = Vec::new();
    for run in runs(site).as_array().unwrap() {
        let time = &run["slot"].as_str().unwrap()[11..16];
        let state = run["state"].as_str().unwrap();
        slots.push(format!("{time} {state} {}", run["skipped"]));
    }
    slots.sort();
    slots
}

#[test]
fn a_job_follows_the_clock_back_and_no_slot_runs_twice() {
    let site = site_with_hourly_job();
    run_jobs_at(&site, "2027-02-01T10:00Z");
    run_jobs_at(&site, "2027-02-01T13:00Z");

    run_jobs_at(&site, "2027-02-01T09:59Z");
    for hour in 10..=14 {
        run_jobs_at(&site, &format!("2027-02-01T{hour}:00Z"));
    }

    let each_once: Vec<_> = (10..=14)
        .map(|hour| format!("{hour}:00 finished 0"))
        .collect();
    assert_eq!(slots(&site), each_once);
}

#[test]
fn slots_that_passed_while_the_clock_was_ahead_count_as_downtime() {
    let site = site_with_hourly_job();
    run_jobs_at(&site, "2027-02-01T14:00Z");
    run_jobs_at(&site, "2027-02-01T11:30Z");
    assert_eq!(
        slots(&site),
        ["10:00 skipped 1", "11:00 finished 0", "14:00 finished 0"]
    );

    // The slot that ran early is no part of a later skip.
    run_jobs_at(&site, "2027-02-01T16:00Z");
    assert_eq!(
        slots(&site)[2..],
        [
            "12:00 skipped 2",
            "14:00 finished 0",
            "15:00 skipped 1",
            "16:00 finished 0"
        ]
    );
}

#[test]
fn a_job_that_was_resumed_while_the_clock_was_ahead_follows_it_back() {
    let site = site_with_hourly_job();
    let admin = site.user("admin");
    admin.call("/jobs/j/pause").ok();
    run_jobs_at(&site, "2027-02-09T09:00Z");
    admin.call("/jobs/j/resume").ok();

    run_jobs_at(&site, "2027-02-01T09:01Z");
    assert_has!(admin.get("/jobs/j").ok(), { "next_start_at": "2027-02-01T10:00:00Z" });
}

#[test]
fn a_paused_job_stays_paused_when_the_clock_comes_back() {
    let site = site_with_hourly_job();
    run_jobs_at(&site, "2027-02-01T14:00Z");
    site.user("admin").call("/jobs/j/pause").ok();

    run_jobs_at(&site, "2027-02-01T11:30Z");
    run_jobs_at(&site, "2027-02-01T12:00Z");
    assert_eq!(slots(&site), ["10:00 skipped 2", "14:00 finished 0"]);
}

#[test]
fn a_run_by_hand_does_not_wait_for_the_time_that_the_clock_showed() {
    let site = site_with_hourly_job();
    site.clock.set("2027-02-09T09:00Z".parse().unwrap());
    site.user("admin").call("/jobs/j/run").is(201);

    run_jobs_at(&site, "2027-02-01T09:01Z");
    assert_has!(runs(&site)[0], { "state": "finished", "by": "admin" });
}

#[test]
fn a_mail_that_was_put_off_while_the_clock_was_ahead_is_tried_again() {
    // This mail server hangs up on every caller, so each attempt is an error.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("smtp://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for connection in listener.incoming() {
            drop(connection);
        }
    });
    let mail_server = MailServer::new(&url, "dueline@bank.example").unwrap();
    let site = Site::configured(
        |config, _| config.mail = Some(mail_server),
        |office| office["alerts"] = json!({ "mail_to": ["desk@bank.example"] }),
    );
    site.item(
        "Raises an alert, as there is no rate",
        json!({ "amount": "5", "currency": "CHF" }),
    );
    let is_attempted_at = |time: &str| {
        site.clock.set(time.parse().unwrap());
        site.runtime.block_on(site.engine.step_mail()).is_err()
    };

    assert!(is_attempted_at("2027-02-09T09:00Z"));
    assert!(is_attempted_at("2027-02-01T09:01Z"));
    assert!(!is_attempted_at("2027-02-01T09:01Z"));
}
