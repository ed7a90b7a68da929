//! Tests of what is shown before an absence is recorded or a right is taken away, and of handing
//! the work on.

use serde_json::{Value, json};

use super::{NEXT_MONTH, TUESDAY_NOON, assign, enquiry, enquiry_of_clerk, record_absence};
use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, column, id_of, with_fields},
};

fn preview_absence(site: &Site, user: &str, fields: Value) -> Value {
    let absence = json!({ "user": user, "from": "2027-02-01", "until": "2027-02-03" });
    site.user("lead-1")
        .post("/absences/preview", with_fields(absence, &fields))
        .ok()
}

#[test]
fn an_absence_shows_what_it_strands_what_it_makes_late_and_what_to_hand_on() {
    let site = Site::new();
    let only_for_lead = enquiry(&site, TUESDAY_NOON, json!({ "team": "guarantees" }));
    // The other clerk who may do enquiries has no time for the second of these.
    let today = "2027-02-01T17:00:00+01:00";
    enquiry(&site, today, json!({ "takes": "6h" }));
    let too_much = enquiry(&site, today, json!({ "takes": "6h" }));
    let pressing = enquiry(&site, TUESDAY_NOON, json!({ "assignee": "lead-1" }));
    enquiry(&site, NEXT_MONTH, json!({ "assignee": "lead-1" }));
    site.revise("/users/clerk-2", json!({ "actions": ["credit-open"] }));
    site.balance();

    let impact = preview_absence(&site, "lead-1", json!({}));
    assert_eq!(
        column(&impact["stranded"]["first"], "id"),
        [id_of(&only_for_lead)]
    );
    assert!(column(&impact["late"]["first"], "id").contains(&id_of(&too_much).to_owned()));
    assert_has!(impact, { "to_hand_on": [pressing["id"]], "warnings": [] });
    assert_has!(site.user("lead-1").get("/absences").ok(), { "data": [] });

    // All of this work is done long before an absence next week.
    let next_week = json!({ "from": "2027-02-08", "until": "2027-02-12" });
    let impact = preview_absence(&site, "lead-1", next_week);
    assert_has!(impact["stranded"], { "count": 0 });
    assert_has!(impact["late"], { "count": 0 });
}

#[test]
fn overlaps_and_absent_substitutes_are_pointed_out() {
    let site = Site::new();
    record_absence(&site, "clerk-1", json!({ "substitute": "lead-1" }));
    record_absence(
        &site,
        "clerk-2",
        json!({ "from": "2027-02-03", "until": "2027-02-05" }),
    );

    let impact = preview_absence(&site, "clerk-1", json!({ "substitute": "clerk-2" }));
    let warnings = [
        "It overlaps another absence of clerk-1.",
        "The substitute, clerk-2, is away in that time too.",
    ];
    assert_has!(impact, { "warnings": warnings });

    let impact = preview_absence(&site, "lead-1", json!({}));
    assert_has!(impact, { "warnings": ["lead-1 stands in for clerk-1 in that time."] });
}

#[test]
fn the_page_records_a_harmful_absence_only_once_that_is_confirmed_and_hands_the_work_on() {
    let site = Site::new();
    let item = enquiry_of_clerk(&site, TUESDAY_NOON);
    let pin = json!({ "assignee": "clerk-1", "urgent": true, "position": 3 });
    assign(&site, &item, pin);
    let lead = Browser::sign_in(&site, "lead-1");
    let absence = "user=clerk-1&from=2027-02-01&until=2027-02-03";

    let page = lead.submit("/absences", absence).words();
    assert_contains(&page, "Nothing is saved yet");
    assert_has!(site.user("lead-1").get("/absences").ok(), { "data": [] });

    let hand_on = format!("hand_to=clerk-2&hand_items={}", id_of(&item));
    let reply = lead.submit("/absences", &format!("{absence}&confirmed=true&{hand_on}"));
    assert_contains(reply.header("location"), "absence-handed-on");
    assert_has!(site.reread(&item), { "assignee": "clerk-2", "position": 3 });
}

#[test]
fn taking_an_action_away_shows_what_it_strands_and_changes_nothing() {
    let site = Site::new();
    let stranded = enquiry(&site, NEXT_MONTH, json!({ "team": "guarantees" }));
    let own = enquiry(&site, NEXT_MONTH, json!({ "assignee": "lead-1" }));
    site.item(
        "Credit",
        json!({ "action": "credit-open", "assignee": "lead-1" }),
    );

    let admin = site.user("admin");
    let stored = admin.get("/users/lead-1").ok();
    let changed = with_fields(stored.clone(), &json!({ "actions": ["credit-open"] }));
    let impact = admin.post("/users/lead-1/preview", changed).ok();

    assert_eq!(
        column(&impact["stranded"]["first"], "id"),
        [id_of(&stranded)]
    );
    assert_has!(impact, { "to_hand_on": [own["id"]] });
    assert_eq!(admin.get("/users/lead-1").ok(), stored);
}

#[test]
fn handing_on_passes_only_what_the_person_has_and_the_colleague_may_do() {
    let site = Site::new();
    let enquiry = enquiry_of_clerk(&site, NEXT_MONTH);
    let credit = site.item(
        "Credit",
        json!({ "action": "credit-open", "assignee": "clerk-1" }),
    );
    let of_colleague = site.item("Other", json!({ "assignee": "clerk-2" }));
    let ids = json!([enquiry["id"], credit["id"], of_colleague["id"]]);
    let hand_on = |caller: &str, to: Value| {
        let request = json!({ "from": "clerk-1", "items": ids, "to": to });
        site.user(caller).post("/items/hand-on", request)
    };

    hand_on("clerk-2", json!("clerk-2")).refused(403, "role-required");
    hand_on("clerk-1", Value::Null).refused(403, "role-required");

    let outcome = hand_on("clerk-1", json!("lead-2")).ok();
    assert_has!(outcome, { "handed_on": [credit["id"]], "not_eligible": [enquiry["id"]] });
    assert_has!(hand_on("admin", Value::Null).ok(), { "handed_on": [enquiry["id"]] });
    assert_has!(site.reread(&of_colleague), { "assignee": "clerk-2" });
}

#[test]
fn the_forecast_knows_that_an_absent_persons_work_is_taken_back() {
    let site = Site::new();
    enquiry_of_clerk(&site, TUESDAY_NOON);
    record_absence(&site, "clerk-1", json!({}));

    assert_has!(site.user("lead-1").get("/forecast").ok(), { "late": 0 });
}
