//! Lists the items behind one figure of a report.
//!
//! The database narrows the items down as far as a filter can. Each is then counted in memory, by
//! the same function that made the report's sums, so that the list and the figure agree.

use std::ops::RangeInclusive;

use dueline_calendar::Moment;
use dueline_domain::{
    Id,
    limits::PAGE_ROWS,
    report::{Dimensions, Figures, Grouping, NO_KEY, Results},
    worklist::{DateField, Filter, Item, State},
};
use dueline_store::worklist::lists;
use jiff::{ToSpan, civil::Date};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{Deadline, ReportQuery, period_of};
use crate::{Context, Page, Paging, Permission, Result, worklist::ItemView};

/// How many batches of items are looked through for one page. If they don't fill it, the page is
/// short, and its `next` goes on from there.
const MAX_BATCHES: usize = 50;

/// A figure of a report that counts items.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Figure {
    #[default]
    Done,
    Late,
    Cancelled,
    /// The signatures with which work was returned for correction.
    Returned,
    /// The done items that had to wait.
    Waited,
    /// The items that are open now, whatever days the report covers.
    Backlog,
}

/// Names one figure of a report. `by`, `from`, `until` and `deadline` are as for the report.
#[derive(Debug, Clone, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FigureQuery {
    /// The default is `done`.
    #[param(inline)]
    #[serde(default)]
    pub figure: Figure,
    pub by: Option<Grouping>,
    /// The group's key, or `-` for the group that has none. Without it, the figure is the total.
    pub key: Option<String>,
    pub from: Option<Moment>,
    pub until: Option<Moment>,
    #[param(inline)]
    pub deadline: Option<Deadline>,
}

/// Lists the items that a figure counts, the newest first. Those that retention has deleted are
/// missing, and a person counts for the team that they are in now.
pub fn items_behind(
    cx: &mut Context,
    query: &FigureQuery,
    paging: &Paging,
) -> Result<Page<ItemView>> {
    cx.require(Permission::Oversee.roles())?;
    let days = period_of(cx, query.report())?;
    let filter = query.filter(&days);
    let wanted = paging.rows()?;
    let read_batch = if query.figure == Figure::Backlog {
        lists::unfinished_everywhere
    } else {
        lists::everywhere
    };

    let mut found = Vec::new();
    let mut position = Some(paging.cursor()?.unwrap_or(Id::AFTER_LAST));
    for _ in 0..MAX_BATCHES {
        let Some(before) = position.filter(|_| found.len() < wanted) else {
            break;
        };
        let batch = read_batch(
            &mut cx.tx,
            cx.org,
            cx.entities,
            &filter,
            cx.now,
            before,
            PAGE_ROWS,
        )?;
        position = batch.get(PAGE_ROWS - 1).map(|last| last.id);
        found.extend(
            batch
                .into_iter()
                .filter(|item| query.counts(cx, item, &days)),
        );
    }

    let mut page = paging.page(found, |item| item.id)?;
    if page.next.is_none() {
        page.next = position.map(|id| id.to_string());
    }
    Ok(page.map(|item| cx.brief(item)))
}

impl FigureQuery {
    fn report(&self) -> ReportQuery {
        ReportQuery {
            by: self.by,
            from: self.from,
            until: self.until,
            deadline: self.deadline,
        }
    }

    /// Returns a filter that all the figure's items meet, and as few others as possible.
    fn filter(&self, days: &RangeInclusive<Date>) -> Filter {
        let mut filter = Filter::default();
        if let Some(key) = self.key.as_ref().filter(|key| *key != NO_KEY) {
            match self.by.unwrap_or_default() {
                Grouping::Action => filter.action = key.parse().ok(),
                Grouping::Customer => filter.customer = Some(key.clone()),
                Grouping::User if self.figure == Figure::Backlog => {
                    filter.assignee = key.parse().ok()
                }
                Grouping::Sla | Grouping::Team | Grouping::User => {}
            }
        }

        filter.state = match self.figure {
            Figure::Backlog => return filter,
            Figure::Cancelled => Some(State::Cancelled),
            Figure::Done | Figure::Late | Figure::Returned | Figure::Waited => Some(State::Done),
        };

        // A filter's dates are in UTC, and a day more at each end covers every entity's zone.
        filter.date = Some(DateField::Finished);
        filter.from = Some(Moment::Date(days.start().saturating_sub(1.day())));
        filter.until = Some(Moment::Date(days.end().saturating_add(1.day())));
        filter
    }

    /// Returns whether an item adds to the figure.
    fn counts(&self, cx: &Context, item: &Item, days: &RangeInclusive<Date>) -> bool {
        let mut results = Results::of_finished(std::slice::from_ref(item), cx.office);
        if item.place().is_some() || item.phase().is_waiting() {
            let figures = Figures::of_open_item(item.details.received_at, cx.now);
            results.count(Dimensions::of(item), cx.now, figures, cx.office);
        }

        results.0.iter().any(|(group, figures)| {
            let key = group.key.as_deref().unwrap_or(NO_KEY);
            group.grouping == self.by.unwrap_or_default()
                && self.key.as_ref().is_none_or(|wanted| wanted == key)
                && (self.figure == Figure::Backlog || days.contains(&group.day))
                && self.value_in(figures) > 0
        })
    }

    fn value_in(&self, figures: &Figures) -> i64 {
        match self.figure {
            Figure::Done => figures.done,
            Figure::Late if self.deadline == Some(Deadline::Original) => figures.originally_late,
            Figure::Late => figures.late,
            Figure::Cancelled => figures.cancelled,
            Figure::Returned => figures.returned,
            Figure::Waited => figures.waited_for_others,
            Figure::Backlog => figures.backlog,
        }
    }
}
