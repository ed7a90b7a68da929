//! Jobs follow a clock that was ahead and has come back.

use serde_json::json;

use super::{at, job, runs};
use crate::support::{Site, assert_has};

fn hourly() -> Site {
    Site::with(|office| office["jobs"]["j"] = job(json!({ "every": "hour" })))
}

/// Returns each record as its slot's time and its state, with the number of slots that it skipped, in slot order.
fn slots(site: &Site) -> Vec<String> {
    let mut slots = Vec::new();
    for run in runs(site).as_array().unwrap() {
        let time = &run["slot"].as_str().unwrap()[11..16];
        slots.push(format!(
            "{time} {} {}",
            run["state"].as_str().unwrap(),
            run["skipped"]
        ));
    }
    slots.sort();
    slots
}

#[test]
fn a_job_follows_the_clock_back_and_no_slot_runs_twice() {
    let site = hourly();
    at(&site, "2027-02-01T10:00Z");
    at(&site, "2027-02-01T13:00Z");
    at(&site, "2027-02-01T09:59Z");
    for hour in 10..=14 {
        at(&site, &format!("2027-02-01T{hour}:00Z"));
    }

    let each_once: Vec<_> = (10..=14)
        .map(|hour| format!("{hour}:00 finished 0"))
        .collect();
    assert_eq!(slots(&site), each_once);
}

#[test]
fn slots_that_passed_while_the_clock_was_ahead_count_as_downtime() {
    let site = hourly();
    at(&site, "2027-02-01T14:00Z");
    at(&site, "2027-02-01T11:30Z");
    assert_eq!(
        slots(&site),
        ["10:00 skipped 1", "11:00 finished 0", "14:00 finished 0"]
    );

    // The slot that ran early is no part of a later skip.
    at(&site, "2027-02-01T16:00Z");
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
    let site = hourly();
    let admin = site.user("admin");
    admin.call("/jobs/j/pause").ok();
    at(&site, "2027-02-09T09:00Z");
    admin.call("/jobs/j/resume").ok();

    at(&site, "2027-02-01T09:01Z");
    assert_has!(admin.get("/jobs/j").ok(), { "next_start_at": "2027-02-01T10:00:00Z" });
}

#[test]
fn a_paused_job_stays_paused_when_the_clock_comes_back() {
    let site = hourly();
    at(&site, "2027-02-01T14:00Z");
    site.user("admin").call("/jobs/j/pause").ok();

    at(&site, "2027-02-01T11:30Z");
    at(&site, "2027-02-01T12:00Z");
    assert_eq!(slots(&site), ["10:00 skipped 2", "14:00 finished 0"]);
}

#[test]
fn a_run_by_hand_does_not_wait_for_the_time_that_the_clock_showed() {
    let site = hourly();
    site.clock.set("2027-02-09T09:00Z".parse().unwrap());
    site.user("admin").call("/jobs/j/run").is(201);

    at(&site, "2027-02-01T09:01Z");
    assert_has!(runs(&site)[0], { "state": "finished", "by": "admin" });
}

#[test]
fn a_mail_that_was_put_off_while_the_clock_was_ahead_is_tried_again() {
    // This mail server hangs up on every caller, so each attempt is an error.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("smtp://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let site = Site::configured(
        |config, _| {
            config.mail =
                Some(dueline_engine::MailServer::new(&url, "dueline@bank.example").unwrap())
        },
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
