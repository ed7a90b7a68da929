//! Tries the usual remedies on the work that will be late, and returns those that save most.
//!
//! Each try is a whole forecast. So only the promising ones are tried, and fewer in a large office.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    mem::discriminant,
};

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key,
    balancing::{Attendance, ForecastInput, Presence, Triage},
    office::Role,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ForUser, Forecast, Scenario, WhatIf, compute};

const REMEDIES_LISTED: usize = 3;
const ITEMS_LISTED: usize = 100;

/// All tries together simulate about this many items, and there are at most [`MAX_TRIES`].
const ITEM_BUDGET: usize = 60_000;
const MAX_TRIES: usize = 12;

/// How much longer a person is supposed to stay.
const OVERTIME: Duration = Duration::hours(2);

/// The best remedies for the work that will be late.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Remedies {
    /// How many items will be late as things stand.
    pub late: usize,
    /// Up to three, the best first. Each is tried alone, so their savings don't add up.
    pub remedies: Vec<Remedy>,
}

/// One thing to do, and what it would save.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ForecastRemedy)]
pub struct Remedy {
    #[serde(flatten)]
    pub measure: Measure,
    /// How many of the late items would be on time.
    pub saves: usize,
    /// How many other items of the caller's entities would be late in their place.
    pub costs: usize,
    /// The first 100 of the saved items, by deadline.
    pub saved_items: Vec<SavedItem>,
}

/// A change that a forecast can try.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "remedy", rename_all = "kebab-case")]
pub enum Measure {
    /// A person is allowed an action.
    Allow { user: Key, action: Key },
    /// A person stays longer today.
    StayLonger { user: Key, longer: Duration },
    /// Triage by size is turned on.
    Triage,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SavedItem {
    pub id: Id,
    pub title: String,
}

impl Measure {
    fn what_if(&self) -> WhatIf {
        let mut what_if = WhatIf::default();
        match self {
            Self::Allow { user, action } => {
                what_if.allow.push(ForUser(user.clone(), action.clone()))
            }
            Self::StayLonger { user, longer } => {
                what_if.longer.push(ForUser(user.clone(), *longer))
            }
            Self::Triage => what_if.triage = Some(Triage::BySize),
        }
        what_if
    }
}

impl Remedy {
    /// Returns whether this is the same sort of measure, and saves the same items.
    fn is_like(&self, other: &Self) -> bool {
        let own_items = self.saved_items.iter().map(|item| item.id);
        let other_items = other.saved_items.iter().map(|item| item.id);
        discriminant(&self.measure) == discriminant(&other.measure) && own_items.eq(other_items)
    }
}

impl Remedies {
    pub fn new(input: &ForecastInput) -> Self {
        let unchanged = compute::as_things_stand(input);
        let tries = (ITEM_BUDGET / input.items.len().max(1)).clamp(REMEDIES_LISTED, MAX_TRIES);

        let mut remedies = Vec::new();
        for measure in candidate_measures(input, &unchanged)
            .into_iter()
            .take(tries)
        {
            remedies.extend(try_measure(input, &unchanged, measure));
        }
        remedies.retain(|remedy| remedy.saves > remedy.costs);
        remedies.sort_by_key(|remedy| Reverse(remedy.saves - remedy.costs));
        remedies.dedup_by(|later, earlier| later.is_like(earlier));
        remedies.truncate(REMEDIES_LISTED);

        Self {
            late: unchanged.totals.late,
            remedies,
        }
    }
}

/// Returns `None` if the settings would not allow the measure.
fn try_measure(input: &ForecastInput, unchanged: &Forecast, measure: Measure) -> Option<Remedy> {
    let scenario = Scenario::new(input, &measure.what_if()).ok()?;
    let changed = compute::forecast(input, &scenario);
    let still_late: HashSet<_> = changed.late_items.iter().map(|item| item.id).collect();

    let saved: Vec<_> = unchanged
        .late_items
        .iter()
        .filter(|item| !still_late.contains(&item.id))
        .collect();
    let late_in_both = unchanged.late_items.len() - saved.len();
    let saved_items = saved.iter().take(ITEMS_LISTED).map(|item| SavedItem {
        id: item.id,
        title: item.title.clone(),
    });
    Some(Remedy {
        measure,
        saves: saved.len(),
        costs: still_late.len() - late_in_both,
        saved_items: saved_items.collect(),
    })
}

/// Returns the measures that are worth trying: triage, and then permissions and overtime
/// alternately, each with its most promising first.
fn candidate_measures(input: &ForecastInput, unchanged: &Forecast) -> Vec<Measure> {
    let mut savable_by_action: BTreeMap<Option<&Key>, usize> = BTreeMap::new();
    for item in unchanged
        .late_items
        .iter()
        .filter(|item| item.due_at > input.now)
    {
        *savable_by_action.entry(item.action.as_ref()).or_default() += 1;
    }
    if savable_by_action.is_empty() {
        return Vec::new();
    }

    let mut measures = Vec::new();
    if input.office.balancing.triage != Triage::BySize {
        measures.push(Measure::Triage);
    }
    let mut allowing = ways_to_allow(input, unchanged, &savable_by_action).into_iter();
    let mut staying = ways_to_stay_longer(input, &savable_by_action).into_iter();
    for _ in 0..MAX_TRIES {
        measures.extend(allowing.next());
        measures.extend(staying.next());
    }
    measures
}

/// Pairs the actions that have most late items with the people who run out of work first. Each
/// action gets its first person before any gets a second.
fn ways_to_allow(
    input: &ForecastInput,
    unchanged: &Forecast,
    savable_by_action: &BTreeMap<Option<&Key>, usize>,
) -> Vec<Measure> {
    let mut ways = Vec::new();
    for (action, savable) in savable_by_action {
        let Some(action) = *action else { continue };
        let first_free = unchanged
            .first_out_of_work()
            .into_iter()
            .map(|(_, user)| user);
        let not_allowed =
            first_free.filter(|user| !input.office.users[*user].actions.includes(action));

        for (position, user) in not_allowed.take(MAX_TRIES).enumerate() {
            let measure = Measure::Allow {
                user: user.clone(),
                action: action.clone(),
            };
            let order = (position, Reverse(*savable));
            ways.push((order, measure));
        }
    }
    ways.sort_by_key(|(order, _)| *order);
    ways.into_iter().map(|(_, measure)| measure).collect()
}

/// Returns overtime for the people who work today, first for those who may do most late items.
fn ways_to_stay_longer(
    input: &ForecastInput,
    savable_by_action: &BTreeMap<Option<&Key>, usize>,
) -> Vec<Measure> {
    let attendance = Attendance::new(&input.office, &input.absences, input.now);

    let mut people = Vec::new();
    for (key, user) in &input.office.users {
        let may_do =
            |action: Option<&Key>| action.is_none_or(|action| user.actions.includes(action));
        let savable: usize = savable_by_action
            .iter()
            .filter(|(action, _)| may_do(**action))
            .map(|(_, savable)| savable)
            .sum();

        let is_there =
            user.is_enabled_as(Role::Clerk) && attendance.presence(key) == Presence::Working;
        if savable > 0 && is_there && input.shows(key) {
            people.push((Reverse(savable), key));
        }
    }

    people.sort();
    people
        .into_iter()
        .map(|(_, user)| Measure::StayLonger {
            user: user.clone(),
            longer: OVERTIME,
        })
        .collect()
}
