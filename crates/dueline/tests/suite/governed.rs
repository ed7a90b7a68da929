//! Settings under four eyes, where one admin proposes a change and another signs it.

use serde_json::{Value, json};

use crate::support::{Client, OFFICE, Site, assert_has, at, column};

/// Has the second admin return a proposal to its maker.
fn send_back(site: &Site, release: &Value, reason: &str) {
    let path = at(&site.step_of(release), "/return");
    site.user("second")
        .post(&path, json!({ "reason": reason }))
        .ok();
}

#[test]
fn a_change_waits_for_another_admin_and_locks_its_record() {
    let site = Site::under_four_eyes(json!(["teams"]));
    let admin = site.user("admin");
    let second = site.user("second");

    let release = admin
        .put("/teams/credits", json!({ "name": "Credits" }))
        .proposed();
    assert_has!(admin.get("/teams/credits").ok(), {
        "name": "Documentary credits", "version": 1, "locked_by": release["id"],
    });
    second
        .put("/teams/credits", json!({ "name": "Other" }))
        .refused(409, "locked");

    // Other collections need no signature.
    admin.put("/customers/new", json!({})).is(201);

    // The second admin gets an item that shows the change.
    site.balance();
    let item = site.step_of(&release);
    assert_has!(item, {
        "kind": "change-release", "entity": "hamburg", "assignee": "second", "data": null,
    });
    let shown = second.get(&at(&item, "")).ok();
    assert_has!(shown["data"]["changes"][0], {
        "before": { "name": "Documentary credits" }, "after": { "name": "Credits" },
    });

    // Nobody else can sign it, and its maker can't disguise it.
    site.sign("admin", &release).refused(403, "not-eligible");
    site.sign("lead-1", &release).refused(403, "role-required");
    admin
        .patch(&at(&item, ""), json!({ "title": "Harmless" }))
        .refused(409, "release-pending");

    assert_eq!(second.call("/items/next").ok()["id"], item["id"]);
    assert_has!(site.balance(), { "holds_freed": 0 });
    site.sign("second", &release).ok();

    assert_has!(admin.get("/teams/credits").ok(), { "name": "Credits", "version": 2 });
    let versions = admin.get("/teams/credits/versions").ok();
    assert_has!(versions["data"][0], {
        "version": 2, "by": "admin", "signed_by": "second", "body": { "name": "Credits" },
    });
    assert_has!(versions["data"][1], { "version": 1, "by": null });
}

#[test]
fn a_returned_change_is_corrected_by_sending_it_again() {
    let site = Site::under_four_eyes(json!(["customers"]));
    let admin = site.user("admin");
    let second = site.user("second");
    let release = admin.delete("/customers/acme").proposed();

    send_back(&site, &release, "No");
    assert_has!(site.step_of(&release), { "kind": "correction", "assignee": "admin" });
    second.delete("/customers/acme").refused(409, "locked");

    let corrected = admin
        .put("/customers/acme", json!({ "name": "Acme" }))
        .proposed();
    assert_has!(corrected, { "id": release["id"], "state": "pending" });

    // Completing the correction proposes the same change again.
    send_back(&site, &release, "No");
    site.work("admin", &site.step_of(&release), json!({}));
    site.sign("second", &release).ok();
    assert_has!(admin.get("/customers/acme").ok(), { "name": "Acme" });

    // A rejection unlocks the record.
    let removal = admin.delete("/customers/acme").proposed();
    let reject = at(&site.step_of(&removal), "/reject");
    second.post(&reject, json!({ "reason": "No" })).ok();
    assert_eq!(admin.get("/customers/acme").ok().get("locked_by"), None);
}

#[test]
fn four_eyes_need_two_admins_and_known_collections() {
    let site = Site::new();

    site.change_field("/organisation", "four_eyes", json!(["actions"]))
        .refused(409, "one-admin");
    site.change_field("/organisation", "four_eyes", json!(["action"]))
        .invalid(&["four_eyes"]);
}

