//! An office in which there is one of everything. Whatever has an id has 1, and whatever has a key
//! has `x`.

use serde_json::{Value, json};

use super::{Site, column};

/// A word that marks the records which an outsider must not see.
pub const SECRET: &str = "confidential";

impl Site {
    /// Creates the office with one of everything. Hamburg's records have [`SECRET`] in them.
    pub fn busy() -> Self {
        let site = Self::with(add_one_of_each_setting);
        add_human_work(&site);
        add_automated_work(&site);

        site.balance();
        site.runtime.block_on(site.engine.step_census()).unwrap();
        site.seal();
        site
    }

    /// Returns the method and the path of each route of the OpenAPI document.
    pub fn routes(&self) -> Vec<(String, String)> {
        let document = self.user("admin").get("/openapi.json").ok();

        let mut routes = Vec::new();
        for (path, operations) in document["paths"].as_object().unwrap() {
            for method in operations.as_object().unwrap().keys() {
                routes.push((method.to_uppercase(), path.clone()));
            }
        }
        routes
    }

    /// Returns a route's path, with the busy office's ids and keys in place of its parameters.
    pub fn fill(&self, route: &str) -> String {
        // The ids of requests don't start at 1. The list starts with `{"data":[{"id":"`, so the id
        // of the first request follows its fifth quotation mark.
        let requests = self.user("admin").get("/queues/x/requests").text;
        let request = requests.split('"').nth(5).unwrap_or("1");

        route
            .replace("requests/{id}", &format!("requests/{request}"))
            .replace("{id}", "1")
            .replace("{attachment}", "1")
            .replace("{key}", "x")
            .replace("{type}", "c")
            .replace("{what}", "customers")
            .replace("{collection}", "teams")
    }
}

fn add_one_of_each_setting(office: &mut Value) {
    for collection in [
        "teams",
        "actions",
        "slas",
        "customers",
        "kinds",
        "calendars",
        "entities",
        "queues",
    ] {
        office[collection]["x"] = json!({});
    }

    let users = &mut office["users"];
    users["x"] = json!({ "roles": ["clerk"], "entities": ["hamburg"] });
    users["admin"] = json!({ "roles": ["admin"], "entities": ["hamburg", "cairo", "hub"] });
    users["auditor"] = json!({ "roles": ["auditor"], "entities": ["hamburg"] });
    users["lead"] = json!({ "roles": ["lead"], "entities": ["hamburg"] });
    users["neighbour"] = json!({
        "roles": ["clerk", "lead", "auditor", "admin"], "entities": ["cairo"], "actions": ["*"],
    });

    let nothing = json!({ "task": "nothing" });
    office["jobs"]["x"] = json!({
        "name": SECRET, "entity": "hamburg", "schedule": { "every": "day" }, "step": nothing,
    });
    office["mailboxes"]["x"] = json!({ "name": SECRET, "entity": "hamburg" });
    office["managers"]["x"] = json!({ "step": nothing });
    office["queues"]["other"] = json!({});
    office["requestors"]["x"] = json!({ "queue": "other" });
    office["triggers"]["x"] = json!({ "on": "job-failed", "queue": "x" });
}

/// Adds an order with an item and its document, a release with its first signature, an import,
/// an absence and a mail.
fn add_human_work(site: &Site) {
    let admin = site.user("admin");

    admin.put("/orders/1", json!({ "title": SECRET })).is(201);
    let item = json!({
        "kind": "incoming", "title": format!("{SECRET} Zoë 🚢"), "order": "1",
        "contract": { "type": "c", "id": "1" }, "data": { "a": [1] },
    });
    admin.put("/subjects/c/1", item).is(201);
    admin
        .attach("/items/1/attachments", "letter.txt", SECRET)
        .is(201);

    let release = site.credit_by("clerk-1", "600000.00 EUR", json!({}));
    site.sign("lead-1", &release).ok();

    let file = format!("kind,title,not_before\ndiary,{SECRET},2028-01-03");
    admin.upload("/imports/items", file).is(201);
    site.finish_imports();

    let absence = json!({
        "user": "clerk-2", "from": "2027-03-01", "until": "2027-03-05", "substitute": "clerk-1",
    });
    admin.post("/absences", absence).is(201);

    let mail = format!("From: ann@acme.example\nSubject: {SECRET}\n\nHello");
    site.user("gateway")
        .upload("/mailboxes/x/messages", mail)
        .is(201);
}

/// Adds a processed, a checked-out and a queued request, an event group and a run of a job.
fn add_automated_work(site: &Site) {
    let admin = site.user("admin");

    let requests = json!({
        "requests": [{ "payload": 1, "key": "k" }, { "payload": 2 }, { "payload": 3 }],
    });
    admin.post("/queues/x/requests/bulk", requests).is(201);
    let taken = admin.post("/queues/x/checkout", json!({ "max": 2 })).ok();
    let leases = column(&taken["requests"], "lease");
    let completion = json!({ "leases": [leases[0]], "result": "booked" });
    admin.post("/queues/x/complete", completion).ok();

    let group = json!({
        "batches": [{ "manager": "x", "executions": [{ "step_transaction": SECRET }] }],
    });
    admin.post("/event-groups", group).is(201);

    admin.call("/jobs/x/run");
    site.run_jobs();
}
