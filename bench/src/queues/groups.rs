//! Compares the drain of a queue whose requests are in many groups with that of a plain queue.

use serde_json::{Value, json};

use super::{
    QueueBench,
    clients::{DuelineClient, PAYLOAD},
    measure_from_rust,
    workload::Workload,
};
use crate::{
    report::{Goal, Samples},
    server::Service,
};

const GROUPS: usize = 10_000;
const WORKLOAD: Workload = Workload::DrainBatches;

impl QueueBench {
    pub(super) fn compare_groups_with_plain(&mut self) -> anyhow::Result<()> {
        let mut plain = Samples::default();
        let mut one_at_a_time = Samples::default();
        let mut uncapped = Samples::default();
        for _ in 0..self.runs {
            plain.push(self.on_new_server(|service| measure_from_rust(service, WORKLOAD))?);
            one_at_a_time.push(self.on_new_server(|service| drain_groups(service, Some(1)))?);
            uncapped.push(self.on_new_server(|service| drain_groups(service, None))?);
        }

        for (how, rates) in [
            ("each one at a time", &one_at_a_time),
            ("without a cap", &uncapped),
        ] {
            let label = format!("{WORKLOAD}, {GROUPS} groups {how}, beside no groups");
            self.report
                .compare(&label, rates, &plain, "/s", Some(Goal::AtLeast(0.5)));
        }
        Ok(())
    }
}

/// Fills the queue with requests whose groups are drawn at random, and returns the rate of its drain.
fn drain_groups(service: &Service, cap: Option<u32>) -> anyhow::Result<f64> {
    let settings = json!({ "group_concurrency": cap }).to_string();
    service
        .server
        .call_raw(&service.admin, "PUT", "/queues/q", &settings)?;

    let payload: Value = serde_json::from_str(PAYLOAD)?;
    for _ in 0..WORKLOAD.request_count() / 1_000 {
        let requests: Vec<_> = (0..1_000)
            .map(|_| format!("customer-{}", rand::random_range(0..GROUPS)))
            .map(|group| json!({ "payload": payload, "group": group }))
            .collect();
        service.post("/queues/q/requests/bulk", &json!({ "requests": requests }))?;
    }
    WORKLOAD.rate_of_emptying(&|| DuelineClient::connect(service), 4, 1_000)
}
