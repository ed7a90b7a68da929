//! The live items run forward, with their expected durations and nothing new arriving.

mod what_if;

use std::collections::BTreeMap;

use dueline_calendar::{Period, WorkingTime};
use dueline_domain::{
    Id, Key, Refusal,
    balancing::Outlook,
    limits::PAGE_ROWS,
    office::Role,
    worklist::{Event, Item},
};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use what_if::Scene;
pub use what_if::{ForUser, WhatIf};

use crate::simulation::{Done, Floor, Played, Simulation};

/// What is taken to be left of an item that has had its expected time already.
const REST: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    pub at: Timestamp,
    /// How far it looks.
    pub until: Timestamp,
    /// Those that are open by then.
    pub items: usize,
    /// Whether there are more than the 30,000 of highest rank, which are all that it takes in.
    pub truncated: bool,
    #[serde(flatten)]
    pub totals: Totals,
    /// The totals as things stand, where a change was asked about.
    pub unchanged: Option<Totals>,
    /// The first 1,000, by deadline.
    pub late_items: Vec<LateItem>,
    pub people: Vec<Prospect>,
    /// Those with late items, the most hours missing first.
    pub actions: Vec<Shortfall>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[schema(as = ForecastTotals)]
pub struct Totals {
    /// With those that are overdue already, and those that nobody gets to although they are due by `until`.
    pub late: usize,
    pub unfinished: usize,
    /// The expected work that is still to do when it is due.
    pub missing_seconds: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LateItem {
    pub id: Id,
    pub title: String,
    pub action: Option<Key>,
    pub due_at: Timestamp,
    /// Who will do it. This and the next two are empty where nobody gets to it.
    pub user: Option<Key>,
    pub finishes_at: Option<Timestamp>,
    /// In the entity's hours.
    pub late_seconds: Option<i64>,
    pub missing_seconds: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Prospect {
    pub user: Key,
    /// How many items they finish.
    pub items: usize,
    /// When they first find nothing to take.
    pub runs_dry_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Shortfall {
    pub action: Option<Key>,
    pub late: usize,
    pub missing_seconds: i64,
}

impl Forecast {
    pub fn new(outlook: &Outlook, what_if: &WhatIf) -> Result<Self, Refusal> {
        let scene = what_if.scene(outlook)?;
        let unchanged = what_if
            .changes_anything()
            .then(|| WhatIf { days: what_if.days, ..WhatIf::default() }.scene(outlook))
            .transpose()?;
        Ok(std::thread::scope(|scope| {
            let unchanged = unchanged.as_ref().map(|scene| scope.spawn(|| Self::of(outlook, scene).totals));
            let forecast = Self::of(outlook, &scene);
            Self { unchanged: unchanged.and_then(|totals| totals.join().ok()), ..forecast }
        }))
    }

    fn of(outlook: &Outlook, scene: &Scene) -> Self {
        let Scene { office, until, .. } = scene;
        let comes = |item: &&Item| {
            office.is_interactive(&item.details.kind) && item.terms.opens_at.is_none_or(|at| at < *until)
        };
        let items: Vec<_> = outlook.items.iter().filter(comes).collect();
        let played = play(&items, scene, outlook.now);
        let shown: Vec<_> =
            items.into_iter().zip(played.done).filter(|(item, _)| outlook.entities.contains(&item.entity)).collect();

        let users: Vec<_> = office.users.keys().collect();
        let late_in = |entity: &Key| {
            let own = shown.iter().filter(|(item, _)| item.entity == *entity);
            let mut items: Vec<_> =
                own.filter_map(|(item, done)| late(item, *done, &users, scene, outlook.now)).collect();
            measure_lateness(&mut items, office.time_of_entity(entity));
            items
        };
        let mut late_items: Vec<_> = outlook.entities.iter().flat_map(late_in).collect();
        late_items.sort_by_key(|item| (item.due_at, item.id));
        let actions = shortfalls(&late_items);
        let totals = Totals {
            late: late_items.len(),
            unfinished: shown.iter().filter(|(_, done)| done.is_none()).count(),
            missing_seconds: actions.iter().map(|action| action.missing_seconds).sum(),
        };
        late_items.truncate(PAGE_ROWS);

        let prospect = |(user, runs_dry_at): (&&Key, _)| Prospect { user: (*user).clone(), items: 0, runs_dry_at };
        let mut people: Vec<_> = users.iter().zip(played.ran_dry).map(prospect).collect();
        shown.iter().filter_map(|(_, done)| *done).for_each(|done| people[done.person].items += 1);
        people.retain(|person| outlook.shows(&person.user) && office.users[&person.user].is_enabled_as(Role::Clerk));
        let (at, truncated) = (outlook.now, outlook.truncated);
        Self { at, until: *until, items: shown.len(), truncated, totals, unchanged: None, late_items, people, actions }
    }
}

/// People work only in their hours, and spend the share of these that isn't plannable on other things.
fn play(items: &[&Item], Scene { office, absences, rosters, .. }: &Scene, now: Timestamp) -> Played {
    let is_here = |holder: &Key| {
        office.users.keys().zip(rosters).any(|(key, roster)| key == holder && roster.next_present(now) == Some(now))
    };
    let item_of = |task: usize| {
        let mut item = items[task].clone();
        if item.holder().is_some_and(|holder| !is_here(holder)) {
            item.end_hold(Event::HoldExpired, now).expect("it is held");
        }
        item.reckon(office, now);
        item
    };
    let end_of = |task: usize, person: usize, start| {
        let roster = &rosters[person];
        roster.after_working(start, work_left(items[task], now) * 100 / i32::from(roster.plannable_percent))
    };
    let arrivals = vec![now; items.len()];
    Simulation { rosters, start: now, arrivals: &arrivals, end_of: &end_of, progress: &|_| {} }
        .run(&mut Floor::new(office, absences, &item_of))
}

fn work_left(item: &Item, now: Timestamp) -> SignedDuration {
    let takes = item.terms.takes.signed();
    (takes - SignedDuration::from_secs(item.worked_until(now))).max(REST.min(takes))
}

fn late(item: &Item, done: Option<Done>, users: &[&Key], scene: &Scene, now: Timestamp) -> Option<LateItem> {
    let due_at = item.terms.due_at.filter(|due_at| *due_at < done.map_or(scene.until, |done| done.end))?;
    let after_deadline =
        done.filter(|done| done.start < due_at).map_or(SignedDuration::MAX, |done| done.end.duration_since(due_at));
    Some(LateItem {
        id: item.id,
        title: item.details.title.clone(),
        action: item.details.action.clone(),
        due_at,
        user: done.map(|done| users[done.person].clone()),
        finishes_at: done.map(|done| done.end),
        late_seconds: None,
        missing_seconds: work_left(item, now).min(after_deadline).as_secs(),
    })
}

/// All at once, because a backlog may have been overdue for years.
fn measure_lateness(items: &mut [LateItem], time: &WorkingTime) {
    let (fields, spans): (Vec<_>, Vec<_>) = items
        .iter_mut()
        .filter_map(|item| Some((&mut item.late_seconds, Period { start: item.due_at, end: item.finishes_at? })))
        .unzip();
    fields.into_iter().zip(time.in_each(&spans)).for_each(|(field, late)| *field = Some(late.as_secs()));
}

fn shortfalls(late_items: &[LateItem]) -> Vec<Shortfall> {
    let mut by_action = BTreeMap::new();
    for LateItem { action, missing_seconds, .. } in late_items {
        let sum = by_action.entry(action).or_insert_with(|| Shortfall {
            action: action.clone(),
            late: 0,
            missing_seconds: 0,
        });
        (sum.late, sum.missing_seconds) = (sum.late + 1, sum.missing_seconds + missing_seconds);
    }
    let mut shortfalls: Vec<_> = by_action.into_values().collect();
    shortfalls.sort_by_key(|shortfall| -shortfall.missing_seconds);
    shortfalls
}
