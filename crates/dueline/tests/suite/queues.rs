//! Tests of queues. This file follows a request from its check-out to its end, and has the queue
//! that the modules below also use.

mod checkout;
mod fairness;
mod in_transaction;
mod pacing;
mod sending;

use serde_json::{Value, json};

use crate::support::{Client, Installation, OFFICE, Site, assert_contains, assert_has, column};

/// A site that has the queue `q`, and a client that sends to it and works on it.
struct Queue {
    site: Site,
    worker: Client,
}

/// How many of a queue's requests are in each state.
#[derive(Debug, PartialEq)]
struct Counts {
    queued: usize,
    checked_out: usize,
    processed: usize,
    dead: usize,
}

const EMPTY: Counts = Counts {
    queued: 0,
    checked_out: 0,
    processed: 0,
    dead: 0,
};

impl Queue {
    fn new(settings: Value) -> Self {
        let site = Site::with_steps(|office| office["queues"]["q"] = settings);
        let worker = site.user("gateway");
        Self { site, worker }
    }

    /// Sends one request for each payload.
    fn send(&self, payloads: impl IntoIterator<Item = i64>) {
        let requests: Vec<_> = payloads
            .into_iter()
            .map(|payload| json!({ "payload": payload }))
            .collect();
        self.worker
            .post("/queues/q/requests/bulk", json!({ "requests": requests }))
            .is(201);
    }

    /// Checks out at most `max` requests, and returns them.
    fn check_out(&self, max: usize) -> Value {
        check_out(&self.worker, json!({ "max": max }))
    }

    /// Calls `complete`, `fail` or `extend` with the leases of these requests, and returns how many
    /// of the leases were stale.
    fn report(&self, verb: &str, requests: &Value) -> usize {
        let body = json!({ "leases": column(requests, "lease") });
        let outcome = self.worker.post(&format!("/queues/q/{verb}"), body).ok();
        outcome["stale"].as_array().unwrap().len()
    }

    /// Returns the queue's counters, and asserts that its lists of requests agree with them.
    fn counts(&self) -> Counts {
        let queue = self.worker.get("/queues/q").ok();
        let count = |counter: &str| {
            let path = format!("/queues/q/requests?state={}", counter.replace('_', "-"));
            let listed = column(&self.worker.all(&path), "id").len();
            assert_eq!(queue["counts"][counter], listed, "{counter}");
            listed
        };
        Counts {
            queued: count("queued"),
            checked_out: count("checked_out"),
            processed: count("processed"),
            dead: count("dead"),
        }
    }
}

/// Has a worker check requests out of the queue `q` with these options, and returns them.
fn check_out(worker: &Client, options: Value) -> Value {
    let mut reply = worker.post("/queues/q/checkout", options).ok();
    reply["requests"].take()
}

fn request_path(id: &Value) -> String {
    format!("/queues/q/requests/{}", id.as_str().unwrap())
}

fn run_housekeeping(site: &Site) {
    let housekeeping = site.engine.step_housekeeping();
    site.runtime.block_on(housekeeping).unwrap();
}

