//! Stores the deliveries of requests that are checked out, dead or waiting for a time, in the table
//! `request_turns`. When a request is processed, its row moves to `request_ends`.

use dueline_domain::{
    Id,
    queue::{Admission, Delivery, Failure, LinePlace, QueueCounters, RequestState, Visibility},
    worklist::Data,
};
use jiff::Timestamp;

use super::listing::leave_out_hidden;
use crate::{
    Result, Tx,
    column::{Fields, Json, by_id, fields, params},
    sql::Conditions,
    tx::Row,
};

pub(super) const SELECT: &str =
    "SELECT id, state, due_at, nonce, node, attempts, failures, started_at, errors, private_to,
        level, group_name, is_held_back, round
    FROM request_turns WHERE";

/// Returns the deliveries of those of the requests that have one.
pub fn get(tx: &mut Tx, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Delivery>> {
    tx.query_each(&format!("{SELECT} id = input.id"), &[], &by_id(ids), read)
}

/// Returns the deliveries in a state whose `due_at` has come, the earliest first.
pub fn due(
    tx: &mut Tx,
    counters: &QueueCounters,
    state: RequestState,
    now: Timestamp,
    limit: usize,
) -> Result<Vec<Delivery>> {
    visible_due(tx, counters, Visibility::All, state, now, limit)
}

/// Works as [`due`] does, but leaves out the requests that are private to other entities.
pub fn visible_due(
    tx: &mut Tx,
    counters: &QueueCounters,
    visibility: Visibility,
    state: RequestState,
    now: Timestamp,
    limit: usize,
) -> Result<Vec<Delivery>> {
    let mut conditions = Conditions::new("true");
    conditions
        .with("queue = ?", counters.number)
        .with("state = ?", state)
        .with("due_at <= ?", now);
    leave_out_hidden(&mut conditions, "private_to", counters, visibility);
    let limit = conditions.param(limit);

    let sql = format!("{SELECT} {} ORDER BY due_at LIMIT {limit}", conditions.sql);
    tx.query(&sql, &conditions.params, read)
}

/// Returns when the first of the queued requests that wait for a time is due.
pub fn next_due(tx: &mut Tx, counters: &QueueCounters) -> Result<Option<Timestamp>> {
    let sql = "SELECT min(due_at) FROM request_turns WHERE queue = $1 AND state = 'queued'";
    tx.value(sql, params![counters.number])
}

/// Returns the deliveries that a node has checked out.
pub fn of_node(tx: &mut Tx, counters: &QueueCounters, node: i64) -> Result<Vec<Delivery>> {
    let sql = format!("{SELECT} node = $1 AND queue = $2");
    tx.query(&sql, params![node, counters.number], read)
}

/// Returns the deliveries that are checked out by a node which is gone.
pub fn orphans(tx: &mut Tx, counters: &QueueCounters) -> Result<Vec<Delivery>> {
    // `+ 0` makes the planner use the index on `node`, rather than walk all of the queue's rows.
    let sql = format!(
        "{SELECT} node IS NOT NULL AND queue + 0 = $1 AND node NOT IN (SELECT id FROM nodes)"
    );
    tx.query(&sql, params![counters.number], read)
}

/// Stores the deliveries of requests that had none.
pub fn add(tx: &mut Tx, counters: &QueueCounters, deliveries: &[Delivery]) -> Result<()> {
    let rows: Vec<_> = deliveries
        .iter()
        .map(|delivery| write(counters, delivery))
        .collect();
    tx.insert("request_turns", &rows)?;
    Ok(())
}

/// Updates deliveries that are already stored.
pub fn save<'a>(
    tx: &mut Tx,
    counters: &QueueCounters,
    deliveries: impl Iterator<Item = &'a Delivery>,
) -> Result<()> {
    let rows: Vec<_> = deliveries
        .map(|delivery| write(counters, delivery))
        .collect();
    tx.update("request_turns", &rows)
}

/// Stores that deliveries have been checked out. It names no other columns, so that SQLite leaves
/// the index of capped groups alone.
pub fn save_leases(tx: &mut Tx, deliveries: &[Delivery]) -> Result<()> {
    let mut rows = Vec::with_capacity(deliveries.len());
    for delivery in deliveries {
        rows.push(fields![
            id: delivery.request,
            state: delivery.state,
            due_at: delivery.due_at,
            nonce: delivery.nonce,
            node: delivery.node,
            attempts: delivery.attempts,
            started_at: delivery.started_at,
            round: None::<i64>,
        ]);
    }
    tx.update("request_turns", &rows)
}

/// Records requests as processed, each with its result, and removes their deliveries.
pub fn end(tx: &mut Tx, ended: &[(&Delivery, Option<&Data>)], now: Timestamp) -> Result<()> {
    let mut rows = Vec::with_capacity(ended.len());
    for &(delivery, result) in ended {
        rows.push(fields![
            id: delivery.request,
            attempts: delivery.attempts,
            started_at: delivery.started_at,
            ended_at: now,
            errors: write_errors(delivery),
            result: result,
        ]);
    }
    tx.insert("request_ends", &rows)?;

    let ids = ended.iter().map(|(delivery, _)| delivery.request);
    tx.delete("request_turns", "id", ids)
}

/// Returns the value of the column `errors`, which is null for a request that has never failed.
fn write_errors(delivery: &Delivery) -> Option<Json<&[Failure]>> {
    (!delivery.errors.is_empty()).then_some(Json(&delivery.errors))
}

fn write<'a>(counters: &QueueCounters, delivery: &'a Delivery) -> Fields<'a> {
    let place = delivery.place.as_ref();
    fields![
        id: delivery.request,
        queue: counters.number,
        state: delivery.state,
        due_at: delivery.due_at,
        nonce: delivery.nonce,
        node: delivery.node,
        attempts: delivery.attempts,
        failures: delivery.failures,
        started_at: delivery.started_at,
        errors: write_errors(delivery),
        private_to: delivery.private_to.as_ref(),
        level: place.map(|place| place.level),
        group_name: place.map(|place| &place.group),
        is_held_back: place.and_then(is_held_back),
        round: place.and_then(|place| place.round),
    ]
}

/// Returns the value of the column `is_held_back`.
pub(super) fn is_held_back(place: &LinePlace) -> Option<bool> {
    match place.admission {
        Admission::Free => None,
        Admission::Admitted => Some(false),
        Admission::HeldBack => Some(true),
    }
}

pub(super) fn read(row: &mut Row) -> Result<Delivery> {
    Ok(Delivery {
        request: row.get()?,
        state: row.get()?,
        due_at: row.get()?,
        nonce: row.get()?,
        node: row.get()?,
        attempts: row.get()?,
        failures: row.get()?,
        started_at: row.get()?,
        errors: row.optional_json()?.unwrap_or_default(),
        private_to: row.get()?,
        place: read_place(row)?,
    })
}

fn read_place(row: &mut Row) -> Result<Option<LinePlace>> {
    let Some(level) = row.get()? else {
        return Ok(None);
    };
    let group = row.get()?;
    let admission = match row.get()? {
        None => Admission::Free,
        Some(false) => Admission::Admitted,
        Some(true) => Admission::HeldBack,
    };
    Ok(Some(LinePlace {
        level,
        group,
        admission,
        round: row.get()?,
    }))
}
