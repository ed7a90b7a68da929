//! Tests of jobs: their schedules, what becomes of each slot, and who may see and run them.

mod clock;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at_once, column},
};

const KNOWN_SCHEDULES: &str = include_str!("../../../../testdata/schedules.json");

/// Returns the settings of a job that does nothing on this schedule.
fn job(schedule: Value) -> Value {
    json!({ "schedule": schedule, "step": { "task": "nothing" } })
}

/// Returns the settings of a job that runs this step when it is started by hand.
fn manual_job(step: Value) -> Value {
    json!({ "schedule": { "every": "manual" }, "step": step })
}

/// Returns the runs of the job `j`, newest first.
fn runs(site: &Site) -> Value {
    site.user("admin").all("/jobs/j/runs?limit=1000")
}

fn latest_error(site: &Site) -> String {
    runs(site)[0]["error"].as_str().unwrap().to_owned()
}

/// Sets the clock, and runs the jobs that are due then.
fn run_jobs_at(site: &Site, time: &str) {
    site.clock.set(time.parse().unwrap());
    site.run_jobs();
}

#[test]
fn known_schedules_have_their_known_times() {
    let site = Site::new();
    let clerk = site.user("clerk-1");
    let cases: Vec<Value> = serde_json::from_str(KNOWN_SCHEDULES).unwrap();

    for case in cases {
        let request = json!({
            "schedule": case["schedule"],
            "after": case["after"],
            "count": case["times"].as_array().unwrap().len(),
        });
        let preview = clerk.post("/schedules/preview", request).ok();
        assert_eq!(preview["times"], case["times"], "{case}");
    }
}

#[test]
fn what_could_never_run_is_refused_when_it_is_saved() {
    struct Case {
        job: Value,
        field: &'static str,
        cause: &'static str,
    }

    let cases = [
        Case {
            job: job(json!({ "every": "cron", "expression": "0 0 30 2 *" })),
            field: "schedule",
            cause: "can never fire",
        },
        Case {
            job: job(json!({ "every": "week", "weekday": "sun", "on_holiday": "skip" })),
            field: "schedule",
            cause: "can never fire",
        },
        Case {
            job: job(json!({ "every": "day", "time_zone": "Mars/Olympus" })),
            field: "schedule.time_zone",
            cause: "unknown time zone",
        },
        Case {
            job: job(json!({ "every": "day", "minutes": 5 })),
            field: "schedule.minutes",
            cause: "has no meaning",
        },
        Case {
            job: manual_job(json!({ "command": ["../sh"] })),
            field: "step.command",
            cause: "commands folder",
        },
        Case {
            job: manual_job(json!({ "command": ["/bin/sh"] })),
            field: "step.command",
            cause: "commands folder",
        },
        Case {
            job: manual_job(json!({ "command": ["missing"] })),
            field: "step.command",
            cause: "no program",
        },
        Case {
            job: manual_job(json!({ "http": "https://elsewhere.invalid/" })),
            field: "step.http",
            cause: "--allow-host",
        },
        Case {
            job: manual_job(json!({
                "task": "create-item",
                "args": { "kind": "nope", "title": "t" },
            })),
            field: "step.args.kind",
            cause: "unknown kind",
        },
    ];
    let site = Site::with_steps(|_| {});
    let admin = site.user("admin");

    for case in cases {
        let problem = admin.put("/jobs/j", case.job).invalid(&[case.field]);
        let detail = problem["detail"].as_str().unwrap();
        assert!(detail.contains(case.cause), "{problem}");
    }
    admin.get("/jobs/j").is(404);
}

