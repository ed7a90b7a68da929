//! What a change of the settings waits for and holds up, in a database with two organisations.
//!
//! Each test stops a transaction half way with a lock of its own, which needs PostgreSQL.

use std::thread::{self, ScopedJoinHandle};

use serde_json::{Value, json};

use crate::support::{OFFICE, Site, assert_has};

/// This is more than a node has connections.
const WAITING_WRITERS: usize = 16;

/// Returns a site whose node has already loaded the first organisation when the second is added.
fn two_organisations() -> Site {
    let site = Site::with(add_queue_and_job);
    site.item("First", json!({}));

    let mut other: Value = toml::from_str(OFFICE).unwrap();
    other["organisation"]["key"] = json!("other");
    add_queue_and_job(&mut other);
    other["users"] = json!({ "other-host": { "roles": ["service"], "entities": ["hamburg"] } });
    site.found(other, "other-admin");
    site
}

fn add_queue_and_job(office: &mut Value) {
    office["queues"] = json!({ "q": {} });
    office["jobs"]["daily"] = json!({
        "entity": "hamburg", "schedule": { "every": "day" }, "step": { "task": "nothing" },
    });
}

/// Returns a session that keeps any change of the first organisation's settings from ending.
fn block_changes(site: &Site) -> postgres::Client {
    let mut blocker = site.database.connect();
    blocker
        .batch_execute("BEGIN; SELECT FROM organisations WHERE id = 1 FOR NO KEY UPDATE")
        .unwrap();
    blocker
}

/// Returns once a session of the database meets an SQL condition. `call` must not end before that.
fn wait_for_session<T>(site: &Site, condition: &str, call: &ScopedJoinHandle<T>) {
    let sessions = format!(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND {condition}"
    );
    while site.database.query(&sessions).is_empty() {
        assert!(!call.is_finished());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_change_of_the_settings_holds_up_only_its_own_organisation() {
    let site = two_organisations();
    let gateway = site.user("gateway");
    let neighbour = site.user("other-host");
    let admin = site.user("admin");
    let item = json!({ "kind": "incoming", "title": "t" });
    let request = json!({ "payload": 1 });

    thread::scope(|scope| {
        let mut blocker = block_changes(&site);
        let change = scope.spawn(|| admin.delete("/queues/q").is(204));
        wait_for_session(&site, "wait_event_type = 'Lock'", &change);

        for number in 0..WAITING_WRITERS {
            let admin = &admin;
            scope.spawn(move || admin.put(&format!("/teams/t{number}"), json!({})).is(201));
        }
        let enqueue = scope.spawn(|| gateway.post("/queues/q/requests", request.clone()));
        let creations: Vec<_> = (0..WAITING_WRITERS)
            .map(|_| scope.spawn(|| gateway.post("/items", item.clone())))
            .collect();
        wait_for_session(&site, "query = 'ROLLBACK'", &creations[0]);

        neighbour.post("/items", item.clone()).is(201);
        neighbour
            .post("/queues/q/requests", request.clone())
            .is(201);
        site.user("other-admin")
            .put("/teams/new", json!({}))
            .is(201);
        assert!(creations.iter().all(|creation| !creation.is_finished()));

        blocker.batch_execute("COMMIT").unwrap();
        enqueue.join().unwrap().is(404);
        for creation in creations {
            creation.join().unwrap().is(201);
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_the_loops_pass_over_an_organisation_whose_settings_are_being_changed() {
    let site = two_organisations();
    let admin = site.user("admin");
    let organisations_in = |table: &str| {
        let sql = format!("SELECT DISTINCT org FROM {table} ORDER BY org");
        site.database.query(&sql)
    };
    site.pass("24h");

    thread::scope(|scope| {
        let mut blocker = block_changes(&site);
        let change = scope.spawn(|| admin.put("/teams/new", json!({})).is(201));
        wait_for_session(&site, "wait_event_type = 'Lock'", &change);

        site.run_jobs();
        site.step_balancer();

        assert_eq!(organisations_in("job_runs"), ["2"]);
        assert_eq!(organisations_in("manager_runs"), ["2"]);
        blocker.batch_execute("COMMIT").unwrap();
    });

    site.run_jobs();
    site.step_balancer();
    assert_eq!(organisations_in("job_runs"), ["1", "2"]);
    assert_eq!(organisations_in("manager_runs"), ["1", "2"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgresql_a_change_of_the_settings_waits_for_no_balancer_run() {
    let site = two_organisations();
    let item = site.item("t", json!({ "sla": "standard" }));
    let lead = site.user("lead-1");
    site.token("admin");

    thread::scope(|scope| {
        let mut blocker = site.database.connect();
        blocker.batch_execute("BEGIN; LOCK TABLE leases").unwrap();
        let run = scope.spawn(|| lead.call("/balance").ok());
        wait_for_session(&site, "wait_event_type = 'Lock'", &run);

        site.revise(
            "/slas/standard",
            json!({ "cut_off": null, "within_days": null, "within": "1h" }),
        );

        assert_has!(site.reread(&item), { "due_at": "2027-02-01T10:00:00Z" });
        blocker.batch_execute("COMMIT").unwrap();
    });
}
