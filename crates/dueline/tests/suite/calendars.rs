//! Deadlines, people's time and jobs follow a calendar's added and short days, and night shifts.

use serde_json::{Value, json};

use crate::support::{Site, assert_has, column};

/// Creates the test office, in which Saturday 6 February is worked and Friday 5 February ends at noon.
fn site_with_odd_days() -> Site {
    Site::with(|office| {
        office["calendars"]["de"]["working_days"] = json!(["2027-02-06"]);
        office["calendars"]["de"]["short_days"] = json!({ "2027-02-05": ["09:00-12:00"] });
        office["slas"]["examine"] = json!({ "within_days": 5, "due": "close" });
    })
}

fn due_at(site: &Site, sla: &str, received_at: &str) -> Value {
    site.item("t", json!({ "sla": sla, "received_at": received_at }))["due_at"].take()
}

/// Returns the hours that the Board gives a clerk for the rest of the day.
fn hours_left(site: &Site, clerk: &str) -> f64 {
    let board = site.user("lead-1").get("/board").ok();
    let mut people = board["people"].as_array().unwrap().iter();
    let person = people.find(|person| person["user"] == clerk).unwrap();
    person["capacity_seconds"].as_f64().unwrap() / 3_600.0
}

#[test]
fn deadlines_count_added_and_short_days() {
    let site = site_with_odd_days();
    site.pass("168h");

    // One of the two hours is on Friday, and the other on Saturday, which has Monday's hours.
    assert_eq!(
        due_at(&site, "gold", "2027-02-05T10:00:00Z"),
        "2027-02-06T09:00:00Z"
    );

    assert_eq!(
        due_at(&site, "examine", "2027-02-01T09:00:00Z"),
        "2027-02-06T16:00:00Z"
    );
    assert_eq!(
        due_at(&site, "examine", "2027-01-29T09:00:00Z"),
        "2027-02-05T11:00:00Z"
    );
}

#[test]
fn a_class_can_be_due_at_the_close_only_of_a_number_of_days() {
    let site = Site::new();

    let in_hours = json!({ "within": "4h", "due": "close" });
    site.user("admin")
        .put("/slas/new", in_hours)
        .invalid(&["due"]);
}

#[test]
fn peoples_time_follows_added_and_short_days() {
    let site = site_with_odd_days();

    site.pass("96h");
    assert_eq!(hours_left(&site, "clerk-1"), 2.0);

    site.pass("24h");
    assert_eq!(hours_left(&site, "clerk-1"), 7.0);
}

#[test]
fn a_job_of_working_days_runs_on_an_added_one() {
    let site = site_with_odd_days();
    site.pass("96h");
    let schedule = json!({ "every": "working-day", "earliest": "08:00" });

    let preview = site
        .user("admin")
        .post("/schedules/preview", json!({ "schedule": schedule }))
        .ok();

    assert_eq!(preview["times"][0], "2027-02-06T07:00:00Z");
}

#[test]
fn a_night_shift_is_dealt_work_as_one_day() {
    let site = Site::with(|office| {
        office["users"]["clerk-1"]["hours"] = json!({ "mon-fri": ["22:00-06:00"] });
    });
    site.pass("13h");
    site.items(3, json!({ "takes": "2h" }));

    site.balance();

    assert_eq!(hours_left(&site, "clerk-1"), 7.0);
    let items = site.user("gateway").get("/items").ok();
    assert_eq!(column(&items, "assignee"), ["clerk-1"; 3]);
    assert_has!(site.user("admin").get("/users/clerk-1").ok(), {
        "hours": { "mon-fri": ["22:00-06:00"] },
    });
}
