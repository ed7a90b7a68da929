//! The office that the sweep runs on, and the records that Cairo gets in it.

use serde_json::{Value, json};

use crate::support::{Client, OFFICE, SECRET, Site, column, id_of};

/// The name of each setting `x`. Other entities may read it, and other organisations may not.
pub const SETTING_NAME: &str = "Harbour only";

/// An office in which whatever has a key has `x`, and whatever Cairo gets has the id 1.
///
/// Three users have every role: `owner` in Cairo, `local` in Hamburg, and `both` in both.
pub struct Office {
    pub site: Site,
    /// The id of Cairo's first request.
    pub request: String,
}

pub fn with_every_role(entities: &[&str]) -> Value {
    json!({
        "roles": ["clerk", "lead", "service", "auditor", "admin"],
        "entities": entities,
        "actions": ["*"],
    })
}

impl Office {
    pub fn new() -> Self {
        let site = Site::with_steps(add_settings);

        // Creating a token later on would show in the lists that the sweep compares.
        for user in ["owner", "gateway", "lead-1"] {
            site.token(user);
        }

        site.script("fail", &format!("echo {SECRET}; echo {SECRET} >&2; exit 1"));
        let admin = site.user("admin");
        let manager = json!({ "name": SETTING_NAME, "step": { "command": ["fail"] } });
        admin.put("/managers/x", manager).is(201);

        let request = next_request_id(&admin);
        Self { site, request }
    }

    /// Creates the office, and a second organisation whose user `stranger` has every role.
    pub fn with_stranger() -> Self {
        let office = Self::new();

        let mut other: Value = toml::from_str(OFFICE).unwrap();
        other["organisation"]["key"] = "other".into();
        other["users"] = json!({ "stranger": with_every_role(&["cairo", "hamburg"]) });
        office.site.found(other, "unused");
        office
    }

    /// Gives Cairo a record of every sort. Returns the lease of its request that is still checked
    /// out.
    pub fn add_cairos_records(&self) -> String {
        let owner = self.site.user("owner");
        add_human_work(&self.site, &owner);
        add_failed_run_and_batch(&self.site, &owner);
        work_three_requests(&owner)
    }

    /// Returns a route's path, with Cairo's ids and keys in place of its parameters.
    pub fn fill(&self, route: &str) -> String {
        route
            .replace("/requests/{id}", &format!("/requests/{}", self.request))
            .replace("{id}", "1")
            .replace("{attachment}", "1")
            .replace("{key}", "x")
            .replace("{type}", "c")
            .replace("{what}", "users")
            .replace("{collection}", "jobs")
    }
}

fn add_settings(office: &mut Value) {
    for collection in ["teams", "actions", "slas", "customers", "kinds", "entities"] {
        office[collection]["x"] = json!({ "name": SETTING_NAME });
    }
    office["calendars"]["x"] = json!({});
    office["queues"]["x"] = json!({ "name": SETTING_NAME, "max_attempts": 1 });
    office["queues"]["other"] = json!({});
    office["requestors"]["x"] = json!({ "name": SETTING_NAME, "queue": "other" });
    office["triggers"]["x"] = json!({ "on": "item-created", "entity": "cairo", "queue": "x" });

    let users = &mut office["users"];
    users["x"] = json!({ "name": SETTING_NAME, "roles": ["clerk"], "entities": ["cairo"] });
    users["admin"] = json!({ "roles": ["admin"], "entities": ["hamburg", "cairo", "hub"] });
    users["owner"] = with_every_role(&["cairo"]);
    users["local"] = with_every_role(&["hamburg"]);
    users["both"] = with_every_role(&["hamburg", "cairo"]);
}

/// Returns the id that the next request of the queue `x` will get. To find out, this sends a
/// request and discards it again.
fn next_request_id(admin: &Client) -> String {
    let probe = admin
        .post("/queues/x/requests", json!({ "payload": 0 }))
        .is(201);
    admin
        .post("/queues/x/discard", json!({ "ids": [probe["id"]] }))
        .ok();

    let id: i64 = id_of(&probe).parse().unwrap();
    (id + 1).to_string()
}

/// Adds an import, a document, an order, a release, an absence, a mailbox, and items that are open,
/// cancelled, scheduled and done.
fn add_human_work(site: &Site, owner: &Client) {
    let file = format!(
        "kind,title,subject.type,subject.id,contract.type,contract.id\n\
         incoming,{SECRET},c,1,c,1\n\
         incoming,{SECRET},c,2,c,1"
    );
    owner.upload("/imports/items", file).is(201);
    site.finish_imports();
    owner.delete("/subjects/c/2").ok();

    owner.attach("/items/1/attachments", SECRET, SECRET).is(201);
    owner.put("/orders/1", json!({ "title": SECRET })).is(201);

    let scheduled = json!({ "kind": "diary", "title": SECRET, "not_before": "2028-01-03" });
    owner.post("/items", scheduled).is(201);
    let done = owner
        .post("/items", json!({ "kind": "incoming", "title": SECRET }))
        .is(201);
    site.work("owner", &done, json!({}));

    let release = json!({
        "subject": { "type": "r", "id": "1" }, "action": "enquiry", "title": SECRET, "maker": "x",
    });
    owner.post("/releases", release).is(201);

    let absence = json!({ "user": "x", "from": "2027-03-01", "until": "2027-03-05" });
    owner.post("/absences", absence).is(201);

    let mailbox = json!({ "name": SECRET, "entity": "cairo" });
    owner.put("/mailboxes/x", mailbox).is(201);
}

fn add_failed_run_and_batch(site: &Site, owner: &Client) {
    let job = json!({
        "name": SECRET, "schedule": { "every": "day" }, "step": { "command": ["fail"] },
    });
    owner.put("/jobs/x", job).is(201);
    owner.call("/jobs/x/run").is(201);
    site.run_jobs();

    let batch = json!({ "manager": "x", "executions": [{ "step_transaction": SECRET }] });
    let group = json!({ "batches": [batch], "dispatch": true });
    owner.post("/event-groups", group).is(201);
    site.process();
}

/// Checks out three of the requests that the trigger has made of Cairo's items. Completes the
/// second, fails the third, and returns the lease of the first.
fn work_three_requests(owner: &Client) -> String {
    let taken = owner.post("/queues/x/checkout", json!({ "max": 3 })).ok();
    let leases = column(&taken["requests"], "lease");

    let completion = json!({ "leases": [leases[1]], "result": SECRET });
    owner.post("/queues/x/complete", completion).ok();
    let failure = json!({ "leases": [leases[2]], "error": SECRET });
    owner.post("/queues/x/fail", failure).ok();

    leases[0].clone()
}
