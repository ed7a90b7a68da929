//! The loop that counts the backlog for the reports. Each count replaces the day's earlier one, so
//! the last count of a day is the one that stays.

use std::time::{Duration, Instant};

use dueline_domain::report::{Figures, Results};
use dueline_store::{Access, report};
use jiff::Timestamp;

use crate::{Context, Engine, Result};

const MIN_PAUSE: Duration = Duration::from_mins(1);

/// A count reads every open item. The loop then pauses this many times as long as the count took,
/// so a large office counts less often.
const PAUSE_FACTOR: u32 = 500;

/// How many customers have a backlog of their own. Each count stores a row for each of them.
const CUSTOMERS_COUNTED: usize = 5_000;

/// An organisation's backlog at one moment.
struct Census {
    results: Results,
    taken_at: Timestamp,
}

pub(super) async fn run(engine: &Engine) {
    loop {
        let stopwatch = Instant::now();
        engine.record_run("census", engine.step_census().await);

        let pause = MIN_PAUSE.max(stopwatch.elapsed() * PAUSE_FACTOR);
        tokio::time::sleep(pause).await;
    }
}

impl Engine {
    /// Counts each organisation's backlog, and stores it as today's.
    pub async fn step_census(&self) -> Result<()> {
        for org in self.organisations().await? {
            let census = self.as_system(Access::Read, org, count).await?;
            self.as_system(Access::Write, org, move |cx| store(cx, &census))
                .await?;
        }
        Ok(())
    }
}

fn count(cx: &mut Context) -> Result<Census> {
    let mut results = Results::default();
    report::visit_backlog(&mut cx.tx, cx.org, |dimensions, received_at| {
        let figures = Figures::of_open_item(received_at, cx.now);
        results.count(dimensions, cx.now, figures, cx.office);
    })?;
    results.keep_largest_customers(CUSTOMERS_COUNTED);
    Ok(Census {
        results,
        taken_at: cx.now,
    })
}

fn store(cx: &mut Context, census: &Census) -> Result<()> {
    for entity in cx.entities {
        let day = cx.office.time_of_entity(entity).zone.date(census.taken_at);
        report::forget_backlog(&mut cx.tx, cx.org, entity, day)?;
    }
    report::add(&mut cx.tx, cx.org, &census.results)
}
