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

const SELECT: &str = "SELECT id, entity, state, created_by, created_at, dispatched_at, ended_at, depth FROM event_groups WHERE";

/// Stores a new group, and answers its id.
pub fn add(
    tx: &mut Tx,
    org: Id,
    Group {
        entity,
        state,
        created_by,
        created_at,
        dispatched_at,
        depth,
        ..
    }: &Group,
) -> Result<Id> {
    let row = fields![
        org: org, entity: entity, state: *state, depth: *depth, created_by: created_by.as_ref(), created_at: *created_at,
        dispatched_at: *dispatched_at,
    ];
    tx.insert_one("event_groups", row)
}

pub fn save(tx: &mut Tx, group: &Group) -> Result<()> {
    tx.update_one(
        "event_groups",
        group.id,
        fields![state: group.state, dispatched_at: group.dispatched_at, ended_at: group.ended_at],
    )
}

pub fn get(tx: &mut Tx, org: Id, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Group>> {
    tx.query_each(
        &format!("{SELECT} id = input.id AND org + 0 = $1"),
        params![org],
        &by_id(ids),
        read,
    )
}

/// The latest first.
pub fn list(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    state: Option<GroupState>,
    before: Id,
    limit: usize,
) -> Result<Vec<Group>> {
    let mut only = Conditions::new("true");
    only.with(
        if state.is_some() {
            "org = ?"
        } else {
            "org + 0 = ?"
        },
        org,
    )
    .given("state = ?", state);
    let limit = only
        .among("entity IN (?)", entities)
        .with("id < ?", before)
        .param(limit);
    tx.query(
        &format!("{SELECT} {} ORDER BY id DESC LIMIT {limit}", only.sql),
        &only.params,
        read,
    )
}

/// Some that were written before an instant and not dispatched, and have raised no alert.
pub fn forgotten(tx: &mut Tx, org: Id, before: Timestamp) -> Result<Vec<Group>> {
    let sql = format!(
        "{SELECT} org = $1 AND state = 'written' AND created_at <= $2
        AND NOT EXISTS (SELECT 1 FROM alerts WHERE org = $1 AND cause = 'undispatched/' || event_groups.id) LIMIT 100"
    );
    tx.query(&sql, params![org, before], read)
}

/// Returns the first group that has work left for a manager: work that waits, runs, has failed or was skipped.
pub fn first_needing(tx: &mut Tx, org: Id, manager: &Key) -> Result<Option<Id>> {
    let sql = "SELECT min(event_groups.id) FROM event_groups JOIN batches ON batches.group_id = event_groups.id
               WHERE event_groups.org = $1 AND event_groups.state IN ('written', 'running', 'failed') AND manager = $2
               AND (event_groups.state = 'written' OR EXISTS (SELECT 1 FROM executions WHERE batch = batches.id
                   AND executions.state NOT IN ('finished', 'cancelled', 'bypassed')))";
    tx.value(sql, params![org, manager])
}

/// Some that finished before an instant.
pub fn old(tx: &mut Tx, org: Id, before: Timestamp) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM (SELECT id, ended_at FROM event_groups WHERE org = $1 AND state = 'finished'
               ORDER BY id LIMIT 100) AS first WHERE ended_at < $2";
    tx.query(sql, params![org, before], |row| row.get())
}

pub fn remove(tx: &mut Tx, id: Id) -> Result<()> {
    [
        "executions WHERE group_id",
        "batches WHERE group_id",
        "event_groups WHERE id",
    ]
    .iter()
    .try_for_each(|rows| {
        tx.execute(&format!("DELETE FROM {rows} = $1"), params![id])
            .map(drop)
    })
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
