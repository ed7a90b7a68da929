//! Which requests a check-out hands to a worker, in what order, and when.

use std::{iter, sync::Mutex};

use serde_json::json;

use super::{Counts, EMPTY, Queue, check_out};
use crate::support::{Client, at_once, column};

/// Returns how often the request with this payload fails before it would succeed.
fn failures(payload: i64) -> i64 {
    payload % 4
}

/// Works until no request is queued, and appends the payload of each attempt to `attempted`.
fn work_with_failures(worker: &Client, attempted: &Mutex<Vec<i64>>) {
    while worker.get("/queues/q").ok()["counts"]["queued"] != 0 {
        let taken = check_out(worker, json!({ "max": 5 }));
        let Some(request) = taken.get(0) else {
            continue;
        };
        let payload = request["payload"].as_i64().unwrap();
        let attempt = request["attempt"].as_i64().unwrap();
        attempted.lock().unwrap().push(payload);

        let path = if attempt <= failures(payload) {
            "/queues/q/fail"
        } else {
            "/queues/q/complete"
        };
        let leases = column(&taken, "lease");
        worker.post(path, json!({ "leases": leases })).ok();
    }
}

#[test]
fn an_ordered_queue_keeps_its_order_through_failures_on_two_nodes() {
    let queue = Queue::new(json!({ "ordered": true, "backoff": "0s", "max_attempts": 3 }));
    let site = &queue.site;
    let second_node = site.second_node_if_shared();
    let mut workers = Vec::new();
    for _ in 0..3 {
        workers.push(Client::api(&site.url, &site.token("gateway")));
        workers.push(Client::api(&second_node, &site.token("gateway")));
    }
    queue.send(0..60);

    let attempted = Mutex::new(Vec::new());
    at_once(&workers, |worker| work_with_failures(worker, &attempted));

    let mut expected = Vec::new();
    for payload in 0..60 {
        let attempts = (failures(payload) + 1).min(3);
        expected.extend(iter::repeat_n(payload, attempts as usize));
    }
    assert_eq!(attempted.into_inner().unwrap(), expected);
    assert_eq!(
        queue.counts(),
        Counts {
            processed: 45,
            dead: 15,
            ..EMPTY
        }
    );
}

#[test]
fn a_failing_request_holds_back_an_ordered_queue_and_no_other() {
    for (ordered, next_payloads) in [(true, vec![]), (false, vec!["2"])] {
        let queue = Queue::new(json!({ "ordered": ordered, "concurrency": 1 }));
        queue.send([1, 2, 3]);

        queue.report("fail", &queue.check_out(9));

        assert_eq!(column(&queue.check_out(9), "payload"), next_payloads);
    }
}

#[test]
fn nothing_is_checked_out_while_suspended_or_quiet_or_before_its_time() {
    let monday_night = json!({ "days": ["mon"], "from": "22:00", "until": "02:00" });
    let queue = Queue::new(json!({ "quiet": [monday_night] }));
    let Queue { site, worker } = &queue;
    let admin = site.user("admin");
    queue.send([1]);
    let in_progress = queue.check_out(1);

    // A suspended queue takes requests and reports, but hands nothing out.
    admin.call("/queues/q/suspend").ok();
    queue.send([2, 3, 4]);
    let for_later = json!({ "payload": 5, "not_before": "2027-02-03T00:00:00Z" });
    worker.post("/queues/q/requests", for_later).is(201);
    assert_eq!(queue.check_out(1), json!([]));
    assert_eq!(queue.report("complete", &in_progress), 0);

    for _ in 0..2 {
        site.pass("15m");
        site.monitor();
    }
    assert_eq!(
        site.alerts(),
        ["Requests are piling up in the suspended queue q"]
    );

    // The 1st is a Monday. An empty payload means that nothing is handed out.
    admin.call("/queues/q/resume").ok();
    for (time, payload) in [
        ("01T21:59", "2"),
        ("01T22:00", ""),
        ("02T01:59", ""),
        ("02T02:00", "3"),
        ("02T23:00", "4"),
        ("03T00:59", ""),
        ("03T01:00", "5"),
    ] {
        let now = format!("2027-02-{time}+01:00");
        site.clock.set(now.parse().unwrap());
        let taken = queue.check_out(1);
        assert_eq!(column(&taken, "payload").concat(), payload, "{time}");
    }
}

#[test]
fn workers_who_wait_each_get_another_request() {
    enum Call {
        Wait,
        Send(i64),
    }

    let queue = Queue::new(json!({}));
    let mut calls = Vec::new();
    for payload in 0..8 {
        calls.push(Call::Wait);
        calls.push(Call::Send(payload));
    }

    let received = at_once(&calls, |call| match *call {
        Call::Wait => {
            let taken = check_out(&queue.worker, json!({ "wait": "60s" }));
            column(&taken, "payload")
        }
        Call::Send(payload) => {
            queue.send([payload]);
            Vec::new()
        }
    });

    let mut payloads = received.concat();
    payloads.sort();
    assert_eq!(payloads, ["0", "1", "2", "3", "4", "5", "6", "7"]);
}
