//! Tests of changing the settings, one record at a time and as a whole office file.

mod traps;

use serde_json::{Value, json};

use crate::support::{Client, OFFICE, Site, assert_has, at, column};

/// Asserts that putting a record changes nothing, both as the file has it and as the API shows it.
#[track_caller]
fn assert_can_be_put_back(admin: &Client, path: &str, from_file: &Value) {
    assert_has!(admin.put(path, from_file.clone()).ok(), { "version": 1 });

    let from_api = admin.get(path).ok();
    assert_has!(admin.put(path, from_api).ok(), { "version": 1 });
}

#[test]
fn every_table_of_the_file_is_a_record_that_can_be_put_back() {
    let site = Site::new();
    let admin = site.user("admin");
    let office: Value = toml::from_str(OFFICE).unwrap();

    for (collection, table) in office.as_object().unwrap() {
        let is_single_record = matches!(collection.as_str(), "organisation" | "balancing");
        if is_single_record {
            assert_can_be_put_back(&admin, &format!("/{collection}"), table);
        } else {
            for (key, record) in table.as_object().unwrap() {
                assert_can_be_put_back(&admin, &format!("/{collection}/{key}"), record);
            }
        }
    }

    let slas = admin.all("/slas?limit=2");
    assert_eq!(column(&slas, "key"), ["Z", "gold", "standard"]);
}

#[test]
fn a_change_from_an_outdated_version_is_refused() {
    let site = Site::new();
    let admin = site.user("admin");
    let path = "/teams/night";
    let if_match = |version: &str| admin.with("If-Match", version);
    assert_eq!(admin.put(path, json!({})).header("etag"), "\"1\"");

    let renamed = if_match("\"1\"").put(path, json!({ "name": "Night" }));
    assert_has!(renamed.ok(), { "version": 2 });

    let renamed_again = if_match("\"1\"").put(path, json!({ "name": "Late" }));
    renamed_again.refused(412, "outdated");
    if_match("1").delete(path).refused(412, "outdated");

    let lead = site.user("lead-1");
    lead.delete(path).refused(403, "role-required");
    if_match("2").delete(path).is(204);

    // The versions go on counting when a removed key is used again.
    assert_has!(admin.put(path, json!({})).is(201), { "version": 4 });
}

#[test]
fn what_would_leave_the_office_unsound_is_refused() {
    let site = Site::new();
    let admin = site.user("admin");

    let unknown_zone = json!({ "time_zone": "Africa/Kairo" });
    let reply = admin.put("/entities/cairo", unknown_zone);
    reply.invalid(&["time_zone"]);

    let open_only_at_weekends = json!({ "calendar": "eg", "hours": { "fri": ["09:00-17:00"] } });
    let reply = admin.put("/entities/cairo", open_only_at_weekends);
    reply.invalid(&["hours"]);

    let unknown_keys = json!({ "roles": ["clerk"], "entities": ["oslo"], "actions": ["nope"] });
    let reply = admin.put("/users/new", unknown_keys);
    reply.invalid(&["entities", "actions"]);

    let no_admin_left = json!({ "roles": ["lead"], "entities": ["hub"] });
    let reply = admin.put("/users/admin", no_admin_left);
    reply.invalid(&["users"]);

    // A record can't be removed while a setting or an unfinished item uses it.
    admin.delete("/teams/credits").refused(409, "in-use");
    let item = site.item("t", json!({ "action": "enquiry" }));
    admin.delete("/actions/enquiry").refused(409, "in-use");
    admin.call(&at(&item, "/cancel")).ok();
    admin.delete("/actions/enquiry").is(204);
}

#[test]
fn a_new_holiday_recomputes_computed_deadlines_and_says_how_many() {
    let site = Site::new();
    site.items(300, json!({ "sla": "standard" }));
    let computed = site.item("c", json!({ "sla": "standard" }));
    let given = site.item("g", json!({ "due_at": "2027-02-02T09:00:00Z" }));
    site.item("today", json!({ "sla": "gold" }));

    let calendar = site.revise("/calendars/de", json!({ "holidays": ["2027-02-02"] }));

    assert_has!(calendar, { "deadlines_recomputed": 301 });
    assert_has!(site.reread(&computed), { "due_at": "2027-02-03T09:00:00Z" });
    assert_has!(site.reread(&given), {
        "due_at": "2027-02-02T09:00:00Z",
        "start_by": "2027-02-01T15:45:00Z",
    });
    assert_eq!(site.events(&computed), ["created", "deadline-changed"]);
}

/// Applies an office file, and returns the effect of each change.
#[track_caller]
fn apply(admin: &Client, query: &str, office: &Value) -> Vec<String> {
    let outcome = admin.post(&format!("/apply?{query}"), office.clone()).ok();
    column(&outcome["changes"], "effect")
}

#[test]
fn apply_makes_all_of_its_changes_or_none_and_removes_only_when_told() {
    let site = Site::new();
    let admin = site.user("admin");
    let original: Value = toml::from_str(OFFICE).unwrap();
    let mut changed = original.clone();
    changed["teams"]["night"] = json!({});
    changed["users"].as_object_mut().unwrap().remove("clerk-2");

    // Neither a faulty file nor a dry run adds the team.
    let mut faulty = changed.clone();
    faulty["customers"]["acme"]["sla"] = "platinum".into();
    let reply = admin.post("/apply", faulty);
    reply.invalid(&["customers.acme.sla"]);
    let effects = apply(&admin, "dry_run=true&prune=true", &changed);
    assert_eq!(effects, ["added", "removed"]);
    admin.get("/teams/night").is(404);

    // The clerk is removed only by pruning.
    let clerk = site.user("clerk-2");
    assert_eq!(apply(&admin, "", &changed), ["added"]);
    clerk.get("/worklist").ok();
    assert_eq!(apply(&admin, "prune=true", &changed), ["removed"]);
    clerk.get("/worklist").is(401);

    // Adding the clerk again doesn't bring their token back.
    assert_eq!(apply(&admin, "", &original), ["added"]);
    clerk.get("/worklist").is(401);
}
