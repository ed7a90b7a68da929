//! Creating, changing and listing items, and the OpenAPI document.

use serde_json::{Value, json};

use crate::support::{Reply, Site, assert_has, at, at_once, column, with_fields};

#[test]
fn every_field_comes_back_as_it_was_given_even_from_the_archive() {
    let site = Site::new();
    let given = json!({
        "kind": "incoming",
        "title": "Crédit «7» 🚢",
        "reference": "LC/7 &b",
        "description": "Two\nlines",
        "subject": { "type": "message", "id": "m-1", "sub_id": "a" },
        "contract": { "type": "credit", "id": "c-1" },
        "customer": "acme",
        "message": { "type": "MT700", "sender": "EXMPDEH0" },
        "action": "credit-open",
        "amount": "1000.10",
        "currency": "USD",
        "sla": "standard",
        "takes": "90s",
        "received_at": "2027-02-01T08:30:00Z",
        "due_at": "2027-02-03T10:00:00.25Z",
        "team": "credits",
        "assignee": "clerk-2",
        "not_before": "2027-01-29",
        "data": { "draft": [1, null] },
    });

    let item = site.user("gateway").post("/items", given.clone()).is(201);
    assert_has!(site.reread(&item), (given));
    assert_has!(item, {
        "base_amount": "900.09", "assignment": "manual",
        "url": "https://trade.example/credits/LC%2F7%20%26b",
    });

    site.user("lead-1")
        .post(&at(&item, "/cancel"), json!({ "reason": "Sent twice" }))
        .ok();
    assert_has!(site.balance(), { "archived": 1 });

    assert_has!(site.reread(&item), (given));
    let cancelled = site.user("clerk-1").get("/items?state=cancelled").ok();
    assert_eq!(column(&cancelled, "finished_by"), ["lead-1"]);
    assert_eq!(site.events(&item), ["created", "cancelled"]);
}

