//! Orders, contracts and the diary.

use serde_json::json;

use crate::support::{Site, assert_has, at, column};

#[test]
fn an_orders_items_inherit_from_it_and_follow_its_changes() {
    let site = Site::new();
    let gateway = site.user("gateway");
    gateway
        .put("/orders/o1", json!({ "title": "", "sla": "none" }))
        .invalid(&["title", "sla"]);
    gateway
        .put(
            "/orders/o1",
            json!({ "title": "Turbines", "customer": "acme", "sla": "standard" }),
        )
        .is(201);
    site.pass("1h");
    let plain = gateway
        .post("/items", json!({ "kind": "order", "order": "o1" }))
        .is(201);
    let own = site.item(
        "Own",
        json!({ "order": "o1", "sla": "Z", "due_at": "2027-03-01T00:00:00Z" }),
    );
    assert_has!(plain, { "title": "Turbines", "customer": "acme", "sla": "standard", "due_at": "2027-02-02T09:00:00Z" });

    gateway
        .put(
            "/orders/o1",
            json!({ "title": "Pumps", "customer": "acme", "due_at": "2027-02-05T12:00:00Z" }),
        )
        .ok();
    assert_has!(site.reread(&plain), { "title": "Pumps", "sla": "gold", "due_at": "2027-02-05T12:00:00Z" });
    assert_has!(site.reread(&own), { "title": "Own", "sla": "Z", "due_at": "2027-03-01T00:00:00Z" });
    assert_has!(gateway.patch(&at(&plain, ""), json!({ "reference": "r" })).ok(), { "due_at": "2027-02-05T12:00:00Z" });
    assert_has!(gateway.patch(&at(&plain, ""), json!({ "order": null })).ok(), { "due_at": "2027-02-01T11:00:00Z" });
    gateway
        .post("/items", json!({ "kind": "order", "order": "unknown" }))
        .invalid(&["title"]);
    gateway.in_entity("cairo").get("/orders/o1").is(404);
    site.user("clerk-1")
        .put("/orders/o2", json!({ "title": "t" }))
        .is(403);
}

#[test]
fn an_order_shows_working_and_waiting_time_and_ends_with_its_last_item() {
    let site = Site::new();
    let (gateway, clerk) = (site.user("gateway"), site.user("clerk-1"));
    gateway
        .put("/orders/a%2Fb", json!({ "title": "Turbines" }))
        .is(201);
    let contract = json!({ "type": "credit", "id": "7" });
    let work = site.item(
        "t",
        json!({ "order": "a/b", "contract": contract, "action": "credit-open", "amount": "20000", "currency": "EUR" }),
    );
    site.pass("10m");
    clerk.call(&at(&work, "/claim")).ok();
    site.pass("20m");
    let release = clerk.call(&at(&work, "/complete")).ok()["release"].clone();
    site.pass("24h");
    site.balance();
    assert_has!(gateway.get("/orders/a%2Fb").ok(), { "state": "open", "finished_at": null });
    site.sign("lead-1", &release).ok();
    site.pass("1h");

    let order = gateway.get("/orders/a%2Fb").ok();
    assert_has!(order, {
        "state": "finished", "finished_at": "2027-02-02T09:30:00Z", "worked_seconds": 1200, "waiting_seconds": 87_000,
    });
    assert_has!(order["steps"][0], { "kind": "incoming", "waiting_seconds": 600, "worked_seconds": 1200 });
    assert_has!(order["steps"][1], { "kind": "release", "waiting_seconds": 86_400, "office_waiting_seconds": 8 * 3600 });
    assert_eq!(
        gateway.get("/contracts/credit/7").ok()["steps"],
        order["steps"]
    );

    site.revise("/balancing", json!({ "retention": "1h" }));
    site.pass("2h");
    site.balance();
    gateway.get("/orders/a%2Fb").is(404);
    assert_eq!(gateway.all("/releases?limit=9"), json!([]));
}

#[test]
fn people_keep_the_diary_and_an_entry_opens_on_its_day() {
    let site = Site::new();
    let clerk = site.user("clerk-1");
    let [saturday, friday, other] =
        [("Saturday", "2027-02-06", "1"), ("Friday", "2027-02-05", "1"), ("Other", "2027-03-01", "2")]
            .map(|(title, day, id)| {
                json!({
                    "kind": "diary", "title": title, "not_before": day, "contract": { "type": "credit", "id": id },
                })
            })
            .map(|entry| clerk.post("/items", entry).is(201));
    let diary = |query: &str| column(&clerk.all(&format!("/diary?limit=1&{query}")), "title");
    assert_eq!(diary(""), ["Friday", "Saturday", "Other"]);
    assert_eq!(diary("contract=1"), ["Friday", "Saturday"]);
    assert_eq!(diary("from=2027-02-08&until=2027-02-08"), ["Saturday"]);
    clerk
        .patch(&at(&friday, ""), json!({ "not_before": "2027-04-01" }))
        .ok();
    clerk
        .patch(&at(&friday, ""), json!({ "action": null }))
        .refused(403, "role-required");
    clerk.call(&at(&other, "/cancel")).ok();
    assert_eq!(diary(""), ["Saturday", "Friday"]);

    site.clock.set("2027-02-08T07:59:59Z".parse().unwrap());
    assert_has!(site.balance(), { "opened": 0 });
    site.pass("1s");
    assert_has!(site.balance(), { "opened": 1, "dealt": 1 });
    assert_has!(site.reread(&saturday), { "state": "open", "due_at": "2027-02-09T16:00:00Z" });
}

#[test]
fn an_item_that_races_its_order_still_inherits_from_it() {
    let site = Site::new();
    let gateway = site.user("gateway");
    for order in (0..20).map(|number| number.to_string()) {
        crate::support::at_once(&[true, false], |puts| match puts {
            true => gateway
                .put(
                    &format!("/orders/{order}"),
                    json!({ "title": "t", "sla": "gold" }),
                )
                .is(201),
            false => site.item("t", json!({ "order": order })),
        });
    }
    assert_eq!(column(&gateway.get("/items").ok(), "sla"), ["gold"; 20]);
}

/// A use case that holds an item goes on to read its order. If putting the order locked them the other way round, the
/// two would deadlock.
#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_an_order_is_locked_only_after_its_items() {
    let site = Site::new();
    let gateway = site.user("gateway");
    gateway
        .put("/orders/1", json!({ "title": "First" }))
        .is(201);
    let item = site.item("", json!({ "order": "1" }));

    let mut other = postgres::Client::connect(&site.database.location, postgres::NoTls).unwrap();
    other
        .batch_execute("BEGIN; SELECT id FROM items FOR UPDATE")
        .unwrap();
    std::thread::scope(|scope| {
        let putting = scope.spawn(|| gateway.put("/orders/1", json!({ "title": "Second" })).ok());
        let waiting = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        while site.database.query(waiting).is_empty() {
            assert!(!putting.is_finished());
        }
        let exclusive = format!(
            "SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND pid IN ({waiting})"
        );
        let held_while_waiting = site.database.query(&exclusive);
        other.batch_execute("COMMIT").unwrap();
        assert_eq!(held_while_waiting, [""; 0]);
    });
    assert_has!(site.reread(&item), { "title": "Second" });
}
