//! Claiming, pausing and completing items, and how a claim ends.

use serde_json::json;

use crate::support::{Client, Site, assert_has, at, column, id_of};

#[test]
fn only_the_holder_keeps_pauses_or_completes() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let holder = site.user("clerk-1");
    let other = site.user("clerk-2");
    let claimed = holder.call(&at(&item, "/claim")).ok();

    // Claiming it again keeps the first claim.
    site.pass("5m");
    assert_has!(holder.call(&at(&item, "/claim")).ok(), {
        "state": "held", "held_at": claimed["held_at"], "worked_seconds": 300,
    });

    for verb in ["/claim", "/heartbeat", "/pause", "/complete", "/unclaim"] {
        other.call(&at(&item, verb)).refused(409, "held");
    }
    site.user("lead-1")
        .post(&at(&item, "/assign"), json!({ "assignee": "clerk-2" }))
        .refused(409, "held");

    let complete = at(&item, "/complete");
    let completed = holder.post(&complete, json!({ "outcome": "paid" })).ok();
    assert_has!(completed, { "state": "done", "outcome": "paid", "holder": null });
    holder.call(&complete).refused(409, "finished");
    assert_eq!(site.events(&item), ["created", "claimed", "completed"]);
}

#[test]
fn a_former_holder_cannot_complete() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let former = site.user("clerk-1");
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
    let item = site.item("t", json!({}));
    let clerk = site.user("clerk-2");
    clerk.call("/items/next").ok();
    site.pass("10m");

    let draft = json!({ "data": { "page": 2 }, "note": "Phoned" });
    let paused = clerk.post(&at(&item, "/pause"), draft).ok();

    assert_has!(paused, {
        "state": "open", "paused": true, "kind": "incoming",
        "assignment": "manual", "assignee": "clerk-2",
    });
    let listed = clerk.get("/worklist?kind=paused").ok();
    assert_eq!(column(&listed, "title"), ["t"]);
    site.user("clerk-1")
        .call(&at(&item, "/claim"))
        .refused(409, "assigned");

    // The hour of the pause doesn't count as work.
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
    let clerk = site.user("clerk-1");
    clerk.call("/items/next").ok();
    let complete = |follow_ups| {
        let completion = json!({ "amount": "5", "currency": "USD", "follow_ups": follow_ups });
        clerk.post(&at(&item, "/complete"), completion)
    };
    let good = json!({ "kind": "generated", "title": "next" });
    let untitled = json!({ "kind": "diary" });

    complete(json!([good, untitled])).invalid(&["follow_ups[1].title"]);
    assert_has!(site.reread(&item), { "state": "held", "amount": null });

    assert_has!(complete(json!([good])).ok(), { "state": "done", "base_amount": "4.5" });
    let in_cairo = clerk.in_entity("cairo").get("/items").ok();
    assert_eq!(column(&in_cairo, "title"), ["next"]);
}

#[test]
fn the_balancer_frees_a_claim_without_heartbeats_and_one_whose_token_is_revoked() {
    let site = Site::new();
    let item = site.item("t", json!({ "takes": "10m" }));
    let clerk = site.user("clerk-1");

    // This claim lasts for 40 minutes after its latest heartbeat.
    clerk.call("/items/next").ok();
    site.pass("39m");
    clerk.call(&at(&item, "/heartbeat")).ok();
    site.pass("39m");
    assert_has!(site.balance(), { "holds_freed": 0 });
    site.pass("1m");
    assert_has!(site.balance(), { "holds_freed": 1 });

    clerk.call("/items/next").ok();
    let tokens = clerk.get("/tokens").ok();
    let own_token = id_of(&tokens["data"][0]);
    clerk.delete(&format!("/tokens/{own_token}")).is(204);
    assert_has!(site.balance(), { "holds_freed": 1 });
    assert_has!(site.reread(&item), { "state": "open", "holder": null });
}

#[test]
fn a_host_works_for_a_clerk_only_with_a_grant_and_under_the_clerks_rights() {
    let site = Site::new();
    let enquiry = site.item("e", json!({ "action": "enquiry" }));
    let credit = site.item("c", json!({ "action": "credit-open" }));
    site.user("gateway")
        .with("Dueline-On-Behalf-Of", "lead-2")
        .call("/items/next")
        .refused(403, "not-granted");

    let with_grant = json!({ "user": "gateway", "grants": ["on-behalf"] });
    let token = site.user("admin").post("/tokens", with_grant).is(201);
    let host = Client::api(&site.url, token["token"].as_str().unwrap())
        .with("Dueline-On-Behalf-Of", "lead-2");

    // The person isn't allowed enquiries, and the grant covers only a clerk's work on items.
    host.call(&at(&enquiry, "/claim"))
        .refused(403, "not-eligible");
    host.call(&at(&enquiry, "/cancel"))
        .refused(403, "not-granted");
    let absence = json!({ "from": "2027-02-02", "until": "2027-02-02" });
    host.post("/absences", absence).refused(403, "not-granted");

    assert_has!(host.call("/items/next").ok(), { "id": credit["id"], "holder": "lead-2" });
    host.call(&at(&credit, "/pause")).ok();
    let history = site.user("gateway").get(&at(&credit, "/history")).ok();
    assert_has!(history["data"][2], {
        "event": "paused", "actor": "lead-2", "via": "gateway", "credential": token["id"],
    });
}
