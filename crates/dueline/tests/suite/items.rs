use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, at_once, column};

#[test]
fn every_field_comes_back_as_it_was_given_even_from_the_archive() {
    let site = Site::new();
    let given = json!({
        "kind": "incoming", "title": "Crédit «7» 🚢", "reference": "LC/7 &b", "description": "Two\nlines",
        "subject": { "type": "message", "id": "m-1", "sub_id": "a" }, "contract": { "type": "credit", "id": "c-1" },
        "customer": "acme", "message": { "type": "MT700", "sender": "EXMPDEH0" },
        "action": "credit-open", "amount": "1000.10", "currency": "USD", "sla": "standard", "takes": "90s",
        "received_at": "2027-02-01T08:30:00Z", "due_at": "2027-02-03T10:00:00.25Z", "team": "credits",
        "assignee": "clerk-2", "not_before": "2027-01-29", "data": { "draft": [1, null] },
    });
    let item = site.user("gateway").post("/items", given.clone()).is(201);
    assert_has!(site.reread(&item), (given));
    assert_has!(item, {
        "base_amount": "900.09", "assignment": "manual", "url": "https://trade.example/credits/LC%2F7%20%26b",
    });

    site.user("lead-1")
        .post(&at(&item, "/cancel"), json!({ "reason": "Sent twice" }))
        .ok();
    assert_has!(site.balance(), { "archived": 1 });
    assert_has!(site.reread(&item), (given));
    assert_eq!(
        column(
            &site.user("clerk-1").get("/items?state=cancelled").ok(),
            "finished_by"
        ),
        ["lead-1"]
    );
    assert_eq!(site.events(&item), ["created", "cancelled"]);
}

