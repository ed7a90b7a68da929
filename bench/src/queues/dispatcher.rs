//! Measures the dispatcher, which runs the batches of executions in an event group.
//!
//! The executions' step does nothing, so the result is the dispatcher's own overhead.

use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::{Value, json};

use super::{QueueBench, measure_from_rust, workload::Workload};
use crate::{
    report::{Goal, Samples, milliseconds},
    server::Service,
};

const EXECUTIONS_PER_BATCH: usize = 100;
/// How many batches one API call adds to the group.
const BATCHES_PER_CALL: usize = 100;
const SMALL_GROUP_BATCHES: usize = 100;
const LARGE_GROUP_BATCHES: usize = 1_000;

impl QueueBench {
    /// Compares the rate of executions with that of a plain queue, and a large group with a small.
    pub(super) fn measure_dispatcher(&mut self) -> anyhow::Result<()> {
        let mut drain_rates = Samples::default();
        let mut small_times = Samples::default();
        let mut large_times = Samples::default();
        for _ in 0..self.runs {
            drain_rates
                .push(self.on_new_server(|service| measure_from_rust(service, Workload::Drain))?);
            small_times
                .push(self.on_new_server(|service| time_group(service, SMALL_GROUP_BATCHES))?);
            large_times
                .push(self.on_new_server(|service| time_group(service, LARGE_GROUP_BATCHES))?);
        }

        let executions = (SMALL_GROUP_BATCHES * EXECUTIONS_PER_BATCH) as f64;
        let execution_rates: Samples = small_times
            .values()
            .iter()
            .map(|millis| executions * 1e3 / millis)
            .collect();

        self.report.compare(
            "100 batches of 100 executions, beside the drain one at a time",
            &execution_rates,
            &drain_rates,
            "/s",
            Some(Goal::AtLeast(0.5)),
        );
        self.report.compare_times(
            "1,000 batches of 100, beside 100",
            &large_times,
            &small_times,
            12.0,
        );
        Ok(())
    }
}

/// Creates an event group, and returns the milliseconds from its dispatch until it has finished.
/// The server must be new, so that the group's id is 1.
fn time_group(service: &Service, batches: usize) -> anyhow::Result<f64> {
    let body = json!({ "batches": vec![batch(); BATCHES_PER_CALL] });
    service.post("/event-groups", &body)?;
    for _ in 1..batches / BATCHES_PER_CALL {
        service.post("/event-groups/1/batches", &body)?;
    }

    let started = Instant::now();
    service.post("/event-groups/1/dispatch", &json!({}))?;
    while group_state(service)? == "running" {
        std::thread::sleep(Duration::from_millis(10));
    }
    let elapsed = started.elapsed();

    ensure!(
        group_state(service)? == "finished",
        "the group should finish"
    );
    Ok(milliseconds(elapsed))
}

fn batch() -> Value {
    let executions: Vec<Value> = (0..EXECUTIONS_PER_BATCH).map(execution).collect();
    json!({ "manager": "m", "executions": executions })
}

fn execution(line: usize) -> Value {
    json!({
        "step_transaction": "post",
        "source": { "type": "line", "id": line.to_string() },
        "payload": { "line": line },
    })
}

/// Returns the state of the server's only event group.
fn group_state(service: &Service) -> anyhow::Result<Value> {
    let mut groups = service.get("/event-groups")?;
    Ok(groups["data"][0]["state"].take())
}
