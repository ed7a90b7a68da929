use serde_json::json;

use crate::support::{Client, Site, assert_has, at, column};

#[test]
fn only_the_holder_keeps_pauses_or_completes() {
    let site = Site::new();
    let (item, holder, other) = (
        site.item("t", json!({})),
        site.user("clerk-1"),
        site.user("clerk-2"),
    );
    let held = holder.call(&at(&item, "/claim")).ok();
    site.pass("5m");
    assert_has!(holder.call(&at(&item, "/claim")).ok(), {
        "state": "held", "held_at": held["held_at"], "worked_seconds": 300,
    });
    for verb in ["/claim", "/heartbeat", "/pause", "/complete", "/unclaim"] {
        other.call(&at(&item, verb)).refused(409, "held");
    }
    site.user("lead-1")
        .post(&at(&item, "/assign"), json!({ "assignee": "clerk-2" }))
        .refused(409, "held");
    assert_has!(holder.post(&at(&item, "/complete"), json!({ "outcome": "paid" })).ok(), {
        "state": "done", "outcome": "paid", "holder": null,
    });
    holder
        .call(&at(&item, "/complete"))
        .refused(409, "finished");
    assert_eq!(site.events(&item), ["created", "claimed", "completed"]);
}

#[test]
fn a_former_holder_cannot_complete() {
    let site = Site::new();
    let (item, former) = (site.item("t", json!({})), site.user("clerk-1"));
    former.call(&at(&item, "/claim")).ok();
    site.user("lead-1").call(&at(&item, "/unclaim")).ok();
    former
        .call(&at(&item, "/complete"))
        .refused(409, "not-held");
    site.user("clerk-2").call(&at(&item, "/claim")).ok();
    former.call(&at(&item, "/complete")).refused(409, "held");
    assert_has!(site.reread(&item), { "state": "held", "holder": "clerk-2" });
    assert_eq!(
        site.events(&item),
        ["created", "claimed", "hold-broken", "claimed"]
    );
}

#[test]
fn a_paused_item_keeps_its_draft_and_its_person() {
    let site = Site::new();
    let (item, clerk) = (site.item("t", json!({})), site.user("clerk-2"));
    clerk.call("/items/next").ok();
    site.pass("10m");
    let paused = clerk
        .post(
            &at(&item, "/pause"),
            json!({ "data": { "page": 2 }, "note": "Phoned" }),
        )
        .ok();
    assert_has!(paused, {
        "state": "open", "paused": true, "kind": "incoming", "assignment": "manual", "assignee": "clerk-2",
    });
    assert_eq!(
        column(&clerk.get("/worklist?kind=paused").ok(), "title"),
        ["t"]
    );
    site.user("clerk-1")
        .call(&at(&item, "/claim"))
        .refused(409, "assigned");
    site.pass("1h");
    assert_has!(clerk.call("/items/next").ok(), { "paused": false, "data": { "page": 2 } });
    site.pass("5m");
    assert_has!(clerk.call(&at(&item, "/complete")).ok(), { "worked_seconds": 900 });
}

#[test]
fn follow_ups_come_with_the_completion_or_not_at_all() {
    let site = Site::new();
    let item = site
        .user("gateway")
        .in_entity("cairo")
        .post("/items", json!({ "kind": "incoming", "title": "t" }))
        .is(201);
    let (clerk, good) = (
        site.user("clerk-1"),
        json!({ "kind": "generated", "title": "next" }),
    );
    clerk.call("/items/next").ok();
    let complete = |follow_ups| {
        clerk.post(
            &at(&item, "/complete"),
            json!({ "amount": "5", "currency": "USD", "follow_ups": follow_ups }),
        )
    };
    complete(json!([good, { "kind": "diary" }])).invalid(&["follow_ups[1].title"]);
    assert_has!(site.reread(&item), { "state": "held", "amount": null });
    assert_has!(complete(json!([good])).ok(), { "state": "done", "base_amount": "4.5" });
    assert_eq!(
        column(&clerk.in_entity("cairo").get("/items").ok(), "title"),
        ["next"]
    );
}

#[test]
fn the_manager_frees_a_silent_hold_and_one_whose_token_is_revoked() {
    let site = Site::new();
    let (item, clerk) = (
        site.item("t", json!({ "takes": "10m" })),
        site.user("clerk-1"),
    );
    clerk.call("/items/next").ok();
    site.pass("39m");
    clerk.call(&at(&item, "/heartbeat")).ok();
    site.pass("39m");
    assert_has!(site.balance(), { "holds_freed": 0 });
    site.pass("1m");
    assert_has!(site.balance(), { "holds_freed": 1 });

    clerk.call("/items/next").ok();
    clerk
        .delete(&format!(
            "/tokens/{}",
            column(&clerk.get("/tokens").ok(), "id")[0]
        ))
        .is(204);
    assert_has!(site.balance(), { "holds_freed": 1 });
    assert_has!(site.reread(&item), { "state": "open", "holder": null });
}

#[test]
fn a_host_works_for_a_clerk_only_with_a_grant_and_under_the_clerks_rights() {
    let site = Site::new();
    let (enquiry, credit) = (
        site.item("e", json!({ "action": "enquiry" })),
        site.item("c", json!({ "action": "credit-open" })),
    );
    site.user("gateway")
        .with("Dueline-On-Behalf-Of", "lead-2")
        .call("/items/next")
        .refused(403, "not-granted");
    let token = site
        .user("admin")
        .post(
            "/tokens",
            json!({ "user": "gateway", "grants": ["on-behalf"] }),
        )
        .is(201);
    let host = Client::api(&site.url, token["token"].as_str().unwrap())
        .with("Dueline-On-Behalf-Of", "lead-2");

    host.call(&at(&enquiry, "/claim"))
        .refused(403, "not-eligible");
    host.call(&at(&enquiry, "/cancel"))
        .refused(403, "not-granted");
    host.post(
        "/absences",
        json!({ "from": "2027-02-02", "until": "2027-02-02" }),
    )
    .refused(403, "not-granted");
    assert_has!(host.call("/items/next").ok(), { "id": credit["id"], "holder": "lead-2" });
    host.call(&at(&credit, "/pause")).ok();
    let history = site.user("gateway").get(&at(&credit, "/history")).ok();
    assert_has!(history["data"][2], {
        "event": "paused", "actor": "lead-2", "via": "gateway", "credential": token["id"],
    });
}
