//! Undoing an import of items.

use serde_json::{Value, json};

use super::{numbered_rows, upload};
use crate::support::{Reply, Site, assert_contains, assert_has, at, column, id_of};

fn undo(site: &Site, import: &Value) -> Reply {
    site.user("lead-1")
        .call(&format!("/imports/{}/undo", id_of(import)))
}

#[test]
fn an_import_that_was_only_dealt_is_undone_and_can_then_be_made_again() {
    let site = Site::new();
    site.item("Earlier", json!({}));
    let file = numbered_rows(300);
    let import = upload(&site, "", &file).is(201);
    site.balance();

    let undone = undo(&site, &import).ok();

    assert_has!(undone, { "undone_at": "2027-02-01T09:00:00Z", "can_be_undone": false });
    let gateway = site.user("gateway");
    assert_eq!(column(&gateway.get("/items").ok(), "title"), ["Earlier"]);
    assert_eq!(undo(&site, &import).ok(), undone);

    upload(&site, "", &file).is(201);
    assert_eq!(column(&gateway.all("/items?limit=1000"), "id").len(), 301);
}

#[test]
fn an_import_stays_whole_once_someone_has_worked_on_it() {
    let site = Site::new();
    let clerk = site.user("clerk-1");

    for (title, step, body) in [
        ("Claimed", "/claim", json!({})),
        ("Noted", "/notes", json!({ "text": "Called them" })),
    ] {
        let import = upload(&site, "", &format!("title\n{title}\nUntouched\n")).is(201);
        let item = &clerk.get(&format!("/items?text={title}")).ok()["data"][0];
        assert!(clerk.post(&at(item, step), body).status < 300);

        let refusal = undo(&site, &import).refused(409, "worked-on");
        assert_contains(refusal["detail"].as_str().unwrap(), title);
    }

    let import = upload(&site, "", "title\nAttached\n").is(201);
    clerk
        .attach("/items/5/attachments", "advice.txt", "Paid")
        .is(201);
    undo(&site, &import).refused(409, "worked-on");

    assert_eq!(column(&clerk.get("/items").ok(), "id").len(), 5);
}

#[test]
fn an_import_that_is_still_running_or_has_updated_items_is_not_undone() {
    let site = Site::new();
    let running = site
        .user("gateway")
        .upload("/imports/items", "ref,title\nA,a\n")
        .is(201);
    undo(&site, &running).refused(409, "not-undoable");
    site.finish_imports();

    let updating = upload(&site, "match_on=reference", "ref,title\nA,a2\nB,b\n").is(201);
    undo(&site, &updating).refused(409, "not-undoable");
}
