use super::*;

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
