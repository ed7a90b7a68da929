//! The forecast runs an office's live items forward in the simulator, with their expected
//! durations and with nothing new arriving. It shows which items will be late.
//!
//! This file has the result's types. A [`WhatIf`] says what to assume, `scenario.rs` applies that
//! to a copy of the office, and `compute.rs` simulates the scenario.

mod cases;
mod compute;
mod remedies;
mod scenario;
mod what_if;

use dueline_domain::{Id, Key, Refusal, balancing::ForecastInput, limits::PAGE_ROWS};
use jiff::Timestamp;
pub use remedies::{Measure, Remedies, Remedy, SavedItem};
use scenario::Scenario;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use what_if::{ForUser, WhatIf};

#[allow(deprecated)]
pub use crate::compat::Prospect;

/// How the unfinished items will be worked off, if nothing new arrives.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    pub at: Timestamp,
    /// How far ahead the forecast looks.
    pub until: Timestamp,
    /// The number of items that are open by `until`.
    pub items: usize,
    /// Whether items were left out. A forecast takes in only the 30,000 of highest rank.
    pub truncated: bool,
    #[serde(flatten)]
    pub totals: Totals,
    /// The totals as things stand, where a change was asked about.
    pub unchanged: Option<Totals>,
    /// The first 1,000 late items, by deadline.
    pub late_items: Vec<LateItem>,
    pub people: Vec<PersonForecast>,
    /// The actions that have late items, the most hours missing first.
    pub actions: Vec<Shortfall>,
}

/// The sums of a forecast.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[schema(as = ForecastTotals)]
pub struct Totals {
    /// The number of late items. It includes those that are overdue already, and those that nobody
    /// gets to although they are due by `until`.
    pub late: usize,
    /// The number of items that nobody finishes by `until`.
    pub unfinished: usize,
    /// The expected work that is still to do when it is due.
    pub missing_seconds: i64,
}

/// An item that will miss its deadline.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LateItem {
    pub id: Id,
    pub title: String,
    pub action: Option<Key>,
    pub due_at: Timestamp,
    /// Who will do it. This and the next two are empty where nobody gets to it.
    pub user: Option<Key>,
    pub finishes_at: Option<Timestamp>,
    /// How late it will be, in the entity's working hours.
    pub late_seconds: Option<i64>,
    /// The expected work that is still to do when it is due.
    pub missing_seconds: i64,
}

/// What one person will get done.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Prospect)]
pub struct PersonForecast {
    pub user: Key,
    /// How many items they finish.
    pub items: usize,
    /// When they first find nothing to take.
    pub runs_dry_at: Option<Timestamp>,
}

/// The late items of one action, and the working time that is missing for them.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Shortfall {
    pub action: Option<Key>,
    pub late: usize,
    pub missing_seconds: i64,
}

impl Forecast {
    /// Works out a forecast. If `what_if` changes anything, a second thread works out the totals
    /// without those changes, for comparison.
    pub fn new(input: &ForecastInput, what_if: &WhatIf) -> Result<Self, Refusal> {
        let scenario = Scenario::new(input, what_if)?;
        let first_page = || {
            let mut forecast = compute::forecast(input, &scenario);
            forecast.late_items.truncate(PAGE_ROWS);
            forecast
        };
        if !what_if.changes_anything() {
            return Ok(first_page());
        }

        let no_changes = WhatIf {
            days: what_if.days,
            ..WhatIf::default()
        };
        let baseline = Scenario::new(input, &no_changes)?;
        Ok(std::thread::scope(|scope| {
            let baseline_thread = scope.spawn(|| compute::forecast(input, &baseline).totals);
            let mut forecast = first_page();
            forecast.unchanged = baseline_thread.join().ok();
            forecast
        }))
    }

    /// Returns all the items that will be late as things stand, however many they are.
    pub fn late_ids(input: &ForecastInput) -> Vec<Id> {
        let forecast = compute::as_things_stand(input);
        forecast.late_items.iter().map(|item| item.id).collect()
    }

    /// Returns the people who will run out of work, each after the time at which they first do.
    /// The earliest comes first.
    pub fn first_out_of_work(&self) -> Vec<(Timestamp, &Key)> {
        let mut people = Vec::new();
        for person in &self.people {
            if let Some(at) = person.runs_dry_at {
                people.push((at, &person.user));
            }
        }
        people.sort();
        people
    }
}
