//! Tests of triggers, which react to an event by sending a request, creating an item or starting
//! an event group.

use serde_json::{Value, json};

use crate::{
    dispatch::batch,
    support::{Site, assert_has, at, column},
};

/// Returns a site that has these triggers, and the queue `host` and the manager `m` for them.
fn site_with_triggers(triggers: Value) -> Site {
    Site::with_steps(|office| {
        office["queues"]["host"] = json!({});
        office["managers"]["m"] = json!({ "step": { "task": "nothing" } });
        office["triggers"] = triggers;
    })
}

/// Returns the events that have reached the queue `host` since the last call.
fn take_events(site: &Site) -> Value {
    let taken = site
        .user("gateway")
        .post("/queues/host/checkout", json!({ "max": 100 }))
        .ok();
    let requests = taken["requests"].as_array().unwrap();
    requests
        .iter()
        .map(|request| request["payload"].clone())
        .collect()
}

#[test]
fn each_event_of_items_and_releases_reaches_the_triggers_that_it_fits() {
    let mut triggers = json!({});
    for (event, kind) in [
        ("item-cancelled", "incoming"),
        ("item-completed", "incoming"),
        ("item-created", "incoming"),
        ("release-rejected", "release"),
        ("release-released", "release"),
        ("release-returned", "release"),
    ] {
        triggers[event] = json!({
            "on": event,
            "queue": "host",
            "action": "credit-open",
            "entity": "hamburg",
            "kind": kind,
        });
    }
    let site = site_with_triggers(triggers);
    let gateway = site.user("gateway");

    // Of these three items, only the last fits the triggers.
    site.item("Of another action", json!({}));
    let in_cairo = json!({ "kind": "incoming", "title": "t", "action": "credit-open" });
    gateway.in_entity("cairo").post("/items", in_cairo).is(201);
    let credit = site.item("t", json!({ "action": "credit-open" }));
    gateway.call(&at(&credit, "/cancel")).ok();
    let events = take_events(&site);
    assert_eq!(column(&events, "type"), ["item-created", "item-cancelled"]);

    for (verb, body, state) in [
        ("/sign", json!({}), "released"),
        ("/return", json!({ "reason": "r" }), "returned"),
        ("/reject", json!({ "reason": "r" }), "rejected"),
    ] {
        let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
        let signature = site.step_of(&release);
        site.user("lead-1").post(&at(&signature, verb), body).ok();

        let events = take_events(&site);
        let last_event = format!("release-{state}");
        assert_eq!(
            column(&events, "type"),
            ["item-created", "item-completed", &last_event]
        );
        assert_has!(events[2]["data"], { "id": release["id"], "state": state });
    }
}

#[test]
fn an_item_escalates_once_as_it_turns_yellow_and_once_as_it_turns_red() {
    let site = site_with_triggers(json!({
        "warn": { "on": "item-yellow", "kind": "incoming", "queue": "host" },
        "chase": {
            "on": "item-red",
            "kind": "incoming",
            "item": { "title": "Late: {title}", "team": "guarantees" },
        },
    }));
    let fields = json!({ "due_at": "2027-02-01T10:00:00Z", "takes": "30m" });
    let item = site.item("Enquiry", fields);
    let chasers = || site.user("gateway").get("/items?kind=generated").ok();

    for (span, new_warnings, all_chasers) in [
        ("30m", 0, 0),
        ("1s", 1, 0),
        ("29m", 0, 0),
        ("1m", 0, 1),
        ("1h", 0, 1),
    ] {
        site.pass(span);
        site.balance();

        let warnings = take_events(&site);
        assert_eq!(column(&warnings, "type").len(), new_warnings, "{span}");
        assert_eq!(column(&chasers(), "id").len(), all_chasers, "{span}");
    }
    assert_has!(chasers()["data"][0], {
        "title": "Late: Enquiry",
        "team": "guarantees",
        "url": at(&item, ""),
    });
}

