//! Reading items. Every role may read those of its entities.

use std::{fmt, str::FromStr};

use dueline_domain::{
    Id, Refusal,
    balancing::{Lane, Rank, Shelf},
    worklist::{Filter, Item, State, Subject},
};
use dueline_store::access::accounts;
use dueline_store::worklist::{
    items::{self, Lock},
    lists,
    shelves::Search,
};
use jiff::Timestamp;

use super::ItemView;
use crate::{Context, Page, Paging, Result};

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
        let before = paging.cursor()?.map(|Ending(at, id)| (at, id));
        let rows = lists::finished(&mut cx.tx, cx.org, cx.entity, filter, cx.now, before, paging.rows()?)?;
        paging.page(rows, |item| Ending(item.finish.as_ref().map_or(item.created_at, |finish| finish.at), item.id))?
    } else {
        let after = paging.cursor()?.unwrap_or(Rank::FIRST);
        let rows = lists::unfinished(&mut cx.tx, cx.org, cx.entity, filter, cx.now, after, paging.rows()?)?;
        paging.page(rows, |item| item.standing.rank)?
    };
    Ok(page.map(|item| cx.brief(item)))
}

/// The caller's own items, and those with nobody that they are eligible for, in rank order.
pub fn worklist(cx: &mut Context, filter: &Filter, paging: &Paging) -> Result<Page<ItemView>> {
    let shelves = Shelf::of_worklist(cx.key, cx.user);
    let ranks = best(cx, &shelves, filter, paging.cursor()?.unwrap_or(Rank::FIRST), paging.rows()?)?;
    let Page { data: ranks, next } = paging.page(ranks, |rank| *rank)?;
    let data = items::live(&mut cx.tx, cx.org, ranks.iter().map(Rank::item), Lock::None)?;
    Ok(Page { data, next }.map(|item| cx.brief(item)))
}

/// The filter that the caller's list opens with.
pub fn default_filter(cx: &mut Context) -> Result<Filter> {
    Ok(accounts::default_filter(&mut cx.tx, cx.key)?.unwrap_or_default())
}

pub fn set_default_filter(cx: &mut Context, filter: &Filter) -> Result<()> {
    cx.require_in_person()?;
    accounts::set_default_filter(&mut cx.tx, cx.key, filter)
}

pub(super) fn best(
    cx: &mut Context,
    shelves: &[Shelf],
    filter: &Filter,
    after: Rank,
    limit: usize,
) -> Result<Vec<Rank>> {
    let admits = |lane: &Lane| lane.admits(cx.user).is_ok();
    Search { org: cx.org, entities: cx.entities, admits: &admits, filter, now: cx.now }
        .best(&mut cx.tx, shelves, after, limit)
}

/// The cursor of a list of finished items.
struct Ending(Timestamp, Id);

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.0.as_millisecond(), self.1)
    }
}

impl FromStr for Ending {
    type Err = Box<dyn std::error::Error>;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (at, id) = text.split_once('_').ok_or("it has one part")?;
        Ok(Self(Timestamp::from_millisecond(at.parse()?)?, id.parse()?))
    }
}
