//! Reading items, one by one or as lists. Every role may read the items of its entities.

use dueline_calendar::Moment;
use dueline_domain::{
    Id, Refusal,
    balancing::{AmountToSign, Lane, Rank, WorkSource},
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

/// Returns the active entity's unfinished item that has this subject.
pub fn get_subject(cx: &mut Context, subject: &Subject) -> Result<ItemView> {
    let item = with_subject(cx, subject, Lock::None)?;
    cx.view(item)
}

pub(super) fn with_subject(cx: &mut Context, subject: &Subject, lock: Lock) -> Result<Item> {
    let item = items::with_subject(&mut cx.tx, cx.org, cx.entity, subject, lock)?;
    item.ok_or_else(|| Refusal::not_found("unfinished item with this subject").into())
}

/// Lists the active entity's unfinished items in rank order. If the filter asks for a finished
/// state, it lists those items instead, the latest first.
pub fn list(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<ItemView>> {
    let filter = &in_local_time(cx, filter)?;
    let page = if filter.state.is_some_and(State::is_finished) {
        finished_page(cx, filter, paging)?
    } else {
        unfinished_page(cx, filter, paging)?
    };
    Ok(page.map(|item| cx.brief(item)))
}

fn unfinished_page(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<Item>> {
    let after = paging.cursor()?.unwrap_or(Rank::FIRST);
    let limit = paging.rows()?;
    let items = lists::unfinished(&mut cx.tx, cx.org, cx.entity, filter, cx.now, after, limit)?;
    Ok(paging.page(items, |item| item.standing.rank)?)
}

fn finished_page(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<Item>> {
    let before = paging.cursor()?.map(|Dated(at, id)| (at, id));
    let limit = paging.rows()?;
    let items = lists::finished(&mut cx.tx, cx.org, cx.entity, filter, cx.now, before, limit)?;
    let page = paging.page(items, |item| {
        Dated(item.finished_at().unwrap_or(item.created_at), item.id)
    })?;
    Ok(page)
}

/// Lists items of any state, from all the entities that the call covers, the newest first.
pub fn search(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<ItemView>> {
    let filter = in_local_time(cx, filter)?;
    let before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);
    let limit = paging.rows()?;
    let items = lists::everywhere(
        &mut cx.tx,
        cx.org,
        cx.entities,
        &filter,
        cx.now,
        before,
        limit,
    )?;

    let page = paging.page(items, |item| item.id)?;
    Ok(page.map(|item| cx.brief(item)))
}

/// Returns a filter whose dates are read in the active entity's time zone.
fn in_local_time(cx: &Context, filter: &Filter) -> Result<Filter, Refusal> {
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    if let (Some(from), Some(until)) = (filter.from, filter.until)
        && until.end(zone) < from.start(zone)
    {
        return Err(Refusal::invalid(
            "until",
            "is before the start of the period",
        ));
    }
    Ok(filter.in_zone(zone))
}

/// The part of the diary to list. A date stands for that whole day.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Span {
    pub from: Option<Moment>,
    pub until: Option<Moment>,
}

impl Span {
    /// Takes `from` and `until` out of a filter of the diary, where they are about when items open.
    /// A filter that names another `date` keeps them.
    pub fn take_from(filter: &mut Filter) -> Self {
        if filter.date.is_some() {
            return Self::default();
        }
        Self {
            from: filter.from.take(),
            until: filter.until.take(),
        }
    }
}

/// Lists the diary: the active entity's scheduled items, in the order in which they open.
pub fn diary(
    cx: &mut Context,
    filter: &Filter,
    span: Span,
    paging: &Paging,
) -> Result<Page<ItemView>> {
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    let from = span.from.map_or(Timestamp::MIN, |from| from.start(zone));
    let until = span.until.map_or(Timestamp::MAX, |until| until.end(zone));
    let after = match paging.cursor()? {
        Some(Dated(opens_at, id)) => (opens_at, id),
        None => (from, Id::BEFORE_FIRST),
    };

    let filter = &filter.in_zone(zone);
    let range = (after, until);
    let limit = paging.rows()?;
    let items = lists::scheduled(&mut cx.tx, cx.org, cx.entity, filter, cx.now, range, limit)?;

    let page = paging.page(items, |item| {
        Dated(item.terms.opens_at.unwrap_or(item.created_at), item.id)
    })?;
    Ok(page.map(|item| cx.brief(item)))
}

/// Lists the caller's worklist in rank order. It has their own items, the waiting ones last. It also
/// has those that they are eligible for and that are assigned to nobody, or to someone for whom they
/// stand in.
pub fn worklist(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<ItemView>> {
    let filter = &in_local_time(cx, filter)?;
    let covered = cx.covered()?;
    let sources = WorkSource::of_worklist(cx.key, cx.user, &covered);
    let after = paging.cursor()?.unwrap_or(Rank::FIRST);
    let ranks = best_ranks(cx, &sources, filter, after, paging.rows()?)?;
    let ranks = paging.page(ranks, |rank| *rank)?;

    let ids = ranks.data.iter().map(Rank::item);
    let items = items::live(&mut cx.tx, cx.org, ids, Lock::None)?;
    let page = Page {
        data: items,
        next: ranks.next,
    };
    Ok(page.map(|item| cx.brief(item)))
}

/// Returns the first `limit` ranks after `after`, among the items in these sources that the caller
/// may take. A rank contains its item's id.
pub(super) fn best_ranks(
    cx: &mut Context,
    sources: &[WorkSource],
    filter: &Filter,
    after: Rank,
    limit: usize,
) -> Result<Vec<Rank>> {
    let search = Search {
        org: cx.org,
        person: cx.key,
        entities: cx.entities,
        admits: &|lane: &Lane| lane.admits(cx.user, cx.office).is_ok(),
        limit_in: &|lane: &Lane| AmountToSign::limit_of(cx.user, lane.action.as_ref(), cx.office),
        filter,
        now: cx.now,
    };
    search.best(&mut cx.tx, sources, after, limit)
}
