//! Tests of orders, contracts and the diary.

use serde_json::{Value, json};

use crate::support::{Client, Site, assert_has, at, at_once, column};

#[test]
fn an_orders_items_inherit_from_it_and_follow_its_changes() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let faulty = json!({ "title": "", "sla": "none" });
    gateway.put("/orders/o1", faulty).invalid(&["title", "sla"]);
    let order = json!({ "title": "Turbines", "customer": "acme", "sla": "standard" });
    gateway.put("/orders/o1", order).is(201);
    site.pass("1h");

    // One item takes everything from the order, and the other has values of its own.
    let fields = json!({ "kind": "order", "order": "o1" });
    let plain = gateway.post("/items", fields).is(201);
    let fields = json!({ "order": "o1", "sla": "Z", "due_at": "2027-03-01T00:00:00Z" });
    let own = site.item("Own", fields);
    assert_has!(plain, {
        "title": "Turbines",
        "customer": "acme",
        "sla": "standard",
        "due_at": "2027-02-02T09:00:00Z",
    });

    // A change of the order reaches only what was inherited.
    let order = json!({ "title": "Pumps", "customer": "acme", "due_at": "2027-02-05T12:00:00Z" });
    gateway.put("/orders/o1", order).ok();
    assert_has!(site.reread(&plain), {
        "title": "Pumps",
        "sla": "gold",
        "due_at": "2027-02-05T12:00:00Z",
    });
    assert_has!(site.reread(&own), {
        "title": "Own",
        "sla": "Z",
        "due_at": "2027-03-01T00:00:00Z",
    });

    // An item keeps the order's deadline until it leaves the order.
    let path = at(&plain, "");
    let edited = gateway.patch(&path, json!({ "reference": "r" })).ok();
    assert_has!(edited, { "due_at": "2027-02-05T12:00:00Z" });
    let detached = gateway.patch(&path, json!({ "order": null })).ok();
    assert_has!(detached, { "due_at": "2027-02-01T11:00:00Z" });

    // An unknown order has no title to inherit.
    let fields = json!({ "kind": "order", "order": "unknown" });
    gateway.post("/items", fields).invalid(&["title"]);

    // Another entity doesn't see the order, and a clerk can't create one.
    gateway.in_entity("cairo").get("/orders/o1").is(404);
    let clerk = site.user("clerk-1");
    clerk.put("/orders/o2", json!({ "title": "t" })).is(403);
}

#[test]
fn an_order_shows_working_and_waiting_time_and_ends_with_its_last_item() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let clerk = site.user("clerk-1");
    let path = "/orders/a%2Fb";
    gateway.put(path, json!({ "title": "Turbines" })).is(201);
    let fields = json!({
        "order": "a/b",
        "contract": { "type": "credit", "id": "7" },
        "action": "credit-open",
        "amount": "20000",
        "currency": "EUR",
    });
    let work = site.item("t", fields);

    // The order stays open while its work waits for a signature.
    site.pass("10m");
    clerk.call(&at(&work, "/claim")).ok();
    site.pass("20m");
    let completed = clerk.call(&at(&work, "/complete")).ok();
    site.pass("24h");
    site.balance();
    assert_has!(gateway.get(path).ok(), { "state": "open", "finished_at": null });

    site.sign("lead-1", &completed["release"]).ok();
    site.pass("1h");
    let order = gateway.get(path).ok();
    assert_has!(order, {
        "state": "finished",
        "finished_at": "2027-02-02T09:30:00Z",
        "worked_seconds": 1200,
        "waiting_seconds": 87_000,
    });
    assert_has!(order["steps"][0], {
        "kind": "incoming",
        "waiting_seconds": 600,
        "worked_seconds": 1200,
    });
    assert_has!(order["steps"][1], {
        "kind": "release",
        "waiting_seconds": 86_400,
        "office_waiting_seconds": 8 * 3600,
    });
    let contract = gateway.get("/contracts/credit/7").ok();
    assert_eq!(contract["steps"], order["steps"]);

    // Retention removes the order and the release along with their items.
    site.revise("/balancing", json!({ "retention": "1h" }));
    site.pass("2h");
    site.balance();
    gateway.get(path).is(404);
    assert_eq!(gateway.all("/releases?limit=9"), json!([]));
}