/// Creates an item whose data is exactly this JSON text.
fn create_with_data(site: &Site, data: &str) -> Reply {
    let body = format!(r#"{{"kind":"incoming","title":"t","data":{data}}}"#);
    site.user("gateway").send("POST", "/items", &body)
}

fn nested_lists(depth: usize) -> String {
    format!("{}{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn the_hosts_data_is_kept_to_the_digit_and_within_its_limits() {
    let site = Site::new();

    let data = r#"{"z":0.10000000000000000001,"a":"\u0000"}"#;
    assert!(create_with_data(&site, data).text.contains(data));

    create_with_data(&site, &nested_lists(64)).is(201);
    create_with_data(&site, &nested_lists(65)).invalid(&["data"]);

    let too_large = format!("\"{}\"", "x".repeat(1 << 20));
    create_with_data(&site, &too_large).refused(413, "too-large");
}

#[test]
fn deadlines_follow_the_class_and_colour_follows_the_clock() {
    let site = Site::new();
    let item = site.item(
        "gold",
        json!({ "customer": "acme", "action": "credit-open" }),
    );
    assert_has!(item, {
        "sla": "gold", "takes": "60m", "urgency": "green",
        "due_at": "2027-02-01T13:00:00Z", "start_by": "2027-02-01T11:45:00Z",
    });

    for (span, urgency) in [("3h", "yellow"), ("61m", "red")] {
        site.pass(span);
        let path = format!("/items?urgency={urgency}");
        let items = site.user("clerk-1").get(&path).ok();
        assert_eq!(column(&items, "urgency"), [urgency]);
    }

    let changed = site
        .user("gateway")
        .patch(&at(&item, ""), json!({ "sla": "standard" }))
        .ok();
    assert_has!(changed, { "due_at": "2027-02-02T09:00:00Z", "takes": "45m", "urgency": "green" });
}

#[test]
fn bad_input_is_refused_by_field() {
    let site = Site::new();
    let gateway = site.user("gateway");

    for (bad_fields, field) in [
        (json!({ "action": "nope" }), "action"),
        (json!({ "amount": "5", "currency": "EUX" }), "currency"),
        (json!({ "amount": "5" }), "currency"),
        (json!({ "amount": 0.1, "currency": "EUR" }), "amount"),
        (json!({ "assignee": "nobody" }), "assignee"),
        (json!({ "titel": "x" }), "titel"),
        (json!({ "title": " " }), "title"),
        (json!({ "title": "a\0b" }), "title"),
        (json!({ "due_at": "2027-02-01 10:00" }), "due_at"),
        (json!({ "subject": { "type": "x" } }), "subject.id"),
        (json!({ "kind": "release" }), "kind"),
    ] {
        let item = with_fields(json!({ "kind": "incoming", "title": "t" }), &bad_fields);
        let problem = gateway.post("/items", item).invalid(&[field]);
        assert_eq!(problem["field"], field);
    }

    for body in ["{\"kind\": ", "[]", "{} {}"] {
        gateway
            .send("POST", "/items/next", body)
            .refused(400, "malformed");
    }

    for (query, field) in [
        ("limit=1001", "limit"),
        ("after=zz", "after"),
        ("stat=open", "stat"),
        ("state=opened", "state"),
    ] {
        gateway.get(&format!("/items?{query}")).invalid(&[field]);
    }

    let items = gateway.get("/items").ok();
    assert_eq!(items, json!({ "data": [], "next": null }));
}

#[test]
fn bulk_is_all_or_nothing_and_names_each_bad_entry() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let bulk = |items: Value| gateway.post("/items/bulk", json!({ "items": items }));
    let good = json!({ "kind": "incoming", "title": "t" });
    let untitled = json!({ "kind": "incoming" });
    let unknown_kind = json!({ "kind": "odd", "title": "t" });
    let with_subject =
        json!({ "kind": "incoming", "title": "t", "subject": { "type": "a", "id": "1" } });

    bulk(json!([good, untitled, good, unknown_kind])).invalid(&["items[1].title", "items[3].kind"]);
    let problem = bulk(json!([good, with_subject, with_subject])).refused(409, "subject-taken");
    assert_has!(problem, { "field": "items[2].subject" });
    bulk(json!(vec![good.clone(); 10_001])).refused(413, "too-large");
    assert_eq!(gateway.get("/items").ok()["data"], json!([]));

    let created = bulk(json!([good, with_subject])).is(201);
    let listed = column(&gateway.get("/items").ok(), "id");
    assert_eq!(created["ids"], json!(listed));
}

#[test]
fn a_subject_has_one_unfinished_item() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let path = "/subjects/credit/a%2Fb?sub_id=1";
    let first = json!({ "kind": "generated", "title": "first", "data": [1] });
    let item = gateway.put(path, first).is(201);
    assert_has!(item, { "subject": { "type": "credit", "id": "a/b", "sub_id": "1" } });

    // Neither a new item nor an existing one can take the subject.
    let rival = json!({ "kind": "incoming", "title": "t", "subject": item["subject"] });
    gateway.post("/items", rival).refused(409, "subject-taken");
    let other = json!({ "kind": "generated", "title": "other" });
    let other = gateway.put("/subjects/credit/a%2Fb", other).is(201);
    gateway
        .patch(&at(&other, ""), json!({ "subject": item["subject"] }))
        .refused(409, "subject-taken");

    // A second PUT changes the item, and keeps its deadline and its data.
    site.pass("1h");
    let second = json!({ "kind": "generated", "title": "second" });
    assert_has!(gateway.put(path, second).ok(), {
        "id": item["id"], "title": "second", "due_at": item["due_at"], "data": [1],
    });

    // Cancelling the item frees the subject.
    assert_has!(gateway.delete(path).ok(), { "state": "cancelled" });
    gateway.get(path).refused(404, "not-found");
    let third = json!({ "kind": "generated", "title": "third" });
    gateway.put(path, third).is(201);
}

