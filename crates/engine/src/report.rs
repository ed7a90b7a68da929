//! Reports. They are read from sums by day, so they cost the same however many items there have been.

use std::{collections::BTreeMap, ops::RangeInclusive};

use dueline_calendar::Moment;
use dueline_domain::{
    Key, Refusal,
    limits::BULK_ENTRIES,
    office::Role,
    report::{Figures, Grouping, Results},
};
use dueline_store::{
    report as stored,
    worklist::{archive, items::Lock},
};
use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Result};

const MOST_DAYS: i64 = 366;

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    /// By action, unless given.
    pub by: Option<Grouping>,
    /// The first day. Four weeks before the last, unless given, and at most 366 days.
    pub from: Option<Moment>,
    /// The last day. Today, unless given.
    pub until: Option<Moment>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Report {
    pub by: Grouping,
    pub total: Figures,
    /// The largest first.
    pub groups: Vec<ReportGroup>,
    /// Every day from the first to the last.
    pub days: Vec<ReportDay>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ReportGroup {
    /// Empty for the items that have no action, team or person.
    pub key: Option<Key>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ReportDay {
    pub date: Date,
    #[serde(flatten)]
    pub figures: Figures,
    /// Those that have any figure on this day.
    pub groups: Vec<ReportGroup>,
}

pub fn report(cx: &mut Context, query: ReportQuery) -> Result<Report> {
    cx.require(&[Role::Lead, Role::Admin, Role::Auditor])?;
    let (by, span) = (query.by.unwrap_or_default(), days_of(cx, query)?);
    let dates = span
        .start()
        .series(1.day())
        .take_while(|day| span.contains(day));
    let mut days: BTreeMap<_, BTreeMap<_, Figures>> =
        dates.map(|day| (day, BTreeMap::new())).collect();
    let (mut groups, unarchived) = (BTreeMap::<_, Figures>::new(), unarchived(cx)?);
    for entity in cx.entities {
        // In a zone further west, the last day may not have begun.
        let last = cx
            .office
            .time_of_entity(entity)
            .zone
            .date(cx.now)
            .min(*span.end());
        for (day, key, figures) in sums(cx, &unarchived, entity, by, &span)? {
            *days.entry(day).or_default().entry(key.clone()).or_default() += figures;
            *groups.entry(key).or_default() += Figures {
                backlog: if day == last { figures.backlog } else { 0 },
                ..figures
            };
        }
    }
    let (total, groups) = ranked(groups);
    let day = |(date, groups)| {
        let (figures, groups) = ranked(groups);
        ReportDay {
            date,
            figures,
            groups,
        }
    };
    Ok(Report {
        by,
        total,
        groups,
        days: days.into_iter().map(day).collect(),
    })
}

fn days_of(
    cx: &Context,
    ReportQuery { from, until, .. }: ReportQuery,
) -> Result<RangeInclusive<Date>, Refusal> {
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    let date = |moment: Moment| zone.date(moment.start(zone));
    let last = until.map_or(zone.date(cx.now), date).min(zone.date(cx.now));
    match from.map_or(last - 27.days(), date) {
        first if first > last => Err(Refusal::invalid("from", "is after the last day")),
        first if first + MOST_DAYS.days() <= last => {
            Err(Refusal::invalid("from", "a report covers at most 366 days"))
        }
        first => Ok(first..=last),
    }
}

fn ranked(groups: BTreeMap<Option<Key>, Figures>) -> (Figures, Vec<ReportGroup>) {
    let mut groups: Vec<_> = groups
        .into_iter()
        .map(|(key, figures)| ReportGroup { key, figures })
        .collect();
    groups.retain(|group| group.figures != Figures::default());
    groups.sort_by_key(|group| std::cmp::Reverse((group.figures.done, group.figures.backlog)));
    let mut total = Figures::default();
    groups.iter().for_each(|group| total += group.figures);
    (total, groups)
}

/// What has finished since the manager last ran.
pub(crate) fn unarchived(cx: &mut Context) -> Result<Results> {
    Ok(Results::of_finished(
        &archive::waiting(&mut cx.tx, cx.org, BULK_ENTRIES, Lock::None)?,
        cx.office,
    ))
}

/// A day and a key can come twice.
pub(crate) fn sums(
    cx: &mut Context,
    unarchived: &Results,
    entity: &Key,
    by: Grouping,
    days: &RangeInclusive<Date>,
) -> Result<Vec<(Date, Option<Key>, Figures)>> {
    let recent = unarchived
        .0
        .iter()
        .filter(|(it, _)| it.entity == *entity && it.grouping == by && days.contains(&it.day));
    let recent = recent.map(|(it, figures)| (it.day, it.key.clone(), *figures));
    Ok(recent
        .chain(stored::read(&mut cx.tx, cx.org, entity, by, days)?)
        .collect())
}
