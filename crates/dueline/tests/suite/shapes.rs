//! Costs that must not grow with the wrong thing. These tests count rows, and never time anything.

mod organisations;
mod signing;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Client, Site, assert_has, at, column},
};

fn count(site: &Site, rows: &str) -> usize {
    let counted = site
        .database
        .query(&format!("SELECT '' || count(*) FROM {rows}"));
    counted[0].parse().unwrap()
}

/// Makes every item's stored deadline wrong, so that a sweep shows in the items that it mends.
fn spoil_deadlines(site: &Site) {
    site.database.run("UPDATE items SET due_at = 0");
}

fn swept_titles(site: &Site) -> Vec<String> {
    site.database
        .query("SELECT title FROM items WHERE due_at <> 0 AND finished_at IS NULL ORDER BY id")
}

#[test]
fn a_change_of_the_settings_sweeps_only_the_items_that_it_reaches() {
    let site = Site::new();
    site.item("Acme's", json!({ "customer": "acme" }));
    site.item("Another's", json!({ "customer": "other" }));
    site.credit_by("clerk-1", "20000 EUR", json!({}));

    for (path, change, swept) in [
        ("/customers/acme", json!({ "name": "Acme AG" }), &[][..]),
        ("/customers/acme", json!({ "sla": "standard" }), &["Acme's"]),
        (
            "/users/lead-2",
            json!({ "release": { "level": "A", "limit": "15000" } }),
            &["Credit"],
        ),
        ("/users/lead-2", json!({ "enabled": false }), &[]),
        (
            "/slas/Z",
            json!({ "within": "9h" }),
            &["Acme's", "Another's", "Credit"],
        ),
    ] {
        spoil_deadlines(&site);
        site.revise(path, change.clone());
        assert_eq!(swept_titles(&site), swept, "{path} {change}");
    }
}

#[test]
fn a_sweep_that_is_cut_short_is_not_lost_in_a_narrower_one() {
    let site = Site::new();
    site.item("Acme's", json!({ "customer": "acme" }));
    site.item("Another's", json!({}));
    leave_sweep_unfinished(&site);

    site.revise("/customers/acme", json!({ "sla": "standard" }));

    assert_eq!(swept_titles(&site), ["Acme's", "Another's"]);
}

#[test]
fn a_change_of_a_customer_without_items_waits_for_no_sweep() {
    let site = Site::new();
    site.item("Another's", json!({}));
    leave_sweep_unfinished(&site);

    site.revise("/customers/acme", json!({ "sla": "standard" }));

    assert_eq!(swept_titles(&site), [""; 0]);
}

fn leave_sweep_unfinished(site: &Site) {
    spoil_deadlines(site);
    site.database
        .run("UPDATE organisations SET sweep_after = 0");
}

#[test]
fn a_change_of_one_customer_reads_no_other_and_reaches_every_node() {
    let site = Site::new();
    let admin = site.user("admin");
    admin
        .put(
            "/customers/other",
            json!({ "mail_from": ["other.example"] }),
        )
        .is(201);
    let second = Client::api(&site.second_node_if_shared(), &site.token("gateway"));
    let class_of_new_item = || {
        let new = json!({ "kind": "incoming", "title": "t", "customer": "acme" });
        second.post("/items", new).is(201)["sla"].take()
    };
    assert_eq!(class_of_new_item(), "gold");

    // A node that loaded all the settings again would now fail.
    let set_body = |body: &str| {
        site.database.run(&format!(
            "UPDATE settings SET body = '{body}' WHERE key = 'other'"
        ))
    };
    set_body("[]");
    site.revise("/customers/acme", json!({ "sla": "standard" }));
    assert_eq!(class_of_new_item(), "standard");
    set_body("{}");

    admin
        .put("/customers/acme", json!({ "mail_from": ["other.example"] }))
        .is(422);
    admin
        .put("/customers/acme", json!({ "sla": "nope" }))
        .invalid(&["sla"]);
}

