//! Shows what an absence, or a change of a user's rights, would do to the open work. It compares
//! the office as it is with a changed copy, and stores nothing.

use std::collections::HashSet;

use dueline_calendar::Period;
use dueline_domain::{
    Id, Key,
    balancing::{Attendance, ForecastInput, Lane, Rank, eligible},
    limits::{FORECAST_ITEMS, PAGE_ROWS},
    office::{Address, Collection, NewAbsence, Office},
    staffing::LeaveEffect,
    worklist::{Filter, Item},
};
use dueline_replay::forecast::Forecast;
use dueline_store::worklist::lists;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{forecast::simulate, forecast_input::snapshot};
use crate::{
    Caller, Context, Engine, Permission, Result,
    office::{checked_absence, office_with},
    staffing,
};

/// How many of the stranded items are listed, and how many of the late ones.
const ITEMS_LISTED: usize = 10;

/// What a change would do to the open work of the caller's entities.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Impact {
    /// The person whom the change is about.
    pub user: Key,
    /// The items that nobody could take any more.
    pub stranded: AffectedItems,
    /// The other items that would be late, and that are on time as things stand.
    pub late: AffectedItems,
    /// The first 1,000 items that the person was given by hand or has begun, and could not do in
    /// time. `POST /items/hand-on` passes them on. Otherwise the balancer does, once it has to.
    pub to_hand_on: Vec<Id>,
    /// What an absence would do to the plan for the weeks ahead.
    #[serde(flatten)]
    pub plan: LeaveEffect,
    /// What is probably a mistake, such as a substitute who is away too.
    pub warnings: Vec<String>,
    /// Whether items were left out. Only the 30,000 of highest rank are looked at.
    pub truncated: bool,
}

/// The items that a change affects in one way.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct AffectedItems {
    pub count: usize,
    /// The first ten, by rank.
    pub first: Vec<AffectedItem>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AffectedItem {
    pub id: Id,
    pub title: String,
    pub due_at: Option<Timestamp>,
}

impl Impact {
    /// Returns whether there is nothing to show before the change is made.
    pub fn is_harmless(&self) -> bool {
        self.stranded.count == 0
            && self.late.count == 0
            && self.to_hand_on.is_empty()
            && self.warnings.is_empty()
            && self.plan.short_days.is_empty()
            && self.plan.uncovered.is_empty()
    }
}

impl AffectedItems {
    fn add(&mut self, item: &Item) {
        self.count += 1;
        if self.first.len() < ITEMS_LISTED {
            self.first.push(AffectedItem {
                id: item.id,
                title: item.details.title.clone(),
                due_at: item.terms.due_at,
            });
        }
    }
}

impl Engine {
    /// Shows what an absence would do. Whoever may record it may ask.
    pub async fn preview_absence(&self, caller: &Caller, new: NewAbsence) -> Result<Impact> {
        let snapshot = self.read(caller, move |cx| with_absence(cx, &new));
        simulate(snapshot, Comparison::impact).await
    }

    /// Shows what replacing a user's record would do. Only an admin may ask. The record is read as
    /// [`Self::put_setting`] reads it.
    pub async fn preview_user(&self, caller: &Caller, key: Key, record: Value) -> Result<Impact> {
        let snapshot = self.read(caller, move |cx| with_user(cx, &key, &record));
        simulate(snapshot, Comparison::impact).await
    }
}

/// The office before and after a change.
struct Comparison {
    user: Key,
    before: ForecastInput,
    after: ForecastInput,
    /// When the change first makes a difference.
    takes_effect_at: Timestamp,
    /// Whether the change holds from now on. Work that can be done before a later one begins is
    /// not stranded by it.
    is_immediate: bool,
    to_hand_on: Vec<Id>,
    plan: LeaveEffect,
    warnings: Vec<String>,
}

fn with_absence(cx: &mut Context, new: &NewAbsence) -> Result<Comparison> {
    let absence = checked_absence(cx, new)?;
    let before = snapshot(cx, FORECAST_ITEMS)?;

    let mut others = before.absences.clone();
    others.retain(|other| cx.works_with(&other.user));
    let warnings = absence.warnings(&others, cx.office);

    let period = absence.period(cx.office);
    let time = cx.office.time_of_user(&cx.office.users[&absence.user]);
    let start = period.start.max(cx.now);
    let takes_effect_at = time
        .next_opening(start)
        .filter(|opening| *opening < period.end)
        .unwrap_or(start);

    let has_substitute = |item: &Item, office: &Office| {
        let substitute = absence.substitute.as_ref();
        substitute.is_some_and(|substitute| item.admits(substitute, office).is_ok())
    };
    let to_hand_on = fixed_items(cx, &absence.user, |item, cx| {
        must_begin_within(item, period, cx.now) && !has_substitute(item, cx.office)
    })?;

    let mut after = before.clone();
    after.absences.push(absence.clone());
    Ok(Comparison {
        plan: staffing::effect_of(cx, &absence)?,
        user: absence.user,
        before,
        after,
        takes_effect_at,
        is_immediate: period.contains(cx.now),
        to_hand_on,
        warnings,
    })
}

