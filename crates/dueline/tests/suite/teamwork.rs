//! Notes on items, and handing an item over to a colleague.

use serde_json::{Value, json};

use crate::support::{Reply, Site, assert_has, at, at_once, column};

fn add_note(site: &Site, user: &str, item: &Value, text: &str) -> Reply {
    site.user(user)
        .post(&at(item, "/notes"), json!({ "text": text }))
}

fn notes(site: &Site, item: &Value) -> Vec<String> {
    column(&site.user("gateway").get(&at(item, "/notes")).ok(), "text")
}

#[test]
fn anyone_adds_a_note_without_holding_or_changing_the_item() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    site.user("clerk-1").call(&at(&item, "/claim")).ok();

    assert_has!(add_note(&site, "clerk-2", &item, "She rang").is(201), {
        "author": "clerk-2", "text": "She rang", "item": item["id"],
    });
    assert_has!(site.reread(&item), { "version": item["version"], "holder": "clerk-1" });
    add_note(&site, "clerk-2", &item, " ").invalid(&["text"]);
    add_note(&site, "clerk-2", &item, &"x".repeat(100_000)).invalid(&["text"]);

    site.user("clerk-1").call(&at(&item, "/complete")).ok();
    site.step_housekeeping();
    add_note(&site, "lead-1", &item, "Paid since").is(201);
    assert_eq!(notes(&site, &item), ["She rang", "Paid since"]);
    assert_eq!(
        site.events(&item),
        ["created", "claimed", "noted", "completed", "noted"]
    );
}

#[test]
fn a_note_that_is_sent_twice_with_one_key_is_added_once() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let clerk = site.user("clerk-1").with("Idempotency-Key", "k");

    let added = at_once(&[1, 2], |_| {
        clerk
            .post(&at(&item, "/notes"), json!({ "text": "n" }))
            .is(201)
    });
    assert_eq!(added[0], added[1]);
    assert_eq!(notes(&site, &item), ["n"]);
}

#[test]
fn notes_follow_the_work_and_make_nobody_a_maker() {
    let site = Site::new();
    let fields = json!({ "action": "credit-open", "amount": "20000", "currency": "EUR" });
    let item = site.item("t", fields);
    add_note(&site, "lead-1", &item, "On the work").is(201);
    let release = site.work("clerk-1", &item, json!({}))["release"].take();

    let signature = site.step_of(&release);
    add_note(&site, "lead-1", &signature, "On the signature").is(201);
    site.user("lead-2")
        .post(&at(&signature, "/return"), json!({ "reason": "r" }))
        .ok();

    let correction = site.step_of(&release);
    for step in [&item, &signature, &correction] {
        assert_eq!(notes(&site, step), ["On the work", "On the signature"]);
    }
    site.work("clerk-1", &correction, json!({}));
    assert_has!(site.sign("lead-1", &release).ok()["release"], { "state": "released" });
}

#[test]
fn an_item_has_at_most_500_notes() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    at_once(&[1, 2, 3, 4], |_| {
        for _ in 0..125 {
            add_note(&site, "clerk-1", &item, "n").is(201);
        }
    });
    add_note(&site, "clerk-1", &item, "n").refused(409, "too-many-notes");
}

#[test]
fn a_clerk_hands_their_own_item_to_an_eligible_colleague() {
    let site = Site::new();
    let item = site.item("t", json!({ "action": "enquiry", "assignee": "clerk-1" }));
    let hand_over = |by: &str, to: &str| {
        let body = json!({ "to": to, "note": "You know them" });
        site.user(by).post(&at(&item, "/hand-over"), body)
    };

    hand_over("clerk-2", "lead-1").refused(403, "not-yours");
    hand_over("clerk-1", "lead-2").refused(422, "not-eligible");
    hand_over("clerk-1", "clerk-1").invalid(&["to"]);
    hand_over("clerk-1", "nobody").is(422);

    site.user("clerk-1").call(&at(&item, "/claim")).ok();
    assert_has!(hand_over("clerk-1", "clerk-2").ok(), {
        "assignee": "clerk-2", "holder": null, "state": "open",
    });
    site.balance();
    assert_has!(site.reread(&item), { "assignee": "clerk-2" });
    assert_eq!(notes(&site, &item), ["You know them"]);
}

#[test]
fn only_colleagues_who_are_eligible_and_present_are_offered() {
    let site = Site::new();
    let item = site.item("t", json!({ "action": "enquiry", "assignee": "clerk-1" }));
    site.item("load", json!({ "assignee": "lead-1", "takes": "1h" }));
    let clerk = site.user("clerk-1");
    let colleagues = || clerk.get(&at(&item, "/colleagues")).ok();

    assert_eq!(column(&colleagues(), "user"), ["lead-1", "clerk-2"]);
    assert_eq!(column(&colleagues(), "free_seconds"), ["21600", "8640"]);

    let absence = json!({ "user": "clerk-2", "from": "2027-02-01", "until": "2027-02-02" });
    site.user("lead-1").post("/absences", absence).is(201);
    assert_eq!(column(&colleagues(), "user"), ["lead-1"]);
    clerk
        .post(&at(&item, "/hand-over"), json!({ "to": "clerk-2" }))
        .refused(422, "absent");
}

#[test]
fn a_hand_over_neither_makes_nor_unmakes_a_maker() {
    let site = Site::new();
    let fields = json!({
        "action": "credit-open", "amount": "20000", "currency": "EUR", "assignee": "lead-1",
    });
    let item = site.item("t", fields);
    let hand_over = |by: &str, to: &str| {
        site.user(by)
            .post(&at(&item, "/hand-over"), json!({ "to": to }))
            .ok()
    };

    // The first lead only passes it on, and the second works on it.
    hand_over("lead-1", "lead-2");
    site.user("lead-2").call(&at(&item, "/claim")).ok();
    site.user("lead-2").call(&at(&item, "/pause")).ok();
    hand_over("lead-2", "clerk-1");
    let release = site.work("clerk-1", &item, json!({}))["release"].take();

    site.sign("lead-2", &release).refused(403, "not-eligible");
    site.sign("lead-1", &release).ok();
}
