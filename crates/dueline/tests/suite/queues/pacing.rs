//! Tests of what slows a queue down: its rate, and the wait that a worker or a host asks for.

use axum::http::{StatusCode, header};
use serde_json::json;

use super::{Queue, check_out, request_path};
use crate::support::{Client, assert_has, at_once, column};

#[test]
fn no_minute_has_more_check_outs_than_the_rate_on_all_nodes_together() {
    let queue = Queue::new(json!({ "rate": "10/m" }));
    let site = &queue.site;
    let on_second_node = Client::api(&site.second_node_if_shared(), &site.token("gateway"));
    let workers = [queue.worker.clone(), on_second_node];
    let take_all = || -> usize {
        let take = |worker: &Client| column(&check_out(worker, json!({ "max": 50 })), "id").len();
        at_once(&workers, take).iter().sum()
    };

    queue.send(0..4);
    assert_eq!(take_all(), 4);
    queue.send(0..100);
    for (pause, expected) in [("30s", 6), ("29s", 0), ("1s", 4), ("30s", 6), ("1h", 10)] {
        site.pass(pause);
        assert_eq!(take_all(), expected, "after {pause}");
    }

    for bad in ["0/m", "10", "10/0s", "10/week"] {
        site.user("admin")
            .put("/queues/q", json!({ "rate": bad }))
            .invalid(&["rate"]);
    }
}

#[test]
fn a_processor_wakes_when_the_rate_lets_it_go_on() {
    let settings =
        json!({ "rate": "2/10s", "wake_every": "1h", "processor": { "task": "nothing" } });
    let queue = Queue::new(settings);
    queue.send(0..5);

    queue.site.process();

    assert_eq!(queue.counts().processed, 2);
    assert_has!(queue.worker.get("/queues/q").ok(), { "rate": "2/10s", "next_wake_at": "2027-02-01T09:00:10Z" });
}

#[test]
fn a_worker_says_when_to_try_again() {
    let queue = Queue::new(json!({}));
    queue.send([1]);
    let leases = column(&queue.check_out(1), "lease");
    let fail = |after: &str| {
        let failure = json!({ "leases": leases, "retry_after": after });
        queue.worker.post("/queues/q/fail", failure)
    };

    fail("8d").invalid(&["retry_after"]);
    fail("2h").ok();
    queue.site.pass("119m");
    assert_eq!(queue.check_out(1), json!([]));
    queue.site.pass("1m");
    assert_has!(queue.check_out(1)[0], { "attempt": 2 });
}

#[test]
fn a_host_says_when_to_try_again_in_seconds_or_by_a_date() {
    let queue = Queue::new(json!({}));
    let Queue { site, worker } = &queue;
    // The host's Retry-After is the text in the payload.
    let refuse = async |body: String| {
        let retry_after = [(header::RETRY_AFTER, body.trim_matches('"').to_owned())];
        (StatusCode::TOO_MANY_REQUESTS, retry_after)
    };
    let listener = site
        .runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    site.runtime
        .spawn(axum::serve(listener, axum::Router::new().fallback(refuse)).into_future());
    site.revise("/queues/q", json!({ "processor": { "http": url } }));

    for (retry_after, due_at) in [
        ("120", "2027-02-01T09:02:00Z"),
        ("Tue, 02 Feb 2027 07:00:00 GMT", "2027-02-02T07:00:00Z"),
        ("99999999", "2027-02-08T09:00:00Z"),
    ] {
        let sent = worker
            .post("/queues/q/requests", json!({ "payload": retry_after }))
            .is(201);
        site.process();
        assert_has!(worker.get(&request_path(&sent["id"])).ok(), { "due_at": due_at });
    }
}
