//! Erasing the personal data of finished work.

use serde_json::{Value, json};

use crate::support::{Site, TestDatabase, assert_contains, assert_has, at, column, id_of, run_on};

/// A word that stands for personal data.
const NAME: &str = "quenneville";

/// Creates an office whose events go to the feed, a queue and an execution manager.
fn office_with_triggers() -> Site {
    Site::with(|office| {
        office["mailboxes"]["desk"] = json!({ "entity": "hamburg" });
        office["customers"]["acme"]["mail_from"] = json!(["acme.example"]);
        office["queues"]["host"] = json!({ "max_attempts": 1 });
        office["managers"]["book"] = json!({ "step": { "task": "nothing" } });
        office["triggers"] = json!({
            "new": { "on": "item-created", "queue": "host" },
            "died": { "on": "request-died", "manager": "book" },
            "released": { "on": "release-released", "manager": "book" },
        });
    })
}

/// Takes a credit of Acme's through a return and its signature, with [`NAME`] in every text.
fn finish_credit(site: &Site) -> Value {
    let fields = json!({
        "action": "credit-open", "amount": "20000", "currency": "EUR", "customer": "acme",
        "reference": "LC-1", "description": NAME, "data": { "name": NAME },
        "message": { "type": "MT700", "sender": NAME },
    });
    let item = site.item(&format!("Credit for {NAME}"), fields);
    let gateway = site.user("gateway");
    gateway
        .patch(&at(&item, ""), json!({ "title": format!("Mr {NAME}") }))
        .ok();
    gateway
        .post(&at(&item, "/wait"), json!({ "reason": NAME }))
        .ok();
    gateway.call(&at(&item, "/resume")).ok();
    gateway
        .post(&at(&item, "/notes"), json!({ "text": NAME }))
        .is(201);
    gateway
        .attach(&at(&item, "/attachments"), &format!("{NAME}.txt"), NAME)
        .is(201);

    let outcome = json!({ "outcome": format!("Told {NAME}") });
    let release = site.work("clerk-1", &item, outcome.clone())["release"].clone();
    let returning = at(&site.step_of(&release), "/return");
    site.user("lead-1")
        .post(&returning, json!({ "reason": NAME }))
        .ok();
    site.work("clerk-1", &site.step_of(&release), outcome);
    site.sign("lead-1", &release).ok();
    item
}

fn finish_mail(site: &Site) {
    let mail = format!("From: {NAME}@acme.example\nSubject: From {NAME}\n\nYours, {NAME}");
    let delivered = site
        .user("gateway")
        .upload("/mailboxes/desk/messages", mail)
        .is(201);
    site.work("clerk-1", &json!({ "id": delivered["item"] }), json!({}));
}

/// Has the host fail the first request and answer the others, each time with [`NAME`].
fn answer_requests(site: &Site) {
    let host = site.user("gateway");
    let taken = host
        .post("/queues/host/checkout", json!({ "max": 100 }))
        .ok();
    let leases = column(&taken["requests"], "lease");
    let completion = json!({ "leases": leases[1..], "result": NAME });
    host.post("/queues/host/complete", completion).ok();
    let failure = json!({ "leases": [leases[0]], "error": NAME });
    host.post("/queues/host/fail", failure).ok();
}

/// The alert about the dead request quotes the host's error, and is a case of its own.
fn erase_alert(site: &Site) {
    let alert = site.user("gateway").get("/items?kind=alert").ok()["data"][0].take();
    site.work("clerk-1", &alert, json!({}));
    site.user("admin")
        .post("/erasures", json!({ "item": alert["id"] }))
        .ok();
}

/// Returns the names of the tables that have [`NAME`] somewhere, as text or as bytes.
fn tables_with_name(site: &Site) -> Vec<String> {
    let mut tables = Vec::new();
    for row in site.database.rows() {
        if row.to_lowercase().contains(NAME) || row.contains(&hex::encode(NAME)) {
            tables.push(row.split(' ').next().unwrap().to_owned());
        }
    }
    tables.dedup();
    tables
}

