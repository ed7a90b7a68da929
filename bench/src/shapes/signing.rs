//! Offices with many signing limits, and with limits that move with an exchange rate.

use serde_json::{Value, json};

use super::{
    ShapeBench,
    office::{Office, clerk, item, settings_with_actions},
};
use crate::{
    report::{Goal, Samples},
    server::Caller,
};

/// How many of the signers make the measured calls.
const CALLERS: usize = 20;
const LARGEST_AMOUNT: usize = 1_000_000;

/// An office whose items are all releases.
struct SigningOffice {
    office: Office,
    callers: Vec<Caller>,
}

struct Shape {
    signers: usize,
    /// How many different limits they have. Those are spread evenly up to the largest amount.
    limits: usize,
    currency: &'static str,
    actions: usize,
    releases: usize,
}

/// Returns a release that `ann` has made, whose amount is scattered up to the largest.
pub fn release(number: usize, actions: usize) -> Value {
    let mut release = item(number, actions);
    release["kind"] = json!("release");
    release["maker"] = json!("ann");
    release["subject"] = json!({ "type": "credit", "id": number.to_string() });
    release["amount"] = json!((1 + number * 7_919 % LARGEST_AMOUNT).to_string());
    release["currency"] = json!("EUR");
    release
}

impl SigningOffice {
    fn start(bench: &ShapeBench, shape: &Shape) -> anyhow::Result<Self> {
        let mut settings = settings_with_actions(shape.actions);
        for number in 0..shape.signers {
            let limit = (1 + number % shape.limits) * LARGEST_AMOUNT / shape.limits;
            let mut signer = clerk();
            signer["release"] =
                json!({ "level": "C", "limit": limit.to_string(), "currency": shape.currency });
            settings["users"][format!("p{number}")] = signer;
        }

        let office = Office::start(bench.backend, &settings)?;
        office.add("releases", 0..shape.releases, |number| {
            release(number, shape.actions)
        })?;
        office.settle()?;

        let mut callers = Vec::new();
        for number in 0..CALLERS {
            // This stride gives the callers limits of every size.
            let signer = number * (shape.signers / CALLERS + 1) % shape.signers;
            callers.push(office.caller(&format!("p{signer}"))?);
        }
        Ok(Self { office, callers })
    }

    /// Times `next` for the caller whose turn it is.
    fn time_next(&self, times: &mut Samples) -> anyhow::Result<()> {
        let caller = &self.callers[times.values().len() % CALLERS];
        self.office.time_next(caller, times)
    }

    fn rows_in(&self, table: &str) -> anyhow::Result<Samples> {
        let rows = self.office.database.connect()?.count_rows(table)?;
        Ok(Samples::single(rows as f64))
    }
}

impl ShapeBench {
    pub(super) fn daily_rates(&mut self) -> anyhow::Result<()> {
        let shape = Shape {
            signers: 100,
            limits: 20,
            currency: "USD",
            actions: 30,
            releases: 2_000,
        };
        let new = SigningOffice::start(self, &shape)?;
        let aged = SigningOffice::start(self, &shape)?;

        let days = self.size(250);
        for day in 1..=days {
            let rate = format!("0.{}", 8_500 + day * 397 % 1_000);
            aged.office
                .change("/organisation", "rates", json!({ "USD": rate }))?;
            aged.office.balance()?;
        }
        aged.office.settle()?;

        let label = format!("Next after {days} daily rates, beside day 0");
        self.compare_in_turns(
            &label,
            60,
            [&|times| aged.time_next(times), &|times| {
                new.time_next(times)
            }],
            1.5,
        )?;
        for table in ["lanes", "tallies"] {
            let label = format!("The table {table} then");
            let goal = Some(Goal::AtMost(1.5));
            self.report.compare(
                &label,
                &aged.rows_in(table)?,
                &new.rows_in(table)?,
                "rows",
                goal,
            );
        }
        Ok(())
    }

    pub(super) fn own_limits(&mut self) -> anyhow::Result<()> {
        let signers = self.size(1_000);
        let shape = Shape {
            signers,
            limits: signers,
            currency: "EUR",
            actions: 100,
            releases: self.size(40_000),
        };
        let many = SigningOffice::start(self, &shape)?;
        let few = SigningOffice::start(self, &Shape { limits: 5, ..shape })?;

        let label = format!("Next among {signers} different limits, beside 5");
        self.compare_in_turns(
            &label,
            60,
            [&|times| many.time_next(times), &|times| {
                few.time_next(times)
            }],
            2.0,
        )?;
        let memory = Samples::single(many.office.server.peak_memory()?);
        self.report
            .check_limit("Memory at its highest in that office", &memory, 200.0, "MB");
        Ok(())
    }
}
