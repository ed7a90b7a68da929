//! Calls every route and opens every page as an outsider, on the records of Cairo.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::office::Office;
use crate::{
    pages::Browser,
    support::{Client, SECRET, assert_has, page_routes},
};

/// Records under these paths belong to the organisation. Any other path with a parameter names an
/// entity's record.
const OF_THE_ORGANISATION: [&str; 15] = [
    "/actions/",
    "/calendars/",
    "/customers/",
    "/entities/",
    "/imports/previews/",
    "/kinds/",
    "/managers/",
    "/queues/",
    "/requestors/",
    "/settings/",
    "/slas/",
    "/teams/",
    "/tokens/",
    "/triggers/",
    "/users/",
];

/// Lists that the routes' bare paths leave out.
const SEARCHES: [&str; 9] = [
    "/items?text=conf",
    "/items?state=cancelled",
    "/items?contract=1",
    "/items?assignee=x",
    "/items?kind=alert",
    "/executions?group=1",
    "/queues/x/requests?state=checked-out",
    "/queues/x/requests?state=processed",
    "/queues/x/requests?state=dead",
];

/// Tells whether a route names a record that the outsider must not find.
type IsHidden = fn(&str) -> bool;

/// What a caller reads at one route.
#[derive(Debug, PartialEq)]
pub struct Reading {
    pub status: u16,
    pub text: String,
}

pub fn is_of_an_entity(route: &str) -> bool {
    let is_of_the_organisation = OF_THE_ORGANISATION
        .iter()
        .any(|start| route.starts_with(start));
    route.ends_with("/requests/{id}") || (route.contains('{') && !is_of_the_organisation)
}

/// Returns everything that a user can read in an entity, by route.
pub fn read_all(office: &Office, user: &str, entity: &str) -> BTreeMap<String, Reading> {
    let client = office.site.user(user).in_entity(entity);
    let mut routes = Vec::new();
    for (method, route) in office.site.routes() {
        if method == "GET" {
            routes.push(route);
        }
    }
    routes.extend(SEARCHES.map(String::from));

    let mut readings = BTreeMap::new();
    for route in routes {
        let reply = client.get(&office.fill(&route));
        let reading = Reading {
            status: reply.status,
            text: reply.text,
        };
        readings.insert(route, reading);
    }

    // This route tells how the server itself is doing, which changes with every call.
    readings.remove("/nodes");

    // When a person runs out of work depends on all their entities.
    let forecast = readings.get_mut("/forecast").unwrap();
    let mut without_people: Value = serde_json::from_str(&forecast.text).unwrap();
    without_people["people"] = Value::Null;
    forecast.text = without_people.to_string();

    // The feed's cursor counts up across entities, as identifiers do.
    let feed = readings.get_mut("/events").unwrap();
    let mut without_cursor: Value = serde_json::from_str(&feed.text).unwrap();
    without_cursor["next"] = Value::Null;
    feed.text = without_cursor.to_string();

    readings.insert("/metrics".to_owned(), read_metrics(office, user, entity));
    readings
}

/// Returns the metrics in a fixed order, without those that count HTTP requests.
fn read_metrics(office: &Office, user: &str, entity: &str) -> Reading {
    let reply = office.site.scraper(user).in_entity(entity).get("/metrics");

    let mut lines: Vec<_> = reply
        .text
        .lines()
        .filter(|line| !line.contains("http_request"))
        .collect();
    lines.sort_unstable();
    Reading {
        status: reply.status,
        text: lines.join("\n"),
    }
}

/// Gives Cairo its records, and asserts that a user in Hamburg can neither notice nor change them.
pub fn assert_blind(office: &Office, user: &str, is_hidden: IsHidden) {
    assert_blind_after(office, user, is_hidden, || {});
}

/// Is like [`assert_blind`], but calls `damage` once Cairo has its records.
pub fn assert_blind_after(office: &Office, user: &str, is_hidden: IsHidden, damage: impl FnOnce()) {
    // The first reading may make what it reads, such as the secret for webhooks.
    read_all(office, user, "hamburg");
    let before = read_all(office, user, "hamburg");

    let lease = office.add_cairos_records();
    let owned = read_all(office, "owner", "cairo");
    assert_owner_reads_everything(&owned);

    damage();
    for (route, reading) in read_all(office, user, "hamburg") {
        assert_eq!(
            reading, before[&route],
            "{user} notices Cairo's records at {route}"
        );
        if is_hidden(&route) {
            assert_eq!(reading.status, 404, "{route}: {reading:?}");
        }
    }

    let outsider = office.site.user(user).in_entity("hamburg");
    try_changes(office, &outsider, &lease, is_hidden);
    for (route, reading) in read_all(office, "owner", "cairo") {
        if is_of_an_entity(&route) || route.starts_with("/queues/") || route == "/absences" {
            assert_eq!(reading, owned[&route], "{user} has changed {route}");
        }
    }
}