#[test]
fn an_erasure_leaves_the_name_nowhere_and_keeps_who_did_and_signed_what() {
    let site = office_with_triggers();
    let credit = finish_credit(&site);
    site.balance();
    site.seal();
    let head = run_on(&site.database, &["seal"]).unwrap();

    // The mail's item is neither archived nor sealed yet.
    finish_mail(&site);
    answer_requests(&site);
    let expected = [
        "attachments",
        "events",
        "executions",
        "file_pieces",
        "finished_items",
        "history",
        "item_data",
        "item_words",
        "items",
        "mails",
        "releases",
        "request_ends",
        "request_turns",
        "requests",
    ];
    assert_eq!(tables_with_name(&site), expected);
    erase_alert(&site);

    let admin = site.user("admin");
    let request = json!({ "customer": "acme", "reason": "Request 14" });
    let erased = admin.post("/erasures", request.clone()).ok();

    assert_has!(erased, { "items": 5, "unfinished_cases": 0 });
    assert_eq!(tables_with_name(&site), [""; 0]);
    let item = site.reread(&credit);
    assert_has!(item, { "title": "(erased)", "reference": "LC-1", "amount": "20000", "finished_by": "clerk-1" });
    assert_eq!(item["release"]["signatures"][0]["by"], "lead-1");

    let records = admin.get("/history?event=erased").ok();
    assert_eq!(column(&records, "actor"), ["admin"; 6]);
    assert_eq!(records["data"][0]["detail"]["reason"], "Request 14");
    let report = run_on(&site.database, &["check", "--seal", &head]).unwrap();
    assert_contains(&report, "erasures have taken the text of");

    // A second erasure finds only what has been added since.
    assert_has!(admin.post("/erasures", request.clone()).ok(), { "cases": [] });
    admin
        .post(&at(&credit, "/notes"), json!({ "text": NAME }))
        .is(201);
    assert_has!(admin.post("/erasures", request).ok(), { "cases": [id_of(&credit)] });
    assert_eq!(tables_with_name(&site), [""; 0]);
}

#[test]
fn unfinished_work_other_customers_and_other_entities_are_left_alone() {
    let site = Site::new();
    let of_acme = json!({ "customer": "acme" });
    let open = site.item("Open", of_acme.clone());
    let other = site.item("Other", json!({ "customer": "beta" }));
    let done = site.item("Done", of_acme.clone());
    for item in [&other, &done] {
        site.user("gateway")
            .attach(&at(item, "/attachments"), "terms.txt", "Terms")
            .is(201);
        site.work("clerk-1", item, json!({}));
    }
    let in_cairo = site.user("gateway").in_entity("cairo");
    let fields = json!({ "kind": "incoming", "title": "Cairo", "customer": "acme" });
    let foreign = in_cairo.post("/items", fields).is(201);
    in_cairo.post(&at(&foreign, "/cancel"), json!({})).ok();

    let admin = site.user("admin").in_entity("hamburg");
    admin
        .post("/erasures", json!({ "item": open["id"] }))
        .refused(409, "unfinished");
    admin
        .post("/erasures", json!({ "item": foreign["id"] }))
        .is(404);
    admin.post("/erasures", json!({})).invalid(&["item"]);
    admin
        .post("/erasures", json!({ "customer": "acne" }))
        .invalid(&["customer"]);

    let preview = admin
        .post("/erasures/preview", json!({ "customer": "acme shipping" }))
        .ok();
    assert_has!(preview, { "cases": [id_of(&done)], "documents": 1, "unfinished_cases": 1 });
    assert_has!(site.reread(&done), { "title": "Done" });
    assert_eq!(admin.post("/erasures", of_acme).ok(), preview);

    let titles = [&open, &other, &done, &foreign].map(|item| site.reread(item)["title"].take());
    assert_eq!(titles, ["Open", "Other", "(erased)", "Cairo"]);
    assert_eq!(admin.get(&at(&other, "/attachments/1")).text, "Terms");
}