#[test]
fn ended_sign_ins_are_purged_and_tokens_stay() {
    let site = Site::new();
    site.token("gateway");
    Browser::sign_in(&site, "clerk-1")
        .submit("/sign-out", "")
        .is(303);
    Browser::sign_in(&site, "clerk-2");
    site.pass("720h");
    let current = Browser::sign_in(&site, "lead-1");

    site.step_housekeeping();

    assert_eq!(
        site.database
            .query("SELECT account FROM credentials ORDER BY id"),
        ["gateway", "lead-1"]
    );
    current.get("/work").ok();
}

#[test]
fn the_words_of_a_large_call_are_found_once_it_returns_or_after_a_crash() {
    let site = Site::new();
    let found = |text: &str| {
        column(
            &site
                .user("gateway")
                .get(&format!("/items?text={text}"))
                .ok(),
            "title",
        )
    };
    site.items(120, json!({ "description": "steel ".repeat(1_600) }));
    assert_eq!(found("steel+117"), ["117"]);

    // This is what a crash leaves behind between the commit and the indexing.
    site.database.run(
        "DELETE FROM item_words; UPDATE items SET words = '';
         INSERT INTO unindexed_items (item, org) SELECT id, org FROM items",
    );
    site.user("clerk-1")
        .post("/items/118/notes", json!({ "text": "coils" }))
        .is(201);
    site.step_housekeeping();

    assert_eq!(found("steel+coils"), ["117"]);
    assert_eq!(count(&site, "unindexed_items"), 0);
}

#[test]
fn a_large_request_limits_only_the_check_outs_that_take_it() {
    let site = Site::with(|office| office["queues"] = json!({ "q": {} }));
    let gateway = site.user("gateway");
    let enqueue = |count: usize, request: Value| {
        gateway
            .post(
                "/queues/q/requests/bulk",
                json!({ "requests": vec![request; count] }),
            )
            .is(201);
    };
    let check_out = || {
        column(
            &gateway
                .post("/queues/q/checkout", json!({ "max": 1_000 }))
                .ok()["requests"],
            "id",
        )
        .len()
    };

    enqueue(
        10,
        json!({ "payload": "x".repeat(1_000_000), "not_before": "2027-02-02T00:00:00Z" }),
    );
    enqueue(1_100, json!({ "payload": 1 }));
    assert_eq!(check_out(), 1_000);

    site.pass("15h");
    assert_eq!(check_out(), 8);
    assert_eq!(check_out(), 102);
}

#[test]
fn an_audit_search_by_actor_or_event_pages_through_what_a_walk_finds() {
    let site = Site::new();
    let cairo = site.user("gateway").in_entity("cairo");
    for _ in 0..3 {
        let item = site.item("t", json!({}));
        cairo
            .post("/items", json!({ "kind": "incoming", "title": "t" }))
            .is(201);
        site.pass("1m");
        let for_clerk = site
            .granted("gateway", &["on-behalf"])
            .with("Dueline-On-Behalf-Of", "clerk-1");
        assert_has!(for_clerk.call(&at(&item, "/claim")).ok(), { "holder": "clerk-1" });
        for_clerk.post(&at(&item, "/complete"), json!({})).ok();
    }

    let admin = site.user("admin");
    let all = admin.all("/history?limit=100");
    let ids_where = |is_wanted: &dyn Fn(&Value) -> bool| {
        let wanted = all
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| is_wanted(entry));
        column(&wanted.cloned().collect(), "id")
    };
    let search = |query: &str| column(&admin.all(&format!("/history?limit=2&{query}")), "id");

    assert_eq!(
        search("event=created"),
        ids_where(&|entry| entry["event"] == "created")
    );
    assert_eq!(
        search("event=token-created"),
        ids_where(&|entry| entry["event"] == "token-created")
    );
    assert_eq!(
        search("actor=gateway"),
        ids_where(&|entry| entry["actor"] == "gateway" || entry["via"] == "gateway")
    );
    assert_eq!(search("actor=clerk-1&event=claimed").len(), 3);
}
