//! The typed events and their stored form, which must never change.

use std::collections::BTreeSet;

use dueline_domain::worklist::{Change, Event, HistoryEvent};
use serde_json::{Value, json};
use strum::VariantNames;

/// Entries as Dueline has stored them, one a line: the event's name, a space, and its detail.
const STORED: &str = include_str!("history.txt");

fn stored(event: &str, detail: Value) -> Change {
    Change {
        event: event.parse().unwrap(),
        detail: serde_json::from_value(detail).unwrap(),
    }
}

fn stored_entries() -> Vec<Change> {
    let mut entries = Vec::new();
    for line in STORED.lines() {
        let (event, detail) = line.split_once(' ').unwrap();
        entries.push(stored(event, serde_json::from_str(detail).unwrap()));
    }
    entries
}

#[test]
fn every_stored_entry_is_read_and_written_back_unchanged() {
    for entry in stored_entries() {
        let typed = entry
            .typed()
            .unwrap_or_else(|| panic!("unreadable: {entry:?}"));
        let written = Change::from(typed.clone());
        assert_eq!(written, entry);
        assert_eq!(written.typed(), Some(typed));
    }
}

#[test]
fn both_forms_of_an_entry_agree_on_whether_the_data_changed() {
    for entry in stored_entries() {
        let typed = entry.typed().unwrap();
        assert_eq!(
            entry.replaced_host_data(),
            typed.replaced_host_data(),
            "{entry:?}"
        );
    }
}

#[test]
fn every_event_has_a_stored_example() {
    let covered: BTreeSet<&str> = stored_entries()
        .iter()
        .map(|entry| entry.event.into())
        .collect();
    let all: BTreeSet<&str> = Event::VARIANTS.iter().copied().collect();
    assert_eq!(covered, all);
}

#[test]
fn a_field_that_this_version_does_not_know_is_ignored() {
    let claimed = stored("claimed", json!({ "added_later": 1 }));
    assert_eq!(claimed.typed(), Some(HistoryEvent::Claimed));
}

#[test]
fn makers_are_those_who_touched_what_is_signed() {
    let money = json!({ "amount": "5", "currency": "EUR" });
    let making = [
        stored("created", json!({ "amount": "5" })),
        stored("changed", json!({ "after": { "amount": null } })),
        stored("changed", json!({ "after": { "currency": "USD" } })),
        stored("changed", json!({ "after": { "action": "credit-open" } })),
        stored("changed", json!({ "after": {}, "data_changed": true })),
        stored("changed", json!({ "after": {}, "amount_confirmed": money })),
        stored("paused", json!({})),
    ];
    for change in making {
        assert!(change.alters_the_work(), "{change:?}");
    }

    let not_making = [
        stored("created", json!({})),
        stored("created", json!({ "amount": "5", "release": "1" })),
        stored(
            "changed",
            json!({ "after": { "title": "New", "sla": "gold" } }),
        ),
        stored("claimed", json!({})),
        stored("unclaimed", json!({})),
    ];
    for change in not_making {
        assert!(!change.alters_the_work(), "{change:?}");
    }
}

#[test]
fn the_actor_of_an_unreadable_entry_counts_as_a_maker() {
    let damaged = stored("changed", json!({ "after": "not an object" }));
    assert_eq!(damaged.typed(), None);
    assert!(damaged.alters_the_work());
}
