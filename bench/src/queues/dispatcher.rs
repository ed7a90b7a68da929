//! Batches of executions whose step does nothing.

use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::json;

use super::{Bench, clients, workload::Work};
use crate::{
    report::{Goal, Samples},
    server::Service,
};

impl Bench {
    pub(super) fn dispatcher(&mut self) -> anyhow::Result<()> {
        let [mut drain, mut small, mut large] = std::array::from_fn(|_| Samples::default());
        for _ in 0..self.runs {
            drain.0.push(self.on_new_server(|service| Work::Drain.measure(&|| clients::Dueline::connect(service)))?);
            small.0.push(self.on_new_server(|service| run_group(service, 1))?);
            large.0.push(self.on_new_server(|service| run_group(service, 10))?);
        }
        let rate = Samples(small.0.iter().map(|milliseconds| 1e7 / milliseconds).collect());
        let work = "100 batches of 100 executions, beside the drain one at a time";
        self.report.compare(work, [&rate, &drain], "/s", Some(Goal::AtLeast(0.5)));
        self.report.ratio("1,000 batches of 100, beside 100", &large, &small, 12.0);
        Ok(())
    }
}

/// Answers the milliseconds from its dispatch to its end.
fn run_group(service: &Service, hundreds: usize) -> anyhow::Result<f64> {
    let execution = |seq| {
        json!({
            "step_transaction": "post", "source": { "type": "line", "id": format!("{seq}") }, "payload": { "line": seq },
        })
    };
    let batches = json!({
        "batches": vec![json!({ "manager": "m", "executions": Vec::from_iter((0..100).map(execution)) }); 100],
    });
    service.post("/event-groups", &batches)?;
    (1..hundreds).try_for_each(|_| service.post("/event-groups/1/batches", &batches).map(drop))?;
    let started = Instant::now();
    service.post("/event-groups/1/dispatch", &json!({}))?;
    while service.get("/event-groups")?["data"][0]["state"] == "running" {
        std::thread::sleep(Duration::from_millis(10));
    }
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    ensure!(service.get("/event-groups")?["data"][0]["state"] == "finished", "the group should finish");
    Ok(milliseconds)
}