#[test]
fn under_four_eyes_an_erasure_waits_and_covers_only_what_the_signer_was_shown() {
    let site = Site::under_four_eyes(json!(["users"]));
    let first = site.item("First", json!({ "customer": "acme" }));
    let later = site.item("Later", json!({ "customer": "acme" }));
    site.work("clerk-1", &first, json!({}));

    let release = site
        .user("admin")
        .post("/erasures", json!({ "customer": "acme" }))
        .proposed();
    site.work("clerk-1", &later, json!({}));
    site.sign("admin", &release).is(403);
    assert_has!(site.reread(&first), { "title": "First" });

    site.sign("second", &release).ok();
    assert_has!(site.reread(&first), { "title": "(erased)" });
    assert_has!(site.reread(&later), { "title": "Later" });
    let record = site.user("admin").get("/history?event=erased").ok()["data"][0].take();
    assert_has!(record, { "actor": "second" });
    assert_has!(record["detail"], { "maker": "admin" });
}

#[test]
fn an_upgrade_lets_an_erasure_find_the_requests_that_triggers_sent_before_it() {
    let database = TestDatabase::in_format("4");
    let payload =
        json!({ "type": "item-created", "trigger": "x", "data": { "id": "2", "title": NAME } });
    database.run(&format!(
        "UPDATE requests SET depth = 1, payload = '{payload}' WHERE payload = '3'"
    ));
    let site = Site::on(database, |_, _| {});
    site.sign("lead-2", &json!({ "id": "1" })).ok();
    assert_eq!(tables_with_name(&site), ["requests"]);

    site.user("admin")
        .post("/erasures", json!({ "item": "2" }))
        .ok();
    assert_eq!(tables_with_name(&site), [""; 0]);
}

#[test]
fn the_notification_of_a_rejected_release_loses_its_title_too() {
    let site = Site::new();
    let new = json!({
        "subject": { "type": "c", "id": "1" }, "action": "credit-open", "title": NAME, "maker": "clerk-1",
    });
    let release = site.user("gateway").post("/releases", new).is(201);
    let signature = site.step_of(&release);
    site.user("lead-1")
        .post(&at(&signature, "/reject"), json!({ "reason": "No" }))
        .ok();
    assert!(tables_with_name(&site).contains(&"notifications".to_owned()));

    site.user("admin")
        .post("/erasures", json!({ "item": signature["id"] }))
        .ok();
    assert_eq!(tables_with_name(&site), [""; 0]);
}

#[test]
fn the_order_of_a_case_loses_its_title_and_one_with_other_work_keeps_it() {
    let site = Site::with(|office| {
        office["actions"]["screen"] = json!({ "outcomes": { "on": { "next": "enquiry" } } });
    });
    let gateway = site.user("gateway");
    gateway
        .put("/orders/shared", json!({ "title": "Turbines" }))
        .is(201);
    site.item("Open", json!({ "order": "shared" }));
    let done = site.item("Done", json!({ "order": "shared", "customer": "acme" }));
    site.work("clerk-1", &done, json!({}));

    let first = site.item(NAME, json!({ "action": "screen", "customer": "acme" }));
    site.work("clerk-1", &first, json!({ "outcome": "on" }));
    let next = gateway.get("/items?action=enquiry").ok()["data"][0].take();
    site.work("clerk-1", &next, json!({}));
    assert!(tables_with_name(&site).contains(&"orders".to_owned()));

    site.user("admin")
        .post("/erasures", json!({ "customer": "acme" }))
        .ok();
    assert_eq!(tables_with_name(&site), [""; 0]);
    assert_has!(gateway.get("/orders/shared").ok(), { "title": "Turbines" });
}

#[test]
fn an_admin_cannot_sign_the_erasure_of_work_that_they_cannot_see() {
    let site = Site::under_four_eyes(json!(["users"]));
    let in_cairo = site.user("gateway").in_entity("cairo");
    let item = in_cairo
        .post("/items", json!({ "kind": "incoming", "title": "Cairo" }))
        .is(201);
    in_cairo.post(&at(&item, "/cancel"), json!({})).ok();

    let release = site
        .user("admin")
        .post("/erasures", json!({ "item": item["id"] }))
        .proposed();

    site.sign("second", &release).refused(403, "not-eligible");
    assert_has!(site.reread(&item), { "title": "Cairo" });
}
