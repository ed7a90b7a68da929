//! Schedules, and what becomes of their slots.

mod clock;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Site, assert_has, at_once, column};

fn job(schedule: Value) -> Value {
    json!({ "schedule": schedule, "step": { "task": "nothing" } })
}

fn runs(site: &Site) -> Value {
    site.user("admin").all("/jobs/j/runs?limit=1000")
}

fn at(site: &Site, time: &str) {
    site.clock.set(time.parse().unwrap());
    site.run_jobs();
}

#[test]
fn known_schedules_have_their_known_times() {
    let site = Site::new();
    for case in
        serde_json::from_str::<Vec<Value>>(include_str!("../../../../testdata/schedules.json"))
            .unwrap()
    {
        let asked = json!({
            "schedule": case["schedule"], "after": case["after"], "count": case["times"].as_array().unwrap().len(),
        });
        assert_eq!(
            site.user("clerk-1").post("/schedules/preview", asked).ok()["times"],
            case["times"],
            "{case}"
        );
    }
}

#[test]
fn what_could_never_run_is_refused_when_it_is_saved() {
    let site = Site::with_steps(|_| {});
    let step = |step| json!({ "schedule": { "every": "manual" }, "step": step });
    for (bad, field, cause) in [
        (
            job(json!({ "every": "cron", "expression": "0 0 30 2 *" })),
            "schedule",
            "can never fire",
        ),
        (
            job(json!({ "every": "week", "weekday": "sun", "on_holiday": "skip" })),
            "schedule",
            "can never fire",
        ),
        (
            job(json!({ "every": "day", "time_zone": "Mars/Olympus" })),
            "schedule.time_zone",
            "unknown time zone",
        ),
        (
            job(json!({ "every": "day", "minutes": 5 })),
            "schedule.minutes",
            "has no meaning",
        ),
        (
            step(json!({ "command": ["../sh"] })),
            "step.command",
            "commands folder",
        ),
        (
            step(json!({ "command": ["/bin/sh"] })),
            "step.command",
            "commands folder",
        ),
        (
            step(json!({ "command": ["missing"] })),
            "step.command",
            "no program",
        ),
        (
            step(json!({ "http": "https://elsewhere.invalid/" })),
            "step.http",
            "--allow-host",
        ),
        (
            step(json!({ "task": "create-item", "args": { "kind": "nope", "title": "t" } })),
            "step.args.kind",
            "unknown kind",
        ),
    ] {
        let problem = site.user("admin").put("/jobs/j", bad).invalid(&[field]);
        assert!(
            problem["detail"].as_str().unwrap().contains(cause),
            "{problem}"
        );
    }
    site.user("admin").get("/jobs/j").is(404);
}

#[test]
fn a_schedule_slot_makes_one_run_or_one_recorded_skip() {
    let site =
        Site::with(|office| office["jobs"]["j"] = job(json!({ "every": "minutes", "minutes": 1 })));
    let nodes = [
        site.engine.clone(),
        if site.database.is_shared() {
            site.second_engine()
        } else {
            site.engine.clone()
        },
    ];
    for _ in 0..2_880 {
        site.pass("1m");
        at_once(&nodes, |node| site.run_jobs_on(node));
    }
    let runs = runs(&site);
    assert_eq!(column(&runs, "state"), ["finished"; 2_880]);
    assert_eq!(BTreeSet::from_iter(column(&runs, "slot")).len(), 2_880);

    site.pass("10h");
    at_once(&nodes, |node| site.run_jobs_on(node));
    let latest = site.user("admin").get("/jobs/j/runs?limit=2").ok();
    assert_has!(latest["data"][0], { "state": "finished", "slot": "2027-02-03T19:00:00Z" });
    assert_has!(latest["data"][1], { "state": "skipped", "skipped": 599, "slot": "2027-02-03T09:01:00Z" });
}

#[test]
fn after_downtime_a_job_runs_once_unless_it_is_too_late() {
    let site = Site::with(|office| {
        office["jobs"]["j"] = job(json!({ "every": "day", "earliest": "02:00" }));
        office["jobs"]["j"]["skip_after"] = "2h".into();
    });
    at(&site, "2027-02-02T03:30+01:00");
    at(&site, "2027-02-02T03:31+01:00");
    assert_eq!(column(&runs(&site), "state"), ["finished"]);
    at(&site, "2027-02-03T05:00+01:00");
    assert_has!(runs(&site)[0], { "state": "skipped", "slot": "2027-02-03T01:00:00Z", "started_at": null });
    assert_has!(site.user("admin").get("/jobs/j").ok(), { "next_start_at": "2027-02-04T01:00:00Z" });
}

#[test]
fn a_late_job_waits_for_its_window() {
    let site = Site::with(|office| {
        office["jobs"]["j"] = job(
            json!({ "every": "week", "weekday": "tue", "earliest": "02:00", "latest": "04:00" }),
        )
    });
    at(&site, "2027-02-02T09:00+01:00");
    assert_eq!(runs(&site), json!([]));
    at(&site, "2027-02-03T02:00+01:00");
    assert_has!(runs(&site)[0], { "state": "finished", "slot": "2027-02-02T01:00:00Z" });
}