#[test]
fn a_schedule_slot_makes_one_run_or_one_recorded_skip() {
    let every_minute = job(json!({ "every": "minutes", "minutes": 1 }));
    let site = Site::with(|office| office["jobs"]["j"] = every_minute);
    let second_node = site.second_engine_if_shared();
    let nodes = [site.engine.clone(), second_node];

    // For two days, both nodes look for due jobs at the same moment.
    for _ in 0..2_880 {
        site.pass("1m");
        at_once(&nodes, |node| site.run_jobs_on(node));
    }
    let runs = runs(&site);
    assert_eq!(column(&runs, "state"), ["finished"; 2_880]);
    assert_eq!(BTreeSet::from_iter(column(&runs, "slot")).len(), 2_880);

    // After downtime the last slot runs, and one record stands for all the others.
    site.pass("10h");
    at_once(&nodes, |node| site.run_jobs_on(node));
    let latest = site.user("admin").get("/jobs/j/runs?limit=2").ok();
    assert_has!(latest["data"][0], { "state": "finished", "slot": "2027-02-03T19:00:00Z" });
    assert_has!(latest["data"][1], {
        "state": "skipped",
        "skipped": 599,
        "slot": "2027-02-03T09:01:00Z",
    });
}

#[test]
fn after_downtime_a_job_runs_once_unless_it_is_too_late() {
    let site = Site::with(|office| {
        office["jobs"]["j"] = job(json!({ "every": "day", "earliest": "02:00" }));
        office["jobs"]["j"]["skip_after"] = "2h".into();
    });

    run_jobs_at(&site, "2027-02-02T03:30+01:00");
    run_jobs_at(&site, "2027-02-02T03:31+01:00");
    assert_eq!(column(&runs(&site), "state"), ["finished"]);

    run_jobs_at(&site, "2027-02-03T05:00+01:00");
    assert_has!(runs(&site)[0], {
        "state": "skipped",
        "slot": "2027-02-03T01:00:00Z",
        "started_at": null,
    });
    let job = site.user("admin").get("/jobs/j").ok();
    assert_has!(job, { "next_start_at": "2027-02-04T01:00:00Z" });
}

#[test]
fn a_late_job_waits_for_its_window() {
    let schedule = json!({
        "every": "week",
        "weekday": "tue",
        "earliest": "02:00",
        "latest": "04:00",
    });
    let site = Site::with(|office| office["jobs"]["j"] = job(schedule));

    run_jobs_at(&site, "2027-02-02T09:00+01:00");
    assert_eq!(runs(&site), json!([]));

    run_jobs_at(&site, "2027-02-03T02:00+01:00");
    assert_has!(runs(&site)[0], { "state": "finished", "slot": "2027-02-02T01:00:00Z" });
}

#[test]
fn a_job_goes_through_its_statuses_and_a_lasting_failure_raises_one_alert() {
    let site = Site::with_steps(|office| office["alerts"] = json!({ "team": "credits" }));
    site.script("export", "test -e mended || { echo no disk >&2; exit 3; }");
    let admin = site.user("admin");

    // A draft can't be run.
    let draft = json!({
        "schedule": { "every": "hour" },
        "step": { "command": ["export"] },
        "draft": true,
    });
    assert_has!(admin.put("/jobs/j", draft).is(201), { "status": "draft" });
    admin.call("/jobs/j/run").refused(409, "draft");
    let ready = site.revise("/jobs/j", json!({ "draft": false }));
    assert_has!(ready, { "status": "never-run", "next_start_at": "2027-02-01T10:00:00Z" });

    // The first run is started by hand, and fails.
    admin.call("/jobs/j/run").is(201);
    admin.call("/jobs/j/run").refused(409, "running");
    site.run_jobs();
    assert_has!(admin.get("/jobs/j").ok(), {
        "status": "failed",
        "next_start_at": "2027-02-01T10:00:00Z",
        "node": "node",
    });

    // The second failure stops the job, and raises no second alert.
    let edited = site.revise("/jobs/j", json!({ "on_error": "stop" }));
    assert_has!(edited, { "status": "edited" });
    run_jobs_at(&site, "2027-02-01T10:00Z");
    run_jobs_at(&site, "2027-02-01T11:00Z");
    assert_eq!(column(&runs(&site), "state").len(), 2);
    assert_eq!(site.alerts(), ["The job j failed"]);
    assert!(latest_error(&site).ends_with("no disk"));

    // The alert lets its team see the cause.
    site.user("clerk-1").get("/jobs/j/runs").ok();

    // Once the cause is gone, the resumed job runs until it is paused.
    site.script("mended", "");
    admin.call("/jobs/j/resume").ok();
    run_jobs_at(&site, "2027-02-01T12:00Z");
    assert_eq!(admin.get("/jobs/j").ok()["status"], "finished");
    admin.call("/jobs/j/pause").ok();
    run_jobs_at(&site, "2027-02-01T13:00Z");
    let states = column(&runs(&site), "state");
    assert_eq!(states, ["finished", "failed", "failed"]);
}

