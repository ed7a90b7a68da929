//! Remedies keep a batch in order, and a group ends as finished only when nothing of it is left.

use serde_json::json;

use super::{file, site, start, states};
use crate::support::Site;

/// Returns a site where `a` has failed, and `b` and `c` were skipped. The cause of the failure is gone.
fn after_a_failure() -> Site {
    let site = site(json!({ "on_failure": "skip" }));
    file(&site, "fail-a", Some(json!(1)));
    start(&site, &["a", "b", "c"]);
    file(&site, "fail-a", None);
    site
}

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

    let refused = gateway
        .call("/executions/2/retry")
        .refused(409, "out-of-order");
    assert!(
        refused["detail"]
            .as_str()
            .unwrap()
            .contains("execution 1 (a)"),
        "{refused}"
    );
    gateway
        .post(
            "/executions/3/put-off",
            json!({ "until": "2027-02-01T09:00:00Z" }),
        )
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
    for (next, seen) in [(1, "a\na\nb\nc\n"), (2, "a\nb\nc\n")] {
        let site = after_a_failure();
        remedy(&site, 1, "cancel");
        assert_eq!(states(&site), "failed: cancelled skipped skipped");
        site.user("gateway")
            .call("/executions/3/retry")
            .refused(409, "out-of-order");

        remedy(&site, next, "retry");
        assert_eq!(site.read("seen"), seen);
        assert!(states(&site).starts_with("finished"));
    }
}

#[test]
fn a_manager_stays_while_a_group_has_work_left_for_it() {
    let site = after_a_failure();
    let admin = site.user("admin");
    for execution in 1..=3 {
        let refused = admin.delete("/managers/m").refused(409, "in-use");
        assert!(
            refused["detail"]
                .as_str()
                .unwrap()
                .contains("event group 1"),
            "{refused}"
        );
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
    let site = site(json!({ "on_failure": "skip" }));
    file(&site, "fail-b", Some(json!(1)));
    let group = json!({ "batches": [super::batch(&["a", "b", "c"])], "dispatch": true });
    site.user("gateway").post("/event-groups", group).is(201);
    remedy(&site, 1, "cancel");

    remedy(&site, 1, "retry");
    assert_eq!(states(&site), "failed: finished failed skipped");
}

#[test]
fn a_database_error_is_not_taken_for_a_refusal() {
    let site = after_a_failure();
    let lead = dueline_engine::Caller::with_token(&site.token("lead-1"));
    let ask = || {
        let asked = site.engine.read(&lead, |cx| {
            dueline_engine::dispatch::allows_remedies(cx, dueline_domain::Id(2))
        });
        site.runtime.block_on(asked)
    };
    assert!(!ask().unwrap());

    site.database
        .run("ALTER TABLE items RENAME TO hidden_items");
    let outcome = ask();
    site.database
        .run("ALTER TABLE hidden_items RENAME TO items");
    assert!(outcome.is_err());
}
