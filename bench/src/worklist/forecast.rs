//! The forecast of one entity, which has 200 people.

use anyhow::ensure;
use serde_json::json;

use super::{Options, office::Office};
use crate::{
    database::Backend,
    report::{Report, Samples},
};

const ITEMS: usize = 10_000;

pub fn measure(report: &mut Report, backend: Backend, options: &Options, runs: usize) -> anyhow::Result<()> {
    let (mut office, mut times) = (Office::new(backend, options.releases)?, Samples::default());
    office.add_to(0, ITEMS)?;
    office.start_dealing()?;
    let lead = office.staff.boss.in_entity("e0");
    for _ in 0..runs {
        let forecast = times.time(|| office.server.call(&lead, "GET", "/forecast", &json!({})))?;
        ensure!(forecast["items"] == ITEMS, "the forecast should take in every item");
    }
    report.bound(&format!("A forecast of {ITEMS} items"), &times, 1_000.0, "ms");
    Ok(())
}
