//! An alert is raised in the entity of its cause, and reaches someone who can act on it.

use serde_json::{Value, json};

use super::{check_out, event_in, fail_all, only_alert, open_alerts, site_with};
use crate::{
    pages::Browser,
    support::{OFFICE, SECRET, Site, assert_contains, assert_has, at, column, id_of},
};

/// Asserts that the alert is on the user's list, and that they can open its cause.
#[track_caller]
fn assert_reaches(site: &Site, alert: &Value, user: &str) {
    let listed = column(&site.user(user).all("/worklist?limit=100"), "id");
    assert!(
        listed.iter().any(|id| id == id_of(alert)),
        "{user} has {listed:?}, and not {alert}"
    );

    let cause = Browser::sign_in(site, user).get(alert["url"].as_str().unwrap());
    assert_eq!(cause.status, 200, "{user}: {alert}");
}

/// Creates the job `j` with these entity settings, and lets its first run fail.
fn fail_job(site: &Site, entity: &str, each_entity: bool) {
    site.script("export", "exit 1");
    let job = json!({
        "entity": entity, "each_entity": each_entity, "on_error": "stop",
        "schedule": { "every": "hour" }, "step": { "command": ["export"] },
    });
    site.user("admin").put("/jobs/j", job).is(201);

    site.user("admin").call("/jobs/j/run").is(201);
    site.run_jobs();
}

#[test]
fn each_entity_gets_its_own_alert_about_its_dead_requests() {
    let site = site_with(|office| office["queues"]["q"] = json!({ "max_attempts": 1 }));

    event_in(&site, "cairo");
    fail_all(&site, "cairo-service", SECRET);
    let alert = only_alert(&site);
    assert_has!(alert, { "entity": "cairo" });
    assert_reaches(&site, &alert, "clerk-1");
    site.user("clerk-2").get("/queues/q").is(403);

    event_in(&site, "hamburg");
    fail_all(&site, "hamburg-service", "refused");
    assert_eq!(open_alerts(&site).len(), 2);

    // A clerk of Hamburg requeues only Hamburg's request.
    let requeued = site.user("clerk-2").call("/queues/q/requeue").ok();
    assert_eq!(requeued["ids"].as_array().unwrap().len(), 1);
    assert_has!(site.user("cairo-lead").get("/queues/q").ok()["counts"], { "dead": 1 });
}

#[test]
fn an_overdue_check_out_is_reported_in_its_entity() {
    let site = site_with(|_| {});
    event_in(&site, "cairo");
    check_out(&site, "cairo-service");

    site.pass("16m");
    site.monitor();

    assert_has!(only_alert(&site), { "entity": "cairo" });
}

#[test]
fn an_alert_passes_over_a_team_that_has_nobody_in_its_entity() {
    let site = site_with(|office| {
        office["alerts"] = json!({ "team": "guarantees" });
        office["users"]["lead-1"]["entities"] = json!(["hamburg"]);
    });

    fail_job(&site, "cairo", false);

    let alert = only_alert(&site);
    assert_has!(alert, { "entity": "cairo", "team": null });
    assert_reaches(&site, &alert, "clerk-1");
}

#[test]
fn whoever_has_a_jobs_alert_may_resume_it_and_run_it_while_it_fails() {
    let site = site_with(|_| {});
    fail_job(&site, "hamburg", false);
    let clerk = site.user("clerk-2");

    clerk.call("/jobs/j/pause").is(403);
    site.user("hamburg-lead").call("/jobs/j/run").is(403);
    // The job's step may hold secrets, so the reply has no body.
    clerk.call("/jobs/j/resume").is(204);

    // The alert doesn't allow resuming a job that an admin has paused.
    site.user("admin").call("/jobs/j/pause").ok();
    clerk.call("/jobs/j/resume").is(403);
    site.user("admin").call("/jobs/j/resume").ok();

    // After a run that succeeds, the clerk may no longer run the job.
    site.script("export", "true");
    clerk.call("/jobs/j/run").is(201);
    site.run_jobs();
    clerk.call("/jobs/j/run").is(403);
}

#[test]
fn the_alert_of_a_job_in_each_entity_goes_to_someone_who_has_them_all() {
    let site = site_with(|office| {
        office["users"]["a-clerk"] = json!({ "roles": ["clerk"], "entities": ["cairo"] });
    });

    fail_job(&site, "hamburg", true);
    site.balance();
    let alert = only_alert(&site);
    assert_has!(alert, { "entity": "cairo", "assignee": "clerk-1" });
    site.user("clerk-1").get("/jobs/j/runs/1/output").ok();

    site.revise("/users/clerk-1", json!({ "enabled": false }));
    site.balance();
    assert_has!(only_alert(&site), { "assignee": "lead-1" });
}

