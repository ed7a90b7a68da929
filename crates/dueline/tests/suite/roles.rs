//! Calls every route and every page as each sort of user. A new route or page is found without
//! being listed here, and shows in a snapshot.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, OFFICE, Reply, SECRET, Site, page_routes},
};

/// The columns of the snapshots. The neighbour has every role in another entity, and the stranger
/// in another organisation. Once the stranger has put a record `x`, that record is their own.
const USERS: [&str; 7] = [
    "clerk-1",
    "lead",
    "gateway",
    "auditor",
    "admin",
    "neighbour",
    "stranger",
];

/// Returns an office that has one of everything, beside the stranger's organisation.
fn site_with_a_stranger() -> Site {
    let site = Site::busy();

    let mut other: Value = toml::from_str(OFFICE).unwrap();
    other["organisation"]["key"] = "other".into();
    other["users"] = json!({
        "stranger": {
            "roles": ["clerk", "lead", "auditor", "admin"],
            "entities": ["hamburg"],
            "actions": ["*"],
        },
    });
    site.found(other, "unused");
    site
}

/// Returns a body that a route accepts as well-formed, so that only the caller's rights decide
/// whether the call is refused.
fn valid_body(site: &Site, method: &str, path: &str) -> String {
    let item = json!({ "kind": "incoming", "title": "t" });
    let release = json!({
        "subject": { "type": "c", "id": "2" },
        "action": "enquiry",
        "title": "t",
        "maker": "clerk-1",
    });

    let segments: Vec<_> = path.split('/').skip(1).collect();
    let body = match (method, segments.as_slice()) {
        ("GET" | "DELETE", _) => return String::new(),
        (_, ["imports", ..]) => return "key\nx".into(),
        (_, ["items"] | ["subjects", ..]) => item,
        (_, ["items", "bulk"]) => json!({ "items": [item] }),
        (_, ["releases"]) => release,
        (_, ["releases", "bulk"]) => json!({ "releases": [release] }),
        (_, ["orders", _]) | ("PATCH", _) => json!({ "title": "t" }),
        (_, ["absences", ..]) => {
            json!({ "user": "x", "from": "2027-03-01", "until": "2027-03-01" })
        }
        (_, ["erasures", ..]) => json!({ "item": "1" }),
        (_, ["tokens"]) => json!({ "user": "x" }),
        (_, [.., "password"]) => json!({ "password": "long enough!" }),
        (_, [.., "assign"]) => json!({ "free": true }),
        (_, [.., "return" | "reject" | "wait" | "withdraw"]) => json!({ "reason": "r" }),
        (_, [.., "deadline"]) => json!({ "due_at": null, "reason": "r" }),
        (_, [.., "notes" | "mails"]) => json!({ "text": "t" }),
        (_, ["mailboxes", _, "secret"]) => json!({ "secret": "s" }),
        (_, [.., "hand-over"]) => json!({ "to": "x" }),
        (_, [.., "put-off"]) => json!({ "until": "2027-03-01" }),
        (_, ["items", "hand-on"]) => json!({ "from": "x", "items": [] }),
        (_, ["board", "mend"]) => json!({ "group": "none" }),
        (_, ["users", _, "preview"]) => json!({ "roles": ["clerk"], "entities": ["hamburg"] }),
        (_, [.., "preview"]) => json!({ "schedule": { "every": "day" } }),
        (_, ["queues", _, "requests"]) => json!({ "payload": 1 }),
        (_, ["queues", _, _, "bulk"]) => json!({ "requests": [{ "payload": 1 }] }),
        (_, ["queues", _, "complete" | "fail" | "extend"]) => json!({ "leases": [] }),
        ("PUT", _) => {
            let mut setting = site.user("admin").get(path).ok();
            let fields = setting.as_object_mut().unwrap();
            fields.retain(|field, _| field != "version" && field != "name");
            setting
        }
        _ => json!({}),
    };
    body.to_string()
}