/// Asserts that Cairo's records are really there, so that an outsider's 404 means something.
fn assert_owner_reads_everything(owned: &BTreeMap<String, Reading>) {
    for (route, Reading { status, text }) in owned {
        assert_eq!(
            *status, 200,
            "the owner can't read {route}, so the test would prove nothing: {text}"
        );
    }

    for route in SEARCHES.iter().filter(|route| !route.contains("assignee")) {
        let is_empty = owned[*route].text.contains(r#""data":[]"#);
        assert!(!is_empty, "{route} is empty for the owner");
    }
}

/// Has the outsider call each route that could change one of Cairo's records.
fn try_changes(office: &Office, outsider: &Client, lease: &str, is_hidden: IsHidden) {
    let mut routes = office.site.routes();
    routes.retain(|(method, route)| method != "GET" && !route.starts_with("/imports/previews/"));
    // A PUT may make a record of the outsider's own under the same key, so those come last.
    routes.sort_by_key(|(method, _)| method == "PUT");

    for (method, route) in routes {
        if !is_hidden(&route) && !works_a_queue(&route) {
            continue;
        }

        let body = if method == "DELETE" {
            String::new()
        } else {
            body_for(&route, &office.request, lease).to_string()
        };
        let reply = outsider
            .with("Connection", "close")
            .send(&method, &office.fill(&route), &body);

        let context = format!("{method} {route}: {}", reply.text);
        assert!(reply.status < 500, "{context}");
        assert!(!reply.text.contains(SECRET), "{context}");
        if is_hidden(&route) && method != "PUT" {
            assert_eq!(reply.status, 404, "{context}");
        }
    }

    outsider.call("/items/next").is(204);
    assert_has!(outsider.call("/balance?dry_run=true").ok(), { "moves": [] });
}

/// Returns whether a route acts on the requests in a queue, though its path names none of them.
fn works_a_queue(route: &str) -> bool {
    let verbs = [
        "checkout", "complete", "fail", "extend", "requeue", "discard",
    ];
    let last_segment = route.rsplit('/').next().unwrap();
    route.starts_with("/queues/") && verbs.contains(&last_segment)
}

/// Returns a well-formed body for a route, so that the reply tells of the caller's rights.
fn body_for(route: &str, request: &str, lease: &str) -> Value {
    let segments: Vec<_> = route.split('/').skip(1).collect();
    match segments[..] {
        ["queues", _, "checkout"] => json!({ "max": 9, "complete": [lease] }),
        ["queues", _, "complete" | "fail" | "extend"] => json!({ "leases": [lease] }),
        ["queues", _, "requeue" | "discard"] => json!({ "ids": [request] }),
        ["queues", _, "requests"] => json!({ "payload": 1 }),
        ["queues", _, _, "bulk"] => json!({ "requests": [{ "payload": 1 }] }),
        ["jobs", _] => json!({ "schedule": { "every": "hour" }, "step": { "task": "nothing" } }),
        ["subjects", ..] => json!({ "kind": "diary", "title": "t", "not_before": "2028-01-03" }),
        ["orders" | "items", _] => json!({ "title": "t" }),
        [.., "assign"] => json!({ "free": true }),
        [.., "return" | "reject" | "wait" | "withdraw"] => json!({ "reason": "r" }),
        [.., "deadline"] => json!({ "due_at": null, "reason": "r" }),
        [.., "notes" | "mails"] => json!({ "text": "t" }),
        ["mailboxes", _] => json!({ "entity": "hamburg" }),
        ["mailboxes", _, "secret"] => json!({ "secret": "s" }),
        [.., "hand-over"] => json!({ "to": "x" }),
        [.., "put-off"] => json!({ "until": "2027-03-01" }),
        [.., "password"] => json!({ "password": "long enough!" }),
        _ => json!({}),
    }
}

/// Asserts that no page shows the user any of these words, and that the pages of Cairo's records
/// are not found.
pub fn assert_pages_hide(office: &Office, user: &str, words: &[&str]) {
    let mut pages = page_routes();
    pages.extend([
        "/work?assignee=x".to_owned(),
        "/handling?entity=cairo".to_owned(),
        "/queues/x?state=dead".to_owned(),
        format!("/queues/x?request={}", office.request),
    ]);
    let owner = Browser::sign_in(&office.site, "owner");
    let outsider = Browser::sign_in(&office.site, user);

    for page in pages {
        let path = office.fill(&page);
        let reply = outsider.get(&path);

        assert!(reply.status < 500, "{path}");
        for word in words {
            assert!(!reply.text.contains(word), "{path}");
        }
        if is_of_an_entity(&page) || page.contains("?request=") {
            assert!(owner.get(&path).status < 400, "the owner can't open {path}");
            assert_eq!(reply.status, 404, "{path}");
        }
    }
}
