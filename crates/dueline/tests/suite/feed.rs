//! Tests of the event feed.

mod under_load;

use serde_json::{Value, json};

use crate::support::{Client, Site, assert_contains, assert_has, at, column};

fn titles(page: &Value) -> Vec<&str> {
    let events = page["data"].as_array().unwrap().iter();
    events
        .map(|event| event["data"]["title"].as_str().unwrap())
        .collect()
}

fn page_after(reader: &Client, earlier: &Value) -> Value {
    reader.get(&path_after(earlier)).ok()
}

fn path_after(earlier: &Value) -> String {
    format!("/events?after={}", earlier["next"].as_str().unwrap())
}

#[test]
fn the_feed_has_the_events_and_bodies_that_triggers_get() {
    let types = [
        "item-created",
        "item-yellow",
        "item-red",
        "item-completed",
        "release-released",
    ];
    let site = Site::with(|office| {
        office["queues"]["host"] = json!({});
        for event_type in types {
            office["triggers"][event_type] = json!({ "on": event_type, "queue": "host" });
        }
    });
    let gateway = site.user("gateway");
    let release = site.credit_by("clerk-1", "20000 EUR", json!({}));
    site.sign("lead-1", &release).ok();
    site.item("Late", json!({ "due_at": "2027-02-01T09:05:00Z" }));
    site.pass("1h");
    site.balance();

    let mut events = gateway.get("/events").ok()["data"].take();
    let sent = gateway
        .post("/queues/host/checkout", json!({ "max": 100 }))
        .ok();
    let mut payloads = Vec::new();
    for request in sent["requests"].as_array().unwrap() {
        payloads.push(request["payload"].clone());
    }
    for body in payloads.iter_mut().chain(events.as_array_mut().unwrap()) {
        let fields = body.as_object_mut().unwrap();
        fields.retain(|name, _| name != "id" && name != "trigger");
    }

    assert_eq!(events, json!(payloads));
    let seen = column(&events, "type");
    assert!(
        types
            .iter()
            .all(|wanted| seen.iter().any(|seen| seen == wanted)),
        "{seen:?}"
    );
}

#[test]
fn a_reader_goes_on_from_any_cursor_and_sees_only_its_entities() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let in_cairo = gateway.in_entity("cairo");
    let start = gateway.get("/events").ok();
    for title in ["a", "b", "c"] {
        site.item(title, json!({}));
    }

    let first = gateway.get("/events?limit=2").ok();
    assert_eq!(titles(&first), ["a", "b"]);
    assert_eq!(first["next"], first["data"][1]["id"]);
    let rest = page_after(&gateway, &first);
    assert_eq!(titles(&rest), ["c"]);
    assert_has!(page_after(&gateway, &rest), { "data": [], "next": rest["next"] });
    assert_eq!(page_after(&gateway, &start)["data"][0], first["data"][0]);

    let latest = gateway.get("/events?after=latest").ok();
    assert_has!(in_cairo.get("/events").ok(), { "data": [], "next": latest["next"] });
    in_cairo
        .post("/items", json!({ "kind": "incoming", "title": "d" }))
        .is(201);
    assert_eq!(titles(&in_cairo.get("/events").ok()), ["d"]);
    assert_eq!(titles(&page_after(&gateway, &latest)), ["d"]);

    for cursor in ["x", "-1", "99"] {
        gateway
            .get(&format!("/events?after={cursor}"))
            .invalid(&["after"]);
    }
    gateway.get("/events?wait=61s").invalid(&["wait"]);
}

#[test]
fn a_waiting_reader_gets_an_event_from_another_node() {
    let site = Site::new();
    let reader = Client::api(&site.second_node_if_shared(), &site.token("gateway"));

    let page = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| reader.get("/events?wait=60s").ok());
        site.item("Awaited", json!({}));
        waiting.join().unwrap()
    });

    assert_eq!(titles(&page), ["Awaited"]);
}

#[test]
fn a_cursor_is_refused_once_an_event_after_it_is_gone() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let too_old = gateway.get("/events").ok();
    let item = site.item("Old", json!({}));
    let caught_up = gateway.get("/events").ok();
    site.pass("144h");
    gateway.call(&at(&item, "/cancel")).ok();
    site.pass("25h");
    site.step_housekeeping();

    let problem = gateway
        .get(&path_after(&too_old))
        .refused(410, "cursor-expired");
    assert_contains(problem["detail"].as_str().unwrap(), "7d");
    assert_eq!(
        column(&page_after(&gateway, &caught_up), "type"),
        ["item-cancelled"]
    );
    assert_eq!(
        column(&gateway.get("/events").ok(), "type"),
        ["item-cancelled"]
    );
}

#[test]
fn an_office_without_a_feed_stores_nothing_and_no_reader_misses_that() {
    let site = Site::new();
    let gateway = site.user("gateway");
    site.item("Before", json!({}));
    let caught_up = gateway.get("/events").ok();

    site.revise("/organisation", json!({ "keep_events": "0d" }));
    site.item("Unrecorded", json!({}));
    gateway.get("/events").refused(409, "no-feed");
    site.step_housekeeping();
    assert!(site.database.query("SELECT type FROM events").is_empty());

    site.revise("/organisation", json!({ "keep_events": "1d" }));
    site.item("After", json!({}));
    gateway
        .get(&path_after(&caught_up))
        .refused(410, "cursor-expired");
    assert_eq!(titles(&gateway.get("/events").ok()), ["After"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_an_event_that_commits_late_is_not_skipped() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let mut slow_writer = site.database.connect();
    slow_writer
        .batch_execute(
            r#"BEGIN; INSERT INTO events (org, entity, type, at, data)
               VALUES (1, 'hamburg', 'item-created', 0, '{"title": "Slow"}')"#,
        )
        .unwrap();

    site.item("Quick", json!({}));
    let first = gateway.get("/events").ok();
    slow_writer.batch_execute("COMMIT").unwrap();

    assert_eq!(titles(&first), ["Quick"]);
    assert_eq!(titles(&page_after(&gateway, &first)), ["Slow"]);
}
