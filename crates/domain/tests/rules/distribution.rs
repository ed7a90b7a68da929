//! Tests of whom the balancer gives items to, and of when it moves them.

use dueline_domain::balancing::{Capacity, Cause, Presence};
use serde_json::{Value, json};

use crate::{fixture::Fixture, harbour, key, monday};

/// Returns an office at ten o'clock, whose only clerks, Ann and Bob, work until the given times.
/// They are in different teams, and may do only enquiries.
fn ann_and_bob(ann_until: &str, bob_until: &str, edit: impl FnOnce(&mut Value)) -> Fixture {
    let clerk = |team: &str, until: &str| {
        let hours = json!({"mon-fri": [format!("08:00-{until}")]});
        json!({
            "roles": ["clerk"],
            "entities": ["hamburg"],
            "team": team,
            "actions": ["enquiry"],
            "hours": hours,
        })
    };
    let office = harbour(|office| {
        office["users"] = json!({
            "ann": clerk("credits", ann_until),
            "bob": clerk("guarantees", bob_until),
        });
        edit(office);
    });
    Fixture::new(office, monday("10:00"))
}

/// Adds enquiries, each of which takes 30 minutes.
fn add_enquiries(fixture: &mut Fixture, count: usize) {
    for _ in 0..count {
        fixture.add(json!({"action": "enquiry"}));
    }
}

#[test]
fn each_item_goes_to_the_most_free_time() {
    let mut fixture = ann_and_bob("12:00", "11:40", |_| {});
    add_enquiries(&mut fixture, 4);
    let moves = fixture.balance();
    assert_eq!(fixture.assignees(), ["ann", "bob", "ann", "bob"]);
    let why = fixture.why(0, Some(&moves[0]));
    assert_eq!(
        why.assignment,
        "It went to ann, with 2 h free; next was bob, with 1 h 40 min free."
    );
}

#[test]
fn ties_go_to_the_smaller_load_and_then_to_the_key() {
    let mut fixture = ann_and_bob("12:00", "11:30", |_| {});
    add_enquiries(&mut fixture, 2);
    fixture.balance();
    assert_eq!(fixture.assignees(), ["ann", "bob"]);

    let mut fixture = ann_and_bob("12:00", "12:00", |_| {});
    add_enquiries(&mut fixture, 1);
    fixture.balance();
    assert_eq!(fixture.assignees(), ["ann"]);
}

#[test]
fn those_whose_day_has_ended_count_only_when_everyones_has() {
    let mut fixture = ann_and_bob("09:00", "10:05", |_| {});
    add_enquiries(&mut fixture, 3);
    fixture.balance();
    assert_eq!(fixture.assignees(), ["bob"; 3]);

    fixture.now = monday("11:00");
    add_enquiries(&mut fixture, 1);
    fixture.balance();
    assert_eq!(fixture.assignees(), ["bob", "bob", "bob", "ann"]);
}

#[test]
fn capacity_is_the_time_left_less_absences_times_the_plannable_share() {
    let mut fixture = ann_and_bob("16:00", "12:00", |office| {
        office["users"]["ann"]["plannable_percent"] = json!(50)
    });
    fixture.add_absence(
        "ann",
        "2027-02-01T09:00:00+01:00",
        "2027-02-01T12:00:00+01:00",
    );
    fixture.add_absence(
        "ann",
        "2027-02-01T11:00:00+01:00",
        "2027-02-01T13:00:00+01:00",
    );
    fixture.add_absence("bob", "2027-01-30", "2027-02-01");

    // Ann is back at 13:00, and half of her last three hours can be planned.
    let ann = Capacity {
        excused_for_due_by: None,
        back_at: Some("2027-02-01T12:00:00Z".parse().unwrap()),
        seconds: 90 * 60,
        presence: Presence::Working,
    };
    let bob = Capacity::default();
    assert_eq!(fixture.capacities(), [ann, bob]);
}

#[test]
fn an_absent_persons_items_go_to_colleagues_unless_named_or_nobody_else_can() {
    let mut fixture = ann_and_bob("17:00", "10:30", |_| {});
    add_enquiries(&mut fixture, 2);
    fixture.add(json!({"action": "enquiry", "team": "credits"}));
    fixture.items[1]
        .name_assignee("assignee", &key("ann"), &fixture.office)
        .unwrap();
    fixture.balance();
    assert_eq!(fixture.assignees(), ["ann"; 3]);

    fixture.add_absence("ann", "2027-02-01", "2027-02-01");
    fixture.add(json!({"team": "credits", "due_at": "2027-03-01T12:00:00Z"}));
    assert_eq!(fixture.balance()[0].grounds.cause, Cause::Away);
    assert_eq!(fixture.assignees(), ["bob", "ann", "ann", "-"]);
}

