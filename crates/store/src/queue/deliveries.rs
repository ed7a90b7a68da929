use dueline_domain::{
    Id,
    queue::{Delivery, Failure, QueueCounters, RequestState, Visibility},
    worklist::Data,
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Fields, Json, by_id, fields, params},
    sql::Conditions,
    tx::Row,
};

const SELECT: &str =
    "SELECT id, state, due_at, nonce, node, attempts, failures, started_at, errors, private_to
    FROM request_turns WHERE";

pub fn get(tx: &mut Tx, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Delivery>> {
    tx.query_each(&format!("{SELECT} id = input.id"), &[], &by_id(ids), read)
}

/// Those in a state whose time has come, the earliest first.
pub fn due(
    tx: &mut Tx,
    stock: &QueueCounters,
    state: RequestState,
    now: Timestamp,
    limit: usize,
) -> Result<Vec<Delivery>> {
    visible_due(tx, stock, Visibility::All, state, now, limit)
}

/// As [`due`], without those that are private to other entities.
pub fn visible_due(
    tx: &mut Tx,
    stock: &QueueCounters,
    visibility: Visibility,
    state: RequestState,
    now: Timestamp,
    limit: usize,
) -> Result<Vec<Delivery>> {
    let mut only = Conditions::new("true");
    only.with("queue = ?", stock.number)
        .with("state = ?", state)
        .with("due_at <= ?", now);
    super::listing::leave_out_hidden(&mut only, "private_to", stock, visibility);
    let limit = only.param(limit);
    tx.query(
        &format!("{SELECT} {} ORDER BY due_at LIMIT {limit}", only.sql),
        &only.params,
        read,
    )
}

/// When the first of those that wait is due.
pub fn next_due(tx: &mut Tx, stock: &QueueCounters) -> Result<Option<Timestamp>> {
    tx.value(
        "SELECT min(due_at) FROM request_turns WHERE queue = $1 AND state = 'queued'",
        params![stock.number],
    )
}

pub fn of_node(tx: &mut Tx, stock: &QueueCounters, node: i64) -> Result<Vec<Delivery>> {
    tx.query(
        &format!("{SELECT} node = $1 AND queue = $2"),
        params![node, stock.number],
        read,
    )
}

/// Those that a node had which is gone.
pub fn orphans(tx: &mut Tx, stock: &QueueCounters) -> Result<Vec<Delivery>> {
    tx.query(
        &format!(
            "{SELECT} node IS NOT NULL AND queue + 0 = $1 AND node NOT IN (SELECT id FROM nodes)"
        ),
        params![stock.number],
        read,
    )
}

pub fn add(tx: &mut Tx, stock: &QueueCounters, turns: &[Delivery]) -> Result<()> {
    tx.insert(
        "request_turns",
        &turns
            .iter()
            .map(|turn| write(stock, turn))
            .collect::<Vec<_>>(),
    )
    .map(drop)
}

pub fn save<'a>(
    tx: &mut Tx,
    stock: &QueueCounters,
    turns: impl Iterator<Item = &'a Delivery>,
) -> Result<()> {
    tx.update(
        "request_turns",
        &Vec::from_iter(turns.map(|turn| write(stock, turn))),
    )
}

/// Records requests as processed, each with its result.
pub fn end(tx: &mut Tx, ended: &[(&Delivery, Option<&Data>)], now: Timestamp) -> Result<()> {
    let rows = ended.iter().map(|(turn, result)| {
        fields![
            id: turn.request, attempts: turn.attempts, started_at: turn.started_at, ended_at: now, errors: errors(turn),
            result: *result,
        ]
    });
    tx.insert("request_ends", &rows.collect::<Vec<_>>())?;
    tx.delete(
        "request_turns",
        "id",
        ended.iter().map(|(turn, _)| turn.request),
    )
}

fn errors(turn: &Delivery) -> Option<Json<&[Failure]>> {
    (!turn.errors.is_empty()).then_some(Json(&turn.errors))
}

fn write<'a>(stock: &QueueCounters, turn: &'a Delivery) -> Fields<'a> {
    fields![
        id: turn.request, queue: stock.number, state: turn.state, due_at: turn.due_at, nonce: turn.nonce, node: turn.node,
        attempts: turn.attempts, failures: turn.failures, started_at: turn.started_at, errors: errors(turn),
        private_to: turn.private_to.as_ref(),
    ]
}

fn read(row: &mut Row) -> Result<Delivery> {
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
    })
}
