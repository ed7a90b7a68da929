//! Tests of who is told of what, in the API and in the pages.

mod digests;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, at_once, column},
};

fn inbox(site: &Site, user: &str) -> Value {
    site.user(user).get("/notifications").ok()
}

/// Returns the topics of a user's notifications, the latest first.
fn topics(site: &Site, user: &str) -> Vec<String> {
    column(&inbox(site, user), "topic")
}

fn choose(site: &Site, user: &str, preferences: Value) {
    site.user(user)
        .put("/notifications/preferences", preferences)
        .ok();
}

/// Creates an enquiry that only `lead-1` could do, and takes that action from them.
fn strand_an_enquiry(site: &Site) {
    site.revise("/users/lead-1", json!({ "actions": ["credit-open"] }));
    site.item(
        "Enquiry",
        json!({ "action": "enquiry", "team": "guarantees" }),
    );
}

#[test]
fn a_person_is_told_of_work_that_someone_gives_them_and_not_of_what_is_dealt_or_their_own_doing() {
    let site = Site::new();
    let item = site.item("Enquiry", json!({ "action": "enquiry" }));
    site.balance();
    let lead = site.user("lead-1");
    lead.post(&at(&item, "/assign"), json!({ "assignee": "lead-1" }))
        .ok();
    for user in ["clerk-1", "clerk-2", "lead-1"] {
        assert_has!(inbox(&site, user), { "data": [], "unread": 0 });
    }

    lead.post(&at(&item, "/hand-over"), json!({ "to": "clerk-1" }))
        .ok();
    let told = &inbox(&site, "clerk-1")["data"][0];
    assert_has!(told, { "topic": "handed", "item": item["id"], "text": "Enquiry", "by": "lead-1" });
    assert_has!(told, { "read": false, "settled": false });

    site.work("clerk-1", &item, json!({}));
    assert_has!(inbox(&site, "clerk-1")["data"][0], { "settled": true });
    site.balance();
    assert_has!(inbox(&site, "clerk-1"), { "unread": 0 });
}

#[test]
fn a_substitute_is_told_too_and_assigning_again_tells_nobody_again() {
    let site = Site::new();
    let absence = json!({ "from": "2027-02-01", "until": "2027-02-03", "substitute": "clerk-2" });
    site.user("clerk-1").post("/absences", absence).is(201);
    let item = site.item("Enquiry", json!({ "assignee": "clerk-1" }));
    let again = json!({ "assignee": "clerk-1", "urgent": true });
    site.user("lead-1").post(&at(&item, "/assign"), again).ok();

    assert_eq!(topics(&site, "clerk-1"), ["handed"]);
    assert_eq!(topics(&site, "clerk-2"), ["handed"]);
    let told = &inbox(&site, "clerk-2")["data"][0];
    assert_has!(told, { "absent_colleague": "clerk-1", "settled": false });
}

#[test]
fn a_maker_is_told_of_a_return_and_a_rejection_and_the_only_signer_of_the_signature() {
    let site = Site::new();
    let decide = |release: &Value, verdict: &str| {
        let path = at(&site.step_of(release), verdict);
        site.user("lead-1")
            .post(&path, json!({ "reason": "Wrong" }))
            .ok();
    };

    // Three people may sign the first, and only `lead-1` the second.
    decide(
        &site.credit_by("clerk-1", "20000 EUR", json!({})),
        "/return",
    );
    assert_eq!(topics(&site, "lead-1"), [""; 0]);
    let large = site.credit_by("clerk-1", "9000000 EUR", json!({}));
    site.step_forecaster();
    assert_eq!(
        topics(&site, "lead-1")
            .iter()
            .filter(|topic| *topic == "signature")
            .count(),
        1
    );

    decide(&large, "/reject");
    assert_eq!(topics(&site, "clerk-1"), ["rejected", "returned"]);
}

#[test]
fn a_signer_is_told_once_their_colleagues_are_away() {
    let site = Site::new();
    site.credit_by("clerk-1", "300000 EUR", json!({}));
    site.step_forecaster();
    assert_eq!(topics(&site, "lead-2"), [""; 0]);

    let today = json!({ "from": "2027-02-01", "until": "2027-02-01" });
    site.user("lead-1").post("/absences", today).is(201);
    site.step_forecaster();
    assert_eq!(topics(&site, "lead-2"), ["signature"]);
}

