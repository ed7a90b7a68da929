use dueline_domain::balancing::{Capacity, Cause, Presence, Why};
use serde_json::{Value, json};

use crate::{fixture::Floor, harbour, key, monday};

/// Ann and Bob, who work until the given times, at ten o'clock.
fn pair(ann_until: &str, bob_until: &str, edit: impl FnOnce(&mut Value)) -> Floor {
    let clerk = |team: &str, until: &str| {
        let hours = json!({"mon-fri": [format!("08:00-{until}")]});
        json!({"roles": ["clerk"], "entities": ["hamburg"], "team": team, "actions": ["enquiry"], "hours": hours})
    };
    let office = harbour(|office| {
        office["users"] = json!({"ann": clerk("credits", ann_until), "bob": clerk("guarantees", bob_until)});
        edit(office);
    });
    Floor::new(office, monday("10:00"))
}

fn add_enquiries(floor: &mut Floor, count: usize) {
    for _ in 0..count {
        floor.add(json!({"action": "enquiry"}));
    }
}

#[test]
fn each_item_goes_to_the_most_free_time() {
    let mut floor = pair("12:00", "11:40", |_| {});
    add_enquiries(&mut floor, 4);
    let moves = floor.balance();
    assert_eq!(floor.owners(), ["ann", "bob", "ann", "bob"]);
    let why = Why::of(&floor.items[0], &floor.office, &floor.capacities(), Some(moves[0].grounds.clone()), floor.now);
    assert_eq!(why.assignment, "It went to ann, with 2 h free; next was bob, with 1 h 40 min free.");
}

#[test]
fn ties_go_to_the_smaller_load_and_then_to_the_key() {
    let mut floor = pair("12:00", "11:30", |_| {});
    add_enquiries(&mut floor, 2);
    floor.balance();
    assert_eq!(floor.owners(), ["ann", "bob"]);

    let mut floor = pair("12:00", "12:00", |_| {});
    add_enquiries(&mut floor, 1);
    floor.balance();
    assert_eq!(floor.owners(), ["ann"]);
}

#[test]
fn those_whose_day_has_ended_count_only_when_everyones_has() {
    let mut floor = pair("09:00", "10:05", |_| {});
    add_enquiries(&mut floor, 3);
    floor.balance();
    assert_eq!(floor.owners(), ["bob"; 3]);

    floor.now = monday("11:00");
    add_enquiries(&mut floor, 1);
    floor.balance();
    assert_eq!(floor.owners(), ["bob", "bob", "bob", "ann"]);
}

#[test]
fn capacity_is_the_time_left_less_absences_times_the_plannable_share() {
    let mut floor = pair("16:00", "12:00", |office| office["users"]["ann"]["plannable_percent"] = json!(50));
    floor.absent("ann", "2027-02-01T09:00:00+01:00", "2027-02-01T12:00:00+01:00");
    floor.absent("ann", "2027-02-01T11:00:00+01:00", "2027-02-01T13:00:00+01:00");
    floor.absent("bob", "2027-01-30", "2027-02-01");
    assert_eq!(floor.capacities(), [Capacity { seconds: 90 * 60, presence: Presence::Working }, Capacity::default()]);
}

#[test]
fn an_absent_persons_items_go_to_colleagues_unless_named_or_nobody_else_can() {
    let mut floor = pair("17:00", "10:30", |_| {});
    add_enquiries(&mut floor, 2);
    floor.add(json!({"action": "enquiry", "team": "credits"}));
    floor.items[1].name_assignee("assignee", &key("ann"), &floor.office).unwrap();
    floor.balance();
    assert_eq!(floor.owners(), ["ann"; 3]);

    floor.absent("ann", "2027-02-01", "2027-02-01");
    floor.add(json!({"team": "credits", "due_at": "2027-03-01T12:00:00Z"}));
    assert_eq!(floor.balance()[0].grounds.cause, Cause::Away);
    assert_eq!(floor.owners(), ["bob", "ann", "ann", "-"]);
}

#[test]
fn an_item_that_nobody_may_do_says_why_and_waits_for_somebody() {
    let mut floor = pair("17:00", "17:00", |_| {});
    floor.add(json!({"action": "credit-open"}));
    assert_eq!((floor.balance().len(), floor.reads), (0, 0));
    let why = Why::of(&floor.items[0], &floor.office, &floor.capacities(), None, floor.now);
    assert_eq!(why.assignment, "Nobody is eligible: no enabled clerk of hamburg is allowed the action credit-open.");
    assert_eq!(why.excluded.len(), 2);

    floor.office = pair("17:00", "17:00", |office| office["users"]["bob"]["actions"] = json!(["*"])).office;
    floor.balance();
    assert_eq!(floor.owners(), ["bob"]);
}

#[test]
fn the_overloaded_give_up_their_lowest_ranks_until_they_are_at_the_threshold() {
    let mut floor = pair("12:30", "17:00", |_| {});
    floor.absent("bob", "2027-02-01", "2027-02-01");
    add_enquiries(&mut floor, 8);
    floor.balance();
    floor.absences.clear();
    floor.balance();
    assert_eq!(floor.owners(), ["ann", "ann", "ann", "ann", "ann", "ann", "bob", "bob"]);
}

#[test]
fn a_settled_office_costs_no_reads_however_many_items_it_has() {
    let mut floor = pair("12:00", "13:10", |_| {});
    add_enquiries(&mut floor, 500);
    floor.balance();
    floor.reads = 0;
    assert_eq!((floor.balance().len(), floor.reads), (0, 0));
}

#[test]
fn teams_are_dealt_to_by_their_members_sums() {
    let mut floor = pair("11:00", "11:20", |office| {
        office["balancing"]["target"] = json!("team");
        office["users"]["cat"] = office["users"]["ann"].clone();
        office["users"]["cat"]["actions"] = json!([]);
    });
    add_enquiries(&mut floor, 3);
    floor.balance();
    assert_eq!(floor.owners(), ["credits", "credits", "guarantees"]);

    floor.absent("ann", "2027-02-01", "2027-02-01");
    floor.balance();
    assert_eq!(floor.owners(), ["guarantees"; 3], "the member who is left may not do them");
}

#[test]
fn only_the_listed_kinds_are_dealt_and_none_without_a_target() {
    let mut floor = pair("17:00", "12:00", |office| office["balancing"]["kinds"] = json!(["generated"]));
    floor.add(json!({"kind": "generated"}));
    floor.add(json!({"kind": "incoming"}));
    floor.balance();
    assert_eq!(floor.owners(), ["ann", "-"]);

    let mut floor = pair("17:00", "12:00", |office| office["balancing"]["target"] = json!("none"));
    add_enquiries(&mut floor, 1);
    assert_eq!(floor.balance(), []);
}
