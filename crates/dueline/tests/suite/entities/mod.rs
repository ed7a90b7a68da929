//! Requests, runs and alerts stay within their entity. `isolation` sweeps every route, and these
//! tests follow the details.

mod alerts;
mod requests;
mod runs;

use serde_json::{Value, json};

use crate::support::{SECRET, Site, column};

/// Creates the test office, with a service and a lead for each of Hamburg and Cairo alone, a queue
/// `q`, and a trigger that sends each new incoming item there.
fn site_with(change: impl FnOnce(&mut Value)) -> Site {
    Site::with_steps(|office| {
        for entity in ["hamburg", "cairo"] {
            office["users"][format!("{entity}-service")] =
                json!({ "roles": ["service"], "entities": [entity] });
            office["users"][format!("{entity}-lead")] =
                json!({ "roles": ["lead", "auditor"], "entities": [entity] });
        }
        office["queues"]["q"] = json!({});
        office["triggers"]["t"] = json!({ "on": "item-created", "kind": "incoming", "queue": "q" });
        change(office);
    })
}

/// Creates an item, whose event the trigger enqueues. In Cairo, its title is the secret.
fn event_in(site: &Site, entity: &str) {
    let title = if entity == "cairo" {
        SECRET
    } else {
        "Ordinary"
    };
    site.user("gateway")
        .in_entity(entity)
        .post("/items", json!({ "kind": "incoming", "title": title }))
        .is(201);
}

/// Checks out all that the user can, and returns the requests.
fn check_out(site: &Site, user: &str) -> Value {
    let reply = site
        .user(user)
        .post("/queues/q/checkout", json!({ "max": 100 }));
    reply.ok()["requests"].take()
}

/// Checks out all that the user can, which must be something, and fails it with this error.
fn fail_all(site: &Site, user: &str, error: &str) {
    let leases = column(&check_out(site, user), "lease");
    assert!(!leases.is_empty());

    let failure = json!({ "leases": leases, "error": error });
    site.user(user).post("/queues/q/fail", failure).ok();
}

/// Returns the unfinished alerts of all entities.
fn open_alerts(site: &Site) -> Vec<Value> {
    let mut alerts = Vec::new();
    for entity in ["hamburg", "cairo", "hub"] {
        let listed = site
            .user("gateway")
            .in_entity(entity)
            .all("/items?kind=alert");
        alerts.extend_from_slice(listed.as_array().unwrap());
    }
    alerts
}

/// Asserts that there is exactly one unfinished alert, and returns it.
#[track_caller]
fn only_alert(site: &Site) -> Value {
    let alerts = open_alerts(site);
    assert_eq!(alerts.len(), 1, "{alerts:?}");
    site.reread(&alerts[0])
}