#[test]
fn a_job_goes_through_its_statuses_and_a_lasting_failure_raises_one_alert() {
    let site = Site::with_steps(|office| office["alerts"] = json!({ "team": "credits" }));
    site.script("export", "test -e mended || { echo no disk >&2; exit 3; }");
    let admin = site.user("admin");
    let status = || admin.get("/jobs/j").ok()["status"].clone();
    assert_has!(admin.put("/jobs/j", json!({
        "schedule": { "every": "hour" }, "step": { "command": ["export"] }, "draft": true,
    })).is(201), { "status": "draft" });
    admin.call("/jobs/j/run").refused(409, "draft");
    assert_has!(site.revise("/jobs/j", json!({ "draft": false })), {
        "status": "never-run", "next_start_at": "2027-02-01T10:00:00Z",
    });

    admin.call("/jobs/j/run").is(201);
    admin.call("/jobs/j/run").refused(409, "running");
    site.run_jobs();
    assert_has!(admin.get("/jobs/j").ok(), {
        "status": "failed", "next_start_at": "2027-02-01T10:00:00Z", "node": "node",
    });
    assert_has!(site.revise("/jobs/j", json!({ "on_error": "stop" })), { "status": "edited" });
    at(&site, "2027-02-01T10:00Z");
    at(&site, "2027-02-01T11:00Z");
    assert_eq!(
        (column(&runs(&site), "state").len(), site.alerts()),
        (2, vec!["The job j failed".to_owned()])
    );
    assert!(
        runs(&site)[0]["error"]
            .as_str()
            .unwrap()
            .ends_with("no disk")
    );
    // The alert lets its team see the cause.
    site.user("clerk-1").get("/jobs/j/runs").ok();

    site.script("mended", "");
    admin.call("/jobs/j/resume").ok();
    at(&site, "2027-02-01T12:00Z");
    assert_eq!(status(), "finished");
    admin.call("/jobs/j/pause").ok();
    at(&site, "2027-02-01T13:00Z");
    assert_eq!(
        column(&runs(&site), "state"),
        ["finished", "failed", "failed"]
    );
}

#[test]
fn a_task_has_its_owners_name_and_rights_in_each_of_their_entities() {
    let site = Site::new();
    let put = |kind| {
        json!({
            "schedule": { "every": "hour" }, "owner": "clerk-1", "each_entity": true,
            "step": { "task": "create-item", "args": { "kind": kind, "title": "Check" } },
        })
    };
    site.user("admin").put("/jobs/j", put("registered")).is(201);
    at(&site, "2027-02-01T10:00Z");
    let created = site.user("admin").get("/history?event=created").ok();
    assert_eq!(column(&created, "entity"), ["hub", "hamburg", "cairo"]);
    assert_eq!(column(&created, "actor"), ["clerk-1"; 3]);

    site.user("admin").put("/jobs/j", put("incoming")).ok();
    at(&site, "2027-02-01T11:00Z");
    assert!(
        runs(&site)[0]["error"]
            .as_str()
            .unwrap()
            .starts_with("cairo: this needs the role service")
    );
}

#[test]
fn a_job_belongs_to_its_entity() {
    let site = Site::with(|office| {
        for entity in ["hamburg", "cairo"] {
            office["users"][entity] = json!({ "roles": ["admin"], "entities": [entity] });
        }
    });
    assert_has!(site.user("cairo").put("/jobs/j", job(json!({ "every": "day" }))).is(201), { "entity": "cairo" });
    let other = site.user("hamburg");
    for path in ["/jobs/j", "/jobs/j/runs", "/jobs/j/versions"] {
        other.get(path).is(404);
    }
    other.call("/jobs/j/run").is(404);
    other.delete("/jobs/j").is(404);
    other
        .put("/jobs/j", job(json!({ "every": "hour" })))
        .refused(409, "key-taken");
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
    let admin = crate::pages::Browser::sign_in(&site, "admin");
    let form = |day: &str, verb: &str| {
        format!("key=j&schedule.every=month&schedule.day={day}&step.task=balance&do={verb}")
    };
    let refused = admin.submit("/settings/jobs/-new", &form("lsat", "save"));
    assert!(
        refused.status == 422
            && refused
                .text
                .contains(r#"value="lsat" autocomplete="off" aria-invalid"#),
        "{}",
        refused.text
    );
    assert!(
        admin
            .submit("/settings/jobs/-new", &form("last", "preview"))
            .text
            .contains("Sun 28 Feb 00:00")
    );
    admin
        .submit("/settings/jobs/-new", &form("last", "save"))
        .is(303);
    assert_has!(site.user("admin").get("/jobs/j").ok(), { "next_start_at": "2027-02-27T23:00:00Z" });
}
