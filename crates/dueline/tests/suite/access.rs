mod forms;
mod suspension;

use serde_json::json;

use crate::support::{Client, Site, at};

#[test]
fn each_role_may_do_its_own_and_no_more() {
    let site = Site::with(|office| {
        office["users"]["auditor"] = json!({ "roles": ["auditor"], "entities": ["hamburg"] })
    });
    let calls = [
        (
            "GET",
            "/items/{}",
            json!({}),
            "admin auditor clerk-1 gateway lead-1",
        ),
        (
            "POST",
            "/items",
            json!({ "kind": "incoming", "title": "t" }),
            "admin gateway",
        ),
        (
            "POST",
            "/items",
            json!({ "kind": "registered", "title": "t" }),
            "admin clerk-1 gateway lead-1",
        ),
        (
            "PATCH",
            "/items/{}",
            json!({ "title": "new" }),
            "admin gateway",
        ),
        (
            "POST",
            "/items/{}/cancel",
            json!({}),
            "admin gateway lead-1",
        ),
        ("POST", "/items/{}/claim", json!({}), "clerk-1 lead-1"),
        (
            "POST",
            "/items/{}/assign",
            json!({ "free": true }),
            "lead-1",
        ),
        ("POST", "/balance?dry_run=true", json!({}), "admin lead-1"),
        ("GET", "/board", json!({}), "admin auditor lead-1"),
        ("GET", "/users", json!({}), "admin auditor lead-1"),
        ("PUT", "/teams/credits", json!({}), "admin"),
        ("POST", "/tokens", json!({ "user": "clerk-1" }), "admin"),
        (
            "PUT",
            "/users/clerk-2/password",
            json!({ "password": "long enough!" }),
            "admin",
        ),
        (
            "POST",
            "/absences",
            json!({ "user": "clerk-2", "from": "2027-03-01", "until": "2027-03-01" }),
            "lead-1 admin",
        ),
    ];
    for (method, path, body, allowed) in calls {
        for user in ["admin", "auditor", "clerk-1", "gateway", "lead-1"] {
            let path = path.replace("/items/{}", &at(&site.item("t", json!({})), ""));
            let status = site
                .user(user)
                .send(method, &path, &body.to_string())
                .status;
            assert!(
                if allowed.contains(user) {
                    status < 300
                } else {
                    status == 403
                },
                "{user}: {method} {path} gave {status}"
            );
        }
    }
}

#[test]
fn a_token_works_until_it_expires_or_is_revoked() {
    let site = Site::new();
    let (admin, nobody) = (site.user("admin"), Client::new(site.url.clone()));
    assert_eq!(
        [nobody.get("/healthz").status, nobody.get("/readyz").status],
        [200, 200]
    );
    nobody.get("/api/v1/items").refused(401, "unauthenticated");
    Client::api(&site.url, "guess")
        .send("POST", "/items", "not JSON")
        .refused(401, "unauthenticated");

    let [brief, revoked] = ["1h", "30d"].map(|life| {
        admin
            .post("/tokens", json!({ "user": "clerk-1", "expires_in": life }))
            .is(201)
    });
    let statuses = || {
        [&brief, &revoked].map(|token| {
            Client::api(&site.url, token["token"].as_str().unwrap())
                .get("/items")
                .status
        })
    };
    assert_eq!(statuses(), [200, 200]);
    site.pass("1h");
    assert_eq!(statuses(), [401, 200]);
    admin
        .delete(&format!("/tokens/{}", revoked["id"].as_str().unwrap()))
        .is(204);
    assert_eq!(statuses(), [401, 401]);
    assert!(!admin.get("/tokens").text.contains("dl_"));
}

#[test]
fn disabling_a_user_ends_their_access_on_another_node_at_once() {
    let site = Site::new();
    let (item, elsewhere) = (
        site.item("t", json!({})),
        Client::api(&site.second_node(), &site.token("clerk-2")),
    );
    elsewhere.call("/items/next").ok();
    site.revise("/users/clerk-2", json!({ "enabled": false }));
    elsewhere
        .call(&at(&item, "/complete"))
        .refused(401, "unauthenticated");
    assert_eq!(site.balance()["holds_freed"], 1);
}

#[test]
fn guessing_passwords_is_throttled() {
    let site = Site::new();
    site.user("admin")
        .put("/users/clerk-1/password", json!({ "password": "short" }))
        .invalid(&["password"]);
    site.user("admin")
        .put(
            "/users/clerk-1/password",
            json!({ "password": "right-password" }),
        )
        .is(204);
    assert!(
        site.database
            .query("SELECT password FROM accounts WHERE key = 'clerk-1'")[0]
            .starts_with("$argon2id$")
    );
    let attempt = |user, password| {
        Client::new(site.url.clone())
            .send(
                "POST",
                "/sign-in",
                &format!("user={user}&password={password}"),
            )
            .status
    };
    for user in ["clerk-1", "no-such-user"] {
        assert_eq!(
            [(); 6].map(|()| attempt(user, "wrong")),
            [401, 401, 401, 401, 401, 429]
        );
    }
    assert_eq!(attempt("clerk-1", "right-password"), 429);
    site.pass("30s");
    assert_eq!(attempt("clerk-1", "right-password"), 303);
}
