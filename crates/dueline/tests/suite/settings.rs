use serde_json::{Value, json};

use crate::support::{OFFICE, Site, assert_has, column};

#[test]
fn every_table_of_the_file_is_a_record_that_can_be_put_back() {
    let (site, office) = (Site::new(), toml::from_str::<Value>(OFFICE).unwrap());
    let admin = site.user("admin");
    for (collection, table) in office.as_object().unwrap() {
        let records = match collection.as_str() {
            "organisation" | "balancing" => vec![(format!("/{collection}"), table)],
            _ => table
                .as_object()
                .unwrap()
                .iter()
                .map(|(key, body)| (format!("/{collection}/{key}"), body))
                .collect(),
        };
        for (path, body) in records {
            assert_has!(admin.put(&path, body.clone()).ok(), { "version": 1 });
            assert_has!(admin.put(&path, admin.get(&path).ok()).ok(), { "version": 1 });
        }
    }
    assert_eq!(
        column(&admin.all("/slas?limit=2"), "key"),
        ["Z", "gold", "standard"]
    );
}

#[test]
fn a_change_from_an_outdated_version_is_refused() {
    let site = Site::new();
    let admin = site.user("admin");
    assert_eq!(admin.put("/teams/night", json!({})).header("etag"), "\"1\"");
    assert_has!(admin.with("If-Match", "\"1\"").put("/teams/night", json!({ "name": "Night" })).ok(), { "version": 2 });
    admin
        .with("If-Match", "\"1\"")
        .put("/teams/night", json!({ "name": "Late" }))
        .refused(412, "outdated");
    admin
        .with("If-Match", "1")
        .delete("/teams/night")
        .refused(412, "outdated");
    site.user("lead-1")
        .delete("/teams/night")
        .refused(403, "role-required");
    admin.with("If-Match", "2").delete("/teams/night").is(204);
    assert_has!(admin.put("/teams/night", json!({})).is(201), { "version": 4 });
}

#[test]
fn what_would_leave_the_office_unsound_is_refused() {
    let site = Site::new();
    let admin = site.user("admin");
    admin
        .put("/entities/cairo", json!({ "time_zone": "Africa/Kairo" }))
        .invalid(&["time_zone"]);
    admin
        .put(
            "/entities/cairo",
            json!({ "calendar": "eg", "hours": { "fri": ["09:00-17:00"] } }),
        )
        .invalid(&["hours"]);
    admin
        .put(
            "/users/new",
            json!({ "roles": ["clerk"], "entities": ["oslo"], "actions": ["nope"] }),
        )
        .invalid(&["entities", "actions"]);
    admin
        .put(
            "/users/admin",
            json!({ "roles": ["lead"], "entities": ["hub"] }),
        )
        .invalid(&["users"]);
    admin.delete("/teams/credits").refused(409, "in-use");
    let item = site.item("t", json!({ "action": "enquiry" }));
    admin.delete("/actions/enquiry").refused(409, "in-use");
    admin.call(&crate::support::at(&item, "/cancel")).ok();
    admin.delete("/actions/enquiry").is(204);
}

#[test]
fn a_new_holiday_recomputes_computed_deadlines_and_says_how_many() {
    let site = Site::new();
    site.items(300, json!({ "sla": "standard" }));
    let (computed, given) = (
        site.item("c", json!({ "sla": "standard" })),
        site.item("g", json!({ "due_at": "2027-02-02T09:00:00Z" })),
    );
    site.item("today", json!({ "sla": "gold" }));
    assert_has!(site.revise("/calendars/de", json!({ "holidays": ["2027-02-02"] })), { "deadlines_recomputed": 301 });
    assert_has!(site.reread(&computed), { "due_at": "2027-02-03T09:00:00Z" });
    assert_has!(site.reread(&given), { "due_at": "2027-02-02T09:00:00Z", "start_by": "2027-02-01T15:45:00Z" });
    assert_eq!(site.events(&computed), ["created", "deadline-changed"]);
}

#[test]
fn apply_makes_all_of_its_changes_or_none_and_removes_only_when_told() {
    let (site, mut office) = (Site::new(), toml::from_str::<Value>(OFFICE).unwrap());
    let admin = site.user("admin");
    let changes = |query: &str, office: &Value| {
        column(
            &admin.post(&format!("/apply?{query}"), office.clone()).ok()["changes"],
            "effect",
        )
    };
    office["teams"]["night"] = json!({});
    office["users"].as_object_mut().unwrap().remove("clerk-2");
    let mut faulty = office.clone();
    faulty["customers"]["acme"]["sla"] = "platinum".into();
    admin
        .post("/apply", faulty)
        .invalid(&["customers.acme.sla"]);
    assert_eq!(
        changes("dry_run=true&prune=true", &office),
        ["added", "removed"]
    );
    admin.get("/teams/night").is(404);

    let clerk = site.user("clerk-2");
    assert_eq!(changes("", &office), ["added"]);
    clerk.get("/worklist").ok();
    assert_eq!(changes("prune=true", &office), ["removed"]);
    clerk.get("/worklist").is(401);
    assert_eq!(changes("", &toml::from_str(OFFICE).unwrap()), ["added"]);
    clerk.get("/worklist").is(401);
}
