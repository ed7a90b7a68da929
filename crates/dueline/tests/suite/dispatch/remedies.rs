//! Remedies keep a batch in order, and a group ends as finished only when nothing of it is left.

use dueline_domain::Id;
use dueline_engine::{Caller, dispatch::allows_remedies};
use serde_json::json;

use super::{batch, dispatch, run_batch, site_with_manager, start_failing, states, stop_failing};
use crate::{
    pages::Browser,
    support::{Site, assert_contains},
};

/// Returns a site where `a` has failed, and `b` and `c` were skipped. The cause of the failure is
/// gone.
fn after_a_failure() -> Site {
    let site = site_with_manager(json!({ "on_failure": "skip" }));
    start_failing(&site, "a");
    run_batch(&site, &["a", "b", "c"]);
    stop_failing(&site, "a");
    site
}

/// Applies a remedy to an execution, and runs whatever can run afterwards.
fn remedy(site: &Site, execution: u8, verb: &str) {
    site.user("gateway")
        .call(&format!("/executions/{execution}/{verb}"))
        .ok();
    site.process();
}

#[test]
fn nothing_runs_ahead_of_the_failure_that_skipped_it() {
    let site = after_a_failure();
    let gateway = site.user("gateway");

    let refusal = gateway
        .call("/executions/2/retry")
        .refused(409, "out-of-order");
    assert_contains(refusal["detail"].as_str().unwrap(), "execution 1 (a)");
    let for_an_hour = json!({ "until": "2027-02-01T10:00:00Z" });
    gateway
        .post("/executions/3/put-off", for_an_hour)
        .refused(409, "out-of-order");

    remedy(&site, 2, "cancel");
    gateway
        .call("/executions/2/retry")
        .refused(409, "out-of-order");
    remedy(&site, 2, "bypass");
    assert_eq!(states(&site), "failed: failed bypassed skipped");

    remedy(&site, 1, "retry");
    assert_eq!(site.read("seen"), "a\na\nc\n");
    assert_eq!(states(&site), "finished: finished bypassed finished");
}

#[test]
fn a_group_stays_failed_while_it_has_skipped_executions() {
    for (retried, seen) in [(1, "a\na\nb\nc\n"), (2, "a\nb\nc\n")] {
        let site = after_a_failure();
        remedy(&site, 1, "cancel");
        assert_eq!(states(&site), "failed: cancelled skipped skipped");
        site.user("gateway")
            .call("/executions/3/retry")
            .refused(409, "out-of-order");

        remedy(&site, retried, "retry");
        assert_eq!(site.read("seen"), seen);
        assert!(states(&site).starts_with("finished"));
    }
}

#[test]
fn cancelling_a_failure_that_was_put_off_skips_the_rest_again() {
    let site = after_a_failure();
    let later = json!({ "until": "2099-01-01" });
    site.user("gateway")
        .post("/executions/1/put-off", later)
        .ok();

    remedy(&site, 1, "cancel");

    assert_eq!(states(&site), "failed: cancelled skipped skipped");
    assert_eq!(site.read("seen"), "a\n");
}

#[test]
fn an_outdated_page_neither_retries_nor_dispatches() {
    let site = after_a_failure();
    let gateway = site.user("gateway");
    let admin = Browser::sign_in(&site, "admin");

    assert_contains(&admin.hidden_fields("/executions/1"), "shown=failed");
    remedy(&site, 1, "cancel");
    admin
        .submit("/executions/1", "do=retry&execution=1&shown=failed")
        .is(412);
    assert_eq!(states(&site), "failed: cancelled skipped skipped");

    let one_batch = json!({ "batches": [batch(&["d"])] });
    gateway.post("/event-groups", one_batch.clone()).is(201);
    assert_contains(&admin.hidden_fields("/executions/2"), "shown=1");
    gateway.post("/event-groups/2/batches", one_batch).is(201);
    admin.submit("/executions/2", "do=dispatch&shown=1").is(412);
    admin.submit("/executions/2", "do=discard&shown=1").is(412);
    admin.submit("/executions/2", "do=dispatch&shown=2").is(303);
}

#[test]
fn a_manager_stays_while_a_group_has_work_left_for_it() {
    let site = after_a_failure();
    let admin = site.user("admin");

    for execution in 1..=3 {
        let refusal = admin.delete("/managers/m").refused(409, "in-use");
        assert_contains(refusal["detail"].as_str().unwrap(), "event group 1");
        remedy(&site, execution, "cancel");
    }

    assert!(admin.delete("/managers/m").status < 300);
    admin
        .call("/executions/1/retry")
        .refused(409, "manager-removed");
}

#[test]
fn a_group_that_has_already_lost_its_manager_can_be_ended() {
    let site = after_a_failure();
    site.database.run("UPDATE batches SET manager = 'removed'");

    remedy(&site, 1, "bypass");
    assert_eq!(states(&site), "failed: bypassed skipped skipped");

    remedy(&site, 2, "cancel");
    remedy(&site, 3, "cancel");
    assert_eq!(states(&site), "finished: bypassed cancelled cancelled");
}

#[test]
fn a_retry_revives_nothing_behind_a_later_failure() {
    let site = site_with_manager(json!({ "on_failure": "skip" }));
    start_failing(&site, "b");
    dispatch(&site.user("gateway"), batch(&["a", "b", "c"]));
    remedy(&site, 1, "cancel");

    remedy(&site, 1, "retry");

    assert_eq!(states(&site), "failed: finished failed skipped");
}

#[test]
fn a_database_error_is_not_taken_for_a_refusal() {
    let site = after_a_failure();
    let lead = Caller::with_token(&site.token("lead-1"));
    let lead_may_remedy = || {
        let reading = site.engine.read(&lead, |cx| allows_remedies(cx, Id(2)));
        site.runtime.block_on(reading)
    };
    assert!(!lead_may_remedy().unwrap());

    site.database
        .run("ALTER TABLE items RENAME TO hidden_items");
    let outcome = lead_may_remedy();
    site.database
        .run("ALTER TABLE hidden_items RENAME TO items");

    assert!(outcome.is_err());
}
