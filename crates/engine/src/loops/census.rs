//! Counts the backlog for the reports. The last count of a day is the one that stays.

use std::time::{Duration, Instant};

use dueline_domain::report::{Figures, Results};
use dueline_store::{Access, report};
use jiff::Timestamp;

use crate::{Context, Engine, Result};

const EVERY: Duration = Duration::from_mins(1);

pub(super) async fn run(engine: &Engine) {
    loop {
        let started = Instant::now();
        engine.logged("census", engine.step_census().await);
        // It reads every open item, so a large office counts less often.
        tokio::time::sleep(EVERY.max(started.elapsed() * 500)).await;
    }
}

impl Engine {
    pub async fn step_census(&self) -> Result<()> {
        for org in self.organisations().await? {
            let (results, at) = self.as_system(Access::Read, org, count).await?;
            let store = move |cx: &mut Context| {
                for entity in cx.entities {
                    report::forget_backlog(
                        &mut cx.tx,
                        org,
                        entity,
                        cx.office.time_of_entity(entity).zone.date(at),
                    )?;
                }
                report::add(&mut cx.tx, org, &results)
            };
            self.as_system(Access::Write, org, store).await?;
        }
        Ok(())
    }
}

fn count(cx: &mut Context) -> Result<(Results, Timestamp)> {
    let mut results = Results::default();
    for (traits, backlog) in report::census(&mut cx.tx, cx.org)? {
        results.count(
            traits,
            cx.now,
            Figures {
                backlog,
                ..Figures::default()
            },
            cx.office,
        );
    }
    Ok((results, cx.now))
}
