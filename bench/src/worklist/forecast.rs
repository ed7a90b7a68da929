//! Measures how long the forecast and the plan take for one entity, which has 200 people.

use anyhow::ensure;

use super::{Options, office::Office};
use crate::{
    database::Backend,
    report::{Report, Samples},
};

const ITEMS: usize = 10_000;
/// These stay open, which costs the plan more than if they were archived.
const PAST_ITEMS: usize = 50_000;

pub fn measure(
    report: &mut Report,
    backend: Backend,
    options: &Options,
    runs: usize,
) -> anyhow::Result<()> {
    let mut office = Office::new(backend, options.releases)?;
    office.add_items_to_entity(0, ITEMS)?;
    office.start_dealing()?;

    let lead = office.staff.boss.in_entity("e0");
    let mut times = Samples::default();
    for _ in 0..runs {
        let forecast = times.time(|| office.server.get(&lead, "/forecast"))?;
        ensure!(
            forecast["items"] == ITEMS,
            "the forecast should take in every item"
        );
    }

    report.check_limit(
        &format!("A forecast of {ITEMS} items"),
        &times,
        1_000.0,
        "ms",
    );

    office.add_past_items(PAST_ITEMS)?;
    office.balance()?;
    let mut times = Samples::default();
    for _ in 0..runs {
        let plan = times.time(|| office.server.get(&lead, "/plan?weeks=6"))?;
        ensure!(
            plan["history_weeks"] == 8,
            "the plan should have eight weeks of history"
        );
    }
    report.check_limit("A plan for six weeks", &times, 1_000.0, "ms");
    Ok(())
}