#[test]
fn an_item_that_nobody_may_do_says_why_and_waits_for_somebody() {
    let mut fixture = ann_and_bob("17:00", "17:00", |_| {});
    fixture.add(json!({"action": "credit-open"}));
    assert_eq!(fixture.balance(), []);
    assert_eq!(fixture.reads, 0);
    let why = fixture.why(0, None);
    assert_eq!(
        why.assignment,
        "Nobody is eligible: no enabled clerk of hamburg is allowed the action credit-open."
    );
    assert_eq!(why.excluded.len(), 2);

    let bob_may_do_all = ann_and_bob("17:00", "17:00", |office| {
        office["users"]["bob"]["actions"] = json!(["*"])
    });
    fixture.office = bob_may_do_all.office;
    fixture.balance();
    assert_eq!(fixture.assignees(), ["bob"]);
}

#[test]
fn the_overloaded_give_up_their_lowest_ranks_until_they_are_at_the_threshold() {
    let mut fixture = ann_and_bob("12:30", "17:00", |_| {});
    fixture.add_absence("bob", "2027-02-01", "2027-02-01");
    add_enquiries(&mut fixture, 8);
    fixture.balance();
    fixture.absences.clear();
    fixture.balance();
    assert_eq!(
        fixture.assignees(),
        ["ann", "ann", "ann", "ann", "ann", "ann", "bob", "bob"]
    );
}

#[test]
fn a_settled_office_costs_no_reads_however_many_items_it_has() {
    let mut fixture = ann_and_bob("12:00", "13:10", |_| {});
    add_enquiries(&mut fixture, 500);
    fixture.balance();
    fixture.reads = 0;
    assert_eq!(fixture.balance(), []);
    assert_eq!(fixture.reads, 0);
}

/// Returns an office in which Ann has been dealt three hours of work in each of 30 actions. Bob, who
/// was away then, is back.
fn ann_with_thirty_actions() -> Fixture {
    let mut fixture = ann_and_bob("11:00", "11:00", |office| {
        for number in 0..30 {
            office["actions"][format!("a{number}")] = json!({ "takes": "1h" });
        }
        office["users"]["ann"]["actions"] = json!(["*"]);
        office["users"]["bob"]["actions"] = json!(["*"]);
    });
    for number in 0..90 {
        fixture.add(json!({ "action": format!("a{}", number % 30) }));
    }
    fixture.add_absence("bob", "2027-02-01", "2027-02-01");
    fixture.balance();
    fixture.absences.clear();
    fixture
}

#[test]
fn a_few_moves_cost_one_query_however_many_lanes_the_giver_has() {
    let mut fixture = ann_with_thirty_actions();
    fixture.balance();

    // Bob's list shrinks by four items, which leaves room for two of Ann's.
    fixture.items.truncate(86);
    fixture.queries = 0;

    assert_eq!(fixture.balance().len(), 2);
    assert_eq!(fixture.queries, 1);
}

#[test]
fn the_lowest_ranks_move_even_beyond_the_end_of_the_list_that_is_read_first() {
    let mut fixture = ann_with_thirty_actions();
    fixture.balance();
    assert_eq!(fixture.assignees(), [["ann"; 45], ["bob"; 45]].concat());
}

#[test]
fn a_lane_that_takes_several_reads_is_dealt_whole() {
    let mut fixture = ann_and_bob("17:00", "17:00", |_| {});
    add_enquiries(&mut fixture, 10_001);
    assert_eq!(fixture.balance().len(), 10_001);
}

#[test]
fn teams_are_dealt_to_by_their_members_sums() {
    let mut fixture = ann_and_bob("11:00", "11:20", |office| {
        office["balancing"]["target"] = json!("team");
        office["users"]["cat"] = office["users"]["ann"].clone();
        office["users"]["cat"]["actions"] = json!([]);
    });
    add_enquiries(&mut fixture, 3);
    fixture.balance();
    assert_eq!(fixture.assignees(), ["credits", "credits", "guarantees"]);

    fixture.add_absence("ann", "2027-02-01", "2027-02-01");
    fixture.balance();
    assert_eq!(
        fixture.assignees(),
        ["guarantees"; 3],
        "the member who is left may not do them"
    );
}

#[test]
fn only_the_listed_kinds_are_dealt_and_none_without_a_target() {
    let mut fixture = ann_and_bob("17:00", "12:00", |office| {
        office["balancing"]["kinds"] = json!(["generated"])
    });
    fixture.add(json!({"kind": "generated"}));
    fixture.add(json!({"kind": "incoming"}));
    fixture.balance();
    assert_eq!(fixture.assignees(), ["ann", "-"]);

    let mut fixture = ann_and_bob("17:00", "12:00", |office| {
        office["balancing"]["target"] = json!("none")
    });
    add_enquiries(&mut fixture, 1);
    assert_eq!(fixture.balance(), []);
}
