//! Reading items. Every role may read those of its entities.

use dueline_calendar::Moment;
use dueline_domain::{
    Id, Refusal,
    balancing::{Lane, Rank, WorkSource},
    worklist::{Filter, Item, State, Subject},
};
use dueline_store::worklist::{
    items::{self, Lock},
    lists,
    sources::Search,
};
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::ItemView;
use crate::{Context, Page, Paging, Result, runtime::page::Dated};

pub fn get(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = cx.item(id, Lock::None)?;
    cx.view(item)
}

pub fn get_subject(cx: &mut Context, subject: &Subject) -> Result<ItemView> {
    let item = with_subject(cx, subject, Lock::None)?;
    cx.view(item)
}

pub(super) fn with_subject(cx: &mut Context, subject: &Subject, lock: Lock) -> Result<Item> {
    let item = items::with_subject(&mut cx.tx, cx.org, cx.entity, subject, lock)?;
    Ok(item.ok_or_else(|| Refusal::not_found("unfinished item with this subject"))?)
}

/// The active entity's unfinished items in rank order, or, where the filter asks for finished ones, the latest first.
pub fn list(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<ItemView>> {
    let page = if matches!(filter.state, Some(State::Done | State::Cancelled)) {
        let before = paging.cursor()?.map(|Dated(at, id)| (at, id));
        let rows = lists::finished(
            &mut cx.tx,
            cx.org,
            cx.entity,
            filter,
            cx.now,
            before,
            paging.rows()?,
        )?;
        paging.page(rows, |item| {
            Dated(
                item.finish
                    .as_ref()
                    .map_or(item.created_at, |finish| finish.at),
                item.id,
            )
        })?
    } else {
        let after = paging.cursor()?.unwrap_or(Rank::FIRST);
        let rows = lists::unfinished(
            &mut cx.tx,
            cx.org,
            cx.entity,
            filter,
            cx.now,
            after,
            paging.rows()?,
        )?;
        paging.page(rows, |item| item.standing.rank)?
    };
    Ok(page.map(|item| cx.brief(item)))
}

/// Which days of the diary are wanted. A date counts whole.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Span {
    pub from: Option<Moment>,
    pub until: Option<Moment>,
}

/// The active entity's scheduled items, in the order in which they open.
pub fn diary(
    cx: &mut Context,
    filter: &Filter,
    span: Span,
    paging: &Paging,
) -> Result<Page<ItemView>> {
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    let start = Dated(
        span.from.map_or(Timestamp::MIN, |from| from.start(zone)),
        Id(0),
    );
    let (Dated(at, id), until) = (
        paging.cursor()?.unwrap_or(start),
        span.until.map_or(Timestamp::MAX, |until| until.end(zone)),
    );
    let rows = lists::scheduled(
        &mut cx.tx,
        cx.org,
        cx.entity,
        filter,
        cx.now,
        ((at, id), until),
        paging.rows()?,
    )?;
    Ok(paging
        .page(rows, |item| {
            Dated(item.terms.opens_at.unwrap_or(item.created_at), item.id)
        })?
        .map(|item| cx.brief(item)))
}

/// The caller's own items, and those that they are eligible for and that are assigned to nobody or to someone for
/// whom they stand in, in rank order.
pub fn worklist(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<ItemView>> {
    let sources = WorkSource::of_worklist(cx.key, cx.user, &cx.covered()?);
    let ranks = best(
        cx,
        &sources,
        filter,
        paging.cursor()?.unwrap_or(Rank::FIRST),
        paging.rows()?,
    )?;
    let Page { data: ranks, next } = paging.page(ranks, |rank| *rank)?;
    let data = items::live(&mut cx.tx, cx.org, ranks.iter().map(Rank::item), Lock::None)?;
    Ok(Page { data, next }.map(|item| cx.brief(item)))
}

pub(super) fn best(
    cx: &mut Context,
    sources: &[WorkSource],
    filter: &Filter,
    after: Rank,
    limit: usize,
) -> Result<Vec<Rank>> {
    let admits = |lane: &Lane| lane.admits(cx.user, cx.office).is_ok();
    Search {
        org: cx.org,
        person: cx.key,
        entities: cx.entities,
        admits: &admits,
        filter,
        now: cx.now,
    }
    .best(&mut cx.tx, sources, after, limit)
}
