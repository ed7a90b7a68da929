//! Simulates the office's last two weeks, so that the reports have something to show. It uses an
//! engine of its own, whose clock is stopped and is moved from one event to the next.

use std::{collections::BTreeMap, ops::Range};

use dueline_calendar::Zone;
use dueline_domain::Key;
use dueline_engine::{
    Caller, Clock, Config, Engine, Result,
    office::NewOrganisation,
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

// The hours of the day at which messages arrive, and after which the clerks take no more items.
const MORNING_ARRIVAL_HOUR: i8 = 9;
const MORNING_END_HOUR: i8 = 15;
const AFTERNOON_ARRIVAL_HOUR: i8 = 16;
const AFTERNOON_END_HOUR: i8 = 17;

// How many messages arrive at each of those times, as a share of a full morning's.
const MORNING_SHARE: Range<f64> = 0.4..0.8;
const AFTERNOON_SHARE: Range<f64> = 0.15..0.35;

/// The messages of the past have reference numbers below this one.
const NUMBERS_END: u64 = 4_000;
/// Each day has this many reference numbers: half for the morning, and half for the afternoon.
const NUMBERS_PER_DAY: u64 = 100;

/// How long a clerk takes for an item, as a multiple of the time that it is expected to take.
const WORKING_TIME_FACTOR: Range<f64> = 0.7..1.5;

/// Any seed would do. A fixed one makes every demo draw the same numbers.
const SEED: u64 = 7;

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
        let first_number = NUMBERS_END - NUMBERS_PER_DAY * days_ago as u64;
        let morning_share = simulation.rng.random_range(MORNING_SHARE);
        let afternoon_share = simulation.rng.random_range(AFTERNOON_SHARE);

        simulation.clock.set(time(days_ago, MORNING_ARRIVAL_HOUR));
        simulation.receive(first_number, morning_share).await?;
        simulation
            .work_until(time(days_ago, MORNING_END_HOUR))
            .await?;

        simulation.clock.set(time(days_ago, AFTERNOON_ARRIVAL_HOUR));
        simulation
            .receive(first_number + NUMBERS_PER_DAY / 2, afternoon_share)
            .await?;
        simulation
            .work_until(time(days_ago, AFTERNOON_END_HOUR))
            .await?;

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
    rng: StdRng,
}

impl Simulation {
    /// Creates the organisation, with the clock stopped at `start`.
    async fn start(database: &str, office: Value, start: Timestamp) -> anyhow::Result<Self> {
        let clock = Clock::stopped_at(start);
        let engine = Engine::open(database, clock.clone(), Config::default()).await?;
        let organisation = NewOrganisation::from_document(office, Key::fixed("admin"), &[])?;
        engine.init(&organisation).await?;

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
            rng: StdRng::seed_from_u64(SEED),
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
        let mut next_actions: BTreeMap<(Timestamp, usize), Option<ItemView>> = BTreeMap::new();
        for index in 0..self.clerks.len() {
            next_actions.insert((self.clock.now(), index), None);
        }

        while let Some(((now, index), claimed)) = next_actions.pop_first() {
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
                    next_actions.insert((done_at, index), Some(item));
                }
                None if now + IDLE_TIME < end => {
                    next_actions.insert((now + IDLE_TIME, index), None);
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Returns a random time near the one that the item is expected to take, in whole seconds.
    fn working_time(&mut self, item: &ItemView) -> SignedDuration {
        let factor = self.rng.random_range(WORKING_TIME_FACTOR);
        let time = item.takes.signed().mul_f64(factor);
        SignedDuration::from_secs(time.as_secs())
    }
}
