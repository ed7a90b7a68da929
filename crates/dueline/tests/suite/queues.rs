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
fn an_ordered_queue_keeps_its_order_through_failures_on_two_nodes() {
    let queue = Queue::new(json!({ "ordered": true, "backoff": "0s", "max_attempts": 3 }));
    let site = &queue.site;
    let nodes = [
        site.url.clone(),
        if site.database.is_shared() {
            site.second_node()
        } else {
            site.url.clone()
        },
    ];
    let (workers, seen) = (
        Vec::from_iter(
            nodes
                .iter()
                .cycle()
                .take(6)
                .map(|node| Client::api(node, &site.token("gateway"))),
        ),
        std::sync::Mutex::new(Vec::new()),
    );
    let failures = |payload: i64| payload % 4;
    queue.send(0..60);
    at_once(&workers, |worker| {
        while worker.get("/queues/q").ok()["counts"]["queued"] != 0 {
            let taken =
                worker.post("/queues/q/checkout", json!({ "max": 5 })).ok()["requests"].take();
            let Some([payload, attempt]) = taken.get(0).map(|request| {
                ["payload", "attempt"].map(|field| request[field].as_i64().unwrap())
            }) else {
                continue;
            };
            seen.lock().unwrap().push(payload);
            worker
                .post(
                    if attempt <= failures(payload) {
                        "/queues/q/fail"
                    } else {
                        "/queues/q/complete"
                    },
                    json!({ "leases": column(&taken, "lease") }),
                )
                .ok();
        }
    });
    let expected = (0..60)
        .flat_map(|payload| std::iter::repeat_n(payload, (failures(payload) + 1).min(3) as usize));
    assert_eq!(
        (seen.into_inner().unwrap(), queue.counts()),
        (expected.collect(), [0, 0, 45, 15])
    );
}

#[test]
fn a_failing_request_holds_back_an_ordered_queue_and_no_other() {
    for (ordered, next) in [(true, vec![]), (false, vec!["2"])] {
        let queue = Queue::new(json!({ "ordered": ordered, "concurrency": 1 }));
        queue.send([1, 2, 3]);
        queue.report("fail", &queue.take(9));
        assert_eq!(column(&queue.take(9), "payload"), next);
    }
}

#[test]
fn nothing_is_checked_out_while_suspended_or_quiet_or_before_its_time() {
    let queue =
        Queue::new(json!({ "quiet": [{ "days": ["mon"], "from": "22:00", "until": "02:00" }] }));
    queue.send([1]);
    let in_hand = queue.take(1);
    queue.site.user("admin").call("/queues/q/suspend").ok();
    queue.send([2, 3, 4]);
    queue
        .worker
        .post(
            "/queues/q/requests",
            json!({ "payload": 5, "not_before": "2027-02-03T00:00:00Z" }),
        )
        .is(201);
    assert_eq!(
        (queue.take(1), queue.report("complete", &in_hand)),
        (json!([]), 0)
    );
    for _ in 0..2 {
        queue.site.pass("15m");
        queue.site.monitor();
    }
    assert_eq!(
        queue.site.alerts(),
        ["Requests are piling up in the suspended queue q"]
    );

    queue.site.user("admin").call("/queues/q/resume").ok();
    for (time, payloads) in [
        ("01T21:59", "2"),
        ("01T22:00", ""),
        ("02T01:59", ""),
        ("02T02:00", "3"),
        ("02T23:00", "4"),
        ("03T00:59", ""),
        ("03T01:00", "5"),
    ] {
        queue
            .site
            .clock
            .set(format!("2027-02-{time}+01:00").parse().unwrap());
        assert_eq!(
            column(&queue.take(1), "payload").concat(),
            payloads,
            "{time}"
        );
    }
}

