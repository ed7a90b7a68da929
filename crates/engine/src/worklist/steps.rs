//! The items of an order or a contract, with the time that each was worked on and waited.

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

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Steps {
    pub state: Progress,
    pub finished_at: Option<Timestamp>,
    /// The sums of those of the steps.
    pub worked_seconds: i64,
    pub waiting_seconds: i64,
    pub office_waiting_seconds: i64,
    /// In the order in which they opened, or will.
    pub steps: Vec<Step>,
    /// Whether some are left out: past 1,000 unfinished items, and past the latest 1,000 finished ones.
    pub truncated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    Open,
    /// It has items, and all are finished.
    Finished,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = OrderStep)]
pub struct Step {
    #[serde(flatten)]
    pub item: ItemView,
    /// When it was created or, if that is later, opens.
    pub opened_at: Timestamp,
    /// The time from then until its end, or now, in which nobody had it in hand.
    pub waiting_seconds: i64,
    /// The same, in the entity's hours.
    pub office_waiting_seconds: i64,
}

/// The active entity's items of a contract: past, open and scheduled.
pub fn contract(cx: &mut Context, Contract { r#type, id }: &Contract) -> Result<Steps> {
    let filter = Filter {
        contract: Some(id.clone()),
        contract_type: Some(r#type.clone()),
        ..Filter::default()
    };
    let steps = steps(cx, &filter)?;
    if steps.steps.is_empty() {
        Err(Refusal::not_found("item of such a contract").into())
    } else {
        Ok(steps)
    }
}

pub(super) fn steps(cx: &mut Context, filter: &Filter) -> Result<Steps> {
    let mut open = lists::unfinished(
        &mut cx.tx,
        cx.org,
        cx.entity,
        filter,
        cx.now,
        Rank::FIRST,
        PAGE_ROWS + 1,
    )?;
    let mut past = lists::finished(
        &mut cx.tx,
        cx.org,
        cx.entity,
        filter,
        cx.now,
        None,
        PAGE_ROWS + 1,
    )?;
    let truncated = open.len().max(past.len()) > PAGE_ROWS;
    open.truncate(PAGE_ROWS);
    past.truncate(PAGE_ROWS);
    let finished_at = past
        .first()
        .and_then(|last| Some(last.finish.as_ref()?.at))
        .filter(|_| open.is_empty());
    let mut steps: Vec<_> = past
        .into_iter()
        .chain(open)
        .map(|item| step(cx, item))
        .collect();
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
        steps,
        truncated,
    })
}

fn step(cx: &Context, item: Item) -> Step {
    let opened_at = item
        .terms
        .opens_at
        .map_or(item.created_at, |opens_at| opens_at.max(item.created_at));
    let item = cx.brief(item);
    let end = item.finished_at.unwrap_or(cx.now);
    let less_work = |span: jiff::SignedDuration| (span.as_secs() - item.worked_seconds).max(0);
    let waiting_seconds = less_work(end.duration_since(opened_at));
    let office_waiting_seconds = less_work(
        cx.office
            .time_of_entity(&item.entity)
            .between(opened_at, end),
    );
    Step {
        item,
        opened_at,
        waiting_seconds,
        office_waiting_seconds,
    }
}