#[test]
fn one_admin_can_not_get_round_it() {
    let site = Site::under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");

    site.change_field("/users/second", "enabled", false)
        .refused(409, "one-admin");
    site.change_field("/users/clerk-1", "roles", json!(["admin"]))
        .proposed();

    // An admin's own token needs a signature if it has the grant to sign for others.
    let with_grant = json!({ "user": "admin", "grants": ["sign"] });
    admin.post("/tokens", with_grant).proposed();
    admin.post("/tokens", json!({ "user": "admin" })).is(201);

    let switching_off = site
        .change_field("/organisation", "four_eyes", json!([]))
        .proposed();
    site.granted("admin", &["sign"])
        .with("Dueline-On-Behalf-Of", "second")
        .call(&at(&site.step_of(&switching_off), "/sign"))
        .is(403);

    site.sign("second", &switching_off).ok();
    admin.put("/actions/new", json!({})).is(201);
}

#[test]
fn anothers_token_and_password_work_only_once_signed() {
    let site = Site::under_four_eyes(json!(["actions"]));
    let admin = site.user("admin");

    let first_proposal = admin
        .post("/tokens", json!({ "user": "lead-1" }))
        .proposed();
    send_back(&site, &first_proposal, "Let it expire");
    let expiring = json!({ "user": "lead-1", "expires_in": "1d" });
    let token = admin.post("/tokens", expiring).is(202);
    assert_eq!(token["release"]["id"], first_proposal["id"]);

    let new_password = json!({ "password": "chosen-by-admin" });
    let password = admin.put("/users/lead-1/password", new_password).proposed();
    let shown = admin.get(&at(&site.step_of(&password), ""));
    assert!(!shown.text.contains("argon2"));

    let program = Client::api(&site.url, token["token"].as_str().unwrap());
    let browser = Client::new(site.url.clone());
    let form = "user=lead-1&password=chosen-by-admin";
    browser.send("POST", "/sign-in", form).is(401);
    program.get("/items").is(401);

    site.sign("second", &token["release"]).ok();
    site.sign("second", &password).ok();

    browser.send("POST", "/sign-in", form).is(303);
    program.get("/items").ok();
    let history = admin.get("/history?event=password-set").ok();
    assert_has!(history["data"][0], { "actor": "second" });
}

#[test]
fn a_file_waits_whole_and_is_checked_again_at_signing() {
    let site = Site::under_four_eyes(json!(["slas"]));
    let admin = site.user("admin");
    let item = site.item("t", json!({}));
    admin.put("/teams/night", json!({})).is(201);

    // Only the service class is under four eyes, but the change to the user waits with it.
    let mut office: Value = toml::from_str(OFFICE).unwrap();
    office["organisation"]["four_eyes"] = json!(["slas"]);
    office["slas"]["Z"]["within"] = "1h".into();
    office["users"]["clerk-1"]["team"] = "night".into();
    let dry_run = admin.post("/apply?dry_run=true", office.clone()).ok();
    assert_has!(dry_run, { "needs_signature": true, "release": null });
    let release = admin.post("/apply", office).proposed();
    assert_has!(admin.get("/users/clerk-1").ok(), { "team": "credits" });

    send_back(&site, &release, "Too long");
    admin
        .put("/slas/Z", json!({ "within": "1h", "buffer": "1m" }))
        .proposed();
    let assign = at(&site.step_of(&release), "/assign");
    site.user("lead-1")
        .post(&assign, json!({ "team": "credits" }))
        .invalid(&["team"]);

    // The file can't be signed while a team that it refers to is missing.
    admin.delete("/teams/night").is(204);
    site.sign("second", &release)
        .invalid(&["users.clerk-1.team"]);
    assert_has!(site.release(&release), { "state": "pending", "signatures": [] });

    admin.put("/teams/night", json!({})).is(201);
    site.sign("second", &release).ok();
    assert_has!(site.reread(&item), { "due_at": "2027-02-01T10:00:00Z" });
    let versions = admin.get("/teams/night/versions").ok();
    assert_eq!(column(&versions, "body"), ["{}", "null", "{}"]);
}
