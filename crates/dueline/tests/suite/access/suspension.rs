//! Ending a person's access, and that nothing brings back what they had.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, Installation, OFFICE, Site, assert_contains, assert_has, column},
};

fn set_enabled_by_put(site: &Site, enabled: bool) {
    site.change_field("/users/clerk-1", "enabled", enabled).ok();
}

fn set_enabled_by_apply(site: &Site, enabled: bool) {
    let mut office: Value = toml::from_str(OFFICE).unwrap();
    office["users"]["clerk-1"]["enabled"] = enabled.into();
    site.user("admin").post("/apply", office).ok();
}

fn set_enabled_by_import(site: &Site, enabled: bool) {
    let file = format!("key,enabled\nclerk-1,{enabled}");
    site.user("admin").upload("/imports/users", file).ok();
}

fn set_enabled_by_reusing_the_key(site: &Site, enabled: bool) {
    let admin = site.user("admin");
    if enabled {
        let user = json!({ "roles": ["clerk"], "entities": ["hamburg"] });
        admin.put("/users/clerk-1", user).is(201);
    } else {
        admin.delete("/users/clerk-1").is(204);
    }
}

#[test]
fn no_way_of_enabling_a_user_revives_their_tokens_or_sign_ins() {
    let site = Site::new();
    let ways = [
        set_enabled_by_put,
        set_enabled_by_apply,
        set_enabled_by_import,
        set_enabled_by_reusing_the_key,
    ];

    for (way, set_enabled) in ways.iter().enumerate() {
        let program = site.granted("clerk-1", &[]);
        let browser = Browser::sign_in(&site, "clerk-1");
        program.get("/items").ok();
        browser.get("/work").ok();

        set_enabled(&site, false);
        set_enabled(&site, true);

        assert_eq!(program.get("/items").status, 401, "way {way}");
        assert_eq!(browser.get("/work").status, 303, "way {way}");
    }
}

#[test]
fn applying_the_office_file_lifts_a_suspension_only_if_it_says_so() {
    let site = Site::new();
    let admin = site.user("admin");
    admin.call("/users/clerk-1/suspend").ok();

    let unchanged: Value = toml::from_str(OFFICE).unwrap();
    admin.post("/apply", unchanged).ok();
    assert_has!(admin.get("/users/clerk-1").ok(), { "enabled": false });

    set_enabled_by_apply(&site, true);
    assert_has!(admin.get("/users/clerk-1").ok(), { "enabled": true });
}

/// Returns whether a user gets in when the identity provider vouches for them.
fn can_sign_in_by_provider(site: &Site, user: &str) -> bool {
    let signing_in = site.engine.sign_in_vouched(user, None);
    site.runtime.block_on(signing_in).is_ok()
}

#[test]
fn one_admin_ends_all_access_at_once_and_undoing_it_takes_two() {
    // Not even the users are among the collections.
    let site = Site::under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");
    let job = json!({
        "owner": "lead-1", "schedule": { "every": "day" }, "step": { "task": "balance" },
    });
    admin.put("/jobs/nightly", job).is(201);
    let item = site.item("t", json!({}));
    let leaver = Client::api(&site.second_node(), &site.token("lead-1"));
    leaver.call("/items/next").ok();
    let browser = Browser::sign_in(&site, "lead-1");

    // Only an admin may suspend, and doing it twice does no harm.
    site.user("lead-2")
        .call("/users/lead-1/suspend")
        .refused(403, "role-required");
    let suspension = admin.call("/users/lead-1/suspend").ok();
    assert_has!(suspension, { "user": "lead-1", "jobs": ["nightly"], "warning": null });
    admin.call("/users/lead-1/suspend").ok();

    leaver.get("/items").refused(401, "unauthenticated");
    assert!(!can_sign_in_by_provider(&site, "lead-1"));
    admin
        .post("/tokens", json!({ "user": "lead-1" }))
        .refused(409, "suspended");
    site.step_balancer();
    assert_has!(site.reread(&item), { "holder": null });
    let history = admin.get("/history?event=user-suspended").ok();
    assert_eq!(column(&history, "actor"), ["admin"]);

    // Undoing it waits for the second admin, and the old token and sign-in stay dead.
    let undoing = site
        .change_field("/users/lead-1", "enabled", true)
        .proposed();
    assert!(!can_sign_in_by_provider(&site, "lead-1"));
    site.sign("second", &undoing).ok();
    assert!(can_sign_in_by_provider(&site, "lead-1"));
    leaver.get("/items").is(401);
    browser.get("/work").is(303);
    let history = admin.get("/history?event=suspension-lifted").ok();
    assert_eq!(column(&history, "actor"), ["second"]);

    // The suspension is over, so the user is like any other.
    site.change_field("/users/lead-1", "enabled", false).ok();
    site.change_field("/users/lead-1", "enabled", true).ok();
}

