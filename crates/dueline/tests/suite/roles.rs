//! Every route and every page, as each sort of user. A new one is covered by being there, and shows in the snapshot.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, OFFICE, Reply, SECRET, Site},
};

/// The neighbour has every role in another entity, and the stranger in another organisation. Once the stranger has put
/// an `x`, that is their own.
const USERS: [&str; 7] = [
    "clerk-1",
    "lead",
    "gateway",
    "auditor",
    "admin",
    "neighbour",
    "stranger",
];

fn with_a_stranger() -> Site {
    let (site, mut other) = (Site::busy(), toml::from_str::<Value>(OFFICE).unwrap());
    other["organisation"]["key"] = "other".into();
    other["users"] = json!({
        "stranger": { "roles": ["clerk", "lead", "auditor", "admin"], "entities": ["hamburg"], "actions": ["*"] },
    });
    site.found(other, "unused");
    site
}

/// One that gets past the check of its form, so that the answer tells of the caller's rights.
fn body(site: &Site, method: &str, path: &str) -> String {
    let item = json!({ "kind": "incoming", "title": "t" });
    let release = json!({ "subject": { "type": "c", "id": "2" }, "action": "enquiry", "title": "t", "maker": "clerk-1" });
    match (method, &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
        ("GET" | "DELETE", _) => return String::new(),
        (_, ["imports", ..]) => return "key\nx".into(),
        (_, ["items"] | ["subjects", ..]) => item,
        (_, ["items", "bulk"]) => json!({ "items": [item] }),
        (_, ["releases"]) => release,
        (_, ["releases", "bulk"]) => json!({ "releases": [release] }),
        (_, ["orders", _]) | ("PATCH", _) => json!({ "title": "t" }),
        (_, ["absences"]) => json!({ "user": "x", "from": "2027-03-01", "until": "2027-03-01" }),
        (_, ["tokens"]) => json!({ "user": "x" }),
        (_, [.., "password"]) => json!({ "password": "long enough!" }),
        (_, [.., "assign"]) => json!({ "free": true }),
        (_, [.., "return" | "reject"]) => json!({ "reason": "r" }),
        (_, [.., "put-off"]) => json!({ "until": "2027-03-01" }),
        (_, [.., "preview"]) => json!({ "schedule": { "every": "day" } }),
        (_, ["queues", _, "requests"]) => json!({ "payload": 1 }),
        (_, ["queues", _, _, "bulk"]) => json!({ "requests": [{ "payload": 1 }] }),
        (_, ["queues", _, "complete" | "fail" | "extend"]) => json!({ "leases": [] }),
        ("PUT", _) => {
            let mut setting = site.user("admin").get(path).ok();
            setting
                .as_object_mut()
                .unwrap()
                .retain(|field, _| !["version", "name"].contains(&field.as_str()));
            setting
        }
        _ => json!({}),
    }
    .to_string()
}

#[track_caller]
fn verdict(user: &str, call: &str, reply: &Reply) -> String {
    assert!(reply.status < 500, "{user}: {call}: {}", reply.text);
    assert!(
        !matches!(user, "neighbour" | "stranger") || !reply.text.contains(SECRET),
        "{user}: {call}: {}",
        reply.text
    );
    if matches!(reply.status, 401 | 403 | 404) {
        reply.status.to_string()
    } else {
        "yes".to_owned()
    }
}

fn table(names: impl Iterator<Item = String>, verdicts: [Vec<String>; USERS.len()]) -> String {
    let row = |name: &str, cells: [&str; USERS.len()]| {
        format!(
            "{name:<44}{}",
            cells.map(|cell| format!("{cell:<10}")).concat()
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    names
        .enumerate()
        .fold(row("", USERS), |table, (index, name)| {
            table + &row(&name, verdicts.each_ref().map(|column| &*column[index]))
        })
}

#[test]
fn each_route_lets_in_the_roles_that_it_should() {
    let site = with_a_stranger();
    let mut routes = site.routes();
    // What ends or removes something comes after what needs it.
    routes.sort_by_key(|(method, path)| {
        (
            method == "DELETE",
            path.starts_with("/tokens"),
            method != "GET",
        )
    });
    for (method, route) in &routes {
        let reply = Client::api(&site.url, "unknown").send(method, &site.fill(route), "");
        assert_eq!(reply.status, 401, "{method} {route}");
    }
    let verdicts = USERS.map(|user| {
        let site = with_a_stranger();
        let (client, calls) = (
            site.user(user),
            routes
                .iter()
                .map(|(method, route)| (method, site.fill(route))),
        );
        let calls: Vec<_> = calls
            .map(|(method, path)| (method, body(&site, method, &path), path))
            .collect();
        let before = site.database.rows();
        let verdicts = calls
            .iter()
            .map(|(method, body, path)| {
                verdict(
                    user,
                    path,
                    &client.with("Connection", "close").send(method, path, body),
                )
            })
            .collect();
        assert!(
            user != "auditor" || site.database.rows() == before,
            "an auditor has changed something"
        );
        verdicts
    });
    insta::assert_snapshot!(
        "routes",
        table(
            routes
                .iter()
                .map(|(method, route)| format!("{method} {route}")),
            verdicts
        )
    );
}

#[test]
fn each_page_shows_to_the_roles_that_it_should() {
    let routes = include_str!("../../src/web/mod.rs")
        .split(".route(")
        .skip(1)
        .filter(|route| route.split(')').next().unwrap().contains("get("));
    let is_page = |route: &&str| {
        !["/sign-in", "/assets", "/live"]
            .iter()
            .any(|start| route.starts_with(start))
    };
    let (site, pages): (_, Vec<_>) = (
        with_a_stranger(),
        routes
            .map(|route| route.split('"').nth(1).unwrap())
            .filter(is_page)
            .collect(),
    );
    for page in &pages {
        assert!(
            Client::new(site.url.clone())
                .get(&site.fill(page))
                .header("location")
                .starts_with("/sign-in"),
            "{page}"
        );
    }
    let verdicts = USERS.map(|user| {
        let browser = Browser::sign_in(&site, user);
        pages
            .iter()
            .map(|page| verdict(user, page, &browser.get(&site.fill(page))))
            .collect()
    });
    insta::assert_snapshot!(
        "pages",
        table(pages.iter().map(ToString::to_string), verdicts)
    );
}
