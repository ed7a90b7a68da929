//! Simulates one [`Scenario`], and sums up the result as a [`Forecast`].
//!
//! The items of all entities are simulated, because entities may share people. The result tells
//! only of the entities that the caller may see.

use std::{cmp::Reverse, collections::BTreeMap};

use dueline_calendar::{Period, WorkingTime};
use dueline_domain::{
    Key,
    balancing::ForecastInput,
    office::Role,
    worklist::{Item, Urgency},
};
use jiff::{SignedDuration, Timestamp};

use super::{
    Forecast, LateItem, PersonForecast, Scenario, Shortfall, Totals, WhatIf,
    cases::{SequentialSteps, Tasks},
};
use crate::simulation::{Completion, DuelinePolicy, Simulation, SimulationResult};

/// How much work is assumed to be left of an item that has had its expected time already.
const MIN_WORK_LEFT: SignedDuration = SignedDuration::from_mins(1);

/// What becomes of one item in the simulation, and of the steps that are ahead in its case.
#[derive(Clone, Copy)]
struct ItemOutcome<'a> {
    item: &'a Item,
    /// The item itself, and then the items that are expected after it.
    steps: &'a [Item],
    /// The completion of each step. It is `None` if nobody finishes it before the forecast ends.
    completions: &'a [Option<Completion>],
}

impl ItemOutcome<'_> {
    /// Returns when the last step is finished.
    fn end(&self) -> Option<Timestamp> {
        let last = self.completions.last().copied().flatten();
        last.map(|completion| completion.end)
    }
}

/// Returns the forecast for a scenario, with all its late items and without the totals to compare it with.
pub(super) fn forecast(input: &ForecastInput, scenario: &Scenario) -> Forecast {
    let items = input
        .items
        .iter()
        .filter(|item| reaches_a_list(item, scenario))
        .map(|item| starting_state(item, scenario, input.now))
        .collect();
    let tasks = Tasks::new(items, &scenario.office, input.now);
    let result = simulate(&tasks, scenario, input.now);

    let visible: Vec<_> = tasks
        .cases
        .iter()
        .map(|case| ItemOutcome {
            item: &tasks.items[case.start],
            steps: &tasks.items[case.clone()],
            completions: &result.done[case.clone()],
        })
        .filter(|outcome| input.entities.contains(&outcome.item.entity))
        .collect();

    let late_items = late_items(&visible, input, scenario);
    let actions = shortfalls(&late_items);
    let totals = Totals {
        late: late_items.len(),
        unfinished: visible
            .iter()
            .filter(|outcome| outcome.end().is_none())
            .count(),
        missing_seconds: actions.iter().map(|action| action.missing_seconds).sum(),
    };

    Forecast {
        at: input.now,
        until: scenario.until,
        items: visible.len(),
        truncated: input.truncated,
        totals,
        unchanged: None,
        late_items,
        people: people(&visible, &result.ran_dry, input, scenario),
        actions,
    }
}

/// Returns the forecast without any what-if.
pub(super) fn as_things_stand(input: &ForecastInput) -> Forecast {
    let office = input.office.clone();
    let scenario = Scenario::of(
        office,
        input.absences.clone(),
        &WhatIf::default(),
        input.now,
    );
    forecast(input, &scenario)
}

/// Returns whether an item is one for people, and is open before the forecast ends.
fn reaches_a_list(item: &Item, scenario: &Scenario) -> bool {
    scenario.office.is_interactive(&item.details.kind)
        && item
            .terms
            .opens_at
            .is_none_or(|opens_at| opens_at < scenario.until)
}

/// Runs the tasks under Dueline's own policy. The real items all arrive `now`.
fn simulate(tasks: &Tasks, scenario: &Scenario, now: Timestamp) -> SimulationResult {
    let items = &tasks.items;

    // People work only in their hours, and spend the share that isn't plannable on other things.
    let end_of = |task: usize, person: usize, start| {
        let roster = &scenario.rosters[person];
        let time_needed = work_left(&items[task], now) * 100 / i32::from(roster.plannable_percent);
        roster.after_working(start, time_needed)
    };
    let simulation = Simulation {
        rosters: &scenario.rosters,
        start: now,
        arrivals: &vec![now; items.len()],
        end_of: &end_of,
        progress: &|_| {},
    };

    let item_of = |task: usize| tasks.item_of(task);
    let policy = DuelinePolicy::new(&scenario.office, &scenario.absences, &item_of);
    simulation.run(&mut SequentialSteps::new(
        policy,
        tasks,
        &scenario.office,
        now,
    ))
}

/// Returns a copy of an item under the scenario's settings. A holder who isn't at work, or who
/// may no longer do it, loses it.
fn starting_state(item: &Item, scenario: &Scenario, now: Timestamp) -> Item {
    let mut item = item.clone();
    if item.holder().is_some_and(|holder| {
        !is_present(holder, scenario, now) || item.admits(holder, &scenario.office).is_err()
    }) {
        item.expire_hold(now).expect("it is held");
    }
    item.recompute(&scenario.office, now);
    item
}

