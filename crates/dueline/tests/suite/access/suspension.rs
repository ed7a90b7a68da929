//! Ending a person's access, and that nothing brings back what they had.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, Installation, OFFICE, Reply, Site, assert_has, column},
};

/// The test office with the admins `admin` and `second`, and these collections under four eyes.
fn under_four_eyes(collections: Value) -> Site {
    let site = Site::new();
    site.user("admin")
        .put(
            "/users/second",
            json!({ "roles": ["admin"], "entities": ["hamburg"] }),
        )
        .is(201);
    site.revise("/organisation", json!({ "four_eyes": collections }));
    site
}

/// Has `admin` send a user's record back with one field changed.
fn change(site: &Site, user: &str, field: &str, value: impl Into<Value>) -> Reply {
    let path = format!("/users/{user}");
    let mut record = site.user("admin").get(&path).ok();
    record[field] = value.into();
    site.user("admin").put(&path, record)
}

#[test]
fn no_way_of_enabling_a_user_revives_their_tokens_or_sign_ins() {
    let by_put = |site: &Site, enabled: bool| {
        change(site, "clerk-1", "enabled", enabled).ok();
    };
    let by_apply = |site: &Site, enabled: bool| {
        let mut office: Value = toml::from_str(OFFICE).unwrap();
        office["users"]["clerk-1"]["enabled"] = enabled.into();
        site.user("admin").post("/apply", office).ok();
    };
    let by_import = |site: &Site, enabled: bool| {
        site.user("admin")
            .upload("/imports/users", format!("key,enabled\nclerk-1,{enabled}"))
            .ok();
    };
    let by_reusing_the_key = |site: &Site, enabled: bool| {
        if enabled {
            site.user("admin")
                .put(
                    "/users/clerk-1",
                    json!({ "roles": ["clerk"], "entities": ["hamburg"] }),
                )
                .is(201);
        } else {
            site.user("admin").delete("/users/clerk-1").is(204);
        }
    };
    let site = Site::new();
    let ways: [fn(&Site, bool); 4] = [by_put, by_apply, by_import, by_reusing_the_key];
    for (way, set_enabled) in ways.iter().enumerate() {
        let program = site.granted("clerk-1", &[]);
        let browser = Browser::sign_in(&site, "clerk-1");
        let statuses = || [program.get("/items").status, browser.get("/work").status];
        assert_eq!(statuses(), [200, 200]);

        set_enabled(&site, false);
        set_enabled(&site, true);
        assert_eq!(statuses(), [401, 303], "way {way}");
    }
}

#[test]
fn one_admin_ends_all_access_at_once_and_undoing_it_takes_two() {
    // Not even the users are among the collections.
    let site = under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");
    let job =
        json!({ "owner": "lead-1", "schedule": { "every": "day" }, "step": { "task": "balance" } });
    admin.put("/jobs/nightly", job).is(201);
    let item = site.item("t", json!({}));
    let leaver = Client::api(&site.second_node(), &site.token("lead-1"));
    leaver.call("/items/next").ok();
    let browser = Browser::sign_in(&site, "lead-1");
    let sign_in_by_provider = || {
        site.runtime
            .block_on(site.engine.sign_in_vouched("lead-1", None))
    };

    site.user("lead-2")
        .call("/users/lead-1/suspend")
        .refused(403, "role-required");
    assert_has!(admin.call("/users/lead-1/suspend").ok(), { "user": "lead-1", "jobs": ["nightly"], "warning": null });
    admin.call("/users/lead-1/suspend").ok();

    leaver.get("/items").refused(401, "unauthenticated");
    assert!(sign_in_by_provider().is_err());
    admin
        .post("/tokens", json!({ "user": "lead-1" }))
        .refused(409, "suspended");
    site.runtime.block_on(site.engine.step_manager()).unwrap();
    assert_has!(site.reread(&item), { "holder": null });
    let history = admin.get("/history?event=user-suspended").ok();
    assert_eq!(column(&history, "actor"), ["admin"]);

    let undoing = change(&site, "lead-1", "enabled", true).is(202)["release"].clone();
    assert!(sign_in_by_provider().is_err());
    site.sign("second", &undoing).ok();
    assert!(sign_in_by_provider().is_ok());
    assert_eq!(
        [leaver.get("/items").status, browser.get("/work").status],
        [401, 303]
    );
    assert_eq!(
        column(&admin.get("/history?event=suspension-lifted").ok(), "actor"),
        ["second"]
    );

    // The suspension is over, so the user is like any other.
    change(&site, "lead-1", "enabled", false).ok();
    change(&site, "lead-1", "enabled", true).ok();
}

