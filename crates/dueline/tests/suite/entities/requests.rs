use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::{check_out, event_in, fail_all, open_alerts, site_with};
use crate::{
    pages::Browser,
    support::{Client, SECRET, Site, TestDatabase, assert_has, at_once, column},
};

/// Returns the numbers of queued, checked-out, processed and dead requests, and asserts that the lists agree.
#[track_caller]
fn counts(client: &Client, queue: &str) -> [usize; 4] {
    let counts = client.get(&format!("/queues/{queue}")).ok()["counts"].take();
    ["queued", "checked-out", "processed", "dead"].map(|state| {
        let listed = column(
            &client.all(&format!("/queues/{queue}/requests?limit=7&state={state}")),
            "id",
        )
        .len();
        assert_eq!(counts[state.replace('-', "_")], listed, "{state}");
        listed
    })
}

#[test]
fn a_triggers_request_is_for_callers_of_its_entity_alone() {
    let site = site_with(|_| {});
    event_in(&site, "cairo");
    let id = column(
        &site.user("cairo-lead").get("/queues/q/requests").ok(),
        "id",
    )
    .remove(0);
    let path = format!("/queues/q/requests/{id}");
    assert!(site.user("cairo-lead").get(&path).text.contains(SECRET));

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

    let leases = column(&check_out(&site, "cairo-service"), "lease");
    assert_has!(outsider.post("/queues/q/complete", json!({ "leases": leases })).ok(), { "stale": leases });
    assert_has!(outsider.get("/queues/q").ok(), { "last_checked_out": null });
    assert_eq!(counts(&site.user("cairo-service"), "q"), [0, 1, 0, 0]);
}

