//! Tests of what an operator finds in the pages when something has gone wrong.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column, id_of},
};

fn site_with_job(schedule: Value, step: Value) -> Site {
    let site = Site::with_steps(|_| {});
    site.script("fail", "exit 1");
    let job = json!({ "schedule": schedule, "step": step });
    site.user("admin").put("/jobs/j", job).is(201);
    site
}

fn run_by_hand(site: &Site) -> Value {
    let run = site.user("admin").call("/jobs/j/run").is(201);
    site.run_jobs();
    run
}

fn open_alert(site: &Site) -> Value {
    let mut alerts = site.user("admin").get("/items?kind=alert").ok();
    assert_eq!(column(&alerts, "id").len(), 1);
    alerts["data"][0].take()
}

#[test]
fn a_node_that_ends_without_notice_is_shown_as_dead_until_it_comes_back() {
    let site = Site::new();
    let admin = site.user("admin");
    let second = site.second_engine();
    let beat = |engine: &dueline_engine::Engine, dead_after| {
        site.runtime
            .block_on(engine.step_heartbeat(dead_after))
            .unwrap();
    };
    beat(&second, None);
    beat(&site.engine, Some(Duration::ZERO));

    assert_eq!(column(&admin.get("/nodes").ok(), "name"), ["node"]);
    assert_eq!(column(&admin.get("/nodes/dead").ok(), "name"), ["second"]);
    let page = Browser::sign_in(&site, "admin").words("/nodes");
    assert_contains(
        &page,
        "second Dead It ended without notice, and was last seen",
    );

    beat(&second, None);
    assert_has!(admin.get("/nodes/dead").ok(), { "data": [] });
}

#[test]
fn a_released_item_and_the_group_that_it_started_lead_to_each_other() {
    let site = Site::with(|office| {
        office["managers"]["m"] = json!({ "step": { "task": "nothing" } });
        office["triggers"]["book"] = json!({ "on": "release-released", "manager": "m" });
    });
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    site.sign("lead-1", &release).ok();
    let work_page = format!("/items/{}", release["work"].as_str().unwrap());

    let lead = Browser::sign_in(&site, "lead-1");
    assert_contains(&lead.get(&work_page).text, r#"href="/executions/1""#);
    let way_back = format!("/releases/{}", id_of(&release));
    assert_contains(
        &lead.get("/executions/1").text,
        &format!(r#"href="{way_back}""#),
    );
    assert_contains(lead.get(&way_back).header("location"), "/items/");

    let clerks_page = Browser::sign_in(&site, "clerk-1").get(&work_page);
    assert!(!clerks_page.text.contains("/executions/1"));
}

#[test]
fn a_job_whose_run_was_cancelled_has_not_failed() {
    let site = site_with_job(json!({ "every": "manual" }), json!({ "command": ["fail"] }));
    site.script("fail", "touch started; sleep 60");
    let admin = site.user("admin");
    let run = admin.call("/jobs/j/run").is(201);

    std::thread::scope(|scope| {
        scope.spawn(|| site.run_jobs());
        crate::support::wait_until(|| site.database.folder.path().join("started").exists());
        admin
            .call(&format!("/jobs/j/runs/{}/cancel", id_of(&run)))
            .ok();
    });

    assert_has!(admin.get("/jobs/j").ok(), { "status": "cancelled" });
}

#[test]
fn an_alert_leads_to_the_run_that_failed_and_the_next_failure_raises_another() {
    let site = site_with_job(json!({ "every": "manual" }), json!({ "command": ["fail"] }));
    let link_to = |run: &Value| format!("/jobs/j?run={}", id_of(run));
    let first = run_by_hand(&site);
    run_by_hand(&site);
    let alert = open_alert(&site);
    assert_has!(alert, { "url": link_to(&first) });

    site.work("clerk-1", &alert, json!({}));
    let third = run_by_hand(&site);
    assert_has!(open_alert(&site), { "url": link_to(&third) });
}

#[test]
fn a_job_that_keeps_missing_its_slots_raises_an_alert_and_one_outage_does_not() {
    let site = site_with_job(
        json!({ "every": "minutes", "minutes": 1 }),
        json!({ "task": "nothing" }),
    );
    for pause in ["3h", "1m", "2m"] {
        site.pass(pause);
        site.run_jobs();
    }
    assert_eq!(site.alerts(), [""; 0]);

    site.pass("2m");
    site.run_jobs();
    let alert = open_alert(&site);
    assert_has!(alert, { "title": "The job j keeps missing its slots", "url": "/jobs/j" });
    site.user("admin").call(&at(&alert, "/claim")).ok();
}

#[test]
fn an_execution_cant_be_put_off_to_a_time_that_has_passed() {
    let site =
        Site::with(|office| office["managers"]["m"] = json!({ "step": { "task": "nothing" } }));
    let gateway = site.user("gateway");
    let group = json!({ "batches": [{ "manager": "m", "executions": [{}] }] });
    gateway.post("/event-groups", group).is(201);

    let past = json!({ "until": "2027-02-01T08:59:00Z" });
    gateway
        .post("/executions/1/put-off", past)
        .invalid(&["until"]);
}

#[test]
fn a_bad_cron_expression_is_explained_by_its_field() {
    let site = Site::new();
    for (expression, message) in [
        (
            "61 * * * *",
            "has \"61\" for the minute, which takes 0 to 59",
        ),
        ("0 9 * * x", "has \"x\" for the weekday"),
        ("0 9 * *", "must be five fields"),
    ] {
        let schedule = json!({ "schedule": { "every": "cron", "expression": expression } });
        let problem = site
            .user("admin")
            .post("/schedules/preview", schedule)
            .is(422);
        assert_contains(problem["detail"].as_str().unwrap(), message);
    }
}
