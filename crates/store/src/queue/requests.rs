use dueline_domain::{
    Id, Key,
    queue::{NewRequest, Request, RequestState, Stock},
    worklist::Data,
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    tx::Row,
};

/// Who sends a request.
#[derive(Debug, Clone)]
pub struct Origin {
    pub entity: Key,
    pub requestor: Option<Key>,
    pub depth: i64,
}

impl Origin {
    /// Dueline itself.
    pub fn own(entity: &Key, depth: i64) -> Self {
        Self { entity: entity.clone(), requestor: None, depth }
    }
}

/// What a worker needs of a request.
pub struct Body {
    pub id: Id,
    pub entity: Key,
    pub depth: i64,
    pub payload: Data,
}

pub fn add(tx: &mut Tx, stock: &Stock, now: Timestamp, new: &[(Id, &Origin, &NewRequest)]) -> Result<()> {
    let rows = new.iter().map(|(id, Origin { entity, requestor, depth }, NewRequest { payload, key, not_before })| {
        fields![
            id: *id, key: key.as_ref(), requestor: requestor.as_ref(), entity: entity, depth: *depth, at: *not_before,
            payload: payload,
        ]
    });
    let sql = "INSERT INTO requests (id, queue, key, requestor, entity, depth, created_at, not_before, payload)
        SELECT input.id, $1, input.key, input.requestor, input.entity, input.depth, $2, input.at, input.payload
        FROM input WHERE true";
    tx.execute_each(sql, params![stock.number, now], &rows.collect::<Vec<_>>()).map(drop)
}

pub fn with_keys<'a>(tx: &mut Tx, stock: &Stock, keys: impl Iterator<Item = &'a String>) -> Result<Vec<(String, Id)>> {
    let keys: Vec<_> = keys.map(|key| fields![key: key]).collect();
    tx.query_each(
        "SELECT key, id FROM requests WHERE queue = $1 AND key = input.key",
        params![stock.number],
        &keys,
        |row| Ok((row.get()?, row.get()?)),
    )
}

const BODY: &str = "SELECT id, entity, depth, payload FROM requests WHERE";
const FRESH: &str = "id > $1 AND id <= $2 AND not_before IS NULL ORDER BY id LIMIT $3";

/// The first of those that have never had a turn.
pub fn fresh(tx: &mut Tx, stock: &Stock, limit: usize) -> Result<Vec<Body>> {
    tx.query(&format!("{BODY} {FRESH}"), params![stock.id(stock.passed), stock.id(stock.added), limit], body)
}

pub fn bodies(tx: &mut Tx, ids: impl Iterator<Item = Id>) -> Result<Vec<Body>> {
    tx.query_each(&format!("{BODY} id = input.id"), &[], &by_id(ids), body)
}

fn body(row: &mut Row) -> Result<Body> {
    Ok(Body { id: row.get()?, entity: row.get()?, depth: row.get()?, payload: row.get()? })
}

/// The first after an id that are in a state, or in any.
pub fn ids(tx: &mut Tx, stock: &Stock, state: Option<RequestState>, after: Id, limit: usize) -> Result<Vec<Id>> {
    let (after, last) = (after.max(stock.id(0)), stock.id(stock.added));
    let mut find = |table: &str, only: &str, after: Id| {
        tx.query(
            &format!("SELECT id FROM {table} WHERE id > $1 AND id <= $2 {only} ORDER BY id LIMIT $3"),
            params![after, last, limit],
            |row| row.get(),
        )
    };
    let mut ids: Vec<Id> = match state {
        None => find("requests", "", after)?,
        Some(RequestState::Processed) => find("request_ends", "", after)?,
        Some(state) => find("request_turns", &format!("AND state = '{state}'"), after)?,
    };
    if state == Some(RequestState::Queued) {
        ids.extend(find("requests", "AND not_before IS NULL", after.max(stock.id(stock.passed)))?);
        ids.sort_unstable();
        ids.truncate(limit);
    }
    Ok(ids)
}

/// Only if `whole` do they have their payload and their result.
pub fn get(tx: &mut Tx, ids: impl IntoIterator<Item = Id>, whole: bool) -> Result<Vec<Request>> {
    let sql = format!(
        "SELECT requests.id, CASE WHEN ends.id IS NULL THEN coalesce(state, 'queued') ELSE 'processed' END, key, requestor,
            entity, created_at, not_before, due_at, coalesce(turns.attempts, ends.attempts, 0),
            coalesce(turns.started_at, ends.started_at), ended_at, coalesce(turns.errors, ends.errors), {}, depth
        FROM requests LEFT JOIN request_turns AS turns ON turns.id = requests.id
        LEFT JOIN request_ends AS ends ON ends.id = requests.id WHERE requests.id = input.id",
        if whole { "payload, result" } else { "NULL, NULL" }
    );
    tx.query_each(&sql, &[], &by_id(ids), |row| {
        Ok(Request {
            id: row.get()?,
            state: row.get()?,
            key: row.get()?,
            requestor: row.get()?,
            entity: row.get()?,
            created_at: row.get()?,
            not_before: row.get()?,
            due_at: row.get()?,
            attempts: row.get()?,
            started_at: row.get()?,
            processed_at: row.get()?,
            errors: row.optional_json()?.unwrap_or_default(),
            payload: row.get()?,
            result: row.get()?,
            depth: row.get()?,
        })
    })
}

/// Removes requests that are not processed.
pub fn discard(tx: &mut Tx, ids: &[Id]) -> Result<()> {
    remove(tx, ["request_turns", "requests"], ids)
}

/// Removes those that ended before an instant among the first `limit` that are processed. Requests end in about the
/// order in which they came, so this needs no index by time.
pub fn purge(tx: &mut Tx, stock: &Stock, before: Timestamp, limit: usize) -> Result<usize> {
    let sql = "SELECT id FROM (SELECT id, ended_at FROM request_ends WHERE id > $1 AND id <= $2
               ORDER BY id LIMIT $3) AS first WHERE ended_at <= $4";
    let ids = tx.query(sql, params![stock.id(0), stock.id(stock.added), limit, before], |row| row.get())?;
    remove(tx, ["request_ends", "requests"], &ids).map(|()| ids.len())
}

fn remove(tx: &mut Tx, tables: [&str; 2], ids: &[Id]) -> Result<()> {
    tables.iter().try_for_each(|table| tx.delete(table, "id", ids.iter().copied()))
}
