//! Reports on finished work and on the backlog.
//!
//! A report reads the stored daily sums, so it costs the same however many items there have been.
//! The balancer adds an item to those sums when it archives it. Items that have finished since then
//! are summed up on the spot.

mod items;

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive};

use dueline_calendar::Moment;
use dueline_domain::{
    Key, Refusal,
    limits::BULK_ENTRIES,
    report::{Figures, Grouping, Results},
};
use dueline_store::{
    report as stored,
    worklist::{archive, items::Lock},
};
use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use self::items::{Figure, FigureQuery, items_behind};
use crate::{Context, Permission, Result};

const DEFAULT_DAYS: i64 = 28;
const MAX_DAYS: i64 = 366;

/// The days that a report covers, and what it is grouped by.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    /// What the items are grouped by. The default is `action`.
    pub by: Option<Grouping>,
    /// The first day. A report covers four weeks by default, and at most 366 days.
    pub from: Option<Moment>,
    /// The last day. The default is today.
    pub until: Option<Moment>,
    /// Which deadline `late` counts against, where a lead has moved one. The default is `moved`.
    #[param(inline)]
    pub deadline: Option<Deadline>,
}

/// One of the two deadlines that an item has after a lead has moved it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Deadline {
    Moved,
    Original,
}

/// The figures of the caller's entities over some days.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Report {
    pub by: Grouping,
    pub total: Figures,
    /// The sums of each group over all the days, the group with the most done items first.
    pub groups: Vec<ReportGroup>,
    /// Every day from the first to the last.
    pub days: Vec<ReportDay>,
}

/// The figures of one action, service class, team, person or customer.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ReportGroup {
    /// Empty for the items that have no action, team, person or customer. A customer is as the
    /// items name it, which can be any text.
    pub key: Option<Key>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// The figures of one day.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ReportDay {
    pub date: Date,
    #[serde(flatten)]
    pub figures: Figures,
    /// The groups that have any figure on this day.
    pub groups: Vec<ReportGroup>,
}

/// The sums of each group, by its key.
type GroupSums = BTreeMap<Option<Key>, Figures>;

/// Returns a report on the entities that the call covers. It is for leads, admins and auditors.
pub fn report(cx: &mut Context, query: ReportQuery) -> Result<Report> {
    cx.require(Permission::Oversee.roles())?;
    let by = query.by.unwrap_or_default();
    let period = period_of(cx, query)?;

    let mut overall = GroupSums::new();
    let mut daily = empty_days(&period);

    let unarchived = unarchived(cx)?;
    for entity in cx.entities {
        // In a zone further west, the period's last day may not have begun.
        let today = cx.office.time_of_entity(entity).zone.date(cx.now);
        let last_day = today.min(*period.end());

        for (day, key, mut figures) in sums(cx, &unarchived, entity, by, &period)? {
            if query.deadline == Some(Deadline::Original) {
                figures.late = figures.originally_late;
            }
            let sums_of_day = daily.entry(day).or_default();
            *sums_of_day.entry(key.clone()).or_default() += figures;

            // Backlogs don't add up over days. That of the period is that of its last day.
            if day != last_day {
                figures = figures.without_backlog();
            }
            *overall.entry(key).or_default() += figures;
        }
    }

    let mut days = Vec::new();
    for (date, sums) in daily {
        let groups = sorted_groups(sums);
        days.push(ReportDay {
            date,
            figures: total_of(&groups),
            groups,
        });
    }
    let groups = sorted_groups(overall);
    Ok(Report {
        by,
        total: total_of(&groups),
        groups,
        days,
    })
}

/// Returns the days that a query asks for, in the active entity's zone. They end today at the
/// latest.
fn period_of(cx: &Context, query: ReportQuery) -> Result<RangeInclusive<Date>, Refusal> {
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    let today = zone.date(cx.now);

    let last = match query.until {
        Some(until) => zone.date(until.start(zone)).min(today),
        None => today,
    };
    let first = match query.from {
        Some(from) => zone.date(from.start(zone)),
        None => last - (DEFAULT_DAYS - 1).days(),
    };

    if first > last {
        return Err(Refusal::invalid("from", "is after the last day"));
    }
    if first + MAX_DAYS.days() <= last {
        return Err(Refusal::invalid("from", "a report covers at most 366 days"));
    }
    Ok(first..=last)
}

/// Returns an entry without groups for each day, so that a report also lists the days without work.
fn empty_days(period: &RangeInclusive<Date>) -> BTreeMap<Date, GroupSums> {
    let days = period.start().series(1.day());
    days.take_while(|day| period.contains(day))
        .map(|day| (day, GroupSums::new()))
        .collect()
}

/// Returns the groups that have any figure: first those with the most done items, and among equals
/// those with the largest backlog.
fn sorted_groups(sums: GroupSums) -> Vec<ReportGroup> {
    let mut groups: Vec<ReportGroup> = sums
        .into_iter()
        .filter(|(_, figures)| *figures != Figures::default())
        .map(|(key, figures)| ReportGroup { key, figures })
        .collect();
    groups.sort_by_key(|group| Reverse((group.figures.done, group.figures.backlog)));
    groups
}

fn total_of(groups: &[ReportGroup]) -> Figures {
    let mut total = Figures::default();
    for group in groups {
        total += group.figures;
    }
    total
}

/// Sums up the items that have finished since the balancer last archived, up to 10,000 of them.
pub(crate) fn unarchived(cx: &mut Context) -> Result<Results> {
    let items = archive::waiting(&mut cx.tx, cx.org, BULK_ENTRIES, Lock::None)?;
    Ok(Results::of_finished(&items, cx.office))
}

/// Returns an entity's sums for some days, each as the day, the group's key and its figures.
///
/// The same day and key can come twice, once from `unarchived` and once from the stored sums, and
/// the caller must add them up.
pub(crate) fn sums(
    cx: &mut Context,
    unarchived: &Results,
    entity: &Key,
    by: Grouping,
    days: &RangeInclusive<Date>,
) -> Result<Vec<(Date, Option<Key>, Figures)>> {
    let mut sums = Vec::new();
    for (group, figures) in &unarchived.0 {
        if group.entity == *entity && group.grouping == by && days.contains(&group.day) {
            sums.push((group.day, group.key.clone(), *figures));
        }
    }

    sums.extend(stored::read(&mut cx.tx, cx.org, entity, by, days)?);
    Ok(sums)
}
