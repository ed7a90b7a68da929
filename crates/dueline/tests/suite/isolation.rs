//! What belongs to another entity or organisation answers 404, and shows in no list or count.

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, OFFICE, SECRET, Site, assert_has},
};

/// Calls every route of the OpenAPI document, so that a new one is covered by being there.
fn assert_blind(site: &Site, client: &Client, item: &Value) {
    let document = client.get("/openapi.json").ok();
    let body_for = |method: &str, path: &str| match (method, path.rsplit('/').next().unwrap()) {
        ("POST", "assign") => json!({ "free": true }),
        ("POST", "return" | "reject") => json!({ "reason": "r" }),
        _ => json!({}),
    };
    let mut addressed = 0;
    for (template, methods) in document["paths"].as_object().unwrap() {
        let path = template
            .replace("/subjects/{type}/{id}", "/subjects/credit/1")
            .replace("/items/{id}", &crate::support::at(item, ""));
        let path = path.replace("{id}", "1").replace("{key}", "x").replace("{type}", "c");
        let names_it = ["/items/{id}", "/subjects/", "/imports/{id}", "/releases/{id}", "/orders/{id}", "/contracts/"]
            .iter()
            .any(|start| template.starts_with(start));
        for method in methods.as_object().unwrap().keys().map(|method| method.to_uppercase()) {
            if method != "GET" && !(names_it && method != "PUT") && !matches!(path.as_str(), "/items/next" | "/balance")
            {
                continue;
            }
            let body = if method == "GET" { String::new() } else { body_for(&method, &path).to_string() };
            let reply = client.send(&method, &path, &body);
            assert!(!reply.text.contains(SECRET) && reply.status < 500, "{method} {path}: {}", reply.text);
            assert!(!names_it || reply.status == 404, "{method} {path}: {}", reply.text);
            addressed += usize::from(names_it);
        }
    }
    assert!(addressed >= 14, "{addressed}");
    assert_has!(client.get("/board").ok(), { "items": 0, "unassigned": 0, "completed_today": 0 });
    assert_has!(client.call("/balance?dry_run=true").ok(), { "dealt": 0, "moves": [] });
    for path in [
        "/items?text=conf",
        "/items?state=cancelled",
        "/items?contract=1",
        "/items?assignee=clerk-1",
        "/worklist?limit=9",
    ] {
        assert_eq!(client.all(path), json!([]), "{path}");
    }
    assert_has!(site.reread(item), { "state": "open" });
}

/// An open and a cancelled item in Cairo, from an import. Answers the open one.
fn work_in_cairo(site: &Site) -> Value {
    let cairo = site.user("gateway").in_entity("cairo");
    let rows = format!(
        "kind,title,subject.type,subject.id,contract.type,contract.id\nincoming,{SECRET},credit,1,c,1\nincoming,{SECRET},credit,2,c,1"
    );
    assert_has!(cairo.send("POST", "/imports/items", &rows).is(201), { "id": "1" });
    site.finish_imports();
    cairo.delete("/subjects/credit/2").ok();
    cairo.put("/orders/1", json!({ "title": SECRET })).is(201);
    cairo.post("/items", json!({ "kind": "diary", "title": SECRET, "not_before": "2028-01-03" })).is(201);
    let release =
        json!({ "subject": { "type": "c", "id": "1" }, "action": "enquiry", "title": SECRET, "maker": "clerk-1" });
    assert_has!(cairo.post("/releases", release).is(201), { "id": "1" });
    cairo.get("/subjects/credit/1").ok()
}

fn with_every_role(entities: &[&str]) -> Value {
    json!({ "roles": ["clerk", "lead", "service", "auditor", "admin"], "entities": entities, "actions": ["*"] })
}

#[test]
fn no_route_shows_another_entitys_item() {
    let site = Site::new();
    site.user("admin").put("/users/local", with_every_role(&["hamburg"])).is(201);
    site.user("admin").put("/users/both", with_every_role(&["hamburg", "cairo"])).is(201);
    let item = work_in_cairo(&site);
    assert_blind(&site, &site.user("local"), &item);
    assert_blind(&site, &site.user("both").in_entity("hamburg"), &item);
    site.user("local").in_entity("cairo").get("/items").refused(404, "not-found");
    assert!(site.user("both").in_entity("cairo").get("/items").text.contains(SECRET));

    let browser = Browser::sign_in(&site, "local");
    for path in [
        "/work",
        "/work?assignee=clerk-1",
        "/board",
        "/diary",
        "/orders/1",
        "/contracts/c/1",
        "/handling",
        "/handling?entity=cairo",
        &crate::support::at(&item, ""),
    ] {
        assert!(!browser.get(path).text.contains(SECRET), "{path}");
    }
}

#[test]
fn no_route_shows_another_organisations_item() {
    let (site, mut other) = (Site::new(), toml::from_str::<Value>(OFFICE).unwrap());
    other["organisation"]["key"] = "other".into();
    other["users"] = json!({ "stranger": with_every_role(&["cairo", "hamburg"]) });
    site.found(other, "unused");
    assert_blind(&site, &site.user("stranger"), &work_in_cairo(&site));
    site.user("stranger").put("/users/clerk-1", with_every_role(&["cairo"])).refused(409, "key-taken");
    site.user("stranger").post("/tokens", json!({ "user": "clerk-1" })).invalid(&["user"]);
    site.user("stranger").put("/users/clerk-1/password", json!({ "password": "long enough!" })).is(404);
    let token = site.user("admin").post("/tokens", json!({ "user": "clerk-1" })).is(201);
    site.user("stranger").delete(&format!("/tokens/{}", token["id"].as_str().unwrap())).is(404);
}