#[test]
fn a_task_has_its_owners_name_and_rights_in_each_of_their_entities() {
    let site = Site::new();
    let admin = site.user("admin");
    let job_that_creates = |kind| {
        json!({
            "schedule": { "every": "hour" },
            "owner": "clerk-1",
            "each_entity": true,
            "step": { "task": "create-item", "args": { "kind": kind, "title": "Check" } },
        })
    };

    admin.put("/jobs/j", job_that_creates("registered")).is(201);
    run_jobs_at(&site, "2027-02-01T10:00Z");
    let created = admin.get("/history?event=created").ok();
    assert_eq!(column(&created, "entity"), ["hub", "hamburg", "cairo"]);
    assert_eq!(column(&created, "actor"), ["clerk-1"; 3]);

    admin.put("/jobs/j", job_that_creates("incoming")).ok();
    run_jobs_at(&site, "2027-02-01T11:00Z");
    assert!(latest_error(&site).starts_with("cairo: this needs the role service"));
}

#[test]
fn a_job_belongs_to_its_entity() {
    // Each of the two entities has an admin who is named after it.
    let site = Site::with(|office| {
        for entity in ["hamburg", "cairo"] {
            office["users"][entity] = json!({ "roles": ["admin"], "entities": [entity] });
        }
    });

    let daily = job(json!({ "every": "day" }));
    let created = site.user("cairo").put("/jobs/j", daily).is(201);
    assert_has!(created, { "entity": "cairo" });

    let other = site.user("hamburg");
    for path in ["/jobs/j", "/jobs/j/runs", "/jobs/j/versions"] {
        other.get(path).is(404);
    }
    other.call("/jobs/j/run").is(404);
    other.delete("/jobs/j").is(404);
    let hourly = job(json!({ "every": "hour" }));
    other.put("/jobs/j", hourly).refused(409, "key-taken");
    assert_eq!(other.all("/jobs?limit=9"), json!([]));
}

#[test]
fn the_settings_raise_alerts_for_ending_holidays_and_missing_rates() {
    let site = Site::with(|office| office["calendars"]["eg"]["holidays"] = json!(["2027-04-25"]));

    for _ in 0..2 {
        site.item("t", json!({ "amount": "5", "currency": "CHF" }));
        site.balance();
    }

    assert_eq!(
        site.alerts(),
        [
            "There is no rate for CHF",
            "The holidays of the calendar eg end on 2027-04-25"
        ]
    );
}

#[test]
fn a_job_is_set_up_in_its_form_which_keeps_what_was_typed() {
    let site = Site::new();
    let admin = Browser::sign_in(&site, "admin");
    let submit = |day: &str, verb: &str| {
        let form =
            format!("key=j&schedule.every=month&schedule.day={day}&step.task=balance&do={verb}");
        admin.submit("/settings/jobs/-new", &form)
    };

    let refused = submit("lsat", "save");
    refused.is(422);
    let marked_field = r#"value="lsat" autocomplete="off" aria-invalid"#;
    assert_contains(&refused.text, marked_field);

    let preview = submit("last", "preview");
    assert_contains(&preview.text, "Sun 28 Feb 00:00");

    submit("last", "save").is(303);
    let saved = site.user("admin").get("/jobs/j").ok();
    assert_has!(saved, { "next_start_at": "2027-02-27T23:00:00Z" });
}
