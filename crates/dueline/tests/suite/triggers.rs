use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, column};

fn site(triggers: Value) -> Site {
    Site::with_steps(|office| {
        (office["queues"]["host"], office["managers"]["m"]) =
            (json!({}), json!({ "step": { "task": "nothing" } }));
        office["triggers"] = triggers;
    })
}

fn events(site: &Site) -> Value {
    let taken = site
        .user("gateway")
        .post("/queues/host/checkout", json!({ "max": 100 }))
        .ok();
    taken["requests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|request| request["payload"].clone())
        .collect()
}

#[test]
fn each_event_of_items_and_releases_reaches_the_triggers_that_it_fits() {
    let occasions = [
        "item-cancelled",
        "item-completed",
        "item-created",
        "release-rejected",
        "release-released",
        "release-returned",
    ];
    let trigger = |on: &str| {
        json!({
            "on": on, "queue": "host", "action": "credit-open", "entity": "hamburg",
            "kind": if on.starts_with("item") { "incoming" } else { "release" },
        })
    };
    let site = site(occasions.map(|on| (on, trigger(on))).into_iter().collect());
    site.item("Of another action", json!({}));
    site.user("gateway")
        .in_entity("cairo")
        .post(
            "/items",
            json!({ "kind": "incoming", "title": "t", "action": "credit-open" }),
        )
        .is(201);
    site.user("gateway")
        .call(&at(
            &site.item("t", json!({ "action": "credit-open" })),
            "/cancel",
        ))
        .ok();
    assert_eq!(
        column(&events(&site), "type"),
        ["item-created", "item-cancelled"]
    );

    for (verb, body, event) in [
        ("/sign", json!({}), "released"),
        ("/return", json!({ "reason": "r" }), "returned"),
        ("/reject", json!({ "reason": "r" }), "rejected"),
    ] {
        let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
        site.user("lead-1")
            .post(&at(&site.step_of(&release), verb), body)
            .ok();
        let events = events(&site);
        assert_eq!(
            column(&events, "type"),
            [
                "item-created",
                "item-completed",
                &format!("release-{event}")
            ]
        );
        assert_has!(events[2]["data"], { "id": release["id"], "state": event });
    }
}

#[test]
fn an_item_escalates_once_as_it_turns_yellow_and_once_as_it_turns_red() {
    let site = site(json!({
        "warn": { "on": "item-yellow", "kind": "incoming", "queue": "host" },
        "chase": { "on": "item-red", "kind": "incoming", "item": { "title": "Late: {title}", "team": "guarantees" } },
    }));
    let item = site.item(
        "Enquiry",
        json!({ "due_at": "2027-02-01T10:00:00Z", "takes": "30m" }),
    );
    let chasers = || site.user("gateway").get("/items?kind=generated").ok();
    for (span, warned, chased) in [
        ("30m", 0, 0),
        ("1s", 1, 0),
        ("29m", 0, 0),
        ("1m", 0, 1),
        ("1h", 0, 1),
    ] {
        site.pass(span);
        site.balance();
        assert_eq!(
            (
                column(&events(&site), "type").len(),
                column(&chasers(), "id").len()
            ),
            (warned, chased),
            "{span}"
        );
    }
    assert_has!(chasers()["data"][0], { "title": "Late: Enquiry", "team": "guarantees", "url": at(&item, "") });
}

#[test]
fn a_failed_job_and_a_dead_request_set_triggers_off() {
    let site = site(
        json!({ "job": { "on": "job-failed", "queue": "host" }, "request": { "on": "request-died", "queue": "host" } }),
    );
    let admin = site.user("admin");
    site.script("fail", "exit 1");
    admin
        .put(
            "/jobs/j",
            json!({ "schedule": { "every": "manual" }, "step": { "command": ["fail"] } }),
        )
        .is(201);
    admin
        .put(
            "/queues/q",
            json!({ "processor": { "command": ["fail"] }, "max_attempts": 1 }),
        )
        .is(201);
    admin
        .put(
            "/jobs/feed",
            json!({ "schedule": { "every": "hour" }, "step": { "task": "enqueue", "args": { "queue": "q" } } }),
        )
        .is(201);
    admin.call("/jobs/j/run").is(201);
    site.pass("1h");
    site.run_jobs();
    site.process();
    assert_eq!(
        column(&events(&site), "type"),
        ["job-failed", "request-died"]
    );
}

#[test]
fn a_loop_is_refused_where_it_can_be_seen_and_stopped_where_it_cannot() {
    let site = site(
        json!({ "a": { "on": "item-created", "kind": "incoming", "item": { "title": "a" } } }),
    );
    let admin = site.user("admin");
    let refused = admin
        .put(
            "/triggers/b",
            json!({ "on": "item-created", "kind": "generated", "item": { "title": "b", "kind": "incoming" } }),
        )
        .is(422);
    assert!(
        refused["detail"].as_str().unwrap().contains("makes a loop"),
        "{refused}"
    );

    admin
        .put(
            "/triggers/again",
            json!({ "on": "group-finished", "manager": "m" }),
        )
        .is(201);
    admin
        .post(
            "/event-groups",
            json!({ "batches": [crate::dispatch::batch(&["a"])], "dispatch": true }),
        )
        .is(201);
    site.process();
    assert_eq!(
        column(&admin.get("/event-groups").ok(), "state"),
        ["finished"; 9]
    );
    assert_eq!(site.alerts(), ["The trigger again was stopped in a loop"]);
}

#[test]
fn nobody_gets_at_a_machine_by_naming_it_in_an_item() {
    let site = site(json!({}));
    let item = json!({ "kind": "registered", "title": "t", "subject": { "type": "dueline-queue", "id": "host" } });
    site.user("clerk-1")
        .post("/items", item)
        .invalid(&["subject.type"]);
    site.user("clerk-1").get("/queues/host/requests").is(403);
}

#[test]
fn one_event_makes_one_batch_for_each_manager_in_the_name_of_whoever_acted() {
    let site = site(json!({
        "c-post": { "on": "release-released", "manager": "m" },
        "a-book": { "on": "release-released", "manager": "m" },
    }));
    let admin = site.user("admin");
    admin
        .put("/managers/n", json!({ "step": { "task": "nothing" } }))
        .is(201);
    admin
        .put(
            "/triggers/b-print",
            json!({ "on": "release-released", "manager": "n" }),
        )
        .is(201);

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
    assert_eq!(
        column(&admin.get("/event-groups").ok(), "created_by"),
        ["lead-1"]
    );
}

#[test]
fn an_event_that_was_nobodys_act_starts_a_group_in_nobodys_name() {
    let site = site(json!({
        "check": { "on": "item-created", "kind": "incoming", "item": { "title": "Check" } },
        "generated": { "on": "item-created", "kind": "generated", "manager": "m" },
        "late": { "on": "item-red", "kind": "incoming", "manager": "m" },
    }));
    site.item("Enquiry", json!({ "due_at": "2027-02-03T12:00:00Z" }));
    site.pass("72h");
    site.balance();

    assert_eq!(
        column(&site.user("admin").get("/event-groups").ok(), "created_by"),
        ["null"; 2]
    );
}