/// Returns whether an item must be begun within a period. That is now for one that is behind.
fn must_begin_within(item: &Item, period: Period, now: Timestamp) -> bool {
    let start_by = item.terms.start_by;
    start_by.is_some_and(|start_by| period.contains(start_by.max(now)))
}

fn with_user(cx: &mut Context, key: &Key, record: &Value) -> Result<Comparison> {
    cx.require(Permission::ChangeSettings.roles())?;
    cx.user_called(key)?;

    let address = Address::keyed(Collection::Users, key.clone());
    let changed = office_with(cx, &address, record.clone())?;
    let to_hand_on = fixed_items(cx, key, |item, _| item.admits(key, &changed).is_err())?;

    let before = snapshot(cx, FORECAST_ITEMS)?;
    let mut warnings = Vec::new();
    for absence in &before.absences {
        let has_ended = absence.period(cx.office).end <= cx.now;
        if absence.substitute.as_ref() == Some(key) && !has_ended && cx.works_with(&absence.user) {
            let name = |user| cx.office.name_of(Collection::Users, user);
            warnings.push(format!(
                "{} is the substitute of {}.",
                name(key),
                name(&absence.user)
            ));
        }
    }

    let after = ForecastInput {
        office: changed,
        ..before.clone()
    };
    // On a day off everyone is away, and the change would seem to make no difference.
    let time = cx.office.time_of_entity(&cx.office.users[key].entities[0]);
    Ok(Comparison {
        user: key.clone(),
        before,
        after,
        takes_effect_at: time.next_opening(cx.now).unwrap_or(cx.now),
        is_immediate: true,
        plan: LeaveEffect::default(),
        to_hand_on,
        warnings,
    })
}

/// Returns the first items on a person's list that the balancer doesn't move, that are
/// `affected`, and that somebody else may do.
fn fixed_items(
    cx: &mut Context,
    user: &Key,
    affected: impl Fn(&Item, &Context) -> bool,
) -> Result<Vec<Id>> {
    let of_user = Filter {
        assignee: Some(user.clone()),
        ..Filter::default()
    };

    let office = cx.office;
    let has_other_taker = |item: &Item| {
        let lane = Lane::of(item, office);
        let mut others = office.users.keys().filter(|other| *other != user);
        others.any(|other| eligible(office, other, &lane, item.slot.as_deref()).is_ok())
    };

    let mut ids = Vec::new();
    for entity in cx.entities {
        let mut after = Rank::FIRST;
        while ids.len() < PAGE_ROWS {
            let items = lists::unfinished(
                &mut cx.tx, cx.org, entity, &of_user, cx.now, after, PAGE_ROWS,
            )?;
            let Some(last) = items.last() else { break };
            after = last.standing.rank;

            let fixed = items.iter().filter(|item| {
                !item.standing.movable && affected(item, cx) && has_other_taker(item)
            });
            ids.extend(fixed.map(|item| item.id));
        }
    }
    ids.truncate(PAGE_ROWS);
    Ok(ids)
}

impl Comparison {
    fn impact(self) -> Impact {
        let Self {
            before,
            after,
            takes_effect_at,
            ..
        } = &self;
        let attendance_before = Attendance::new(&before.office, &before.absences, *takes_effect_at);
        let attendance_after = Attendance::new(&after.office, &after.absences, *takes_effect_at);
        let late_before: HashSet<_> = Forecast::late_ids(before).into_iter().collect();
        let late_after: HashSet<_> = Forecast::late_ids(after).into_iter().collect();

        let mut stranded = AffectedItems::default();
        let mut late = AffectedItems::default();
        for item in &before.items {
            if !before.entities.contains(&item.entity)
                || !before.office.is_interactive(&item.details.kind)
            {
                continue;
            }

            let is_newly_late = late_after.contains(&item.id) && !late_before.contains(&item.id);
            let is_newly_stranded =
                attendance_after.is_stranded(item) && !attendance_before.is_stranded(item);
            if is_newly_stranded && (self.is_immediate || is_newly_late) {
                stranded.add(item);
            } else if is_newly_late {
                late.add(item);
            }
        }

        Impact {
            truncated: before.truncated,
            user: self.user,
            stranded,
            late,
            to_hand_on: self.to_hand_on,
            plan: self.plan,
            warnings: self.warnings,
        }
    }
}
