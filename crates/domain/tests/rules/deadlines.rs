//! Tests of an item's terms: its service class, its expected work and its deadline.

use dueline_domain::worklist::{State, Terms, Urgency};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{harbour, item, monday};

fn at(text: &str) -> Option<Timestamp> {
    Some(text.parse().unwrap())
}

/// Returns the terms of an item that arrives in the test office at ten o'clock.
fn terms_of(fields: Value) -> Terms {
    item(1, &harbour(|_| {}), monday("10:00"), fields).terms
}

#[test]
fn the_worked_cases() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../../testdata/deadlines.json")).unwrap();
    assert_eq!(cases.len(), 12);

    for case in cases {
        let given =
            ["entity", "sla", "action", "received_at"].map(|field| (field, case[field].clone()));
        let terms = terms_of(given.into_iter().collect());

        let name = &case["case"];
        assert_eq!(json!(terms.due_at), case["due_at"], "{name}");
        assert_eq!(json!(terms.start_by), case["start_by"], "{name}");
    }
}

#[test]
fn the_cut_off_itself_is_still_in_time() {
    let office = harbour(|_| {});
    let item = item(1, &office, monday("15:00"), json!({"sla": "standard"}));
    assert_eq!(item.terms.due_at, at("2027-02-02T15:00:00+01:00"));
}

#[test]
fn the_class_is_the_given_one_else_the_customers_else_z() {
    let class = |fields| terms_of(fields).sla.to_string();
    assert_eq!(
        class(json!({"sla": "standard", "customer": "acme"})),
        "standard"
    );
    assert_eq!(class(json!({"customer": "acme"})), "gold");
    assert_eq!(class(json!({"customer": "known only to the host"})), "Z");
}

#[test]
fn takes_is_the_given_one_else_the_class_else_the_action_else_the_default() {
    let takes = |fields| terms_of(fields).takes.to_string();
    assert_eq!(
        takes(json!({"takes": "90s", "sla": "gold", "action": "credit-open"})),
        "90s"
    );
    assert_eq!(
        takes(json!({"sla": "gold", "action": "credit-open"})),
        "60m"
    );
    assert_eq!(takes(json!({"action": "credit-open"})), "45m");
    assert_eq!(takes(json!({})), "15m");
}

#[test]
fn a_given_deadline_stands_and_colours_the_item() {
    let office = harbour(|_| {});
    let fields = json!({"due_at": monday("12:00"), "takes": "30m"});
    let item = item(1, &office, monday("09:00"), fields);

    let colours = ["11:30", "11:31", "12:00", "12:01"].map(|time| item.urgency(monday(time)));
    assert_eq!(
        colours,
        [
            Urgency::Green,
            Urgency::Yellow,
            Urgency::Yellow,
            Urgency::Red
        ]
    );
}

#[test]
fn a_class_without_terms_gives_no_deadline() {
    let office = harbour(|office| {
        office["slas"].as_object_mut().unwrap().remove("Z");
    });
    let item = item(1, &office, monday("09:00"), json!({}));
    assert_eq!(item.terms.due_at, None);
    assert_eq!(item.urgency(Timestamp::MAX), Urgency::Green);
}

#[test]
fn a_scheduled_items_clock_starts_on_its_day_or_the_next_working_one() {
    let office = harbour(|_| {});
    let fields = json!({"sla": "gold", "not_before": "2027-02-06"});
    let item = item(1, &office, monday("10:00"), fields);

    assert_eq!(item.state, State::Scheduled);
    assert_eq!(item.terms.opens_at, at("2027-02-08T09:00:00+01:00"));
    assert_eq!(item.terms.due_at, at("2027-02-08T11:00:00+01:00"));
}
