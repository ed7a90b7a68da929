mod checkout;
mod sending;

use serde_json::{Value, json};

use crate::support::{Client, Installation, OFFICE, Site, assert_has, at_once, column};

struct Queue {
    site: Site,
    worker: Client,
}

impl Queue {
    fn new(settings: Value) -> Self {
        let site = Site::with_steps(|office| office["queues"]["q"] = settings);
        Self {
            worker: site.user("gateway"),
            site,
        }
    }

    fn send(&self, payloads: impl IntoIterator<Item = i64>) {
        let requests: Vec<_> = payloads
            .into_iter()
            .map(|payload| json!({ "payload": payload }))
            .collect();
        self.worker
            .post("/queues/q/requests/bulk", json!({ "requests": requests }))
            .is(201);
    }

    fn take(&self, max: usize) -> Value {
        self.worker
            .post("/queues/q/checkout", json!({ "max": max }))
            .ok()["requests"]
            .take()
    }

    /// Answers how many leases were stale.
    fn report(&self, verb: &str, requests: &Value) -> usize {
        self.worker
            .post(
                &format!("/queues/q/{verb}"),
                json!({ "leases": column(requests, "lease") }),
            )
            .ok()["stale"]
            .as_array()
            .unwrap()
            .len()
    }

    /// Queued, checked out, processed and dead, which the lists must agree with.
    fn counts(&self) -> [usize; 4] {
        let counts = self.worker.get("/queues/q").ok()["counts"].take();
        ["queued", "checked_out", "processed", "dead"].map(|state| {
            let listed = column(
                &self.worker.all(&format!(
                    "/queues/q/requests?state={}",
                    state.replace('_', "-")
                )),
                "id",
            )
            .len();
            assert_eq!(counts[state], listed, "{state}");
            listed
        })
    }
}