#[test]
fn racing_puts_of_one_subject_make_one_item() {
    let site = Site::new();

    let mut statuses = at_once(&[(); 8], |()| {
        let item = json!({ "kind": "generated", "title": "t" });
        site.user("gateway").put("/subjects/credit/1", item).status
    });

    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 201]);
}

#[test]
fn a_repeated_creation_with_the_same_key_makes_nothing() {
    let site = Site::new();
    let gateway = site.user("gateway").with("Idempotency-Key", "k");
    let item = json!({ "kind": "incoming", "title": "t" });
    let create = || gateway.post("/items", item.clone()).is(201)["id"].clone();

    let ids = at_once(&[(); 4], |()| create());
    assert_eq!(ids, vec![ids[0].clone(); 4]);

    gateway
        .post("/items", json!({ "kind": "incoming", "title": "other" }))
        .refused(422, "key-reused");

    // After a day, the key is forgotten.
    site.pass("25h");
    site.step_housekeeping();
    assert_ne!(create(), ids[0]);
}

#[test]
fn lists_are_ranked_and_filtered() {
    let site = Site::new();
    site.item(
        "no rule",
        json!({ "contract": { "type": "credit", "id": "c-1" }, "description": "100% ÄRGER" }),
    );
    site.item(
        "larger",
        json!({ "amount": "9", "currency": "EUR", "team": "credits" }),
    );
    site.item(
        "gold",
        json!({ "sla": "gold", "action": "enquiry", "assignee": "clerk-2" }),
    );
    site.item(
        "soon",
        json!({ "due_at": "2027-02-01T09:45:00Z", "kind": "generated" }),
    );
    let clerk = site.user("clerk-1");

    for (query, titles) in [
        ("", "soon, gold, larger, no rule"),
        ("kind=generated", "soon"),
        ("action=enquiry", "gold"),
        ("assignee=clerk-2", "gold"),
        ("team=credits", "larger"),
        ("contract=c-1", "no rule"),
        ("text=%C3%A4rger+RULE", "no rule"),
        ("text=%25", "no rule"),
        ("unassigned=true&state=open", "soon, larger, no rule"),
    ] {
        let items = clerk.all(&format!("/items?limit=1&{query}"));
        assert_eq!(column(&items, "title").join(", "), titles, "{query}");
    }
}

#[test]
fn pages_skip_and_repeat_nothing_while_rows_are_finished() {
    let site = Site::with(|office| {
        office["slas"].as_object_mut().unwrap().remove("Z");
    });
    site.items(30, json!({}));
    let clerk = site.user("clerk-1");
    let gateway = site.user("gateway");

    for path in ["/items", "/worklist"] {
        let expected = column(&clerk.get(path).ok(), "title");

        let mut seen = Vec::new();
        let mut cursor = String::new();
        while seen.len() < expected.len() {
            let page = clerk.get(&format!("{path}?limit=7&after={cursor}")).ok();
            seen.extend(column(&page, "title"));
            gateway.call(&at(&page["data"][0], "/cancel")).ok();
            cursor = page["next"].as_str().unwrap_or("").to_owned();
        }

        assert_eq!(seen, expected);
        assert_eq!(cursor, "");
    }

    let cancelled = clerk.all("/items?state=cancelled&limit=2");
    assert_eq!(cancelled.as_array().unwrap().len(), 9);
}

#[test]
fn items_of_a_kind_that_is_not_interactive_reach_nobody() {
    let site = Site::with(|office| office["kinds"] = json!({ "log": { "interactive": false } }));
    let item = site.item("t", json!({ "kind": "log" }));

    assert_has!(site.balance(), { "dealt": 0, "unassigned": 0 });

    let clerk = site.user("clerk-1");
    assert_eq!(clerk.get("/worklist").ok()["data"], json!([]));
    clerk.call("/items/next").is(204);
    clerk
        .call(&at(&item, "/claim"))
        .refused(409, "not-interactive");
}
