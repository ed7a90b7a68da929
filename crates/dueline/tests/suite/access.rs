//! Roles, tokens and passwords.

mod forms;
mod suspension;

use serde_json::{Value, json};

use crate::support::{Client, Site, at, id_of};

/// A call, and the users who may make it.
struct Permission {
    /// The method and the path. `/items/{}` stands for a new item.
    call: &'static str,
    body: Value,
    allowed: &'static [&'static str],
}

fn permissions() -> Vec<Permission> {
    vec![
        Permission {
            call: "GET /items/{}",
            body: json!({}),
            allowed: &["admin", "auditor", "clerk-1", "gateway", "lead-1"],
        },
        Permission {
            call: "POST /items",
            body: json!({ "kind": "incoming", "title": "t" }),
            allowed: &["admin", "gateway"],
        },
        Permission {
            call: "POST /items",
            body: json!({ "kind": "registered", "title": "t" }),
            allowed: &["admin", "clerk-1", "gateway", "lead-1"],
        },
        Permission {
            call: "PATCH /items/{}",
            body: json!({ "title": "new" }),
            allowed: &["admin", "gateway"],
        },
        Permission {
            call: "POST /items/{}/cancel",
            body: json!({}),
            allowed: &["admin", "gateway", "lead-1"],
        },
        Permission {
            call: "POST /items/{}/claim",
            body: json!({}),
            allowed: &["clerk-1", "lead-1"],
        },
        Permission {
            call: "POST /items/{}/assign",
            body: json!({ "free": true }),
            allowed: &["lead-1"],
        },
        Permission {
            call: "POST /balance?dry_run=true",
            body: json!({}),
            allowed: &["admin", "lead-1"],
        },
        Permission {
            call: "GET /board",
            body: json!({}),
            allowed: &["admin", "auditor", "lead-1"],
        },
        Permission {
            call: "GET /users",
            body: json!({}),
            allowed: &["admin", "auditor", "lead-1"],
        },
        Permission {
            call: "PUT /teams/credits",
            body: json!({}),
            allowed: &["admin"],
        },
        Permission {
            call: "POST /tokens",
            body: json!({ "user": "clerk-1" }),
            allowed: &["admin"],
        },
        Permission {
            call: "PUT /users/clerk-2/password",
            body: json!({ "password": "long enough!" }),
            allowed: &["admin"],
        },
        Permission {
            call: "POST /absences",
            body: json!({ "user": "clerk-2", "from": "2027-03-01", "until": "2027-03-01" }),
            allowed: &["lead-1", "admin"],
        },
    ]
}

#[test]
fn each_role_may_do_its_own_and_no_more() {
    let site = Site::with(|office| {
        office["users"]["auditor"] = json!({ "roles": ["auditor"], "entities": ["hamburg"] });
    });

    for permission in permissions() {
        let (method, route) = permission.call.split_once(' ').unwrap();
        let body = permission.body.to_string();

        for user in ["admin", "auditor", "clerk-1", "gateway", "lead-1"] {
            let item = site.item("t", json!({}));
            let path = route.replace("/items/{}", &at(&item, ""));

            let status = site.user(user).send(method, &path, &body).status;

            if permission.allowed.contains(&user) {
                assert!(status < 300, "{user}: {method} {path} gave {status}");
            } else {
                assert_eq!(status, 403, "{user}: {method} {path}");
            }
        }
    }
}

/// Lists the items with a token as `POST /tokens` returned it, and returns the status.
fn status_with(site: &Site, token: &Value) -> u16 {
    let secret = token["token"].as_str().unwrap();
    Client::api(&site.url, secret).get("/items").status
}

#[test]
fn a_token_works_until_it_expires_or_is_revoked() {
    let site = Site::new();
    let admin = site.user("admin");

    let nobody = Client::new(site.url.clone());
    nobody.get("/healthz").ok();
    nobody.get("/readyz").ok();
    nobody.get("/api/v1/items").refused(401, "unauthenticated");
    Client::api(&site.url, "guess")
        .send("POST", "/items", "not JSON")
        .refused(401, "unauthenticated");

    let for_an_hour = json!({ "user": "clerk-1", "expires_in": "1h" });
    let brief = admin.post("/tokens", for_an_hour).is(201);
    let for_a_month = json!({ "user": "clerk-1", "expires_in": "30d" });
    let lasting = admin.post("/tokens", for_a_month).is(201);
    assert_eq!(status_with(&site, &brief), 200);
    assert_eq!(status_with(&site, &lasting), 200);

    site.pass("1h");
    assert_eq!(status_with(&site, &brief), 401);
    assert_eq!(status_with(&site, &lasting), 200);

    admin
        .delete(&format!("/tokens/{}", id_of(&lasting)))
        .is(204);
    assert_eq!(status_with(&site, &brief), 401);
    assert_eq!(status_with(&site, &lasting), 401);

    // The list of tokens shows no secret.
    assert!(!admin.get("/tokens").text.contains("dl_"));
}

#[test]
fn disabling_a_user_ends_their_access_on_another_node_at_once() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let on_second_node = Client::api(&site.second_node(), &site.token("clerk-2"));
    on_second_node.call("/items/next").ok();

    site.revise("/users/clerk-2", json!({ "enabled": false }));

    on_second_node
        .call(&at(&item, "/complete"))
        .refused(401, "unauthenticated");
    assert_eq!(site.balance()["holds_freed"], 1);
}

/// Sends the sign-in form, and returns the status.
fn sign_in(site: &Site, user: &str, password: &str) -> u16 {
    let form = format!("user={user}&password={password}");
    let browser = Client::new(site.url.clone());
    browser.send("POST", "/sign-in", &form).status
}

#[test]
fn guessing_passwords_is_throttled() {
    let site = Site::new();
    let admin = site.user("admin");
    let path = "/users/clerk-1/password";
    admin
        .put(path, json!({ "password": "short" }))
        .invalid(&["password"]);
    admin
        .put(path, json!({ "password": "right-password" }))
        .is(204);
    let sql = "SELECT password FROM accounts WHERE key = 'clerk-1'";
    assert!(site.database.query(sql)[0].starts_with("$argon2id$"));

    for user in ["clerk-1", "no-such-user"] {
        for _ in 0..5 {
            assert_eq!(sign_in(&site, user, "wrong"), 401);
        }
        assert_eq!(sign_in(&site, user, "wrong"), 429);
    }
    assert_eq!(sign_in(&site, "clerk-1", "right-password"), 429);

    site.pass("30s");
    assert_eq!(sign_in(&site, "clerk-1", "right-password"), 303);
}
