//! Tests of priorities and groups.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::Queue;
use crate::support::{assert_has, column};

impl Queue {
    /// Sends a request for each word, which is its payload. A word such as `a2` has the group `a`,
    /// and one such as `a2/1` the priority 1 too. A number has no group.
    fn send_words(&self, words: &str) {
        let mut requests = Vec::new();
        for word in words.split(' ') {
            let (name, priority) = word.split_once('/').unwrap_or((word, ""));
            let group = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            requests.push(json!({
                "payload": name,
                "group": (!group.is_empty()).then_some(group),
                "priority": priority.parse::<u16>().ok(),
            }));
        }
        self.worker
            .post("/queues/q/requests/bulk", json!({ "requests": requests }))
            .is(201);
    }

    /// Checks out and completes up to `count` requests, one at a time, and returns their payloads.
    fn work_singly(&self, count: usize) -> String {
        let mut done = Vec::new();
        for _ in 0..count {
            let taken = self.check_out(1);
            done.extend(column(&taken, "payload"));
            self.report("complete", &taken);
        }
        done.join(" ")
    }

    fn assert_consistent(&self) {
        let checking = self.site.engine.check();
        assert_eq!(self.site.runtime.block_on(checking).unwrap(), [""; 0]);
    }
}

fn payloads(requests: &Value) -> String {
    column(requests, "payload").join(" ")
}

#[test]
fn priority_one_is_first_and_none_is_last_even_on_a_retry() {
    let queue = Queue::new(json!({}));
    queue.send_words("1 2");
    queue.report("fail", &queue.check_out(1));
    queue.send_words("3/2 4 5/1 6/65535 7/1");
    queue.site.pass("10s");
    assert_eq!(queue.counts().queued, 7);

    let first = queue.check_out(3);
    assert_eq!(payloads(&first), "5 7 3");
    queue.report("fail", &json!([first[0]]));
    queue.site.pass("10s");
    assert_eq!(queue.work_singly(9), "5 6 2 1 4");

    for bad in [
        json!({ "payload": 0, "priority": 0 }),
        json!({ "payload": 0, "group": " " }),
    ] {
        queue
            .worker
            .post("/queues/q/requests", bad)
            .refused(422, "invalid");
    }
}

#[test]
fn a_large_group_starves_neither_another_nor_the_plain_requests() {
    for settings in [json!({}), json!({ "group_concurrency": 1 })] {
        let queue = Queue::new(settings);
        let many: Vec<_> = (1..=500).map(|number| format!("a{number}")).collect();
        queue.send_words(&many.join(" "));
        assert_eq!(queue.work_singly(3), "a1 a2 a3");

        queue.send_words("b1 b2 1");
        let next = queue.work_singly(7);
        let others: Vec<_> = next
            .split(' ')
            .filter(|word| !word.starts_with('a'))
            .collect();
        assert_eq!(others, ["1", "b1", "b2"], "{next}");
    }
}

#[test]
fn many_plain_requests_dont_starve_a_group() {
    let queue = Queue::new(json!({ "group_concurrency": 1 }));
    queue.send(1..500);
    queue.send_words("a1 a2");

    assert_eq!(queue.work_singly(5), "1 a1 2 a2 3");
}

#[test]
fn a_group_runs_one_at_a_time_in_order_and_only_a_dead_request_lets_the_next_pass() {
    let queue = Queue::new(json!({ "group_concurrency": 1, "max_attempts": 2 }));
    queue.send_words("a1 a2/1 a3 b1");
    let first = queue.check_out(10);
    assert_eq!(payloads(&first), "a1 b1");
    assert_has!(first[0], { "group": "a" });

    queue.report("fail", &json!([first[0]]));
    assert_eq!(payloads(&queue.check_out(10)), "");
    queue.site.pass("10s");
    queue.report("fail", &queue.check_out(10));
    let second = queue.check_out(10);
    assert_eq!(payloads(&second), "a2");

    queue.worker.call("/queues/q/requeue").ok();
    assert_eq!(payloads(&queue.check_out(10)), "");
    queue
        .worker
        .post("/queues/q/discard", json!({ "ids": column(&second, "id") }))
        .ok();
    assert_eq!(queue.work_singly(3), "a1 a3");
    queue.assert_consistent();
}

#[test]
fn a_change_of_the_cap_or_the_order_applies_to_the_requests_that_are_there() {
    let queue = Queue::new(json!({}));
    let revise = |fields| queue.site.revise("/queues/q", fields);
    queue.send_words("a1 a2 a3 a4 a5 b1/1 b2/1");
    revise(json!({ "ordered": true }));
    let first = queue.check_out(10);
    assert_eq!(payloads(&first), "a1");

    revise(json!({ "ordered": false, "group_concurrency": 1 }));
    assert_eq!(payloads(&queue.check_out(10)), "b1");
    revise(json!({ "group_concurrency": 2 }));
    assert_eq!(payloads(&queue.check_out(10)), "b2 a2");
    revise(json!({ "group_concurrency": null }));
    assert_eq!(payloads(&queue.check_out(10)), "a3 a4 a5");
    queue.assert_consistent();
}

#[test]
fn whatever_happens_no_group_overlaps_or_changes_its_order_and_all_gets_done() {
    let queue =
        Queue::new(json!({ "group_concurrency": 1, "max_attempts": 1000, "backoff": "1s" }));
    let mut random = StdRng::seed_from_u64(1);
    let mut sent = BTreeMap::<String, Vec<Value>>::new();
    let mut done = BTreeMap::<String, Vec<Value>>::new();
    let mut running: Vec<Value> = Vec::new();

    for step in 0..1_000 {
        if step < 80 {
            let group = ["a", "b", "c", "d"].choose(&mut random).unwrap();
            let priority = [None, None, Some(1), Some(2)].choose(&mut random);
            let not_before = queue.site.clock.now() + jiff::SignedDuration::from_secs(90);
            let request = json!({
                "payload": step,
                "group": group,
                "priority": priority,
                "not_before": random.random_bool(0.2).then_some(not_before),
            });
            queue.worker.post("/queues/q/requests", request).is(201);
            sent.entry(group.to_string()).or_default().push(json!(step));
        } else if done == sent {
            return queue.assert_consistent();
        }

        for request in queue
            .check_out(random.random_range(1..4))
            .as_array()
            .unwrap()
        {
            assert!(
                running
                    .iter()
                    .all(|other| other["group"] != request["group"])
            );
            running.push(request.clone());
        }
        for request in running
            .extract_if(.., |_| random.random_bool(0.6))
            .collect::<Vec<_>>()
        {
            if random.random_bool(0.2) {
                queue.report("fail", &json!([request]));
                continue;
            }
            queue.report("complete", &json!([request]));
            let group = request["group"].as_str().unwrap().to_owned();
            done.entry(group)
                .or_default()
                .push(request["payload"].clone());
        }
        queue.site.pass("5s");
    }
    assert_eq!(done, sent);
}

#[test]
fn a_retry_doesnt_wait_behind_its_groups_backlog() {
    let queue = Queue::new(json!({}));
    let many: Vec<_> = (1..=50).map(|number| format!("a{number}")).collect();
    queue.send_words(&many.join(" "));
    queue.report("fail", &queue.check_out(1));
    queue.site.pass("10s");

    assert_eq!(queue.work_singly(4), "a2 a1 a3 a4");
}
