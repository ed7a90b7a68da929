//! An office of thousands of people, and a substitute for someone with a long list.

use anyhow::ensure;
use jiff::Timestamp;
use serde_json::json;

use super::{
    ShapeBench,
    office::{Office, clerk, item, settings_with_actions},
};
use crate::{report::Samples, server::Caller};

const TEAMS: usize = 40;

impl ShapeBench {
    pub(super) fn overloaded(&mut self) -> anyhow::Result<()> {
        const ACTIONS: usize = 300;
        let people = self.size(4_000);
        let mut settings = settings_with_actions(ACTIONS);
        settings["organisation"]["default_takes"] = json!("2h");
        for team in 0..TEAMS {
            settings["teams"][format!("t{team}")] = json!({});
        }
        for number in 0..people {
            let mut person = clerk();
            let actions =
                (0..ACTIONS).filter(|action| (action + number / TEAMS).is_multiple_of(10));
            person["actions"] = actions.map(|action| format!("a{action}")).collect();
            person["team"] = json!(format!("t{}", number % TEAMS));
            settings["users"][format!("p{number}")] = person;
        }

        let office = Office::start(self.backend, &settings)?;
        office.add("items", 0..self.size(100_000), |number| {
            let mut item = item(number, ACTIONS);
            item["team"] = json!(format!("t{}", number / ACTIONS % TEAMS));
            item
        })?;
        office.settle()?;

        let time_run = |reexamine: bool, times: &mut Samples| {
            office.change("/balancing", "reexamine", json!(reexamine))?;
            office.balance()?;
            let run = office.balance()?;
            ensure!(run["moved"] == 0, "the run should move nothing: {run}");
            times.push(run["duration_milliseconds"].as_f64().unwrap_or_default());
            Ok(())
        };
        let label = format!(
            "A balancer run for {people} overloaded people, beside one that doesn't re-examine"
        );
        self.compare_in_turns(
            &label,
            1,
            [&|times| time_run(true, times), &|times| {
                time_run(false, times)
            }],
            2.0,
        )
    }

    pub(super) fn substitute(&mut self) -> anyhow::Result<()> {
        const ACTIONS: usize = 100;
        let mut settings = settings_with_actions(ACTIONS);
        for user in ["away", "substitute"] {
            settings["users"][user] = clerk();
        }

        // Each action's items are together in the list, as they are after imports of one action each.
        let count = self.size(50_000);
        let office = Office::start(self.backend, &settings)?;
        for (assignee, count) in [("away", count), ("ann", ACTIONS)] {
            office.add("items", 0..count, |number| {
                let mut item = item(number * ACTIONS / count, ACTIONS);
                item["assignee"] = json!(assignee);
                item
            })?;
        }
        let hours_from_now = |hours| Timestamp::now() + jiff::SignedDuration::from_hours(hours);
        let absence = json!({
            "user": "away", "substitute": "substitute", "from": hours_from_now(-1), "until": hours_from_now(48),
        });
        office.post("/absences", &absence)?;
        office.settle()?;

        let substitute = office.caller("substitute")?;
        let clerk = office.caller("ann")?;
        let time_list = |caller: &Caller, times: &mut Samples| {
            let list = times.time(|| office.server.get(caller, "/worklist?limit=50"))?;
            ensure!(list["data"][49].is_object(), "the page should be full");
            Ok(())
        };

        let label = format!("The list of a substitute for {count} items, beside a clerk's");
        self.compare_in_turns(
            &label,
            20,
            [&|times| time_list(&substitute, times), &|times| {
                time_list(&clerk, times)
            }],
            2.0,
        )?;
        self.compare_in_turns(
            "Next for that substitute, beside a clerk's",
            20,
            [&|times| office.time_next(&substitute, times), &|times| {
                office.time_next(&clerk, times)
            }],
            2.0,
        )
    }
}
