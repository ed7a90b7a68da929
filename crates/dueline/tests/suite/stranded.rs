//! Tests of the rule that every open item can be taken by someone who is at work in time, or else
//! is counted on the Board.
//!
//! The clock starts on Monday, 1 February, at 10:00 in Hamburg. Only `clerk-1`, `clerk-2` and
//! `lead-1` may answer enquiries, and only `lead-1` is in the team `guarantees`.

mod previews;
mod random_changes;

use serde_json::{Value, json};

use crate::support::{Site, assert_contains, assert_has, at, column, with_fields};

const TUESDAY_NOON: &str = "2027-02-02T12:00:00+01:00";
const NEXT_MONTH: &str = "2027-03-01T12:00:00+01:00";

fn enquiry(site: &Site, due_at: &str, fields: Value) -> Value {
    let enquiry = json!({ "action": "enquiry", "due_at": due_at });
    site.item("Enquiry", with_fields(enquiry, &fields))
}

fn enquiry_of_clerk(site: &Site, due_at: &str) -> Value {
    enquiry(site, due_at, json!({ "assignee": "clerk-1" }))
}

fn assign(site: &Site, item: &Value, request: Value) -> Value {
    site.user("lead-1").post(&at(item, "/assign"), request).ok()
}

/// Records an absence from Monday to Wednesday, unless `fields` has other times.
fn record_absence(site: &Site, user: &str, fields: Value) -> Value {
    let absence = json!({ "user": user, "from": "2027-02-01", "until": "2027-02-03" });
    let absence = with_fields(absence, &fields);
    site.user("lead-1").post("/absences", absence).is(201)
}

/// Runs the balancer, and returns what the Board then shows as stuck.
fn stuck_after_balancing(site: &Site) -> Vec<Value> {
    site.balance();
    let board = site.user("lead-1").get("/board").ok();
    board["stuck"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_reached_a_colleague(site: &Site, item: &Value) {
    let item = site.reread(item);
    let colleagues = [json!("clerk-2"), json!("lead-1")];
    assert!(colleagues.contains(&item["assignee"]), "{item}");
}

#[test]
fn work_goes_back_to_be_dealt_when_its_person_can_never_do_it_again() {
    let losses = [
        json!({ "enabled": false }),
        json!({ "actions": ["credit-open"] }),
        json!({ "entities": ["cairo"] }),
        json!({ "roles": ["auditor"] }),
    ];
    for loss in losses {
        let site = Site::new();
        let clerk = site.user("clerk-1");
        let [manual, pinned, paused, held, waiting] =
            [(); 5].map(|()| enquiry_of_clerk(&site, NEXT_MONTH));
        let later = json!({ "assignee": "clerk-1", "not_before": "2027-02-15" });
        let scheduled = enquiry(&site, NEXT_MONTH, later);

        let pin = json!({ "assignee": "clerk-1", "urgent": true, "priority": 2, "position": 7 });
        assign(&site, &pinned, pin);
        for item in [&paused, &held, &waiting] {
            clerk.call(&at(item, "/claim")).ok();
        }
        let note = json!({ "note": "Half done" });
        clerk.post(&at(&paused, "/pause"), note).ok();
        let reason = json!({ "reason": "Asked the customer" });
        clerk.post(&at(&waiting, "/wait"), reason).ok();

        site.revise("/users/clerk-1", loss);
        assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);

        for item in [&manual, &pinned, &paused, &held] {
            assert_reached_a_colleague(&site, item);
        }
        assert_has!(site.reread(&pinned), { "priority": 2, "position": 7 });
        let notes = site.user("lead-1").get(&at(&paused, "/notes")).ok();
        assert_eq!(column(&notes, "text"), ["Half done"]);

        // These two are dealt when they come back, or open.
        assert_has!(site.reread(&waiting), { "assignee": null });
        assert_has!(site.reread(&scheduled), { "assignee": null, "state": "scheduled" });
        assert_has!(site.balance(), { "dealt": 0, "moved": 0 });
    }
}

#[test]
fn an_absent_person_keeps_only_what_can_wait_for_their_return() {
    let site = Site::new();
    let pressing = enquiry_of_clerk(&site, TUESDAY_NOON);
    let patient = enquiry_of_clerk(&site, NEXT_MONTH);
    record_absence(&site, "clerk-1", json!({}));

    let plan = site.user("lead-1").call("/balance?dry_run=true").ok();
    assert_eq!(
        column(&plan["moves"], "item"),
        column(&json!([pressing]), "id")
    );

    assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);
    assert_reached_a_colleague(&site, &pressing);
    assert_has!(site.reread(&patient), { "assignee": "clerk-1", "assignment": "manual" });
}