#[test]
fn one_admin_finds_no_way_round_a_suspension() {
    let site = under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");
    admin.call("/users/clerk-1/suspend").ok();

    let mut office: Value = toml::from_str(OFFICE).unwrap();
    office["organisation"]["four_eyes"] = json!(["actions"]);
    assert_has!(admin.post("/apply?dry_run=true", office).ok(), { "needs_signature": true });
    admin.delete("/users/clerk-1").is(204);
    admin
        .upload("/imports/users", "key,enabled\nclerk-1,true")
        .is(202);
    admin.get("/users/clerk-1").is(404);
}

#[test]
fn a_suspension_cancels_the_proposals_that_would_undo_it() {
    let site = under_four_eyes(json!(["*"]));
    let admin = site.user("admin");
    let proposed = |reply: Reply| reply.is(202)["release"].clone();
    let renaming = proposed(change(&site, "clerk-1", "name", "Another name"));
    let token = proposed(admin.post("/tokens", json!({ "user": "clerk-1" })));
    let password = proposed(admin.put(
        "/users/clerk-1/password",
        json!({ "password": "long enough!" }),
    ));
    let disabling = proposed(change(&site, "clerk-2", "enabled", false));

    let suspension = admin.call("/users/clerk-1/suspend").ok();
    assert_eq!(
        suspension["cancelled_releases"],
        json!([renaming["id"], token["id"], password["id"]])
    );
    for release in [&renaming, &token, &password] {
        assert_has!(site.release(release), { "state": "cancelled" });
    }
    let record = admin.get("/users/clerk-1").ok();
    assert_has!(record, { "enabled": false });
    assert_eq!(record.get("locked_by"), None);

    // A proposal that agrees with the suspension stays.
    assert_has!(admin.call("/users/clerk-2/suspend").ok(), { "cancelled_releases": [] });
    site.sign("second", &disabling).ok();
}

#[test]
fn the_second_of_two_admins_can_be_suspended_and_four_eyes_still_hold() {
    let site = under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");
    // The leaver has seen this token's secret.
    let token = site
        .user("second")
        .post("/tokens", json!({ "user": "lead-1" }))
        .is(202)["release"]
        .clone();

    admin
        .call("/users/admin/suspend")
        .refused(409, "own-account");
    admin
        .call("/users/nobody/suspend")
        .refused(404, "not-found");
    let suspension = admin.call("/users/second/suspend").ok();
    assert!(
        suspension["warning"]
            .as_str()
            .unwrap()
            .contains("dueline user enable")
    );
    assert_has!(site.release(&token), { "state": "cancelled" });

    admin.put("/teams/night", json!({})).is(201);
    let waiting = admin.put("/actions/new", json!({})).is(202)["release"].clone();
    site.sign("admin", &waiting).refused(403, "not-eligible");

    let operator = Installation::without_database();
    operator
        .run(&[
            "user",
            "enable",
            "lead-2",
            "--admin",
            "--database",
            &site.database.location,
        ])
        .unwrap();
    site.sign("lead-2", &waiting).ok();
}

#[test]
fn a_user_is_suspended_in_the_pages_and_on_the_command_line() {
    let site = Site::new();
    let leavers = [site.user("clerk-1"), site.user("clerk-2")];

    let browser = Browser::sign_in(&site, "admin");
    assert!(
        browser
            .get("/settings/users/clerk-1")
            .text
            .contains("value=\"suspend\"")
    );
    assert!(
        !browser
            .get("/settings/users/admin")
            .text
            .contains("value=\"suspend\"")
    );
    browser
        .submit("/settings/users/clerk-1", "do=suspend")
        .is(303);
    assert!(
        browser
            .get("/settings/users/clerk-1")
            .text
            .contains("is suspended")
    );

    let command = [
        "user",
        "suspend",
        "clerk-2",
        "--url",
        &site.url,
        "--token",
        &site.token("admin"),
    ];
    assert!(
        Installation::without_database()
            .run(&command)
            .unwrap()
            .contains("clerk-2 is suspended")
    );

    assert_eq!(
        leavers.map(|leaver| leaver.get("/items").status),
        [401, 401]
    );
    // Without four eyes, one admin can undo it.
    change(&site, "clerk-1", "enabled", true).ok();
}