#[test]
fn the_hosts_data_is_kept_to_the_digit_and_within_its_limits() {
    let (site, data) = (Site::new(), r#"{"z":0.10000000000000000001,"a":"\u0000"}"#);
    let create = |data: &str| {
        site.user("gateway").send(
            "POST",
            "/items",
            &format!(r#"{{"kind":"incoming","title":"t","data":{data}}}"#),
        )
    };
    assert!(create(data).text.contains(data));
    create(&format!("{}{}", "[".repeat(64), "]".repeat(64))).is(201);
    create(&format!("{}{}", "[".repeat(65), "]".repeat(65))).invalid(&["data"]);
    create(&format!("\"{}\"", "x".repeat(1 << 20))).refused(413, "too-large");
}

#[test]
fn deadlines_follow_the_class_and_colour_follows_the_clock() {
    let site = Site::new();
    let item = site.item(
        "gold",
        json!({ "customer": "acme", "action": "credit-open" }),
    );
    assert_has!(item, {
        "sla": "gold", "takes": "60m", "due_at": "2027-02-01T13:00:00Z", "start_by": "2027-02-01T11:45:00Z", "urgency": "green",
    });
    for (span, urgency) in [("3h", "yellow"), ("61m", "red")] {
        site.pass(span);
        assert_eq!(
            column(
                &site
                    .user("clerk-1")
                    .get(&format!("/items?urgency={urgency}"))
                    .ok(),
                "urgency"
            ),
            [urgency]
        );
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
    let cases = [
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
    ];
    for (fields, field) in cases {
        let mut item = json!({ "kind": "incoming", "title": "t" });
        item.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        assert_eq!(
            gateway.post("/items", item).invalid(&[field])["field"],
            field
        );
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
    assert_eq!(
        gateway.get("/items").ok(),
        json!({ "data": [], "next": null })
    );
}

#[test]
fn bulk_is_all_or_nothing_and_names_each_bad_entry() {
    let site = Site::new();
    let (gateway, good) = (
        site.user("gateway"),
        json!({ "kind": "incoming", "title": "t" }),
    );
    let bulk = |items: Value| gateway.post("/items/bulk", json!({ "items": items }));
    bulk(json!([good, { "kind": "incoming" }, good, { "kind": "odd", "title": "t" }]))
        .invalid(&["items[1].title", "items[3].kind"]);
    let with_subject =
        json!({ "kind": "incoming", "title": "t", "subject": { "type": "a", "id": "1" } });
    assert_has!(bulk(json!([good, with_subject, with_subject])).refused(409, "subject-taken"), {
        "field": "items[2].subject",
    });
    bulk(json!(vec![good.clone(); 10_001])).refused(413, "too-large");
    assert_eq!(gateway.get("/items").ok()["data"], json!([]));
    let ids = bulk(json!([good, with_subject])).is(201)["ids"].clone();
    assert_eq!(json!(column(&gateway.get("/items").ok(), "id")), ids);
}

#[test]
fn a_subject_has_one_unfinished_item() {
    let site = Site::new();
    let (gateway, path) = (site.user("gateway"), "/subjects/credit/a%2Fb?sub_id=1");
    let item = gateway
        .put(
            path,
            json!({ "kind": "generated", "title": "first", "data": [1] }),
        )
        .is(201);
    assert_has!(item, { "subject": { "type": "credit", "id": "a/b", "sub_id": "1" } });
    gateway
        .post(
            "/items",
            json!({ "kind": "incoming", "title": "t", "subject": item["subject"] }),
        )
        .refused(409, "subject-taken");
    let other = gateway
        .put(
            "/subjects/credit/a%2Fb",
            json!({ "kind": "generated", "title": "other" }),
        )
        .is(201);
    gateway
        .patch(&at(&other, ""), json!({ "subject": item["subject"] }))
        .refused(409, "subject-taken");

    site.pass("1h");
    let again = gateway
        .put(path, json!({ "kind": "generated", "title": "second" }))
        .ok();
    assert_has!(again, { "id": item["id"], "title": "second", "due_at": item["due_at"], "data": [1] });
    assert_has!(gateway.delete(path).ok(), { "state": "cancelled" });
    gateway.get(path).refused(404, "not-found");
    gateway
        .put(path, json!({ "kind": "generated", "title": "third" }))
        .is(201);
}

#[test]
fn racing_puts_of_one_subject_make_one_item() {
    let site = Site::new();
    let put = || {
        site.user("gateway")
            .put(
                "/subjects/credit/1",
                json!({ "kind": "generated", "title": "t" }),
            )
            .status
    };
    let mut statuses = at_once(&[(); 8], |()| put());
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 201]);
}

#[test]
fn a_repeated_creation_with_the_same_key_makes_nothing() {
    let site = Site::new();
    let (gateway, item) = (
        site.user("gateway").with("Idempotency-Key", "k"),
        json!({ "kind": "incoming", "title": "t" }),
    );
    let create = || gateway.post("/items", item.clone()).is(201)["id"].clone();
    let ids = at_once(&[(); 4], |()| create());
    assert_eq!(ids, vec![ids[0].clone(); 4]);
    gateway
        .post("/items", json!({ "kind": "incoming", "title": "other" }))
        .refused(422, "key-reused");
    site.pass("25h");
    site.runtime
        .block_on(site.engine.step_housekeeping())
        .unwrap();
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
    let titles = |query: &str| {
        column(
            &site.user("clerk-1").all(&format!("/items?limit=1&{query}")),
            "title",
        )
        .join(", ")
    };
    assert_eq!(titles(""), "soon, gold, larger, no rule");
    let filters = [
        ("kind=generated", "soon"),
        ("action=enquiry", "gold"),
        ("assignee=clerk-2", "gold"),
        ("team=credits", "larger"),
        ("contract=c-1", "no rule"),
        ("text=%C3%A4rger+RULE", "no rule"),
        ("text=%25", "no rule"),
        ("unassigned=true&state=open", "soon, larger, no rule"),
    ];
    for (query, expected) in filters {
        assert_eq!(titles(query), expected, "{query}");
    }
}

#[test]
fn pages_skip_and_repeat_nothing_while_rows_are_finished() {
    let site = Site::with(|office| drop(office["slas"].as_object_mut().unwrap().remove("Z")));
    site.items(30, json!({}));
    for path in ["/items", "/worklist"] {
        let (mut seen, mut after) = (Vec::new(), String::new());
        let expected = column(&site.user("clerk-1").get(path).ok(), "title");
        while seen.len() < expected.len() {
            let page = site
                .user("clerk-1")
                .get(&format!("{path}?limit=7&after={after}"))
                .ok();
            seen.extend(column(&page, "title"));
            site.user("gateway")
                .call(&at(&page["data"][0], "/cancel"))
                .ok();
            after = page["next"].as_str().unwrap_or("").to_owned();
        }
        assert_eq!((seen, after), (expected, String::new()));
    }
    assert_eq!(
        site.user("clerk-1")
            .all("/items?state=cancelled&limit=2")
            .as_array()
            .unwrap()
            .len(),
        9
    );
}

#[test]
fn items_of_a_kind_that_is_not_interactive_reach_nobody() {
    let site = Site::with(|office| office["kinds"] = json!({ "log": { "interactive": false } }));
    let item = site.item("t", json!({ "kind": "log" }));
    assert_has!(site.balance(), { "dealt": 0, "unassigned": 0 });
    assert_eq!(
        site.user("clerk-1").get("/worklist").ok()["data"],
        json!([])
    );
    site.user("clerk-1").call("/items/next").is(204);
    site.user("clerk-1")
        .call(&at(&item, "/claim"))
        .refused(409, "not-interactive");
}

#[test]
fn the_openapi_document_is_as_published() {
    let site = Site::new();
    let document = crate::support::Client::new(site.url.clone())
        .get("/api/v1/openapi.json")
        .ok();
    let text = serde_json::to_string_pretty(&document).unwrap();
    for name in text
        .split("#/components/schemas/")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
    {
        assert!(
            document["components"]["schemas"][name].is_object(),
            "{name} is used and not described"
        );
    }
    insta::assert_snapshot!("openapi", text);
}
