//! Simulates the office's last two weeks, so that the reports have something to show. It uses an
//! engine of its own, whose clock is stopped and is moved from one event to the next.

use std::collections::BTreeMap;

use dueline_calendar::Zone;
use dueline_domain::Key;
use dueline_engine::{
    Caller, Clock, Config, Engine, Result,
    office::Founding,
    worklist::{self, ItemView},
};
use jiff::{SignedDuration, Timestamp, ToSpan};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::Value;

use super::{
    actions::{caller, sign_or_complete},
    messages,
};

const DAYS: i64 = 14;
const CLERKS: [&str; 6] = ["tomas", "aiko", "femi", "ines", "jonas", "mara"];

/// How long a clerk who finds no work waits before looking again.
const IDLE_TIME: SignedDuration = SignedDuration::from_hours(2);

/// Creates the organisation two weeks before `now`, and simulates each day until yesterday. The
/// jobs and the triggers are left out, so that they begin today.
pub(super) async fn simulate(
    database: &str,
    mut office: Value,
    zone: &Zone,
    now: Timestamp,
) -> anyhow::Result<()> {
    if let Some(collections) = office.as_object_mut() {
        collections.remove("jobs");
        collections.remove("triggers");
    }
    let time = |days_ago: i64, hour: i8| {
        let date = zone.date(now) - days_ago.days();
        zone.instant(date.at(hour, 0, 0, 0))
    };

    let mut simulation = Simulation::start(database, office, time(DAYS, 0)).await?;
    for days_ago in (1..=DAYS).rev() {
        let first_number = 4_000 - 100 * days_ago as u64;
        let morning_share = simulation.rng.random_range(0.4..0.8);
        let afternoon_share = simulation.rng.random_range(0.15..0.35);

        simulation.clock.set(time(days_ago, 9));
        simulation.receive(first_number, morning_share).await?;
        simulation.work_until(time(days_ago, 15)).await?;

        simulation.clock.set(time(days_ago, 16));
        simulation
            .receive(first_number + 50, afternoon_share)
            .await?;
        simulation.work_until(time(days_ago, 17)).await?;

        simulation.engine.step_census().await?;
    }
    Ok(())
}

struct Simulation {
    engine: Engine,
    clock: Clock,
    /// The service user through which messages arrive.
    gateway: Caller,
    clerks: Vec<Caller>,
    /// It has a fixed seed, so that every demo draws the same numbers.
    rng: StdRng,
}

impl Simulation {
    /// Creates the organisation, with the clock stopped at `start`.
    async fn start(database: &str, office: Value, start: Timestamp) -> anyhow::Result<Self> {
        let clock = Clock::stopped_at(start);
        let engine = Engine::open(database, clock.clone(), Config::default()).await?;
        let founding = Founding::from_document(office, Key::fixed("admin"), &[])?;
        engine.init(&founding).await?;

        let gateway = caller(&engine, "gateway").await?;
        let mut clerks = Vec::new();
        for clerk in CLERKS {
            clerks.push(caller(&engine, clerk).await?);
        }
        Ok(Self {
            engine,
            clock,
            gateway,
            clerks,
            rng: StdRng::seed_from_u64(7),
        })
    }

    /// Receives messages, and lets the balancer assign them.
    async fn receive(&self, first_number: u64, share: f64) -> Result<()> {
        self.engine
            .write(&self.gateway, move |cx| {
                messages::receive(cx, first_number, share)
            })
            .await?;
        self.engine.step_balancer().await?;
        Ok(())
    }

    /// Lets each clerk take one item after another until `end`, and then finish the last one.
    async fn work_until(&mut self, end: Timestamp) -> Result<()> {
        // The key is when a clerk acts next, and the clerk's index. The value is the item that they
        // finish at that time.
        let mut agenda: BTreeMap<(Timestamp, usize), Option<ItemView>> = BTreeMap::new();
        for index in 0..self.clerks.len() {
            agenda.insert((self.clock.now(), index), None);
        }

        while let Some(((now, index), claimed)) = agenda.pop_first() {
            self.clock.set(now);
            let clerk = &self.clerks[index];
            if let Some(item) = claimed {
                sign_or_complete(&self.engine, clerk, &item).await?;
            }
            if now >= end {
                continue;
            }

            match self.engine.write(clerk, worklist::next).await? {
                Some(item) => {
                    let done_at = now + self.working_time(&item);
                    agenda.insert((done_at, index), Some(item));
                }
                None if now + IDLE_TIME < end => {
                    agenda.insert((now + IDLE_TIME, index), None);
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Returns a random time near the one that the item is expected to take, in whole seconds.
    fn working_time(&mut self, item: &ItemView) -> SignedDuration {
        let factor = self.rng.random_range(0.7..1.5);
        let time = item.takes.signed().mul_f64(factor);
        SignedDuration::from_secs(time.as_secs())
    }
}