#[test]
fn a_request_keeps_its_payload_attempts_errors_and_result_until_it_is_purged() {
    let queue = Queue::new(json!({ "keep_for": "1d" }));
    let Queue { site, worker } = &queue;
    let with_key = r#"{"payload": {"z": 1.10, "a": []}, "key": "k"}"#;
    let send_with_key = || worker.send("POST", "/queues/q/requests", with_key);

    let id = send_with_key().is(201)["id"].take();
    assert_has!(send_with_key().ok(), { "id": id, "duplicate": true });
    queue.send([2]);

    // The first attempt fails, and the second succeeds.
    let failure = json!({ "leases": column(&queue.check_out(1), "lease"), "error": "busy" });
    worker.post("/queues/q/fail", failure).ok();
    site.pass("10s");
    let success = json!({ "leases": column(&queue.check_out(1), "lease"), "result": "booked" });
    worker.post("/queues/q/complete", success).ok();

    let stored = worker.get(&request_path(&id));
    assert_contains(&stored.text, r#"{"z": 1.10, "a": []}"#);
    assert_has!(stored.ok(), {
        "state": "processed",
        "attempts": 2,
        "result": "booked",
        "errors": [{ "attempt": 1, "at": "2027-02-01T09:00:00Z", "error": "busy" }],
    });
    assert_has!(worker.get("/queues/q").ok(), {
        "oldest_seconds": 10,
        "last_checked_out": { "id": id, "at": "2027-02-01T09:00:10Z" },
    });

    // After a day the processed request is purged, and its key is free again.
    site.pass("23h");
    run_housekeeping(site);
    assert_eq!(
        queue.counts(),
        Counts {
            queued: 1,
            processed: 1,
            ..EMPTY
        }
    );
    site.pass("1h");
    run_housekeeping(site);
    assert_eq!(queue.counts(), Counts { queued: 1, ..EMPTY });
    send_with_key().is(201);

    let admin = site.user("admin");
    admin.delete("/queues/q").refused(409, "in-use");
}

#[test]
fn a_stale_lease_changes_nothing() {
    let queue = Queue::new(json!({ "checkout_limit": "1m" }));
    queue.send([1]);
    let first = queue.check_out(1);

    // Extending the lease gives the worker another minute.
    queue.site.pass("59s");
    assert_eq!(queue.report("extend", &first), 0);
    queue.site.pass("59s");
    queue.site.monitor();
    assert_eq!(queue.check_out(1), json!([]));

    // When that has passed, the request is handed out again.
    queue.site.pass("1s");
    queue.site.monitor();
    let second = queue.check_out(1);
    assert_has!(second[0], { "attempt": 2 });

    for verb in ["complete", "fail", "extend"] {
        assert_eq!(queue.report(verb, &first), 1, "{verb}");
    }
    assert_eq!(
        queue.counts(),
        Counts {
            checked_out: 1,
            ..EMPTY
        }
    );
    assert_eq!(queue.site.alerts().len(), 1);

    // The second lease is good for one completion.
    assert_eq!(queue.report("complete", &second), 0);
    assert_eq!(queue.report("complete", &second), 1);
}

#[test]
fn past_its_limit_a_request_can_stay_with_its_worker_until_it_is_requeued() {
    let queue = Queue::new(json!({ "on_limit": "alert" }));
    queue.send([1, 2]);
    let taken = queue.check_out(2);

    queue.site.pass("15m");
    queue.site.monitor();
    assert_eq!(queue.check_out(1), json!([]));
    assert_eq!(
        queue.site.alerts(),
        ["A check-out in the queue q has passed its limit"]
    );

    let second_request = json!({ "ids": [taken[1]["id"]] });
    queue.worker.post("/queues/q/requeue", second_request).ok();
    assert_eq!(queue.report("complete", &taken), 1);
    assert_eq!(
        queue.counts(),
        Counts {
            queued: 1,
            processed: 1,
            ..EMPTY
        }
    );
}

#[test]
fn a_request_that_always_fails_dies_after_its_attempts_and_raises_one_alert() {
    let queue = Queue::new(json!({}));
    let Queue { site, worker } = &queue;
    let failing = r#"echo "$DUELINE_ATTEMPT" >> tries; echo refused >&2; exit 1"#;
    site.script("post", failing);
    let settings = json!({ "processor": { "command": ["post"] }, "max_attempts": 3 });
    site.revise("/queues/q", settings);
    worker
        .call("/queues/q/checkout")
        .refused(409, "has-processor");

    // The pauses are 10 and 20 seconds, less up to a quarter.
    queue.send([1]);
    for (span, tries) in [
        ("0s", 1),
        ("7s", 1),
        ("3s", 2),
        ("14s", 2),
        ("6s", 3),
        ("1h", 3),
    ] {
        site.pass(span);
        site.process();
        assert_eq!(site.read("tries").lines().count(), tries, "{span}");
    }
    assert_eq!(queue.counts(), Counts { dead: 1, ..EMPTY });
    assert_eq!(site.alerts(), ["A request in the queue q has died"]);

    // Once the program works, a clerk requeues the request.
    site.script("post", "cat");
    let requeued = site.user("clerk-1").call("/queues/q/requeue").ok();
    site.process();
    let request = worker.get(&request_path(&requeued["ids"][0])).ok();
    assert_has!(request, { "state": "processed", "result": 1, "attempts": 4 });
}

#[test]
fn any_program_can_be_a_worker() {
    let office = format!("{OFFICE}\n[queues.q]\nmax_attempts = 1");
    let installation = Installation::with_office(&office);
    let server = installation.serve();
    let run = |arguments: &[&str]| installation.run_as(&server, "gateway", arguments).unwrap();
    let good = run(&["queue", "send", "q", "[1.10]"]);
    let bad = run(&["queue", "send", "q", "0"]);

    // The program prints a payload that contains a 1, and fails on any other.
    let token = installation.token("gateway");
    let work = ["queue", "work", "q", "--until-empty"];
    let connection = ["--url", &server.url, "--token", &token];
    let program = ["--", "/bin/sh", "-c", "/bin/grep 1"];
    let arguments = [work, connection, program].concat();
    installation.run(&arguments).unwrap();

    let gateway = installation.client(&server, "gateway");
    let processed = gateway.get(&format!("/queues/q/requests/{good}"));
    assert_contains(&processed.text, r#""result":[1.10]"#);
    assert_contains(&run(&["queue", "requests", "q", "--state", "dead"]), &bad);
    let discarded = run(&["queue", "discard", "q", "--dead"]);
    assert_eq!(discarded, "Discarded 1 request.");
}
