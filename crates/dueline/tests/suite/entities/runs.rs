use serde_json::json;

use super::{check_out, only_alert, site_with};
use crate::{
    pages::Browser,
    support::{SECRET, Site, assert_has, column},
};

/// A job of Hamburg, whose program prints the secret and fails when it runs in Cairo. One of its lines starts as
/// Hamburg's error would.
fn site_with_job(job: serde_json::Value) -> Site {
    let site = site_with(|office| {
        office["triggers"]["failed"] = json!({ "on": "job-failed", "queue": "q" })
    });
    let in_cairo = format!("echo {SECRET}; echo 'hamburg: {SECRET}' >&2; exit 1");
    site.script(
        "export",
        &format!("if grep -q cairo; then {in_cairo}; fi; echo done"),
    );
    let mut settings =
        json!({ "schedule": { "every": "manual" }, "step": { "command": ["export"] } });
    settings
        .as_object_mut()
        .unwrap()
        .extend(job.as_object().unwrap().clone());
    site.user("admin").put("/jobs/j", settings).is(201);
    site.user("admin").call("/jobs/j/run").is(201);
    site.run_jobs();
    site
}

#[test]
fn a_run_through_each_entity_shows_a_reader_only_their_own_part() {
    let site = site_with_job(json!({ "entity": "hamburg", "each_entity": true }));
    assert!(
        site.user("lead-1")
            .get("/jobs/j/runs/1/output")
            .text
            .contains(SECRET)
    );
    assert!(
        site.user("lead-1")
            .get("/jobs/j/runs/1")
            .text
            .contains(SECRET)
    );

    let outsider = site.user("hamburg-lead");
    outsider
        .get("/jobs/j/runs/1/output")
        .refused(404, "not-found");
    assert_has!(outsider.get("/jobs/j/runs").ok()["data"][0], {
        "state": "failed", "entity": null, "error": "It failed in another entity.",
    });
    let page = Browser::sign_in(&site, "hamburg-lead").get("/jobs/j");
    assert!(
        page.status == 200 && !page.text.contains(SECRET),
        "{}",
        page.text
    );
    assert_has!(check_out(&site, "hamburg-service")[0]["payload"]["data"], { "error": "It failed in another entity." });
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
    assert_eq!(
        Browser::sign_in(&site, "hamburg-lead")
            .get("/jobs/j")
            .status,
        200
    );
    site.user("lead-1").get("/jobs/j/runs/1/output").ok();

    site.balance();
    assert_has!(only_alert(&site), { "entity": "hamburg", "description": "Its last run failed." });
}
