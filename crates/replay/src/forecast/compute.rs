//! Simulates one [`Scenario`], and sums up the result as a [`Forecast`].
//!
//! The items of all entities are simulated, because entities may share people. The result tells
//! only of the entities that the caller may see.

use std::{cmp::Reverse, collections::BTreeMap};

use dueline_calendar::{Period, WorkingTime};
use dueline_domain::{
    Key,
    balancing::ForecastInput,
    limits::PAGE_ROWS,
    office::Role,
    worklist::{Item, Urgency},
};
use jiff::{SignedDuration, Timestamp};

use super::{Forecast, LateItem, PersonForecast, Scenario, Shortfall, Totals};
use crate::simulation::{Completion, DuelinePolicy, Simulation, SimulationResult};

/// How much work is assumed to be left of an item that has had its expected time already.
const MIN_WORK_LEFT: SignedDuration = SignedDuration::from_mins(1);

/// What becomes of one item in the simulation.
struct ItemOutcome<'a> {
    item: &'a Item,
    /// It is `None` if nobody finishes the item before the forecast ends.
    completion: Option<Completion>,
}

/// Returns the forecast for a scenario, without the totals to compare it with.
pub(super) fn forecast(input: &ForecastInput, scenario: &Scenario) -> Forecast {
    let items: Vec<_> = input
        .items
        .iter()
        .filter(|item| reaches_a_list(item, scenario))
        .collect();
    let result = simulate(&items, scenario, input.now);
    let visible: Vec<_> = items
        .into_iter()
        .zip(result.done)
        .map(|(item, completion)| ItemOutcome { item, completion })
        .filter(|outcome| input.entities.contains(&outcome.item.entity))
        .collect();

    let mut late_items = late_items(&visible, input, scenario);
    let actions = shortfalls(&late_items);
    let totals = Totals {
        late: late_items.len(),
        unfinished: visible
            .iter()
            .filter(|outcome| outcome.completion.is_none())
            .count(),
        missing_seconds: actions.iter().map(|action| action.missing_seconds).sum(),
    };
    late_items.truncate(PAGE_ROWS);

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

/// Returns whether an item is one for people, and is open before the forecast ends.
fn reaches_a_list(item: &Item, scenario: &Scenario) -> bool {
    scenario.office.is_interactive(&item.details.kind)
        && item
            .terms
            .opens_at
            .is_none_or(|opens_at| opens_at < scenario.until)
}

/// Runs the items under Dueline's own policy. They all arrive `now`, each as the task of its index.
fn simulate(items: &[&Item], scenario: &Scenario, now: Timestamp) -> SimulationResult {
    // People work only in their hours, and spend the share that isn't plannable on other things.
    let end_of = |task: usize, person: usize, start| {
        let roster = &scenario.rosters[person];
        let time_needed = work_left(items[task], now) * 100 / i32::from(roster.plannable_percent);
        roster.after_working(start, time_needed)
    };
    let simulation = Simulation {
        rosters: &scenario.rosters,
        start: now,
        arrivals: &vec![now; items.len()],
        end_of: &end_of,
        progress: &|_| {},
    };

    let item_of = |task: usize| starting_state(items[task], scenario, now);
    simulation.run(&mut DuelinePolicy::new(
        &scenario.office,
        &scenario.absences,
        &item_of,
    ))
}

/// Returns a copy of an item under the scenario's settings. A holder who isn't at work loses it.
fn starting_state(item: &Item, scenario: &Scenario, now: Timestamp) -> Item {
    let mut item = item.clone();
    if item
        .holder()
        .is_some_and(|holder| !is_present(holder, scenario, now))
    {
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
            .filter_map(|outcome| as_late_item(outcome, &users, input.now, scenario.until))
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
    now: Timestamp,
    until: Timestamp,
) -> Option<LateItem> {
    let ItemOutcome { item, completion } = *outcome;
    let due_at = item.terms.due_at?;
    let open_until = completion.map_or(until, |completion| completion.end);
    if !Urgency::has_passed(due_at, open_until) {
        return None;
    }

    // Of an item that is begun before its deadline, only the part after the deadline is missing.
    let mut missing = work_left(item, now);
    if let Some(completion) = completion
        && completion.start < due_at
    {
        missing = missing.min(completion.end.duration_since(due_at));
    }

    Some(LateItem {
        id: item.id,
        title: item.details.title.clone(),
        action: item.details.action.clone(),
        due_at,
        user: completion.map(|completion| users[completion.person].clone()),
        finishes_at: completion.map(|completion| completion.end),
        late_seconds: None,
        missing_seconds: missing.as_secs(),
    })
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
    for completion in outcomes.iter().filter_map(|outcome| outcome.completion) {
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