/// Returns a cell of a snapshot: `yes` if the user was let in, or else the status that kept them
/// out. Asserts that the server didn't fail, and showed no outsider anything of Hamburg's.
#[track_caller]
fn verdict(user: &str, path: &str, reply: &Reply) -> String {
    let text = &reply.text;
    assert!(reply.status < 500, "{user}: {path}: {text}");
    if matches!(user, "neighbour" | "stranger") {
        assert!(!text.contains(SECRET), "{user}: {path}: {text}");
    }

    match reply.status {
        401 | 403 | 404 => reply.status.to_string(),
        _ => "yes".to_owned(),
    }
}

/// Lays out a snapshot, with a row for each name and a column of verdicts for each of [`USERS`].
fn table(names: &[String], columns: &[Vec<String>]) -> String {
    let mut table = table_row("", &USERS);
    for (index, name) in names.iter().enumerate() {
        let cells: Vec<&str> = columns.iter().map(|column| &*column[index]).collect();
        table += &table_row(name, &cells);
    }
    table
}

fn table_row(name: &str, cells: &[&str]) -> String {
    let mut row = format!("{name:<52}");
    for cell in cells {
        row += &format!("{cell:<10}");
    }
    format!("{}\n", row.trim_end())
}

/// Calls each route, which is a method and a path, as one user. The calls change the office, so
/// each user gets a new one. Returns the verdicts.
fn call_each_route(user: &str, routes: &[(String, String)]) -> Vec<String> {
    struct Call<'a> {
        method: &'a str,
        path: String,
        body: String,
    }

    let site = site_with_a_stranger();
    let client = site.user(user).with("Connection", "close");

    // The paths and bodies are read from the office before any call has changed it.
    let mut calls = Vec::new();
    for (method, route) in routes {
        let path = site.fill(route);
        let body = valid_body(&site, method, &path);
        calls.push(Call { method, path, body });
    }
    // The first reader of the feed numbers its events.
    site.user("admin").get("/events?after=latest").ok();
    let rows_before = site.database.rows();

    let mut verdicts = Vec::new();
    for call in calls {
        let reply = client.send(call.method, &call.path, &call.body);
        verdicts.push(verdict(user, &call.path, &reply));
    }

    if user == "auditor" {
        let is_unchanged = site.database.rows() == rows_before;
        assert!(is_unchanged, "an auditor has changed something");
    }
    verdicts
}

#[test]
fn each_route_lets_in_the_roles_that_it_should() {
    let site = site_with_a_stranger();
    let mut routes = site.routes();
    // A call that ends or removes something comes after the calls that need it.
    routes.sort_by_key(|(method, path)| {
        (
            method == "DELETE",
            path.starts_with("/tokens"),
            method != "GET",
        )
    });

    for (method, route) in &routes {
        let client = Client::api(&site.url, "unknown");
        let reply = client.send(method, &site.fill(route), "");
        assert_eq!(reply.status, 401, "{method} {route}");
    }

    let names: Vec<_> = routes
        .iter()
        .map(|(method, route)| format!("{method} {route}"))
        .collect();
    let columns = USERS.map(|user| call_each_route(user, &routes));
    insta::assert_snapshot!("routes", table(&names, &columns));
}

/// Opens each page as one user, and returns the verdicts.
fn open_each_page(site: &Site, user: &str, pages: &[String]) -> Vec<String> {
    let browser = Browser::sign_in(site, user);
    let mut verdicts = Vec::new();
    for page in pages {
        let reply = browser.get(&site.fill(page));
        verdicts.push(verdict(user, page, &reply));
    }
    verdicts
}

#[test]
fn each_page_shows_to_the_roles_that_it_should() {
    let site = site_with_a_stranger();
    let pages = page_routes();

    let visitor = Client::new(site.url.clone());
    for page in &pages {
        let reply = visitor.get(&site.fill(page));
        assert!(reply.header("location").starts_with("/sign-in"), "{page}");
    }

    let columns = USERS.map(|user| open_each_page(&site, user, &pages));
    insta::assert_snapshot!("pages", table(&pages, &columns));
}
