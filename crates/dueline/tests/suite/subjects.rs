//! Tests of putting many subjects at once.

use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, at_once, column};

fn entry(id: &str, title: &str) -> Value {
    json!({ "kind": "incoming", "title": title, "subject": { "type": "credit", "id": id } })
}

fn titles(site: &Site) -> Vec<String> {
    column(&site.user("gateway").get("/items").ok(), "title")
}

#[test]
fn new_subjects_are_created_and_known_ones_replaced_in_one_call() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let known = gateway.put("/subjects/credit/b", entry("b", "Old")).is(201);

    let items = json!({ "items": [entry("a", "First"), entry("b", "Second")] });
    let put = gateway.put("/subjects", items.clone()).ok();
    assert_eq!(column(&put, "created"), ["true", "false"]);
    assert_has!(put["data"][1], { "id": known["id"] });
    assert_has!(gateway.get(&at(&put["data"][0], "")).ok(), { "title": "First" });

    let again = gateway.put("/subjects", items).ok();
    assert_eq!(column(&again, "id"), column(&put, "id"));
    assert_has!(site.reread(&known), { "title": "Second", "version": 2 });
}

#[test]
fn one_bad_entry_refuses_them_all_and_each_is_named() {
    let site = Site::new();
    let gateway = site.user("gateway");
    gateway.put("/subjects/credit/a", entry("a", "Old")).is(201);
    gateway.put("/subjects/credit/b", entry("b", "Old")).is(201);

    let items = [
        entry("c", ""),
        entry("a", "New"),
        entry("b", ""),
        entry("d", "New"),
    ];
    gateway
        .put("/subjects", json!({ "items": items }))
        .invalid(&["items[0].title", "items[2].title"]);
    let items = [
        entry("c", "t"),
        entry("c", "t"),
        json!({ "kind": "incoming", "title": "t" }),
    ];
    gateway
        .put("/subjects", json!({ "items": items }))
        .invalid(&["items[1].subject", "items[2].subject"]);
    assert_eq!(titles(&site), ["Old", "Old"]);
}

#[test]
fn calls_at_the_same_moment_create_each_subject_once() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let items: Vec<_> = (0..20).map(|id| entry(&id.to_string(), "t")).collect();

    at_once(&[(); 4], |()| {
        gateway.put("/subjects", json!({ "items": items })).ok()
    });

    assert_eq!(titles(&site).len(), 20);
}