#[test]
fn a_queue_with_requestors_takes_requests_from_the_enabled_ones_alone() {
    let (queue, request) = (Queue::new(json!({})), json!({ "payload": 1 }));
    let admin = queue.site.user("admin");
    admin.put("/queues/other", json!({})).is(201);
    admin
        .put("/requestors/swift", json!({ "queue": "q" }))
        .is(201);
    let swift = Client::api(
        &queue.site.url,
        admin
            .post(
                "/tokens",
                json!({ "user": "gateway", "requestor": "swift" }),
            )
            .is(201)["token"]
            .as_str()
            .unwrap(),
    );
    swift.post("/queues/q/requests", request.clone()).is(201);
    for (client, path) in [
        (&queue.worker, "/queues/q/requests"),
        (&swift, "/queues/other/requests"),
    ] {
        client
            .post(path, request.clone())
            .refused(403, "not-a-requestor");
    }
    swift.call("/queues/q/checkout").refused(403, "not-granted");
    swift.get("/items").refused(403, "not-granted");

    queue
        .site
        .revise("/requestors/swift", json!({ "enabled": false }));
    swift
        .post("/queues/q/requests", request)
        .refused(403, "requestor-disabled");
    assert_eq!(
        column(&queue.worker.get("/queues/q/requests").ok(), "requestor"),
        ["swift"]
    );
    assert_eq!(column(&queue.take(9), "payload"), ["1"]);
}

#[test]
fn a_bad_call_disturbs_no_other_in_its_commit() {
    let queue = Queue::new(json!({}));
    let (large, deep) = (
        format!(r#"{{"payload": "{}"}}"#, "x".repeat(1 << 20)),
        format!(r#"{{"payload": {}{}}}"#, "[".repeat(65), "]".repeat(65)),
    );
    let (good, clerk, stranger) = (
        r#"{"payload": 1}"#,
        queue.site.user("clerk-1"),
        Client::api(&queue.site.url, "dl_unknown"),
    );
    let own = [
        (good, 201),
        (&large, 413),
        (&deep, 422),
        (r#"{"payload": "#, 400),
        (r#"{"payload": 1, "key": "\u0000"}"#, 422),
    ];
    let calls = Vec::from_iter(
        own.map(|(body, status)| (&queue.worker, body, status))
            .into_iter()
            .chain([(&clerk, good, 403), (&stranger, good, 401)])
            .cycle()
            .take(56),
    );
    at_once(&calls, |(client, body, status)| {
        client.send("POST", "/queues/q/requests", body).is(*status)
    });
    queue
        .worker
        .post(
            "/queues/q/requests/bulk",
            json!({ "requests": [{ "payload": 1 }, {}] }),
        )
        .invalid(&["requests[1].payload"]);
    let once = queue.worker.with("Idempotency-Key", "a");
    assert_eq!(
        once.send("POST", "/queues/q/requests", good).is(201),
        once.send("POST", "/queues/q/requests", good).is(201)
    );
    assert_eq!(queue.counts(), [9, 0, 0, 0]);
}

#[test]
fn workers_who_wait_each_get_another_request() {
    let queue = Queue::new(json!({}));
    let mut got = at_once(&Vec::from_iter(0..16), |number| match number % 2 {
        0 => column(
            &queue
                .worker
                .post("/queues/q/checkout", json!({ "wait": "60s" }))
                .ok()["requests"],
            "payload",
        ),
        _ => (queue.send([number / 2]), Vec::new()).1,
    })
    .concat();
    got.sort();
    assert_eq!(got, Vec::from_iter((0..8).map(|number| number.to_string())));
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

/// One caller announces the largest body that there can be and sends little of it, which takes all the room for bodies.
#[test]
fn an_overloaded_server_says_so_and_stores_nothing_of_that_call() {
    use std::io::{BufRead, Write};

    let installation = Installation::with_office(&format!("{OFFICE}\n[queues.q]"));
    let (token, server) = (installation.token("gateway"), installation.serve());
    let announce = |length: usize| {
        let mut stream =
            std::net::TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        let headers = format!(
            "authorization: Bearer {token}\r\nexpect: 100-continue\r\ncontent-length: {length}"
        );
        write!(
            stream,
            "POST /api/v1/queues/q/requests HTTP/1.1\r\nhost: h\r\n{headers}\r\n\r\n"
        )
        .unwrap();
        let head = std::io::BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        (Vec::from_iter(head).join("\n"), stream)
    };
    let (go_on, _hog) = announce(32 << 20);
    assert_eq!(go_on, "HTTP/1.1 100 Continue");
    let (refusal, _) = announce(1 << 20);
    assert!(
        refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after: 1"),
        "{refusal}"
    );

    let gateway = Client::api(&server.url, &token);
    gateway
        .post(
            "/queues/q/requests",
            json!({ "payload": "a small one still gets in" }),
        )
        .is(201);
    assert_has!(gateway.get("/queues/q").ok()["counts"], { "queued": 1 });
}