#[test]
fn a_request_keeps_its_payload_attempts_errors_and_result_until_it_is_purged() {
    let queue = Queue::new(json!({ "keep_for": "1d" }));
    let send = || {
        queue.worker.send(
            "POST",
            "/queues/q/requests",
            r#"{"payload": {"z": 1.10, "a": []}, "key": "k"}"#,
        )
    };
    let id = send().is(201)["id"].take();
    assert_has!(send().ok(), { "id": id, "duplicate": true });
    queue.send([2]);
    queue
        .worker
        .post(
            "/queues/q/fail",
            json!({ "leases": column(&queue.take(1), "lease"), "error": "busy" }),
        )
        .ok();
    queue.site.pass("10s");
    queue
        .worker
        .post(
            "/queues/q/complete",
            json!({ "leases": column(&queue.take(1), "lease"), "result": "booked" }),
        )
        .ok();
    let stored = queue
        .worker
        .get(&format!("/queues/q/requests/{}", id.as_str().unwrap()));
    assert!(stored.text.contains(r#"{"z": 1.10, "a": []}"#));
    assert_has!(stored.ok(), {
        "state": "processed", "attempts": 2, "result": "booked", "errors": [{ "attempt": 1, "at": "2027-02-01T09:00:00Z", "error": "busy" }],
    });
    assert_has!(queue.worker.get("/queues/q").ok(), {
        "oldest_seconds": 10, "last_checked_out": { "id": id, "at": "2027-02-01T09:00:10Z" },
    });

    for (span, counts) in [("23h", [1, 0, 1, 0]), ("1h", [1, 0, 0, 0])] {
        queue.site.pass(span);
        queue
            .site
            .runtime
            .block_on(queue.site.engine.step_housekeeping())
            .unwrap();
        assert_eq!(queue.counts(), counts);
    }
    send().is(201);
    queue
        .site
        .user("admin")
        .delete("/queues/q")
        .refused(409, "in-use");
}

#[test]
fn a_stale_lease_changes_nothing() {
    let queue = Queue::new(json!({ "checkout_limit": "1m" }));
    queue.send([1]);
    let first = queue.take(1);
    queue.site.pass("59s");
    assert_eq!(queue.report("extend", &first), 0);
    queue.site.pass("59s");
    queue.site.monitor();
    assert_eq!(queue.take(1), json!([]));

    queue.site.pass("1s");
    queue.site.monitor();
    let second = queue.take(1);
    assert_has!(second[0], { "attempt": 2 });
    assert_eq!(
        ["complete", "fail", "extend"].map(|verb| queue.report(verb, &first)),
        [1; 3]
    );
    assert_eq!(
        (queue.counts(), queue.site.alerts().len()),
        ([0, 1, 0, 0], 1)
    );
    assert_eq!(
        [
            queue.report("complete", &second),
            queue.report("complete", &second)
        ],
        [0, 1]
    );
}

#[test]
fn past_its_limit_a_request_can_stay_with_its_worker_until_it_is_requeued() {
    let queue = Queue::new(json!({ "on_limit": "alert" }));
    queue.send([1, 2]);
    let taken = queue.take(2);
    queue.site.pass("15m");
    queue.site.monitor();
    assert_eq!(
        (queue.take(1), queue.site.alerts()),
        (
            json!([]),
            vec!["A check-out in the queue q has passed its limit".to_owned()]
        )
    );
    queue
        .worker
        .post("/queues/q/requeue", json!({ "ids": [taken[1]["id"]] }))
        .ok();
    assert_eq!(
        (queue.report("complete", &taken), queue.counts()),
        (1, [1, 0, 1, 0])
    );
}

#[test]
fn a_request_that_always_fails_dies_after_its_attempts_and_raises_one_alert() {
    let queue = Queue::new(json!({}));
    queue.site.script(
        "post",
        r#"echo "$DUELINE_ATTEMPT" >> tries; echo refused >&2; exit 1"#,
    );
    queue.site.revise(
        "/queues/q",
        json!({ "processor": { "command": ["post"] }, "max_attempts": 3 }),
    );
    queue
        .worker
        .call("/queues/q/checkout")
        .refused(409, "has-processor");
    queue.send([1]);
    // The pauses are 10 and 20 seconds, less up to a quarter.
    for (span, tries) in [
        ("0s", 1),
        ("7s", 1),
        ("3s", 2),
        ("14s", 2),
        ("6s", 3),
        ("1h", 3),
    ] {
        queue.site.pass(span);
        queue.site.process();
        assert_eq!(queue.site.read("tries").lines().count(), tries, "{span}");
    }
    assert_eq!(
        (queue.counts(), queue.site.alerts()),
        (
            [0, 0, 0, 1],
            vec!["A request in the queue q has died".to_owned()]
        )
    );

    queue.site.script("post", "cat");
    let id = queue.site.user("clerk-1").call("/queues/q/requeue").ok()["ids"][0].take();
    queue.site.process();
    assert_has!(queue.worker.get(&format!("/queues/q/requests/{}", id.as_str().unwrap())).ok(), {
        "state": "processed", "result": 1, "attempts": 4,
    });
}

#[test]
fn any_program_can_be_a_worker() {
    let installation =
        Installation::with_office(&format!("{OFFICE}\n[queues.q]\nmax_attempts = 1"));
    let server = installation.serve();
    let run = |arguments: &[&str]| installation.run_as(&server, "gateway", arguments).unwrap();
    let [good, bad] = ["[1.10]", "0"].map(|payload| run(&["queue", "send", "q", payload]));
    let token = installation.token("gateway");
    installation
        .run(&[
            "queue",
            "work",
            "q",
            "--until-empty",
            "--url",
            &server.url,
            "--token",
            &token,
            "--",
            "/bin/sh",
            "-c",
            "/bin/grep 1",
        ])
        .unwrap();
    let gateway = installation.client(&server, "gateway");
    assert!(
        gateway
            .get(&format!("/queues/q/requests/{good}"))
            .text
            .contains(r#""result":[1.10]"#)
    );
    assert!(run(&["queue", "requests", "q", "--state", "dead"]).contains(&bad));
    assert_eq!(
        run(&["queue", "discard", "q", "--dead"]),
        "Discarded 1 request."
    );
}
