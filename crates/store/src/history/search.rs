//! Searches the history for the audit.
//!
//! A search that matches little must not read everything. So one for an actor or an event looks up a
//! few ranges of an index, each of which is in the order of time, and merges their latest entries.

use dueline_domain::{Id, Key, worklist::Event};
use jiff::Timestamp;
use strum::VariantNames;

use super::{Entry, SELECT, read};
use crate::{
    Result, Tx,
    column::{Fields, by_id, fields},
    sql::Conditions,
};

/// The conditions of a [`search`]. An entry must meet all that are given.
pub struct Query<'a> {
    pub entities: &'a [Key],
    /// Whether to include the entries that concern the whole organisation, and so have no entity.
    pub of_organisation: bool,
    pub item: Option<Id>,
    /// Matches both the user and the service that called on their behalf.
    pub actor: Option<&'a Key>,
    pub event: Option<Event>,
    pub from: Option<Timestamp>,
    /// The time and the id of the last entry of the previous page.
    pub before: (Timestamp, Id),
}

/// Where an entry is in the order of time.
type Position = (Timestamp, Id);

/// Returns the entries that match, the latest first.
pub fn search(tx: &mut Tx, org: Id, query: &Query, limit: usize) -> Result<Vec<Entry>> {
    let mut positions = match (query.item, query.actor, query.event) {
        (None, Some(actor), _) => of_actor(tx, org, query, actor, limit)?,
        (None, None, Some(event)) => of_event(tx, org, query, event, limit)?,
        (Some(_), ..) | (None, None, None) => return walk(tx, org, query, limit),
    };
    positions.sort_unstable();
    positions.dedup();

    let latest = positions.into_iter().rev().take(limit).map(|(_, id)| id);
    let mut entries = tx.query_each(
        &format!("{SELECT} WHERE id = input.id"),
        &[],
        &by_id(latest),
        read,
    )?;
    entries.sort_unstable_by_key(|entry| std::cmp::Reverse((entry.at, entry.id)));
    Ok(entries)
}

/// Reads one item's entries, or else all, from the latest on.
fn walk(tx: &mut Tx, org: Id, query: &Query, limit: usize) -> Result<Vec<Entry>> {
    // Adding zero keeps the planner on the index of `item`.
    let of_org = if query.item.is_some() {
        "org + 0 = ?"
    } else {
        "org = ?"
    };

    let mut conditions = in_period(query);
    conditions
        .with(of_org, org)
        .among(IN_ENTITIES, entities(query))
        .with_optional("item = ?", query.item)
        .with_optional("? IN (actor, via)", query.actor)
        .with_optional("event = ?", query.event);
    let limit = conditions.param(limit);

    let sql = format!(
        "{SELECT} WHERE {} ORDER BY at DESC, id DESC LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, read)
}

fn of_actor(
    tx: &mut Tx,
    org: Id,
    query: &Query,
    actor: &Key,
    limit: usize,
) -> Result<Vec<Position>> {
    let events = match query.event {
        Some(event) => vec![event.into()],
        None => Event::VARIANTS.to_vec(),
    };
    let ranges: Vec<_> = events
        .into_iter()
        .map(|event| fields![event: event])
        .collect();

    let mut positions = Vec::new();
    for is_actor in ["actor = ?", "via = ?"] {
        let mut conditions = in_period(query);
        conditions
            .with(is_actor, actor)
            .and("event = input.event")
            .with("org + 0 = ?", org)
            .among(IN_ENTITIES, entities(query));
        positions.extend(latest_of_each(tx, conditions, &ranges, limit)?);
    }
    Ok(positions)
}

fn of_event(
    tx: &mut Tx,
    org: Id,
    query: &Query,
    event: Event,
    limit: usize,
) -> Result<Vec<Position>> {
    let ranges: Vec<_> = entities(query)
        .map(|entity| fields![entity: entity])
        .collect();

    let mut conditions = in_period(query);
    conditions
        .with("org = ?", org)
        .with("event = ?", event)
        .and("coalesce(entity, '') = input.entity");
    latest_of_each(tx, conditions, &ranges, limit)
}

fn latest_of_each(
    tx: &mut Tx,
    mut conditions: Conditions,
    ranges: &[Fields],
    limit: usize,
) -> Result<Vec<Position>> {
    let limit = conditions.param(limit);
    let sql = format!(
        "SELECT at, id FROM history WHERE {} ORDER BY at DESC, id DESC LIMIT {limit}",
        conditions.sql
    );
    tx.query_each(&sql, &conditions.params, ranges, |row| {
        Ok((row.get()?, row.get()?))
    })
}

fn in_period<'a>(query: &Query) -> Conditions<'a> {
    let mut conditions = Conditions::new("true");
    conditions
        .with_optional("at >= ?", query.from)
        .pair("(at, id) < ?", query.before);
    conditions
}

const IN_ENTITIES: &str = "coalesce(entity, '') IN (?)";

/// Returns the entities that the query covers. The empty text stands for the whole organisation.
fn entities<'a>(query: &Query<'a>) -> impl Iterator<Item = &'a str> {
    let organisation = query.of_organisation.then_some("");
    query.entities.iter().map(Key::as_str).chain(organisation)
}