#[test]
fn one_admin_finds_no_way_round_a_suspension() {
    let site = Site::under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");
    admin.call("/users/clerk-1/suspend").ok();

    let mut office: Value = toml::from_str(OFFICE).unwrap();
    office["organisation"]["four_eyes"] = json!(["actions"]);
    office["users"]["clerk-1"]["enabled"] = true.into();
    assert_has!(admin.post("/apply?dry_run=true", office).ok(), { "needs_signature": true });

    admin.delete("/users/clerk-1").is(204);
    admin
        .upload("/imports/users", "key,enabled\nclerk-1,true")
        .is(202);
    admin.get("/users/clerk-1").is(404);
}

#[test]
fn a_suspension_cancels_the_proposals_that_would_undo_it() {
    let site = Site::under_four_eyes(json!(["*"]));
    let admin = site.user("admin");
    let renaming = site
        .change_field("/users/clerk-1", "name", "Another name")
        .proposed();
    let token = admin
        .post("/tokens", json!({ "user": "clerk-1" }))
        .proposed();
    let new_password = json!({ "password": "long enough!" });
    let password = admin
        .put("/users/clerk-1/password", new_password)
        .proposed();
    let disabling = site
        .change_field("/users/clerk-2", "enabled", false)
        .proposed();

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
    let site = Site::under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");
    // The leaver has seen this token's secret.
    let token = site
        .user("second")
        .post("/tokens", json!({ "user": "lead-1" }))
        .proposed();

    admin
        .call("/users/admin/suspend")
        .refused(409, "own-account");
    admin
        .call("/users/nobody/suspend")
        .refused(404, "not-found");

    let suspension = admin.call("/users/second/suspend").ok();
    let warning = suspension["warning"].as_str().unwrap();
    assert_contains(warning, "dueline user enable");
    assert_has!(site.release(&token), { "state": "cancelled" });

    admin.put("/teams/night", json!({})).is(201);
    let waiting = admin.put("/actions/new", json!({})).proposed();
    site.sign("admin", &waiting).refused(403, "not-eligible");

    // The operator makes another admin, who can sign.
    let location = &site.database.location;
    Installation::without_database()
        .run(&[
            "user",
            "enable",
            "lead-2",
            "--admin",
            "--database",
            location,
        ])
        .unwrap();
    site.sign("lead-2", &waiting).ok();
}

#[test]
fn a_user_is_suspended_in_the_pages_and_on_the_command_line() {
    let site = Site::new();
    let leavers = [site.user("clerk-1"), site.user("clerk-2")];

    let browser = Browser::sign_in(&site, "admin");
    let page = "/settings/users/clerk-1";
    let button = "value=\"suspend\"";
    assert_contains(&browser.get(page).text, button);
    assert!(!browser.get("/settings/users/admin").text.contains(button));
    browser.submit(page, "do=suspend").is(303);
    assert_contains(&browser.get(page).text, "is suspended");

    let token = site.token("admin");
    let printed = Installation::without_database()
        .run(&[
            "user", "suspend", "clerk-2", "--url", &site.url, "--token", &token,
        ])
        .unwrap();
    assert_contains(&printed, "clerk-2 is suspended");

    for leaver in leavers {
        leaver.get("/items").is(401);
    }

    // Without four eyes, one admin can undo it.
    site.change_field("/users/clerk-1", "enabled", true).ok();
}
