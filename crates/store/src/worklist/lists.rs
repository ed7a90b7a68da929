//! An entity's items, filtered.

use std::cmp::Reverse;

use dueline_domain::{
    Id, Key,
    balancing::Rank,
    worklist::{Filter, Item, Urgency, kinds},
};
use jiff::Timestamp;

use super::{
    row::{self, COLUMNS},
    words,
};
use crate::{Result, Tx, sql::Conditions};

/// Unfinished items in rank order.
pub fn unfinished(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    filter: &Filter,
    now: Timestamp,
    after: Rank,
    limit: usize,
) -> Result<Vec<Item>> {
    let narrow = filter.assignee.is_some() || filter.contract.is_some() || filter.order.is_some();
    let mut only = of_entity(org, entity, filter, now, narrow);
    only.and("finished_at IS NULL").with("rank > ?", &after);
    let items = first(tx, org, "items", filter, &only, "rank", limit)?;
    Ok(in_order(items, limit, |item| item.standing.rank))
}

/// Finished items, archived or not, the latest first. `before` is the end and the id of the last one seen.
pub fn finished(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    filter: &Filter,
    now: Timestamp,
    before: Option<(Timestamp, Id)>,
    limit: usize,
) -> Result<Vec<Item>> {
    let mut only = of_entity(
        org,
        entity,
        filter,
        now,
        filter.contract.is_some() || filter.order.is_some(),
    );
    if let Some(before) = before {
        only.pair("(finished_at, id) < ?", before);
    }
    only.and("finished_at IS NOT NULL");
    let mut items = Vec::new();
    for table in ["items", "finished_items"] {
        items.extend(first(
            tx,
            org,
            table,
            filter,
            &only,
            "finished_at DESC, id DESC",
            limit,
        )?);
    }
    Ok(in_order(items, limit, |item| {
        Reverse((item.finish.as_ref().map(|finish| finish.at), item.id))
    }))
}

/// Scheduled items in the order in which they open. `after` is the opening and the id of the last one seen.
pub fn scheduled(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    filter: &Filter,
    now: Timestamp,
    (after, until): ((Timestamp, Id), Timestamp),
    limit: usize,
) -> Result<Vec<Item>> {
    let mut only = of_entity(
        org,
        entity,
        filter,
        now,
        filter.contract.is_some() || filter.order.is_some(),
    );
    only.and("state = 'scheduled'")
        .pair("(opens_at, id) > ?", after)
        .with("opens_at < ?", until);
    let items = first(tx, org, "items", filter, &only, "opens_at, id", limit)?;
    Ok(in_order(items, limit, |item| {
        (item.terms.opens_at, item.id)
    }))
}

fn in_order<K: Ord>(mut items: Vec<Item>, limit: usize, key: impl FnMut(&Item) -> K) -> Vec<Item> {
    items.sort_by_key(key);
    items.truncate(limit);
    items
}

/// At least the first `limit` in an order, though not in that order.
fn first(
    tx: &mut Tx,
    org: Id,
    table: &str,
    filter: &Filter,
    only: &Conditions,
    order: &str,
    limit: usize,
) -> Result<Vec<Item>> {
    if let Some(items) = words::find(tx, org, table, filter, only)? {
        return Ok(items);
    }
    let mut only = only.clone();
    let limit = only.param(limit);
    tx.query(
        &format!(
            "SELECT {COLUMNS} FROM {table} WHERE {} ORDER BY {order} LIMIT {limit}",
            only.sql
        ),
        &only.params,
        row::read,
    )
}

/// A `narrow` filter has an index of its own. Hiding `org` then keeps the planner from walking the whole entity in order.
fn of_entity<'a>(
    org: Id,
    entity: &'a Key,
    filter: &'a Filter,
    now: Timestamp,
    narrow: bool,
) -> Conditions<'a> {
    let mut only = conditions(filter, now);
    only.with(if narrow { "org + 0 = ?" } else { "org = ?" }, org)
        .with("entity = ?", entity);
    only
}

pub(super) fn conditions(filter: &Filter, now: Timestamp) -> Conditions<'_> {
    let mut only = Conditions::new("true");
    only.given("state = ?", filter.state)
        .given("action = ?", filter.action.as_ref())
        .given("assignee = ?", filter.assignee.as_ref())
        .given(
            "(coalesce(assignee, assigned_team) IS NULL) = ?",
            filter.unassigned,
        )
        .given("? IN (team, assigned_team)", filter.team.as_ref())
        .given("contract_id = ?", filter.contract.as_ref())
        .given("contract_type = ?", filter.contract_type.as_ref())
        .given("order_id = ?", filter.order.as_ref());
    match &filter.kind {
        Some(kind) if *kind == kinds::PAUSED => only.and("paused"),
        kind => only.given("kind = ?", kind.as_ref()),
    };
    if let Some(urgency) = filter.urgency {
        let colour = match urgency {
            Urgency::Red => "due_at < coalesce(finished_at, ?)",
            Urgency::Yellow => {
                "start_by < coalesce(finished_at, ?) AND due_at >= coalesce(finished_at, ?)"
            }
            Urgency::Green => "(start_by IS NULL OR start_by >= coalesce(finished_at, ?))",
        };
        only.with(colour, now);
    }
    words::require(&mut only, filter);
    only
}