#[test]
fn in_an_office_with_only_admins_an_admin_gets_the_alert_and_can_finish_it() {
    let site = site_with(|office| {
        office["users"] = json!({ "gateway": office["users"]["gateway"] });
        office["triggers"]["pager"] =
            json!({ "on": "item-created", "kind": "alert", "queue": "q" });
    });

    fail_job(&site, "cairo", false);
    let alert = only_alert(&site);
    assert_reaches(&site, &alert, "admin");
    assert_has!(check_out(&site, "gateway")[0]["payload"], { "trigger": "pager" });

    let browser = Browser::sign_in(&site, "admin");
    assert_contains(&browser.get("/work").text, "The job j failed");
    assert_contains(&browser.get(&at(&alert, "")).text, r#"value="claim""#);
    assert_has!(site.work("admin", &alert, json!({})), { "state": "done" });
}

#[test]
fn an_alert_whose_remedy_is_in_the_settings_goes_to_an_admin() {
    let site = site_with(|office| office["queues"]["q"] = json!({ "suspended": true }));
    site.revise("/calendars/eg", json!({ "holidays": ["2027-04-25"] }));
    site.item("t", json!({ "amount": "5", "currency": "CHF" }));
    site.pass("16m");
    site.monitor();
    site.balance();

    let alerts = open_alerts(&site);
    assert_eq!(
        alerts.len(),
        3,
        "a rate, a calendar and a backlog: {alerts:?}"
    );
    for alert in &alerts {
        assert_reaches(&site, alert, "admin");
        site.user("clerk-1").call(&at(alert, "/claim")).is(403);
    }
}

#[test]
fn an_alert_is_passed_on_when_its_people_have_left() {
    let site = site_with(|office| office["alerts"] = json!({ "team": "guarantees" }));
    fail_job(&site, "cairo", false);
    let first = only_alert(&site);
    assert_has!(first, { "team": "guarantees" });

    site.revise("/users/lead-1", json!({ "entities": ["hamburg"] }));
    site.balance();
    let second = only_alert(&site);
    assert_reaches(&site, &second, "clerk-1");
    assert_has!(site.reread(&first), { "state": "cancelled" });

    site.balance();
    assert_has!(only_alert(&site), { "id": second["id"] });
}

#[test]
fn a_failed_group_raises_its_alert_if_the_triggers_item_would_reach_nobody() {
    let site = site_with(|office| {
        office["teams"]["empty"] = json!({});
        office["triggers"]["chase"] =
            json!({ "on": "group-failed", "item": { "title": "t", "team": "empty" } });
    });
    site.script("post", "exit 1");
    site.user("admin")
        .put("/managers/m", json!({ "step": { "command": ["post"] } }))
        .is(201);
    let group = json!({ "batches": [{ "manager": "m", "executions": [{}] }], "dispatch": true });

    site.user("cairo-service")
        .post("/event-groups", group)
        .is(201);
    site.process();

    assert_reaches(&site, &only_alert(&site), "clerk-1");
}

/// What Dueline warns of in the settings of the test below.
const WARNINGS: [&str; 4] = [
    "The team Night shift has no enabled clerk in Cairo, so alerts there go to its other clerks.",
    "Alerts in Lima reach nobody, because it has no enabled clerk or admin.",
    "Nobody can look into a failure of the job all, because no enabled clerk or admin works for \
     all of its entities.",
    "Nobody can take the requests that the trigger t makes in Lima, because it has no enabled \
     service or admin.",
];

#[test]
fn settings_under_which_an_alert_or_a_request_reaches_nobody_are_pointed_out() {
    let site = site_with(|_| {});
    let admin = site.user("admin");
    let mut office: Value = toml::from_str(OFFICE).unwrap();
    assert_has!(admin.post("/apply?dry_run=true", office.clone()).ok(), { "warnings": [] });

    office["entities"]["lima"] = json!({ "name": "Lima" });
    office["teams"]["night"] = json!({ "name": "Night shift" });
    office["users"]["owl"] = json!({ "roles": ["clerk"], "entities": ["hamburg", "hub"], "team": "night", "actions": ["*"] });
    office["alerts"] = json!({ "team": "night" });
    office["jobs"]["all"] = json!({
        "each_entity": true, "schedule": { "every": "day" }, "step": { "task": "nothing" },
    });
    assert_has!(admin.post("/apply", office).ok(), { "warnings": WARNINGS });

    let page = Browser::sign_in(&site, "admin").get("/settings").text;
    for warning in WARNINGS {
        assert_contains(&page, warning);
    }
    let metrics = site.scraper("admin").get("/metrics").text;
    assert_contains(&metrics, "dueline_alert_warnings 4");
}
