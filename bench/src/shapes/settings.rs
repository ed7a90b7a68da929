//! Changes of the settings in large offices.

use std::{fmt::Write, ops::Range};

use serde_json::json;

use super::{
    ShapeBench,
    office::{Office, clerk, item, meanwhile, settings_with_actions},
    signing::release,
};
use crate::report::Samples;

const ROWS_PER_IMPORT: usize = 10_000;

impl ShapeBench {
    pub(super) fn customers(&mut self) -> anyhow::Result<()> {
        let count = self.size(80_000);
        let large = self.office_with_customers(count)?;
        let small = self.office_with_customers(1_000)?;

        let time_change = |office: &Office, times: &mut Samples| {
            let record =
                json!({ "name": format!("Customer {}", rand::random::<u32>()) }).to_string();
            times.time(|| office.send("PUT", "/customers/c7", &record))?;
            Ok(())
        };
        let label = format!("Changing one customer among {count}, beside 1000");
        self.compare_in_turns(
            &label,
            10,
            [&|times| time_change(&large, times), &|times| {
                time_change(&small, times)
            }],
            2.0,
        )
    }

    fn office_with_customers(&self, count: usize) -> anyhow::Result<Office> {
        let office = Office::start(self.backend, &settings_with_actions(1))?;
        for first in (0..count).step_by(ROWS_PER_IMPORT) {
            let numbers = first..count.min(first + ROWS_PER_IMPORT);
            office.send("POST", "/imports/customers", &customers_file(numbers)?)?;
        }
        office.settle()?;
        Ok(office)
    }

    pub(super) fn sweeps(&mut self) -> anyhow::Result<()> {
        let count = self.size(200_000);
        let large = self.office_with_releases(count)?;
        let small = self.office_with_releases(0)?;

        // Each limit is of another size than the one before, and covers all the releases.
        let time_change = |office: &Office, times: &mut Samples| {
            let limit = if times.values().len().is_multiple_of(2) {
                "3000000"
            } else {
                "60000000"
            };
            let authority = json!({ "level": "C", "limit": limit });
            times.time(|| office.change("/users/signer", "release", authority))
        };
        let label =
            format!("Changing one signing limit beside {count} other items, and beside none");
        self.compare_in_turns(
            &label,
            4,
            [&|times| time_change(&large, times), &|times| {
                time_change(&small, times)
            }],
            2.0,
        )?;

        self.disable_during_sweep(&large)
    }

    /// Starts an office with 1,000 releases, and with this many other items.
    fn office_with_releases(&self, other_items: usize) -> anyhow::Result<Office> {
        let mut settings = settings_with_actions(10);
        settings["users"]["leaver"] = json!({ "roles": ["clerk"], "entities": ["e"] });
        settings["users"]["signer"] = clerk();
        settings["users"]["signer"]["release"] = json!({ "level": "C", "limit": "1000000" });

        let office = Office::start(self.backend, &settings)?;
        office.add("items", 0..other_items, |number| item(number, 10))?;
        office.add("releases", 0..1_000, |number| release(number, 10))?;
        office.settle()?;
        Ok(office)
    }

    fn disable_during_sweep(&mut self, office: &Office) -> anyhow::Result<()> {
        let clerk = office.caller("ann")?;
        let mut changes = Samples::default();
        let mut claims = Samples::default();
        let mut slowest_changes = Samples::default();
        let mut slowest_claims = Samples::default();

        for run in 0..self.runs {
            let takes = json!(format!("{}m", 20 + run));
            let sweep = || office.change("/organisation", "default_takes", takes.clone());
            meanwhile(1, sweep, || {
                // The two calls take turns, so that each comes after the same pause.
                if claims.values().len() < changes.values().len() {
                    return office.time_next(&clerk, &mut claims);
                }
                let is_enabled = !changes.values().len().is_multiple_of(2);
                let record =
                    json!({ "roles": ["clerk"], "entities": ["e"], "enabled": is_enabled });
                changes.time(|| office.send("PUT", "/users/leaver", &record.to_string()))?;
                Ok(())
            })?;
            slowest_changes.push(std::mem::take(&mut changes).percentile(99));
            slowest_claims.push(std::mem::take(&mut claims).percentile(99));
        }

        let label = "Disabling a user during a sweep of them, beside a claim, p99";
        self.report
            .compare_times(label, &slowest_changes, &slowest_claims, 2.0);
        Ok(())
    }
}

fn customers_file(numbers: Range<usize>) -> anyhow::Result<String> {
    let mut file = "key,name\n".to_owned();
    for number in numbers {
        writeln!(file, "c{number},Customer {number}")?;
    }
    Ok(file)
}