#[test]
fn a_substitute_keeps_only_the_work_that_they_may_do_and_are_there_for() {
    let site = Site::new();
    let enquiry = enquiry_of_clerk(&site, TUESDAY_NOON);
    let fields = json!({ "action": "credit-open", "assignee": "clerk-1", "due_at": TUESDAY_NOON });
    let credit = site.item("Credit", fields);
    record_absence(&site, "clerk-1", json!({ "substitute": "lead-2" }));

    assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);
    assert_reached_a_colleague(&site, &enquiry);
    assert_has!(site.reread(&credit), { "assignee": "clerk-1" });

    record_absence(&site, "lead-2", json!({}));
    site.balance();
    assert_reached_a_colleague(&site, &credit);
}

#[test]
fn what_an_absent_person_alone_can_do_is_counted_until_a_colleague_can() {
    let site = Site::new();
    let pressing = enquiry_of_clerk(&site, TUESDAY_NOON);
    enquiry_of_clerk(&site, NEXT_MONTH);
    record_absence(&site, "clerk-1", json!({}));
    record_absence(&site, "lead-1", json!({}));
    record_absence(&site, "clerk-2", json!({ "until": "2027-02-01" }));

    let stuck = stuck_after_balancing(&site);
    assert_eq!(stuck.len(), 1);
    assert_has!(stuck[0], { "items": 1, "assignee": "clerk-1", "cause": "back-too-late" });
    let metrics = site.scraper("admin").get("/metrics").text;
    assert_contains(&metrics, "dueline_items_stuck 1");

    site.pass("23h");
    assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);
    assert_has!(site.reread(&pressing), { "assignee": "clerk-2" });
}

#[test]
fn work_that_is_pinned_to_a_team_without_anyone_eligible_is_counted_and_can_be_freed() {
    let site = Site::new();
    let item = enquiry(&site, NEXT_MONTH, json!({}));
    assign(
        &site,
        &item,
        json!({ "team": "guarantees", "urgent": true }),
    );
    site.revise("/users/lead-1", json!({ "actions": ["credit-open"] }));

    let stuck = stuck_after_balancing(&site);
    assert_eq!(stuck.len(), 1);
    assert_has!(stuck[0], { "items": 1, "team": "guarantees", "remedy": "any-team" });

    let mend = || {
        let group = json!({ "group": stuck[0]["group"] });
        site.user("lead-1").post("/board/mend", group)
    };
    assert_has!(mend().ok(), { "freed": 1 });
    mend().refused(409, "not-stuck");

    assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);
    assert_has!(site.reread(&item), { "team": null, "priority": 1, "assignment": "automatic" });
}

#[test]
fn someone_who_falls_sick_is_away_is_dealt_nothing_and_loses_the_item_in_hand() {
    let site = Site::new();
    let in_hand = enquiry(&site, NEXT_MONTH, json!({ "takes": "4h" }));
    site.user("clerk-1").call(&at(&in_hand, "/claim")).ok();
    let sickness = json!({ "from": "2027-02-01T11:00:00+01:00", "until": "2027-02-01" });
    record_absence(&site, "clerk-1", sickness);
    site.balance();
    assert_has!(site.reread(&in_hand), { "holder": "clerk-1" });

    site.pass("1h");
    site.balance();
    let board = site.user("lead-1").get("/board").ok();
    assert_has!(board["people"][0], { "user": "clerk-1", "presence": "away", "items": 0 });
    assert_reached_a_colleague(&site, &in_hand);

    // When the others' day has ended too, they still get the new work.
    site.pass("7h");
    site.items(6, json!({ "action": "enquiry" }));
    site.balance();
    let board = site.user("lead-1").get("/board").ok();
    assert_has!(board["people"][0], { "presence": "away", "items": 0 });
}

