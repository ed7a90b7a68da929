//! Settings under four eyes.

use serde_json::{Value, json};

use crate::support::{Client, OFFICE, Site, assert_has, at, column};

fn governing(collections: Value) -> Site {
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

fn proposed(reply: crate::support::Reply) -> Value {
    reply.is(202)["release"].clone()
}

fn changed(site: &Site, path: &str, field: &str, value: Value) -> crate::support::Reply {
    let mut record = site.user("admin").get(path).ok();
    record[field] = value;
    site.user("admin").put(path, record)
}

#[test]
fn a_change_waits_for_another_admin_and_locks_its_record() {
    let site = governing(json!(["teams"]));
    let (admin, second) = (site.user("admin"), site.user("second"));
    let release = proposed(admin.put("/teams/credits", json!({ "name": "Credits" })));
    assert_has!(admin.get("/teams/credits").ok(), {
        "name": "Documentary credits", "version": 1, "locked_by": release["id"],
    });
    second
        .put("/teams/credits", json!({ "name": "Other" }))
        .refused(409, "locked");
    admin.put("/customers/new", json!({})).is(201);

    site.balance();
    let item = site.step_of(&release);
    assert_has!(item, { "kind": "change-release", "entity": "hamburg", "assignee": "second", "data": null });
    let shown = &second.get(&at(&item, "")).ok()["data"]["changes"][0];
    assert_has!(shown, { "before": { "name": "Documentary credits" }, "after": { "name": "Credits" } });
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
    let site = governing(json!(["customers"]));
    let (admin, second, reason) = (
        site.user("admin"),
        site.user("second"),
        json!({ "reason": "No" }),
    );
    let release = proposed(admin.delete("/customers/acme"));
    second
        .post(&at(&site.step_of(&release), "/return"), reason.clone())
        .ok();
    assert_has!(site.step_of(&release), { "kind": "correction", "assignee": "admin" });
    second.delete("/customers/acme").refused(409, "locked");
    assert_has!(proposed(admin.put("/customers/acme", json!({ "name": "Acme" }))), {
        "id": release["id"], "state": "pending",
    });
    second
        .post(&at(&site.step_of(&release), "/return"), reason.clone())
        .ok();
    site.work("admin", &site.step_of(&release), json!({}));
    site.sign("second", &release).ok();
    assert_has!(admin.get("/customers/acme").ok(), { "name": "Acme" });

    let rejected = proposed(admin.delete("/customers/acme"));
    second
        .post(&at(&site.step_of(&rejected), "/reject"), reason)
        .ok();
    assert_eq!(admin.get("/customers/acme").ok().get("locked_by"), None);
}

#[test]
fn one_admin_can_not_get_round_it() {
    let site = Site::new();
    changed(&site, "/organisation", "four_eyes", json!(["actions"])).refused(409, "one-admin");
    changed(&site, "/organisation", "four_eyes", json!(["action"])).invalid(&["four_eyes"]);

    let site = governing(json!(["actions"]));
    let admin = site.user("admin");
    changed(&site, "/users/second", "enabled", json!(false)).refused(409, "one-admin");
    proposed(changed(&site, "/users/clerk-1", "roles", json!(["admin"])));
    proposed(admin.post("/tokens", json!({ "user": "admin", "grants": ["sign"] })));
    admin.post("/tokens", json!({ "user": "admin" })).is(201);
    let off = proposed(changed(&site, "/organisation", "four_eyes", json!([])));
    site.granted("admin", &["sign"])
        .with("Dueline-On-Behalf-Of", "second")
        .call(&at(&site.step_of(&off), "/sign"))
        .is(403);
    site.sign("second", &off).ok();
    admin.put("/actions/new", json!({})).is(201);
}

#[test]
fn anothers_token_and_password_work_only_once_signed() {
    let site = governing(json!(["actions"]));
    let first = proposed(
        site.user("admin")
            .post("/tokens", json!({ "user": "lead-1" })),
    );
    site.user("second")
        .post(
            &at(&site.step_of(&first), "/return"),
            json!({ "reason": "Let it expire" }),
        )
        .ok();
    let token = site
        .user("admin")
        .post("/tokens", json!({ "user": "lead-1", "expires_in": "1d" }))
        .is(202);
    assert_eq!(token["release"]["id"], first["id"]);
    let password = proposed(site.user("admin").put(
        "/users/lead-1/password",
        json!({ "password": "chosen-by-admin" }),
    ));
    assert!(
        !site
            .user("admin")
            .get(&at(&site.step_of(&password), ""))
            .text
            .contains("argon2")
    );
    let statuses = || {
        let sign_in = Client::new(site.url.clone()).send(
            "POST",
            "/sign-in",
            "user=lead-1&password=chosen-by-admin",
        );
        [
            Client::api(&site.url, token["token"].as_str().unwrap())
                .get("/items")
                .status,
            sign_in.status,
        ]
    };
    assert_eq!(statuses(), [401, 401]);
    site.sign("second", &token["release"]).ok();
    site.sign("second", &password).ok();
    assert_eq!(statuses(), [200, 303]);
    assert_has!(site.user("admin").get("/history?event=password-set").ok()["data"][0], { "actor": "second" });
}

#[test]
fn a_file_waits_whole_and_is_checked_again_at_signing() {
    let site = governing(json!(["slas"]));
    let (admin, mut office) = (site.user("admin"), toml::from_str::<Value>(OFFICE).unwrap());
    let item = site.item("t", json!({}));
    office["organisation"]["four_eyes"] = json!(["slas"]);
    office["slas"]["Z"]["within"] = "1h".into();
    office["users"]["clerk-1"]["team"] = "night".into();
    admin.put("/teams/night", json!({})).is(201);
    assert_has!(admin.post("/apply?dry_run=true", office.clone()).ok(), { "needs_signature": true, "release": null });
    let release = proposed(admin.post("/apply", office));
    assert_has!(admin.get("/users/clerk-1").ok(), { "team": "credits" });

    site.user("second")
        .post(
            &at(&site.step_of(&release), "/return"),
            json!({ "reason": "Too long" }),
        )
        .ok();
    proposed(admin.put("/slas/Z", json!({ "within": "1h", "buffer": "1m" })));
    site.user("lead-1")
        .post(
            &at(&site.step_of(&release), "/assign"),
            json!({ "team": "credits" }),
        )
        .invalid(&["team"]);
    admin.delete("/teams/night").is(204);
    site.sign("second", &release)
        .invalid(&["users.clerk-1.team"]);
    assert_has!(site.release(&release), { "state": "pending", "signatures": [] });
    admin.put("/teams/night", json!({})).is(201);
    site.sign("second", &release).ok();
    assert_has!(site.reread(&item), { "due_at": "2027-02-01T10:00:00Z" });
    assert_eq!(
        column(&admin.get("/teams/night/versions").ok(), "body"),
        ["{}", "null", "{}"]
    );
}
