//! A job's runs, with their output and errors, are shown only in the entities that they ran in.

use serde_json::{Value, json};

use super::{check_out, only_alert, site_with};
use crate::{
    pages::Browser,
    support::{SECRET, Site, assert_contains, assert_has, column, with_fields},
};

/// Creates a job with these fields, and runs it once. In Cairo, its program prints the secret and
/// fails. One of the lines that it prints there starts as Hamburg's error would.
fn site_with_job(fields: Value) -> Site {
    let site = site_with(|office| {
        office["triggers"]["failed"] = json!({ "on": "job-failed", "queue": "q" });
    });
    let in_cairo = format!("echo {SECRET}; echo 'hamburg: {SECRET}' >&2; exit 1");
    let program = format!("if grep -q cairo; then {in_cairo}; fi; echo done");
    site.script("export", &program);

    let admin = site.user("admin");
    let job = json!({ "schedule": { "every": "manual" }, "step": { "command": ["export"] } });
    admin.put("/jobs/j", with_fields(job, &fields)).is(201);
    admin.call("/jobs/j/run").is(201);
    site.run_jobs();
    site
}

#[test]
fn a_run_through_each_entity_shows_a_reader_only_their_own_part() {
    let site = site_with_job(json!({ "entity": "hamburg", "each_entity": true }));

    let insider = site.user("lead-1");
    assert_contains(&insider.get("/jobs/j/runs/1/output").text, SECRET);
    assert_contains(&insider.get("/jobs/j/runs/1").text, SECRET);

    let outsider = site.user("hamburg-lead");
    outsider
        .get("/jobs/j/runs/1/output")
        .refused(404, "not-found");
    assert_has!(outsider.get("/jobs/j/runs").ok()["data"][0], {
        "state": "failed", "entity": null, "error": "It failed in another entity.",
    });
    let page = Browser::sign_in(&site, "hamburg-lead").get("/jobs/j");
    page.ok();
    assert!(!page.text.contains(SECRET), "{}", page.text);

    let events = check_out(&site, "hamburg-service");
    assert_has!(events[0]["payload"]["data"], { "error": "It failed in another entity." });
    assert_has!(only_alert(&site), { "entity": "cairo" });

    // The run keeps its entities, whatever becomes of the job.
    site.revise("/jobs/j", json!({ "each_entity": false }));
    outsider
        .get("/jobs/j/runs/1/output")
        .refused(404, "not-found");
}

#[test]
fn a_job_that_moves_leaves_its_runs_behind_and_takes_its_alert_along() {
    let site = site_with_job(json!({ "entity": "cairo" }));
    assert_has!(only_alert(&site), { "entity": "cairo" });

    site.revise("/jobs/j", json!({ "entity": "hamburg" }));

    let outsider = site.user("hamburg-lead");
    assert!(column(&outsider.get("/jobs/j/runs").ok(), "id").is_empty());
    outsider.get("/jobs/j/runs/1").refused(404, "not-found");
    outsider
        .get("/jobs/j/runs/1/output")
        .refused(404, "not-found");
    Browser::sign_in(&site, "hamburg-lead").get("/jobs/j").ok();
    site.user("lead-1").get("/jobs/j/runs/1/output").ok();

    site.balance();
    assert_has!(only_alert(&site), { "entity": "hamburg", "description": "Its last run failed." });
}