#[test]
fn a_person_is_told_when_a_wait_ends_unless_they_chose_otherwise() {
    let site = Site::new();
    choose(
        &site,
        "clerk-2",
        json!({ "wait_ended": false, "handed": false }),
    );
    for clerk in ["clerk-1", "clerk-2"] {
        let item = site.item("Enquiry", json!({ "assignee": clerk }));
        site.user(clerk).call(&at(&item, "/claim")).ok();
        let wait = json!({ "reason": "Asked", "until": "2027-02-01T11:00:00+01:00" });
        site.user(clerk).post(&at(&item, "/wait"), wait).ok();
    }

    site.pass("1h");
    site.balance();
    assert_eq!(topics(&site, "clerk-1"), ["wait-ended", "handed"]);
    assert_eq!(topics(&site, "clerk-2"), [""; 0]);
}

#[test]
fn leads_are_told_of_stranded_work_once_on_any_number_of_nodes_and_again_if_it_recurs() {
    let site = Site::new();
    strand_an_enquiry(&site);
    let engines = [site.engine.clone(), site.second_engine_if_shared()];
    for _ in 0..2 {
        at_once(&engines, |engine| {
            site.runtime.block_on(engine.step_balancer()).unwrap()
        });
        site.item(
            "Another",
            json!({ "action": "enquiry", "team": "guarantees" }),
        );
    }

    let text = "Answer an enquiry (1): no enabled clerk of Hamburg in the team Guarantees is \
                allowed the action Answer an enquiry.";
    for lead in ["lead-1", "lead-2"] {
        assert_eq!(column(&inbox(&site, lead), "text"), [text]);
    }
    assert_eq!(topics(&site, "clerk-1"), [""; 0]);

    site.revise("/users/lead-1", json!({ "actions": ["*"] }));
    site.balance();
    assert_has!(inbox(&site, "lead-2")["data"][0], { "settled": true });

    strand_an_enquiry(&site);
    site.balance();
    assert_eq!(topics(&site, "lead-2"), ["stranded", "stranded"]);
}

#[test]
fn a_lead_can_ask_the_admins_to_mend_what_needs_a_right_and_a_sunday_is_no_news() {
    let site = Site::new();
    site.pass("144h");
    site.item("On a Sunday", json!({ "action": "enquiry" }));
    site.balance();
    assert_has!(site.user("lead-1").get("/board").ok(), { "stuck": [] });

    site.pass("24h");
    for user in ["clerk-1", "clerk-2", "lead-1"] {
        site.revise(&format!("/users/{user}"), json!({ "actions": [] }));
    }
    site.balance();
    let lead = site.user("lead-1");
    let stuck = &lead.get("/board").ok()["stuck"][0];
    assert_has!(stuck, { "remedy": "rights" });

    let mended = lead
        .post("/board/mend", json!({ "group": stuck["group"] }))
        .ok();
    assert_has!(mended, { "freed": 0, "asked": ["admin"] });
    assert_has!(inbox(&site, "admin")["data"][0], { "topic": "stranded", "by": "lead-1" });
}

#[test]
fn a_long_absence_is_no_news_again_after_the_weekend() {
    let site = Site::new();
    let two_weeks = json!({ "from": "2027-02-01", "until": "2027-02-12" });
    site.user("lead-1").post("/absences", two_weeks).is(201);
    site.item(
        "Patient",
        json!({ "team": "guarantees", "due_at": "2027-03-01T12:00:00+01:00" }),
    );

    for until_then in ["0h", "120h", "48h"] {
        site.pass(until_then);
        site.balance();
        assert_eq!(topics(&site, "lead-2"), ["stranded"]);
    }
}

