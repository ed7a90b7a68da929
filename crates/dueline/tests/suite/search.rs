//! Finding items by their words, their customer and their dates.

use serde_json::{Value, json};

use crate::support::{Client, Site, TestDatabase, at, column};

const CASES: &str = include_str!("../../../../testdata/search.json");

fn titles(client: &Client, list: &str, words: &str) -> Vec<String> {
    let words: String = form_urlencoded::byte_serialize(words.as_bytes()).collect();
    column(&client.get(&format!("{list}text={words}")).ok(), "title")
}

#[test]
fn every_case_finds_its_item_and_no_other() {
    let site = Site::new();
    let cases: Vec<Value> = serde_json::from_str(CASES).unwrap();
    let mut items = Vec::new();
    for case in &cases {
        items.push(site.item(
            case["item"]["title"].as_str().unwrap(),
            case["item"].clone(),
        ));
    }
    let clerk = site.user("clerk-1");
    let assert_found_in = |list: &str| {
        for case in &cases {
            for words in case["found_by"].as_array().unwrap() {
                let found = titles(&clerk, list, words.as_str().unwrap());
                assert_eq!(
                    json!(found),
                    json!([case["item"]["title"]]),
                    "{list} {words}"
                );
            }
        }
    };

    for list in ["/items?", "/worklist?", "/search?"] {
        assert_found_in(list);
    }
    for item in &items {
        site.work("clerk-1", item, json!({}));
    }
    site.step_housekeeping();
    for list in ["/items?state=done&", "/search?"] {
        assert_found_in(list);
    }
}

#[test]
fn a_customer_is_found_by_its_new_name() {
    let site = Site::new();
    site.item("t", json!({ "customer": "acme" }));
    site.revise("/customers/acme", json!({ "name": "Zénith Freight" }));

    let clerk = site.user("clerk-1");
    assert_eq!(titles(&clerk, "/search?", "zenith freight"), ["t"]);
    assert_eq!(titles(&clerk, "/search?", "shipping"), [""; 0]);
}

#[test]
fn a_note_is_found_after_its_item_has_changed_or_been_archived() {
    let site = Site::new();
    let item = site.item("t", json!({}));
    let clerk = site.user("clerk-1");
    let add_note = |text: &str| {
        clerk
            .post(&at(&item, "/notes"), json!({ "text": text }))
            .is(201)
    };

    add_note("Frau Müller rang");
    site.user("gateway")
        .patch(&at(&item, ""), json!({ "title": "Renamed" }))
        .ok();
    assert_eq!(titles(&clerk, "/worklist?", "mueller renamed"), ["Renamed"]);

    site.work("clerk-1", &item, json!({}));
    site.step_housekeeping();
    add_note("Courier 99887766");
    assert_eq!(titles(&clerk, "/search?", "muller 7766"), ["Renamed"]);
}

#[test]
fn items_of_an_earlier_format_are_found_by_the_new_spellings() {
    let database = TestDatabase::in_format("4");
    for table in ["items", "finished_items"] {
        database.run(&format!(
            "UPDATE {table} SET reference = 'LC-004711' WHERE id = 1"
        ));
    }
    let site = Site::on(database, |_, _| {});

    for words in ["zoe", "4711", "lc004711"] {
        let page = site
            .user("admin")
            .get(&format!("/search?text={words}"))
            .ok();
        assert!(column(&page, "id").contains(&"1".to_owned()), "{words}");
    }
}

#[test]
fn the_search_covers_all_of_a_persons_entities_and_no_others() {
    let site = Site::new();
    let done = site.item("Pier done", json!({}));
    site.work("clerk-2", &done, json!({}));
    site.step_housekeeping();
    site.item("Pier later", json!({ "not_before": "2027-03-01" }));
    let in_cairo = json!({ "kind": "incoming", "title": "Pier Cairo" });
    site.user("gateway")
        .in_entity("cairo")
        .post("/items", in_cairo)
        .is(201);

    let all = site.user("clerk-1").all("/search?text=pier&limit=1");
    assert_eq!(
        column(&all, "title"),
        ["Pier Cairo", "Pier later", "Pier done"]
    );
    let hamburgs = titles(&site.user("clerk-2"), "/search?", "pier");
    assert_eq!(hamburgs, ["Pier later", "Pier done"]);
}

#[test]
fn lists_are_filtered_by_customer_and_by_dates() {
    let site = Site::new();
    // This is 00:30 on the Friday in Hamburg.
    site.item(
        "friday",
        json!({ "customer": "acme", "received_at": "2027-01-28T23:30:00Z" }),
    );
    site.item("today", json!({ "due_at": "2027-02-10T12:00:00Z" }));
    let clerk = site.user("clerk-1");

    for list in ["/items", "/worklist", "/search"] {
        for (query, expected) in [
            ("customer=acme", vec!["friday"]),
            ("until=2027-01-28", vec![]),
            ("from=2027-01-29&until=2027-01-29", vec!["friday"]),
            ("from=2027-01-30", vec!["today"]),
            ("date=due&from=2027-02-10", vec!["today"]),
            ("date=finished&from=2027-01-01", vec![]),
        ] {
            let page = clerk.get(&format!("{list}?{query}")).ok();
            assert_eq!(column(&page, "title"), expected, "{list}?{query}");
        }
    }
}
