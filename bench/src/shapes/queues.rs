//! Queues and managers with something odd beside their ordinary work.

use std::time::Duration;

use anyhow::ensure;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{
    ShapeBench,
    office::{Office, settings_with_actions},
};
use crate::{
    report::{Goal, Samples, milliseconds},
    server::text,
};

const REQUESTS_PER_CALL: usize = 1_000;

fn enqueue_tiny(office: &Office, count: usize) -> anyhow::Result<()> {
    let body = json!({ "requests": vec![json!({ "payload": 1 }); REQUESTS_PER_CALL] });
    for _ in 0..count / REQUESTS_PER_CALL {
        office.post("/queues/q/requests/bulk", &body)?;
    }
    Ok(())
}

fn enqueue_for_tomorrow(office: &Office, payload: &str) -> anyhow::Result<()> {
    let tomorrow = Timestamp::now() + SignedDuration::from_hours(24);
    office.post(
        "/queues/q/requests",
        &json!({ "payload": payload, "not_before": tomorrow }),
    )?;
    Ok(())
}

/// Checks out up to `max` requests, and returns their leases.
fn check_out(office: &Office, max: usize) -> anyhow::Result<Vec<Value>> {
    let checked_out = office.post("/queues/q/checkout", &json!({ "max": max }))?;
    let requests = checked_out["requests"].as_array().into_iter().flatten();
    Ok(requests.map(|request| request["lease"].clone()).collect())
}

/// Runs 200 batches on the manager `m0`, and returns the milliseconds of the server's CPU time.
fn cpu_of_batches(office: &Office) -> anyhow::Result<f64> {
    let batch = json!({ "manager": "m0", "executions": vec![json!({ "payload": 1 }); 5] });
    let group = office.post("/event-groups", &json!({ "batches": vec![batch; 200] }))?;
    let path = format!("/event-groups/{}", text(&group["id"]));

    let before = office.server.cpu_time()?;
    office.post(&format!("{path}/dispatch"), &json!({}))?;
    while office.get("/event-groups?state=running")?["data"] != json!([]) {
        std::thread::sleep(Duration::from_millis(50));
    }
    let used = office.server.cpu_time()?.saturating_sub(before);

    ensure!(
        office.get(&path)?["state"] == "finished",
        "the group should finish"
    );
    Ok(milliseconds(used))
}

impl ShapeBench {
    fn office_with_queue(&self, queue: Value) -> anyhow::Result<Office> {
        let mut settings = settings_with_actions(1);
        settings["queues"] = json!({ "q": queue });
        Office::start(self.backend, &settings)
    }

    pub(super) fn idle_managers(&mut self) -> anyhow::Result<()> {
        let start = |idle: usize| {
            let mut settings = settings_with_actions(1);
            for number in 0..=idle {
                settings["managers"][format!("m{number}")] =
                    json!({ "step": { "task": "nothing" } });
                settings["queues"][format!("q{number}")] = json!({});
            }
            let office = Office::start(self.backend, &settings)?;
            // The first group is slowed down by the managers' start.
            cpu_of_batches(&office)?;
            anyhow::Ok(office)
        };
        let idle = self.size(300);
        let crowded = start(idle)?;
        let alone = start(0)?;

        let measure = |office: &Office, samples: &mut Samples| {
            samples.push(cpu_of_batches(office)?);
            Ok(())
        };
        let label = format!(
            "The CPU of 200 batches beside {idle} idle managers and queues, and beside none"
        );
        self.compare_in_turns(
            &label,
            1,
            [&|cpu| measure(&crowded, cpu), &|cpu| measure(&alone, cpu)],
            1.5,
        )
    }

    pub(super) fn large_request(&mut self) -> anyhow::Result<()> {
        let office = self.office_with_queue(json!({}))?;
        enqueue_for_tomorrow(&office, &"x".repeat(1_000_000))?;
        enqueue_tiny(&office, 1_000)?;

        let returned = Samples::single(check_out(&office, 1_000)?.len() as f64);
        let label = "A check-out of 1000 tiny requests while a large one is delayed";
        self.report
            .check(label, &returned, Goal::AtLeast(1_000.0), "requests");
        Ok(())
    }

    pub(super) fn dead_requests(&mut self) -> anyhow::Result<()> {
        let count = self.size(100_000);
        let with_dead = self.ordered_queue_after(count)?;
        let without = self.ordered_queue_after(0)?;

        let time_request = |office: &Office, times: &mut Samples| {
            let leases = times.time(|| check_out(office, 1))?;
            ensure!(leases.len() == 1, "a request should be due");
            office.post("/queues/q/complete", &json!({ "leases": leases }))?;
            Ok(())
        };
        let label =
            format!("A check-out from an ordered queue with {count} dead requests, beside none");
        self.compare_in_turns(
            &label,
            50,
            [&|times| time_request(&with_dead, times), &|times| {
                time_request(&without, times)
            }],
            1.5,
        )
    }

    /// Starts an office whose ordered queue has dead requests, then queued ones, and last a delayed one.
    fn ordered_queue_after(&self, dead: usize) -> anyhow::Result<Office> {
        let office = self.office_with_queue(json!({ "max_attempts": 1 }))?;
        enqueue_tiny(&office, dead)?;
        for _ in 0..dead / REQUESTS_PER_CALL {
            let leases = check_out(&office, REQUESTS_PER_CALL)?;
            office.post("/queues/q/fail", &json!({ "leases": leases, "error": "e" }))?;
        }

        office.change("/queues/q", "ordered", json!(true))?;
        enqueue_tiny(&office, self.runs * REQUESTS_PER_CALL)?;
        enqueue_for_tomorrow(&office, "x")?;
        office.settle()?;
        Ok(office)
    }
}