#[test]
fn leads_are_told_once_of_work_that_will_be_late_while_it_is_not_yet_due() {
    let site = Site::new();
    let too_long = json!({ "takes": "4h", "due_at": "2027-02-01T12:00:00+01:00" });
    let item = site.item("Too long", too_long);
    site.item("Overdue", json!({ "due_at": "2027-02-01T09:00:00+01:00" }));
    site.item("In time", json!({}));

    let engines = [site.engine.clone(), site.second_engine_if_shared()];
    for _ in 0..2 {
        at_once(&engines, |engine| {
            site.runtime.block_on(engine.step_forecaster()).unwrap()
        });
    }
    assert_eq!(topics(&site, "lead-1"), ["late"]);
    assert_has!(inbox(&site, "lead-2")["data"][0], { "item": item["id"] });
    assert_eq!(topics(&site, "clerk-1"), [""; 0]);
}

#[test]
fn a_lead_who_asks_gets_one_summary_each_working_morning() {
    let site = Site::new();
    choose(&site, "lead-2", json!({ "summary": true, "late": false }));
    site.item("Overdue", json!({ "due_at": "2027-02-01T09:00:00+01:00" }));
    let absence = json!({ "from": "2027-02-02", "until": "2027-02-02" });
    site.user("clerk-1").post("/absences", absence).is(201);

    // The loop runs twice on Monday, and on Tuesday at 8:00 and at 9:00.
    for (pause, summaries) in [("0h", 1), ("1h", 1), ("21h", 1), ("1h", 2)] {
        site.pass(pause);
        site.step_forecaster();
        assert_eq!(topics(&site, "lead-2").len(), summaries);
    }

    let text = "Hamburg: 1 open, 1 overdue, 0 more that will be late, 0 that nobody can take. \
                Absent: clerk-1.";
    assert_has!(inbox(&site, "lead-2")["data"][0], { "topic": "summary", "text": text });
    assert_eq!(topics(&site, "lead-1"), [""; 0]);
}

#[test]
fn nobody_is_told_of_an_entity_that_is_not_theirs_or_no_longer_is() {
    let site = Site::new();
    let in_cairo = json!({
        "kind": "incoming",
        "title": "Secret",
        "assignee": "clerk-1",
        "takes": "4h",
        "due_at": "2027-02-01T12:00:00+01:00",
    });
    site.user("gateway")
        .in_entity("cairo")
        .post("/items", in_cairo)
        .is(201);
    site.step_forecaster();
    assert_eq!(topics(&site, "lead-1"), ["late"]);
    assert_eq!(topics(&site, "lead-2"), [""; 0]);

    assert_has!(inbox(&site, "clerk-1"), { "unread": 1 });
    site.revise("/users/clerk-1", json!({ "entities": ["hamburg"] }));
    assert_has!(inbox(&site, "clerk-1"), { "data": [], "unread": 0 });
}

#[test]
fn reading_marks_only_what_was_seen_and_old_notifications_are_deleted() {
    let site = Site::new();
    site.items(2, json!({ "assignee": "clerk-1" }));
    site.items(1, json!({ "assignee": "clerk-2" }));
    let latest_seen = inbox(&site, "clerk-1")["data"][0]["id"].clone();
    site.item("<b>Newer</b>", json!({ "assignee": "clerk-1" }));

    let browser = Browser::sign_in(&site, "clerk-1");
    assert_contains(&browser.words("/work"), "Notifications 3");
    assert_contains(&browser.get("/notifications").text, "&lt;b&gt;Newer");

    let clerk = site.user("clerk-1");
    let reply = clerk.post("/notifications/read", json!({ "until": latest_seen }));
    assert_eq!(reply.status, 204);
    assert_eq!(
        column(&clerk.get("/notifications?unread=true").ok(), "text"),
        ["<b>Newer</b>"]
    );
    assert_has!(inbox(&site, "clerk-2"), { "unread": 1 });

    site.pass("721h");
    site.step_housekeeping();
    assert_has!(inbox(&site, "clerk-1"), { "data": [] });
}

#[test]
fn a_mail_address_is_checked_and_can_be_imported() {
    let site = Site::new();
    site.change_field("/users/clerk-1", "email", "Ann <ann@bank.example>")
        .invalid(&["email"]);

    let admin = site.user("admin");
    let file = "user,E-Mail\nclerk-1,ann@bank.example\n";
    assert!(admin.upload("/imports/users", file).status < 300);
    assert_has!(admin.get("/users/clerk-1").ok(), { "email": "ann@bank.example" });
}