fn is_present(user: &Key, scenario: &Scenario, now: Timestamp) -> bool {
    let mut people = scenario.office.users.keys().zip(&scenario.rosters);
    people.any(|(key, roster)| key == user && roster.is_present(now))
}

/// Returns an item's expected work, less the time for which it has been held so far.
fn work_left(item: &Item, now: Timestamp) -> SignedDuration {
    let expected = item.terms.takes.signed();
    let worked = SignedDuration::from_secs(item.worked_until(now));
    let at_least = MIN_WORK_LEFT.min(expected);
    (expected - worked).max(at_least)
}

/// Returns all items that will be late, by deadline.
fn late_items(
    outcomes: &[ItemOutcome],
    input: &ForecastInput,
    scenario: &Scenario,
) -> Vec<LateItem> {
    let users: Vec<_> = scenario.office.users.keys().collect();
    let mut late_items = Vec::new();

    // Lateness is counted in each entity's own hours.
    for entity in &input.entities {
        let mut of_entity: Vec<_> = outcomes
            .iter()
            .filter(|outcome| outcome.item.entity == *entity)
            .filter_map(|outcome| as_late_item(outcome, &users, scenario, input.now))
            .collect();
        set_late_seconds(&mut of_entity, scenario.office.time_of_entity(entity));
        late_items.append(&mut of_entity);
    }

    late_items.sort_by_key(|item| (item.due_at, item.id));
    late_items
}

/// Describes an item if it is late: if it is finished after its deadline, or is due before `until`
/// and not finished at all. `late_seconds` is left for [`set_late_seconds`].
fn as_late_item(
    outcome: &ItemOutcome,
    users: &[&Key],
    scenario: &Scenario,
    now: Timestamp,
) -> Option<LateItem> {
    let item = outcome.item;
    let due_at = item.terms.due_at?;
    if !Urgency::has_passed(due_at, outcome.end().unwrap_or(scenario.until)) {
        return None;
    }

    let mut missing = SignedDuration::ZERO;
    for (step, completion) in outcome.steps.iter().zip(outcome.completions) {
        missing += work_after_deadline(step, *completion, due_at, scenario, now);
    }

    Some(LateItem {
        id: item.id,
        title: item.details.title.clone(),
        action: item.details.action.clone(),
        due_at,
        user: outcome.completions[0].map(|completion| users[completion.person].clone()),
        finishes_at: outcome.end(),
        late_seconds: None,
        missing_seconds: missing.as_secs(),
    })
}

/// Returns how much of a step's work is still to do at its deadline.
fn work_after_deadline(
    step: &Item,
    completion: Option<Completion>,
    due_at: Timestamp,
    scenario: &Scenario,
    now: Timestamp,
) -> SignedDuration {
    let work = work_left(step, now);
    match completion {
        Some(Completion { start, end, person }) if start < due_at => {
            let roster = &scenario.rosters[person];
            let time_at_work = roster.presence_between(due_at, end);
            work.min(time_at_work * i32::from(roster.plannable_percent) / 100)
        }
        _ => work,
    }
}

/// Sets the lateness of the items that are finished. It measures them all in one call, because a
/// backlog may have been overdue for years, and the calendar is then walked only once.
fn set_late_seconds(items: &mut [LateItem], time: &WorkingTime) {
    let mut finished = Vec::new();
    let mut overdue_periods = Vec::new();
    for item in items {
        if let Some(finishes_at) = item.finishes_at {
            overdue_periods.push(Period {
                start: item.due_at,
                end: finishes_at,
            });
            finished.push(item);
        }
    }

    for (item, late) in finished.into_iter().zip(time.in_each(&overdue_periods)) {
        item.late_seconds = Some(late.as_secs());
    }
}

/// Sums the late items by action, and returns the action with the most time missing first.
fn shortfalls(late_items: &[LateItem]) -> Vec<Shortfall> {
    let mut by_action = BTreeMap::new();
    for item in late_items {
        let shortfall = by_action.entry(&item.action).or_insert_with(|| Shortfall {
            action: item.action.clone(),
            late: 0,
            missing_seconds: 0,
        });
        shortfall.late += 1;
        shortfall.missing_seconds += item.missing_seconds;
    }

    let mut shortfalls: Vec<_> = by_action.into_values().collect();
    shortfalls.sort_by_key(|shortfall| Reverse(shortfall.missing_seconds));
    shortfalls
}

/// Returns what each enabled clerk whom the caller may see gets done. `ran_dry` has, for each of
/// the office's users, when they first found no work.
fn people(
    outcomes: &[ItemOutcome],
    ran_dry: &[Option<Timestamp>],
    input: &ForecastInput,
    scenario: &Scenario,
) -> Vec<PersonForecast> {
    let mut items_finished = vec![0; ran_dry.len()];
    for completion in outcomes
        .iter()
        .flat_map(|outcome| outcome.completions)
        .flatten()
    {
        items_finished[completion.person] += 1;
    }

    let mut people = Vec::new();
    for (person, (key, user)) in scenario.office.users.iter().enumerate() {
        if input.shows(key) && user.is_enabled_as(Role::Clerk) {
            people.push(PersonForecast {
                user: key.clone(),
                items: items_finished[person],
                runs_dry_at: ran_dry[person],
            });
        }
    }
    people
}
