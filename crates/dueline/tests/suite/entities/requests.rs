//! A request that a trigger or a task makes is private to its entity. What callers send is open to
//! all entities.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::{check_out, event_in, fail_all, open_alerts, site_with};
use crate::{
    pages::Browser,
    support::{
        Client, SECRET, Site, TestDatabase, assert_contains, assert_has, at, at_once, column, id_of,
    },
};

/// Returns the numbers of queued, checked-out, processed and dead requests, and asserts that the
/// lists agree.
#[track_caller]
fn counts(client: &Client, queue: &str) -> [usize; 4] {
    let counts = client.get(&format!("/queues/{queue}")).ok()["counts"].take();

    ["queued", "checked-out", "processed", "dead"].map(|state| {
        let requests = client.all(&format!("/queues/{queue}/requests?limit=7&state={state}"));
        let listed = column(&requests, "id").len();
        assert_eq!(counts[state.replace('-', "_")], listed, "{state}");
        listed
    })
}

/// Reports requests of the queue `q` that were checked out. `verb` is `complete` or `fail`.
fn report(worker: &Client, verb: &str, requests: &Value) {
    let leases = json!({ "leases": column(requests, "lease") });
    worker.post(&format!("/queues/q/{verb}"), leases).ok();
}

#[test]
fn a_triggers_request_is_for_callers_of_its_entity_alone() {
    let site = site_with(|_| {});
    event_in(&site, "cairo");
    let insider = site.user("cairo-lead");
    let requests = insider.get("/queues/q/requests").ok();
    let id = id_of(&requests["data"][0]);
    let path = format!("/queues/q/requests/{id}");
    assert_contains(&insider.get(&path).text, SECRET);

    let outsiders = [
        site.user("hamburg-lead"),
        site.user("hamburg-service"),
        site.user("gateway").in_entity("hub"),
    ];
    for outsider in outsiders {
        outsider.get(&path).refused(404, "not-found");
        assert_eq!(counts(&outsider, "q"), [0; 4]);
        assert_has!(outsider.get("/queues/q").ok(), { "oldest_seconds": null });
    }
    Browser::sign_in(&site, "hamburg-lead")
        .get(&format!("/queues/q?request={id}"))
        .is(404);

    let outsider = site.user("hamburg-service");
    outsider
        .post("/queues/q/discard", json!({ "ids": [id] }))
        .refused(404, "not-found");
    assert_eq!(check_out(&site, "hamburg-service"), json!([]));

    // Not even the lease lets an outsider complete the request.
    let leases = column(&check_out(&site, "cairo-service"), "lease");
    let completion = outsider
        .post("/queues/q/complete", json!({ "leases": leases }))
        .ok();
    assert_has!(completion, { "stale": leases });
    assert_has!(outsider.get("/queues/q").ok(), { "last_checked_out": null });
    assert_eq!(counts(&site.user("cairo-service"), "q"), [0, 1, 0, 0]);
}

#[test]
fn a_tasks_request_is_private_and_what_callers_send_stays_open() {
    let site = site_with(|office| {
        office["jobs"]["feed"] = json!({
            "entity": "cairo", "schedule": { "every": "manual" },
            "step": { "task": "enqueue", "args": { "queue": "q" } },
        });
    });
    site.user("admin").call("/jobs/feed/run").is(201);
    site.run_jobs();
    site.user("cairo-service")
        .post("/queues/q/requests", json!({ "payload": "open" }))
        .is(201);

    assert_eq!(
        column(&check_out(&site, "hamburg-service"), "payload"),
        ["open"]
    );
    assert_has!(check_out(&site, "cairo-service")[0]["payload"], { "job": "feed" });
}

#[test]
fn nobody_passes_another_entitys_request_in_an_ordered_queue() {
    let site = site_with(|office| office["queues"]["q"] = json!({ "ordered": true }));
    event_in(&site, "cairo");
    event_in(&site, "hamburg");

    assert_eq!(check_out(&site, "hamburg-service"), json!([]));
    let queue = site.user("hamburg-service").get("/queues/q").ok();
    assert_has!(queue, { "is_behind_other_entity": true });

    let taken = check_out(&site, "cairo-service");
    report(&site.user("cairo-service"), "complete", &taken);
    assert_has!(check_out(&site, "hamburg-service")[0]["payload"], { "entity": "hamburg" });
}

#[test]
fn discarding_all_dead_requests_leaves_those_of_another_entity() {
    let site = site_with(|office| office["queues"]["q"] = json!({ "max_attempts": 1 }));
    event_in(&site, "cairo");
    event_in(&site, "hamburg");
    fail_all(&site, "gateway", "refused");

    site.user("hamburg-service").call("/queues/q/discard").ok();

    assert_eq!(counts(&site.user("hamburg-service"), "q"), [0; 4]);
    assert_eq!(counts(&site.user("cairo-service"), "q"), [0, 0, 0, 1]);

    let discards = "/history?event=requests-discarded";
    let in_hamburg = site.user("hamburg-lead").get(discards).ok();
    assert_eq!(column(&in_hamburg, "entity"), ["hamburg"]);
    let in_cairo = site.user("cairo-lead").get(discards).ok();
    assert!(column(&in_cairo, "entity").is_empty());
}

#[test]
fn workers_of_different_entities_who_call_at_once_each_get_their_own() {
    let site = site_with(|_| {});
    for _ in 0..10 {
        event_in(&site, "cairo");
        event_in(&site, "hamburg");
    }

    let entities = ["cairo", "hamburg"].repeat(5);
    at_once(&entities, |entity| {
        let worker = site.user(&format!("{entity}-service"));
        let taken = worker.post("/queues/q/checkout", json!({ "max": 2 })).ok();

        let requests = taken["requests"].as_array().unwrap();
        assert_eq!(requests.len(), 2);
        for request in requests {
            assert_eq!(request["payload"]["entity"], *entity);
        }
    });
}