#[test]
fn a_tasks_request_is_private_and_what_callers_send_stays_open() {
    let site = site_with(|office| {
        office["jobs"]["feed"] = json!({
            "entity": "cairo", "schedule": { "every": "manual" }, "step": { "task": "enqueue", "args": { "queue": "q" } },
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
    assert_has!(site.user("hamburg-service").get("/queues/q").ok(), { "is_behind_other_entity": true });

    let leases = column(&check_out(&site, "cairo-service"), "lease");
    site.user("cairo-service")
        .post("/queues/q/complete", json!({ "leases": leases }))
        .ok();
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
    let history = |user| {
        column(
            &site
                .user(user)
                .get("/history?event=requests-discarded")
                .ok(),
            "entity",
        )
    };
    assert_eq!(history("hamburg-lead"), ["hamburg"]);
    assert!(history("cairo-lead").is_empty());
}

#[test]
fn workers_of_different_entities_who_call_at_once_each_get_their_own() {
    let site = site_with(|_| {});
    for _ in 0..10 {
        event_in(&site, "cairo");
        event_in(&site, "hamburg");
    }
    let workers = ["cairo", "hamburg"].repeat(5);
    at_once(&workers, |entity| {
        let taken = site
            .user(&format!("{entity}-service"))
            .post("/queues/q/checkout", json!({ "max": 2 }))
            .ok();
        let payloads: Value = taken["requests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["payload"].clone())
            .collect();
        assert_eq!(column(&payloads, "entity"), [*entity; 2]);
    });
}

#[test]
fn in_a_seeded_mix_each_request_is_processed_once_by_a_worker_who_may_see_it() {
    let site = site_with(|office| {
        office["queues"]["q"] = json!({ "max_attempts": 100, "keep_for": "1d" })
    });
    let workers = ["hamburg-service", "cairo-service", "gateway"];
    let mut random = StdRng::seed_from_u64(13);
    let mut sent = 0;
    let mut completed = Vec::new();

    for _ in 0..120 {
        let worker = workers[random.random_range(0..3)];
        let client = site.user(worker);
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
                let reply = client.post(
                    "/queues/q/checkout",
                    json!({ "max": random.random_range(1..3) }),
                );
                assert!(worker != "hamburg-service" || !reply.text.contains(SECRET));
                let taken = reply.ok()["requests"].take();
                let verb = if step == 3 { "fail" } else { "complete" };
                client
                    .post(
                        &format!("/queues/q/{verb}"),
                        json!({ "leases": column(&taken, "lease") }),
                    )
                    .ok();
                if verb == "complete" {
                    completed.extend(column(&taken, "id"));
                }
                counts(&client, "q");
            }
        }
        sent += usize::from(step < 3);
        site.pass("3s");
    }

    site.pass("2h");
    for worker in ["hamburg-service", "cairo-service"] {
        let taken = check_out(&site, worker);
        site.user(worker)
            .post(
                "/queues/q/complete",
                json!({ "leases": column(&taken, "lease") }),
            )
            .ok();
        completed.extend(column(&taken, "id"));
    }
    completed.sort();
    assert_eq!(
        completed,
        column(
            &site.user("gateway").all("/queues/q/requests?limit=100"),
            "id"
        )
    );
    assert_eq!(counts(&site.user("gateway"), "q"), [0, 0, sent, 0]);

    site.pass("25h");
    site.runtime
        .block_on(site.engine.step_housekeeping())
        .unwrap();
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
    admin.call(&crate::support::at(&item, "/cancel")).ok();
    site.revise("/users/admin", json!({ "entities": ["hamburg"] }));

    let refusal = admin.delete("/entities/lima").refused(409, "in-use");
    assert!(
        refusal["detail"]
            .as_str()
            .unwrap()
            .contains("waiting in the queue q"),
        "{refusal}"
    );
}

/// Format 4's queue `x` holds a processed, a checked-out and a fresh request. This makes them a trigger's in Cairo, and
/// adds a dead one of the same sort and one that a caller sent from there.
const AS_FORMAT_4_STORED_THEM: &str = "
    UPDATE requests SET entity = 'cairo', depth = 1;
    INSERT INTO requests VALUES (2199023255556, 2, NULL, NULL, 'cairo', 1, 1801472400000, 1801472400000, '4');
    INSERT INTO request_turns VALUES (2199023255556, 2, 'dead', NULL, NULL, NULL, 5, 5, 1801472400000, NULL);
    INSERT INTO requests VALUES (2199023255557, 2, NULL, NULL, 'cairo', 0, 1801472400000, NULL, '5');
    UPDATE queues SET added = 5, queued = 2, dead = 1 WHERE id = 2;";

#[test]
fn the_requests_and_alerts_of_format_4_are_sorted_by_entity() {
    let database = TestDatabase::new();
    let dialect = if database.is_shared() {
        "postgres"
    } else {
        "sqlite"
    };
    let dump = format!(
        "{}/../../testdata/formats/4/{dialect}.sql",
        env!("CARGO_MANIFEST_DIR")
    );
    database.run(&std::fs::read_to_string(dump).unwrap());
    database.run(AS_FORMAT_4_STORED_THEM);
    let site = Site::on(database, |_, _| {});

    let hamburg = site.user("gateway").in_entity("hamburg");
    let cairo = site.user("gateway").in_entity("cairo");
    assert_eq!(counts(&hamburg, "x"), [1, 0, 0, 0]);
    assert_eq!(counts(&cairo, "x"), [2, 1, 1, 1]);
    assert_has!(hamburg.get("/queues/x").ok(), { "last_checked_out": null });
    assert_has!(cairo.get("/queues/x").ok()["last_checked_out"], { "id": "2199023255554" });
    let take = |client: &Client| {
        client.post("/queues/x/checkout", json!({ "max": 9 })).ok()["requests"].take()
    };
    assert_eq!(column(&take(&hamburg), "payload"), ["5"]);
    assert_eq!(column(&take(&cairo), "payload"), ["3"]);

    // Format 4 raised one alert for the whole queue, in the first entity.
    let old = site.item(
        "A request in the queue x has died",
        json!({ "kind": "alert" }),
    );
    site.database.run(&format!(
        "INSERT INTO alerts VALUES (1, 'dead/x', 1, {})",
        old["id"].as_str().unwrap()
    ));
    site.balance();
    assert_eq!(column(&open_alerts(&site).into(), "entity"), ["cairo"]);
    assert_has!(site.reread(&old), { "state": "cancelled" });
}
