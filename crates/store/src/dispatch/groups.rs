//! Stores event groups.

use dueline_domain::{
    Id, Key,
    dispatch::{Group, GroupState},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    sql::Conditions,
    tx::Row,
};

const SELECT: &str =
    "SELECT id, entity, state, created_by, created_at, dispatched_at, ended_at, depth
    FROM event_groups WHERE";

/// Stores a new group, and returns its id. The group's `id` and `ended_at` are ignored.
pub fn add(tx: &mut Tx, org: Id, group: &Group) -> Result<Id> {
    let row = fields![
        org: org,
        entity: &group.entity,
        state: group.state,
        depth: group.depth,
        created_by: group.created_by.as_ref(),
        created_at: group.created_at,
        dispatched_at: group.dispatched_at,
    ];
    tx.insert_one("event_groups", row)
}

/// Updates a group's state, and when it was dispatched and ended.
pub fn save(tx: &mut Tx, group: &Group) -> Result<()> {
    let row = fields![
        state: group.state,
        dispatched_at: group.dispatched_at,
        ended_at: group.ended_at,
    ];
    tx.update_one("event_groups", group.id, row)
}

pub fn get(tx: &mut Tx, org: Id, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Group>> {
    let sql = format!("{SELECT} id = input.id AND org + 0 = $1");
    tx.query_each(&sql, params![org], &by_id(ids), read)
}

/// Returns the groups of some entities before an id, the latest first.
pub fn list(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    state: Option<GroupState>,
    before: Id,
    limit: usize,
) -> Result<Vec<Group>> {
    // The index on `(org, state, id)` gives the order only within a state. Without one, `+ 0` makes
    // the planner walk the primary key instead.
    let in_org = if state.is_some() {
        "org = ?"
    } else {
        "org + 0 = ?"
    };

    let mut conditions = Conditions::new("true");
    conditions
        .with(in_org, org)
        .with_optional("state = ?", state)
        .among("entity IN (?)", entities)
        .with("id < ?", before);
    let limit = conditions.param(limit);

    let sql = format!("{SELECT} {} ORDER BY id DESC LIMIT {limit}", conditions.sql);
    tx.query(&sql, &conditions.params, read)
}

/// Returns up to 100 groups that were created by an instant, have not been dispatched, and have
/// raised no alert about that.
pub fn forgotten(tx: &mut Tx, org: Id, before: Timestamp) -> Result<Vec<Group>> {
    let sql = format!(
        "{SELECT} org = $1 AND state = 'written' AND created_at <= $2
        AND NOT EXISTS (
            SELECT 1 FROM alerts WHERE org = $1 AND cause = 'undispatched/' || event_groups.id
        ) LIMIT 100"
    );
    tx.query(&sql, params![org, before], read)
}

/// Returns the first group that has work left for a manager: work that waits, runs, has failed or
/// was skipped.
pub fn first_needing(tx: &mut Tx, org: Id, manager: &Key) -> Result<Option<Id>> {
    let sql = "SELECT min(event_groups.id)
        FROM event_groups JOIN batches ON batches.group_id = event_groups.id
        WHERE event_groups.org = $1 AND event_groups.state IN ('written', 'running', 'failed')
        AND manager = $2
        AND (event_groups.state = 'written' OR EXISTS (
            SELECT 1 FROM executions WHERE batch = batches.id
            AND executions.state NOT IN ('finished', 'cancelled', 'bypassed')
        ))";
    tx.value(sql, params![org, manager])
}

/// Looks at the first 100 finished groups, and returns those that ended before an instant.
pub fn old(tx: &mut Tx, org: Id, before: Timestamp) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM (
            SELECT id, ended_at FROM event_groups WHERE org = $1 AND state = 'finished'
            ORDER BY id LIMIT 100
        ) AS first WHERE ended_at < $2";
    tx.query(sql, params![org, before], |row| row.get())
}

/// Removes a group with its batches and executions.
pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM executions WHERE group_id = $1", params![id])?;
    tx.execute("DELETE FROM batches WHERE group_id = $1", params![id])?;
    tx.execute("DELETE FROM event_groups WHERE id = $1", params![id])?;
    Ok(())
}

fn read(row: &mut Row) -> Result<Group> {
    Ok(Group {
        id: row.get()?,
        entity: row.get()?,
        state: row.get()?,
        created_by: row.get()?,
        created_at: row.get()?,
        dispatched_at: row.get()?,
        ended_at: row.get()?,
        depth: row.get()?,
    })
}