#[test]
fn in_a_seeded_mix_each_request_is_processed_once_by_a_worker_who_may_see_it() {
    let site = site_with(|office| {
        office["queues"]["q"] = json!({ "max_attempts": 100, "keep_for": "1d" });
    });
    let workers = ["hamburg-service", "cairo-service", "gateway"];
    let mut random = StdRng::seed_from_u64(13);
    let mut sent = 0;
    let mut completed = Vec::new();

    for _ in 0..120 {
        let worker = workers[random.random_range(0..3)];
        let client = site.user(worker);

        // Steps 0 to 2 send a request, step 3 fails some, and steps 4 and 5 complete some.
        let step = random.random_range(0..6);
        match step {
            0 => event_in(&site, "cairo"),
            1 => event_in(&site, "hamburg"),
            2 => {
                client
                    .post("/queues/q/requests", json!({ "payload": {} }))
                    .is(201);
            }
            _ => {
                let max: i32 = random.random_range(1..3);
                let reply = client.post("/queues/q/checkout", json!({ "max": max }));
                if worker == "hamburg-service" {
                    assert!(!reply.text.contains(SECRET));
                }

                let taken = reply.ok()["requests"].take();
                if step == 3 {
                    report(&client, "fail", &taken);
                } else {
                    report(&client, "complete", &taken);
                    completed.extend(column(&taken, "id"));
                }

                // This asserts that the counts agree with the lists.
                counts(&client, "q");
            }
        }
        if step < 3 {
            sent += 1;
        }
        site.pass("3s");
    }

    // When the failed requests are due again, the workers complete all that is left.
    site.pass("2h");
    for worker in ["hamburg-service", "cairo-service"] {
        let taken = check_out(&site, worker);
        report(&site.user(worker), "complete", &taken);
        completed.extend(column(&taken, "id"));
    }

    completed.sort();
    let gateway = site.user("gateway");
    let all_requests = gateway.all("/queues/q/requests?limit=100");
    assert_eq!(completed, column(&all_requests, "id"));
    assert_eq!(counts(&gateway, "q"), [0, 0, sent, 0]);

    site.pass("25h");
    site.step_housekeeping();
    assert_eq!(counts(&site.user("cairo-service"), "q"), [0; 4]);
}

#[test]
fn an_entity_stays_while_its_requests_wait() {
    let site = site_with(|office| office["entities"]["lima"] = json!({}));
    let admin = site.user("admin");
    let item = admin
        .in_entity("lima")
        .post("/items", json!({ "kind": "incoming", "title": "t" }))
        .is(201);
    admin.call(&at(&item, "/cancel")).ok();
    site.revise("/users/admin", json!({ "entities": ["hamburg"] }));

    let refusal = admin.delete("/entities/lima").refused(409, "in-use");
    let detail = refusal["detail"].as_str().unwrap();
    assert_contains(detail, "waiting in the queue q");
}

/// Format 4's queue `x` holds a processed, a checked-out and a fresh request. This SQL makes them a
/// trigger's in Cairo, and adds a dead one of the same sort and one that a caller sent from there.
const AS_FORMAT_4_STORED_THEM: &str = "
    UPDATE requests SET entity = 'cairo', depth = 1;
    INSERT INTO requests
        VALUES (2199023255556, 2, NULL, NULL, 'cairo', 1, 1801472400000, 1801472400000, '4');
    INSERT INTO request_turns
        VALUES (2199023255556, 2, 'dead', NULL, NULL, NULL, 5, 5, 1801472400000, NULL);
    INSERT INTO requests
        VALUES (2199023255557, 2, NULL, NULL, 'cairo', 0, 1801472400000, NULL, '5');
    UPDATE queues SET added = 5, queued = 2, dead = 1 WHERE id = 2;";

#[test]
fn the_requests_and_alerts_of_format_4_are_sorted_by_entity() {
    let database = TestDatabase::in_format("4");
    database.run(AS_FORMAT_4_STORED_THEM);
    let site = Site::on(database, |_, _| {});
    let hamburg = site.user("gateway").in_entity("hamburg");
    let cairo = site.user("gateway").in_entity("cairo");

    assert_eq!(counts(&hamburg, "x"), [1, 0, 0, 0]);
    assert_eq!(counts(&cairo, "x"), [2, 1, 1, 1]);
    assert_has!(hamburg.get("/queues/x").ok(), { "last_checked_out": null });
    assert_has!(cairo.get("/queues/x").ok()["last_checked_out"], { "id": "2199023255554" });

    for (worker, payload) in [(&hamburg, "5"), (&cairo, "3")] {
        let taken = worker.post("/queues/x/checkout", json!({ "max": 9 })).ok();
        assert_eq!(column(&taken["requests"], "payload"), [payload]);
    }

    // Format 4 raised one alert for the whole queue, in the first entity.
    let title = "A request in the queue x has died";
    let old_alert = site.item(title, json!({ "kind": "alert" }));
    let id = id_of(&old_alert);
    site.database
        .run(&format!("INSERT INTO alerts VALUES (1, 'dead/x', 1, {id})"));

    site.balance();

    assert_eq!(column(&open_alerts(&site).into(), "entity"), ["cairo"]);
    assert_has!(site.reread(&old_alert), { "state": "cancelled" });
}
