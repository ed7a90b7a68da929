//! The filtered lists of items: an entity's unfinished, finished and scheduled ones, and all of
//! several entities. Each is read a page at a time, from a cursor.

use std::cmp::Reverse;

use dueline_calendar::Zone;
use dueline_domain::{
    Id, Key,
    balancing::Rank,
    worklist::{DateField, Filter, Item, State, Urgency, kinds},
};
use jiff::Timestamp;

use super::{row, text_search};
use crate::{Result, Tx, sql::Conditions};

/// Returns unfinished items in rank order, starting after the rank `after`.
pub fn unfinished(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    filter: &Filter,
    now: Timestamp,
    after: Rank,
    limit: usize,
) -> Result<Vec<Item>> {
    let has_own_index = filter.assignee.is_some() || names_contract_or_order(filter);
    let mut conditions = conditions_in_entity(org, entity, filter, now, has_own_index);
    conditions.and("finished_at IS NULL");
    let after = start_of_ranks(filter, after);
    conditions.with("rank > ?", &after);
    conditions.with("rank < ?", end_of_ranks(filter));

    let mut items = candidates(tx, org, "items", filter, &conditions, "rank", limit)?;
    items.sort_by_key(|item| item.standing.rank);
    items.truncate(limit);
    Ok(items)
}

/// Returns finished items, archived or not, the latest first. `before` is the `finished_at` and the
/// id of the last item of the previous page.
pub fn finished(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    filter: &Filter,
    now: Timestamp,
    before: Option<(Timestamp, Id)>,
    limit: usize,
) -> Result<Vec<Item>> {
    let has_own_index = names_contract_or_order(filter);
    let mut conditions = conditions_in_entity(org, entity, filter, now, has_own_index);
    if let Some(before) = before {
        conditions.pair("(finished_at, id) < ?", before);
    }
    conditions.and("finished_at IS NOT NULL");

    let order = "finished_at DESC, id DESC";
    let mut items = Vec::new();
    for table in ["items", "finished_items"] {
        items.extend(candidates(
            tx,
            org,
            table,
            filter,
            &conditions,
            order,
            limit,
        )?);
    }
    items.sort_by_key(|item| Reverse((item.finished_at(), item.id)));
    items.truncate(limit);
    Ok(items)
}

/// Returns scheduled items that open before `until`, in the order in which they open. `after` is
/// the `opens_at` and the id of the last item of the previous page.
pub fn scheduled(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    filter: &Filter,
    now: Timestamp,
    (after, until): ((Timestamp, Id), Timestamp),
    limit: usize,
) -> Result<Vec<Item>> {
    let has_own_index = names_contract_or_order(filter);
    let mut conditions = conditions_in_entity(org, entity, filter, now, has_own_index);
    conditions.and("state = 'scheduled'");
    conditions.pair("(opens_at, id) > ?", after);
    conditions.with("opens_at < ?", until);

    let mut items = candidates(tx, org, "items", filter, &conditions, "opens_at, id", limit)?;
    items.sort_by_key(|item| (item.terms.opens_at, item.id));
    items.truncate(limit);
    Ok(items)
}

/// Returns items of any state from several entities, the newest first. `before` is the id of the
/// last item of the previous page.
pub fn everywhere(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    filter: &Filter,
    now: Timestamp,
    before: Id,
    limit: usize,
) -> Result<Vec<Item>> {
    let conditions = conditions_everywhere(org, entities, filter, now, before);

    // A filter that no finished item can meet would walk the whole archive in vain.
    let mut tables = vec!["items"];
    if filter.waiting != Some(true) && filter.state.is_none_or(State::is_finished) {
        tables.push("finished_items");
    }

    let mut items = Vec::new();
    for table in tables {
        let found = candidates(tx, org, table, filter, &conditions, "id DESC", limit)?;
        items.extend(found);
    }
    items.sort_by_key(|item| Reverse(item.id));
    items.truncate(limit);
    Ok(items)
}

/// Does what [`everywhere`] does, for the unfinished items alone.
pub fn unfinished_everywhere(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    filter: &Filter,
    now: Timestamp,
    before: Id,
    limit: usize,
) -> Result<Vec<Item>> {
    let mut conditions = conditions_everywhere(org, entities, filter, now, before);
    conditions.and("finished_at IS NULL");

    let mut items = candidates(tx, org, "items", filter, &conditions, "id DESC", limit)?;
    items.sort_by_key(|item| Reverse(item.id));
    items.truncate(limit);
    Ok(items)
}

fn conditions_everywhere<'a>(
    org: Id,
    entities: &'a [Key],
    filter: &'a Filter,
    now: Timestamp,
    before: Id,
) -> Conditions<'a> {
    let mut conditions = conditions(org, filter, now);
    conditions
        .with("org + 0 = ?", org)
        .among("entity IN (?)", entities)
        .with("id < ?", before);
    conditions
}

