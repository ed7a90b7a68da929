//! Correcting an item that one has entered, and moving deadlines.

use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, with_fields};

#[track_caller]
fn register(site: &Site, clerk: &str, fields: Value) -> Value {
    let new_item = with_fields(json!({ "kind": "registered", "title": "t" }), &fields);
    site.user(clerk).post("/items", new_item).is(201)
}

#[test]
fn a_clerk_corrects_and_cancels_only_their_own_entry() {
    let site = Site::new();
    let own = register(&site, "clerk-1", json!({ "sla": "gold" }));
    let hosts = site.item("t", json!({}));
    let clerk = site.user("clerk-1");

    let correction = json!({ "title": "Right", "received_at": "2027-01-29T15:00:00Z" });
    assert_has!(clerk.patch(&at(&own, ""), correction.clone()).ok(), {
        "title": "Right", "due_at": "2027-02-01T09:00:00Z",
    });
    clerk
        .patch(&at(&own, ""), json!({ "kind": "incoming" }))
        .is(403);

    for (user, item) in [("clerk-2", &own), ("clerk-1", &hosts)] {
        site.user(user)
            .patch(&at(item, ""), correction.clone())
            .is(403);
        site.user(user).call(&at(item, "/cancel")).is(403);
    }

    site.user("clerk-2").call(&at(&own, "/claim")).ok();
    clerk.call(&at(&own, "/cancel")).refused(409, "held");
    site.user("clerk-2").call(&at(&own, "/unclaim")).ok();
    assert_has!(clerk.call(&at(&own, "/cancel")).ok(), { "state": "cancelled" });
}

#[test]
fn correcting_an_amount_avoids_no_signature() {
    let site = Site::new();
    let fields = json!({ "action": "credit-open", "amount": "20000", "currency": "EUR" });
    let item = register(&site, "clerk-2", fields);
    site.user("clerk-2")
        .patch(&at(&item, ""), json!({ "amount": "5" }))
        .ok();

    let release = site.work("clerk-1", &item, json!({}))["release"].take();
    assert_has!(release, { "levels": ["C"] });
    site.sign("clerk-2", &release).refused(403, "not-eligible");
}

#[test]
fn a_lead_moves_a_deadline_and_reports_can_count_against_the_original() {
    let site = Site::new();
    let item = register(&site, "clerk-1", json!({ "sla": "gold" }));
    let lead = site.user("lead-1");
    let path = at(&item, "/deadline");
    let later = json!({ "due_at": "2027-02-01T15:00:00Z", "reason": "Agreed" });

    site.user("clerk-1").post(&path, later.clone()).is(403);
    lead.post(&path, json!({ "due_at": null, "reason": "" }))
        .invalid(&["reason"]);
    assert_has!(lead.post(&path, later.clone()).ok(), {
        "due_at": "2027-02-01T15:00:00Z", "original_due_at": item["due_at"], "deadline_moved": true,
    });
    site.user("clerk-1")
        .patch(&at(&item, ""), json!({ "due_at": "2027-03-01T15:00:00Z" }))
        .refused(409, "deadline-moved");

    let restored = lead
        .post(&path, json!({ "due_at": null, "reason": "A mistake" }))
        .ok();
    assert_has!(restored, { "due_at": item["due_at"], "deadline_moved": false });

    lead.post(&path, later).ok();
    site.pass("3h");
    site.work("clerk-1", &item, json!({}));
    for _ in ["before it is archived", "afterwards"] {
        assert_has!(lead.get("/report").ok()["total"], { "done": 1, "late": 0 });
        assert_has!(lead.get("/report?deadline=original").ok()["total"], { "late": 1 });
        site.step_housekeeping();
    }
}

#[test]
fn a_diary_entrys_own_deadline_moves_with_it() {
    let site = Site::new();
    let fields = json!({
        "kind": "diary", "not_before": "2027-02-03", "due_at": "2027-02-04T11:00:00Z",
    });
    let entry = register(&site, "clerk-1", fields);

    // It opens on a Friday then, so the next working day is the Monday.
    let to_friday = json!({ "not_before": "2027-02-12" });
    let moved = site.user("clerk-2").patch(&at(&entry, ""), to_friday).ok();
    assert_has!(moved, { "due_at": "2027-02-15T11:00:00Z" });
}

#[test]
fn a_clerk_undoes_neither_a_leads_deadline_nor_a_wait() {
    let site = Site::new();
    let lead = site.user("lead-1");
    let postpone = |item: &Value| {
        let patch = json!({ "not_before": "2027-03-01" });
        site.user("clerk-1").patch(&at(item, ""), patch)
    };

    let entry = register(&site, "clerk-2", json!({ "not_before": "2027-02-03" }));
    let later = json!({ "due_at": "2027-02-10T12:00:00Z", "reason": "r" });
    lead.post(&at(&entry, "/deadline"), later).ok();
    postpone(&entry).refused(409, "deadline-moved");

    let own = register(&site, "clerk-1", json!({}));
    lead.post(&at(&own, "/wait"), json!({ "reason": "r" })).ok();
    postpone(&own).refused(409, "waiting");
}

#[test]
fn a_clerk_cannot_shed_signatures_by_changing_the_action_and_cancelling() {
    let site = Site::new();
    let fields = json!({
        "subject": { "type": "credit", "id": "1" },
        "action": "credit-open", "amount": "600000", "currency": "EUR",
    });
    let item = register(&site, "clerk-1", fields);
    let clerk = site.user("clerk-1");

    clerk
        .patch(&at(&item, ""), json!({ "action": "enquiry" }))
        .ok();
    clerk
        .call(&at(&item, "/cancel"))
        .refused(403, "role-required");
}