#[test]
fn a_sickness_that_is_recorded_later_ends_a_hold_and_someone_who_is_back_early_keeps_theirs() {
    let site = Site::new();
    let item = enquiry_of_clerk(&site, NEXT_MONTH);
    let claim = || site.user("clerk-1").call(&at(&item, "/claim")).ok();

    claim();
    record_absence(&site, "clerk-1", json!({}));
    assert_has!(site.reread(&item), { "holder": null, "assignee": "clerk-1" });

    claim();
    site.balance();
    assert_has!(site.reread(&item), { "holder": "clerk-1" });
}

#[test]
fn work_that_cannot_wait_for_the_afternoon_leaves_someone_who_is_away_until_then() {
    let site = Site::new();
    let due_at_noon = enquiry_of_clerk(&site, "2027-02-01T12:00:00+01:00");
    // The absent clerk has more free time than any colleague.
    enquiry(
        &site,
        NEXT_MONTH,
        json!({ "assignee": "lead-1", "takes": "6h" }),
    );
    let until_one = json!({ "until": "2027-02-01T13:00:00+01:00" });
    record_absence(&site, "clerk-1", until_one);

    site.balance();
    assert_reached_a_colleague(&site, &due_at_noon);
    assert_has!(site.balance(), { "dealt": 0, "moved": 0 });
}

#[test]
fn a_night_and_a_weekend_take_nothing_from_anyone() {
    let site = Site::new();
    let overdue = enquiry_of_clerk(&site, "2027-02-01T09:30:00+01:00");

    for until_then in ["10h", "120h"] {
        site.pass(until_then);
        assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);
        assert_has!(site.reread(&overdue), { "assignee": "clerk-1", "assignment": "manual" });
    }
}

#[test]
fn freeing_lifts_the_team_that_a_lead_chose_and_the_hosts_only_when_asked() {
    let site = Site::new();
    let by_lead = enquiry(&site, NEXT_MONTH, json!({}));
    assign(&site, &by_lead, json!({ "team": "guarantees" }));
    site.balance();
    assert_has!(assign(&site, &by_lead, json!({ "free": true })), { "team": null });

    let by_host = enquiry(&site, NEXT_MONTH, json!({ "team": "guarantees" }));
    assign(
        &site,
        &by_host,
        json!({ "team": "guarantees", "urgent": true }),
    );
    assign(&site, &by_host, json!({ "team": "credits" }));
    assert_has!(assign(&site, &by_host, json!({ "free": true })), { "team": "guarantees" });
    let to_anyone = json!({ "free": true, "any_team": true });
    assert_has!(assign(&site, &by_host, to_anyone), { "team": null });
}

#[test]
fn work_leaves_someone_who_is_off_shift_until_it_is_too_late_or_else_is_counted() {
    let site = Site::new();
    let this_afternoon = "2027-02-01T16:00:00+01:00";
    let pressing = enquiry(&site, this_afternoon, json!({ "assignee": "clerk-2" }));
    let overdue = enquiry(
        &site,
        "2027-02-01T12:00:00+01:00",
        json!({ "assignee": "clerk-2" }),
    );

    // The clerk leaves at 13:00.
    site.pass("3h");
    assert_eq!(stuck_after_balancing(&site), [] as [Value; 0]);
    assert_ne!(site.reread(&pressing)["assignee"], "clerk-2");
    assert_has!(site.reread(&overdue), { "assignee": "clerk-2" });

    site.revise("/users/clerk-1", json!({ "actions": [] }));
    site.revise("/users/lead-1", json!({ "actions": [] }));
    let stuck = stuck_after_balancing(&site);
    assert_has!(stuck[0], { "items": 1, "assignee": "clerk-2", "cause": "back-too-late" });
}
