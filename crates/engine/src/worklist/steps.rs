//! The timeline of an order or a contract. Its *steps* are its items, each with how long it was
//! worked on and how long it waited. They have nothing to do with the steps that jobs run.

use dueline_domain::{
    Refusal,
    balancing::Rank,
    limits::PAGE_ROWS,
    worklist::{Contract, Filter, Item},
};
use dueline_store::worklist::lists;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::ItemView;
use crate::{Context, Result};

/// The items of an order or a contract, with their totals.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Steps {
    pub state: Progress,
    /// When the last item finished, once all have.
    pub finished_at: Option<Timestamp>,
    /// The sum over all the steps, as are the three times that follow.
    pub worked_seconds: i64,
    pub waiting_seconds: i64,
    pub office_waiting_seconds: i64,
    /// The part of `office_waiting_seconds` in which an item waited for someone outside the office.
    pub waited_for_others_seconds: i64,
    /// The items, in the order in which they opened or will open.
    pub steps: Vec<Step>,
    /// Whether items were left out. At most 1,000 unfinished ones are listed, and the latest 1,000
    /// finished ones.
    pub truncated: bool,
}

/// Whether an order or a contract still has work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    Open,
    /// It has items, and all are finished.
    Finished,
}

/// An item of an order or a contract, with how long it waited.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = OrderStep)]
pub struct Step {
    #[serde(flatten)]
    pub item: ItemView,
    /// When the item was created or, if that is later, when it opens.
    pub opened_at: Timestamp,
    /// The time from `opened_at` until the item finished, or until now, in which nobody held it.
    pub waiting_seconds: i64,
    /// The same time, counting only the entity's opening hours.
    pub office_waiting_seconds: i64,
}

/// Returns the active entity's items of a contract: finished, open and scheduled.
pub fn contract(cx: &mut Context, contract: &Contract) -> Result<Steps> {
    let filter = Filter {
        contract: Some(contract.id.clone()),
        contract_type: Some(contract.r#type.clone()),
        ..Filter::default()
    };
    let steps = steps(cx, &filter)?;
    if steps.steps.is_empty() {
        return Err(Refusal::not_found("item of such a contract").into());
    }
    Ok(steps)
}

/// Returns the timeline of the active entity's items that meet a filter.
pub(super) fn steps(cx: &mut Context, filter: &Filter) -> Result<Steps> {
    // One more item than is shown tells whether any are left out.
    let limit = PAGE_ROWS + 1;
    let mut unfinished = lists::unfinished(
        &mut cx.tx,
        cx.org,
        cx.entity,
        filter,
        cx.now,
        Rank::FIRST,
        limit,
    )?;
    let mut finished = lists::finished(&mut cx.tx, cx.org, cx.entity, filter, cx.now, None, limit)?;
    let truncated = unfinished.len() > PAGE_ROWS || finished.len() > PAGE_ROWS;
    unfinished.truncate(PAGE_ROWS);
    finished.truncate(PAGE_ROWS);

    // The finished items come with the latest first.
    let finished_at = if unfinished.is_empty() {
        finished.first().and_then(Item::finished_at)
    } else {
        None
    };

    let items = finished.into_iter().chain(unfinished);
    let mut steps: Vec<_> = items.map(|item| step_of(cx, item)).collect();
    steps.sort_by_key(|step| (step.opened_at, step.item.id));

    Ok(Steps {
        state: if finished_at.is_some() {
            Progress::Finished
        } else {
            Progress::Open
        },
        finished_at,
        worked_seconds: steps.iter().map(|step| step.item.worked_seconds).sum(),
        waiting_seconds: steps.iter().map(|step| step.waiting_seconds).sum(),
        office_waiting_seconds: steps.iter().map(|step| step.office_waiting_seconds).sum(),
        waited_for_others_seconds: steps
            .iter()
            .map(|step| step.item.waited_for_others_seconds)
            .sum(),
        steps,
        truncated,
    })
}

fn step_of(cx: &Context, item: Item) -> Step {
    let opened_at = match item.terms.opens_at {
        Some(opens_at) => opens_at.max(item.created_at),
        None => item.created_at,
    };
    let end = item.finished_at().unwrap_or(cx.now);

    let worked = item.worked_until(cx.now);
    let elapsed = end.duration_since(opened_at);
    let elapsed_in_office = cx
        .office
        .time_of_entity(&item.entity)
        .between(opened_at, end);
    Step {
        item: cx.brief(item),
        opened_at,
        waiting_seconds: (elapsed.as_secs() - worked).max(0),
        office_waiting_seconds: (elapsed_in_office.as_secs() - worked).max(0),
    }
}