/// Returns the rank after which a list in rank order starts. Waiting items rank last, so a list of
/// those goes straight to them.
pub(super) fn start_of_ranks(filter: &Filter, after: Rank) -> Rank {
    if filter.waiting == Some(true) {
        after.max(Rank::BEFORE_WAITING)
    } else {
        after
    }
}

/// Returns the rank before which a list in rank order ends.
pub(super) fn end_of_ranks(filter: &Filter) -> &'static Rank {
    if filter.waiting == Some(false) {
        &Rank::BEFORE_WAITING
    } else {
        &Rank::LAST
    }
}

/// Returns items that meet the conditions, among which are the first `limit` in `order`. The
/// caller must sort and truncate them, because a search by a rare word returns all its matches,
/// unsorted.
fn candidates(
    tx: &mut Tx,
    org: Id,
    table: &str,
    filter: &Filter,
    conditions: &Conditions,
    order: &str,
    limit: usize,
) -> Result<Vec<Item>> {
    if let Some(items) = text_search::find(tx, org, table, filter, conditions)? {
        return Ok(items);
    }

    let mut conditions = conditions.clone();
    let limit = conditions.param(limit);
    let sql = format!(
        "{} FROM {table} WHERE {} ORDER BY {order} LIMIT {limit}",
        row::select(),
        conditions.sql
    );
    tx.query(&sql, &conditions.params, row::read)
}

fn names_contract_or_order(filter: &Filter) -> bool {
    filter.contract.is_some() || filter.order.is_some()
}

/// Returns the filter's conditions, with those on the organisation and the entity. If the filter
/// has an index of its own, `org + 0` keeps the planner from walking the entity's whole list in
/// order instead.
fn conditions_in_entity<'a>(
    org: Id,
    entity: &'a Key,
    filter: &'a Filter,
    now: Timestamp,
    has_own_index: bool,
) -> Conditions<'a> {
    let in_organisation = if has_own_index {
        "org + 0 = ?"
    } else {
        "org = ?"
    };

    let mut conditions = conditions(org, filter, now);
    conditions.with(in_organisation, org);
    conditions.with("entity = ?", entity);
    conditions
}

/// Translates a filter into SQL.
pub(super) fn conditions(org: Id, filter: &Filter, now: Timestamp) -> Conditions<'_> {
    let mut conditions = Conditions::new("true");
    conditions
        .with_optional("state = ?", filter.state)
        .with_optional("action = ?", filter.action.as_ref())
        .with_optional("assignee = ?", filter.assignee.as_ref())
        .with_optional(
            "(coalesce(assignee, assigned_team) IS NULL) = ?",
            filter.unassigned,
        )
        .with_optional("? IN (team, assigned_team)", filter.team.as_ref())
        .with_optional("contract_id = ?", filter.contract.as_ref())
        .with_optional("contract_type = ?", filter.contract_type.as_ref())
        .with_optional("order_id = ?", filter.order.as_ref())
        .with_optional("customer = ?", filter.customer.as_ref())
        .with_optional("(waiting IS NOT NULL) = ?", filter.waiting);

    if filter.kind == Some(kinds::PAUSED) {
        conditions.and("paused");
    } else {
        conditions.with_optional("kind = ?", filter.kind.as_ref());
    }
    if let Some(urgency) = filter.urgency {
        conditions.with(&urgency_condition(urgency), now);
    }
    require_dates(&mut conditions, filter);
    text_search::require(&mut conditions, org, filter);
    conditions
}

fn require_dates(conditions: &mut Conditions, filter: &Filter) {
    let column = match filter.date.unwrap_or_default() {
        DateField::Received => "received_at",
        DateField::Due => "due_at",
        DateField::Finished => "finished_at",
    };
    let from = filter.from.map(|from| from.start(&Zone::UTC));
    let until = filter.until.map(|until| until.end(&Zone::UTC));

    // A deadline that was given as a date is the midnight that ends it, and belongs to that day.
    let includes_end = filter.date == Some(DateField::Due);
    let (after, before) = if includes_end {
        (">", "<=")
    } else {
        (">=", "<")
    };
    conditions
        .with_optional(&format!("{column} {after} ?"), from)
        .with_optional(&format!("{column} {before} ?"), until);
}

/// Returns [`Item::urgency`] as an SQL condition, in which `?` is the present time. It relies on an
/// item having both `start_by` and `due_at` or neither, and on `start_by` never being the later.
fn urgency_condition(urgency: Urgency) -> String {
    let at = "coalesce(finished_at, clock_stopped_at, ?)";
    match urgency {
        Urgency::Green => format!("(start_by IS NULL OR start_by >= {at})"),
        Urgency::Yellow => format!("start_by < {at} AND due_at >= {at}"),
        Urgency::Red => format!("due_at < {at}"),
    }
}