#[test]
fn a_failed_job_and_a_dead_request_set_triggers_off() {
    let site = site_with_triggers(json!({
        "job": { "on": "job-failed", "queue": "host" },
        "request": { "on": "request-died", "queue": "host" },
    }));
    let admin = site.user("admin");
    site.script("fail", "exit 1");
    let failing_job = json!({ "schedule": { "every": "manual" }, "step": { "command": ["fail"] } });
    admin.put("/jobs/j", failing_job).is(201);
    let failing_queue = json!({ "processor": { "command": ["fail"] }, "max_attempts": 1 });
    admin.put("/queues/q", failing_queue).is(201);
    let feeding_job = json!({
        "schedule": { "every": "hour" },
        "step": { "task": "enqueue", "args": { "queue": "q" } },
    });
    admin.put("/jobs/feed", feeding_job).is(201);

    admin.call("/jobs/j/run").is(201);
    site.pass("1h");
    site.run_jobs();
    site.process();

    let events = take_events(&site);
    assert_eq!(column(&events, "type"), ["job-failed", "request-died"]);
}

#[test]
fn a_loop_is_refused_where_it_can_be_seen_and_stopped_where_it_cannot() {
    let site = site_with_triggers(json!({
        "a": { "on": "item-created", "kind": "incoming", "item": { "title": "a" } },
    }));
    let admin = site.user("admin");

    // Each of the two triggers would create the kind of item that sets the other off.
    let closes_loop = json!({
        "on": "item-created",
        "kind": "generated",
        "item": { "title": "b", "kind": "incoming" },
    });
    let problem = admin.put("/triggers/b", closes_loop).is(422);
    let detail = problem["detail"].as_str().unwrap();
    assert!(detail.contains("makes a loop"), "{problem}");

    // Each group that finishes starts another.
    let again = json!({ "on": "group-finished", "manager": "m" });
    admin.put("/triggers/again", again).is(201);
    let group = json!({ "batches": [batch(&["a"])], "dispatch": true });
    admin.post("/event-groups", group).is(201);
    site.process();
    let groups = admin.get("/event-groups").ok();
    assert_eq!(column(&groups, "state"), ["finished"; 9]);
    assert_eq!(site.alerts(), ["The trigger again was stopped in a loop"]);
}

#[test]
fn nobody_gets_at_a_machine_by_naming_it_in_an_item() {
    let site = site_with_triggers(json!({}));
    let clerk = site.user("clerk-1");

    let item = json!({
        "kind": "registered",
        "title": "t",
        "subject": { "type": "dueline-queue", "id": "host" },
    });
    clerk.post("/items", item).invalid(&["subject.type"]);

    clerk.get("/queues/host/requests").is(403);
}

#[test]
fn one_event_makes_one_batch_for_each_manager_in_the_name_of_whoever_acted() {
    let site = site_with_triggers(json!({
        "c-post": { "on": "release-released", "manager": "m" },
        "a-book": { "on": "release-released", "manager": "m" },
    }));
    let admin = site.user("admin");
    let manager = json!({ "step": { "task": "nothing" } });
    admin.put("/managers/n", manager).is(201);
    let trigger = json!({ "on": "release-released", "manager": "n" });
    admin.put("/triggers/b-print", trigger).is(201);

    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    site.sign("lead-1", &release).ok();

    let executions = admin.get("/executions").ok();
    assert_eq!(
        column(&executions, "step_transaction"),
        ["a-book", "c-post", "b-print"]
    );
    assert_eq!(column(&executions, "batch"), ["1", "1", "2"]);
    assert_eq!(column(&executions, "seq"), ["1", "2", "1"]);
    assert_eq!(column(&executions, "created_by"), ["lead-1"; 3]);
    let groups = admin.get("/event-groups").ok();
    assert_eq!(column(&groups, "created_by"), ["lead-1"]);
}

#[test]
fn an_event_that_was_nobodys_act_starts_a_group_in_nobodys_name() {
    let site = site_with_triggers(json!({
        "check": { "on": "item-created", "kind": "incoming", "item": { "title": "Check" } },
        "generated": { "on": "item-created", "kind": "generated", "manager": "m" },
        "late": { "on": "item-red", "kind": "incoming", "manager": "m" },
    }));

    site.item("Enquiry", json!({ "due_at": "2027-02-03T12:00:00Z" }));
    site.pass("72h");
    site.balance();

    let groups = site.user("admin").get("/event-groups").ok();
    assert_eq!(column(&groups, "created_by"), ["null"; 2]);
}