fn add_diary_entry(clerk: &Client, title: &str, day: &str, contract_id: &str) -> Value {
    let entry = json!({
        "kind": "diary",
        "title": title,
        "not_before": day,
        "contract": { "type": "credit", "id": contract_id },
    });
    clerk.post("/items", entry).is(201)
}

#[test]
fn people_keep_the_diary_and_an_entry_opens_on_its_day() {
    let site = Site::new();
    let clerk = site.user("clerk-1");
    let saturday = add_diary_entry(&clerk, "Saturday", "2027-02-06", "1");
    let friday = add_diary_entry(&clerk, "Friday", "2027-02-05", "1");
    let other = add_diary_entry(&clerk, "Other", "2027-03-01", "2");
    let diary = |query: &str| column(&clerk.all(&format!("/diary?limit=1&{query}")), "title");

    assert_eq!(diary(""), ["Friday", "Saturday", "Other"]);
    assert_eq!(diary("contract=1"), ["Friday", "Saturday"]);
    assert_eq!(diary("from=2027-02-08&until=2027-02-08"), ["Saturday"]);

    // A colleague may move an entry or cancel it, but not change its action.
    let colleague = site.user("clerk-2");
    colleague
        .patch(&at(&friday, ""), json!({ "not_before": "2027-04-01" }))
        .ok();
    colleague
        .patch(&at(&friday, ""), json!({ "action": null }))
        .refused(403, "role-required");
    colleague.call(&at(&other, "/cancel")).ok();
    assert_eq!(diary(""), ["Saturday", "Friday"]);

    // Saturday's entry opens when the office does on Monday.
    site.clock.set("2027-02-08T07:59:59Z".parse().unwrap());
    assert_has!(site.balance(), { "opened": 0 });
    site.pass("1s");
    assert_has!(site.balance(), { "opened": 1, "dealt": 1 });
    assert_has!(site.reread(&saturday), { "state": "open", "due_at": "2027-02-09T16:00:00Z" });
}

#[test]
fn an_item_that_races_its_order_still_inherits_from_it() {
    enum Call {
        PutOrder,
        CreateItem,
    }

    let site = Site::new();
    let gateway = site.user("gateway");

    for number in 0..20 {
        let order = number.to_string();
        at_once(&[Call::PutOrder, Call::CreateItem], |call| match call {
            Call::PutOrder => {
                let fields = json!({ "title": "t", "sla": "gold" });
                gateway.put(&format!("/orders/{order}"), fields).is(201)
            }
            Call::CreateItem => site.item("t", json!({ "order": order })),
        });
    }

    assert_eq!(column(&gateway.get("/items").ok(), "sla"), ["gold"; 20]);
}

/// A use case that has locked an item goes on to read its order. If putting the order locked them
/// the other way round, the two would deadlock.
#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_an_order_is_locked_only_after_its_items() {
    let site = Site::new();
    let gateway = site.user("gateway");
    let put_order = |title: &str| gateway.put("/orders/1", json!({ "title": title }));
    put_order("First").is(201);
    let item = site.item("", json!({ "order": "1" }));

    let waiting_sessions = "SELECT pid FROM pg_stat_activity \
        WHERE datname = current_database() AND wait_event_type = 'Lock'";
    let their_exclusive_locks = format!(
        "SELECT objid FROM pg_locks \
         WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND pid IN ({waiting_sessions})"
    );

    // Another session locks the item, so that putting the order has to wait for it.
    let mut other = postgres::Client::connect(&site.database.location, postgres::NoTls).unwrap();
    other
        .batch_execute("BEGIN; SELECT id FROM items FOR UPDATE")
        .unwrap();
    std::thread::scope(|scope| {
        let putting = scope.spawn(|| put_order("Second").ok());
        while site.database.query(waiting_sessions).is_empty() {
            assert!(!putting.is_finished());
        }
        let held_while_waiting = site.database.query(&their_exclusive_locks);
        other.batch_execute("COMMIT").unwrap();
        assert_eq!(held_while_waiting, [""; 0]);
    });

    assert_has!(site.reread(&item), { "title": "Second" });
}
