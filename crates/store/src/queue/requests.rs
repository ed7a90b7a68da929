use dueline_domain::{
    Id, Key,
    queue::{NewRequest, QueueCounters, Request, RequestState, Visibility},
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
    /// Whether the request is for callers of `entity` alone.
    pub is_private: bool,
}

impl Origin {
    /// Dueline itself, whose requests carry an entity's data.
    pub fn own(entity: &Key, depth: i64) -> Self {
        Self {
            entity: entity.clone(),
            requestor: None,
            depth,
            is_private: true,
        }
    }

    pub fn private_to(&self) -> Option<&Key> {
        self.is_private.then_some(&self.entity)
    }
}

/// What a worker needs of a request.
pub struct Body {
    pub id: Id,
    pub entity: Key,
    pub depth: i64,
    pub payload: Data,
    pub private_to: Option<Key>,
}

pub fn add(
    tx: &mut Tx,
    stock: &QueueCounters,
    now: Timestamp,
    new: &[(Id, &Origin, &NewRequest)],
) -> Result<()> {
    let rows = new.iter().map(|(id, origin, NewRequest { payload, key, not_before })| {
        fields![
            id: *id, key: key.as_ref(), requestor: origin.requestor.as_ref(), entity: &origin.entity,
            depth: origin.depth, at: *not_before, payload: payload, private_to: origin.private_to(),
        ]
    });
    let sql =
        "INSERT INTO requests (id, queue, key, requestor, entity, depth, created_at, not_before, payload, private_to)
        SELECT input.id, $1, input.key, input.requestor, input.entity, input.depth, $2, input.at, input.payload,
            input.private_to
        FROM input WHERE true";
    tx.execute_each(sql, params![stock.number, now], &rows.collect::<Vec<_>>())
        .map(drop)
}

pub fn with_keys<'a>(
    tx: &mut Tx,
    stock: &QueueCounters,
    keys: impl Iterator<Item = &'a String>,
) -> Result<Vec<(String, Id)>> {
    let keys: Vec<_> = keys.map(|key| fields![key: key]).collect();
    tx.query_each(
        "SELECT key, id FROM requests WHERE queue = $1 AND key = input.key",
        params![stock.number],
        &keys,
        |row| Ok((row.get()?, row.get()?)),
    )
}

const BODY: &str = "SELECT id, entity, depth, payload, private_to FROM requests WHERE";
const FRESH: &str =
    "id > $1 AND id <= $2 AND not_before IS NULL AND private_to IS NULL ORDER BY id LIMIT $3";

/// The first of the open requests that have never had a turn.
pub fn fresh(tx: &mut Tx, stock: &QueueCounters, limit: usize) -> Result<Vec<Body>> {
    tx.query(
        &format!("{BODY} {FRESH}"),
        params![stock.id(stock.passed), stock.id(stock.added), limit],
        body,
    )
}

pub fn bodies(tx: &mut Tx, ids: impl Iterator<Item = Id>) -> Result<Vec<Body>> {
    tx.query_each(&format!("{BODY} id = input.id"), &[], &by_id(ids), body)
}

fn body(row: &mut Row) -> Result<Body> {
    Ok(Body {
        id: row.get()?,
        entity: row.get()?,
        depth: row.get()?,
        payload: row.get()?,
        private_to: row.get()?,
    })
}

/// The first after an id that are in a state, or in any.
pub fn ids(
    tx: &mut Tx,
    stock: &QueueCounters,
    state: Option<RequestState>,
    after: Id,
    limit: usize,
) -> Result<Vec<Id>> {
    super::listing::visible(tx, stock, Visibility::All, state, after, limit)
}

/// Only if `whole` do they have their payload and their result.
pub fn get(tx: &mut Tx, ids: impl IntoIterator<Item = Id>, whole: bool) -> Result<Vec<Request>> {
    let sql = format!(
        "SELECT requests.id, CASE WHEN ends.id IS NULL THEN coalesce(state, 'queued') ELSE 'processed' END, key, requestor,
            entity, created_at, not_before, due_at, coalesce(turns.attempts, ends.attempts, 0),
            coalesce(turns.started_at, ends.started_at), ended_at, coalesce(turns.errors, ends.errors), {}, depth,
            requests.private_to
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
            private_to: row.get()?,
        })
    })
}

/// Removes requests that are not processed.
pub fn discard(tx: &mut Tx, ids: &[Id]) -> Result<()> {
    remove(tx, ["request_turns", "requests"], ids)
}

/// Removes those that ended before an instant among the first `limit` that are processed. Requests end in about the
/// order in which they came, so this needs no index by time.
pub fn purge(tx: &mut Tx, stock: &QueueCounters, before: Timestamp, limit: usize) -> Result<usize> {
    purge_by_entity(tx, stock, before, limit).map(|purged| purged.len())
}

/// As [`purge`], and returns for each removed request the entity that it was private to.
pub fn purge_by_entity(
    tx: &mut Tx,
    stock: &QueueCounters,
    before: Timestamp,
    limit: usize,
) -> Result<Vec<Option<Key>>> {
    let sql = "SELECT id, (SELECT private_to FROM requests WHERE requests.id = first.id)
        FROM (SELECT id, ended_at FROM request_ends WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3) AS first
        WHERE ended_at <= $4";
    let read = |row: &mut Row| Ok((row.get()?, row.get()?));
    let rows: Vec<(Id, Option<Key>)> = tx.query(
        sql,
        params![stock.id(0), stock.id(stock.added), limit, before],
        read,
    )?;
    let (ids, entities): (Vec<Id>, _) = rows.into_iter().unzip();
    remove(tx, ["request_ends", "requests"], &ids)?;
    Ok(entities)
}

fn remove(tx: &mut Tx, tables: [&str; 2], ids: &[Id]) -> Result<()> {
    tables
        .iter()
        .try_for_each(|table| tx.delete(table, "id", ids.iter().copied()))
}
