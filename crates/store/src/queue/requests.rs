//! Stores requests as they were sent, reads them with what has become of them, and removes them.

use std::collections::HashMap;

use dueline_domain::{
    Id, Key,
    queue::{NewRequest, QueueCounters, Request, RequestState, Visibility},
    worklist::Data,
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    erasure::copies,
    tx::Row,
};

/// Joins each request to its delivery and to its end. It has at most one of the two.
pub(super) const WITH_PROGRESS: &str = "requests
    LEFT JOIN request_turns AS deliveries ON deliveries.id = requests.id
    LEFT JOIN request_ends AS ends ON ends.id = requests.id";

/// The state of a request in [`WITH_PROGRESS`].
pub(super) const STATE: &str =
    "CASE WHEN ends.id IS NULL THEN coalesce(state, 'queued') ELSE 'processed' END";

/// Selects the requests that got no delivery when they came.
pub(super) const CAME_FRESH: &str =
    "not_before IS NULL AND priority IS NULL AND group_name IS NULL";

/// Who sends a request.
#[derive(Debug, Clone)]
pub struct Origin {
    pub entity: Key,
    pub requestor: Option<Key>,
    /// How many triggers and tasks led to the request.
    pub depth: i64,
    /// Whether the request is for callers of `entity` alone.
    pub is_private: bool,
}

impl Origin {
    /// Returns the origin of a request that Dueline itself sends. Such a request carries an
    /// entity's data, so it is private.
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

/// Stores new requests under the ids that the caller has given them.
pub fn add(
    tx: &mut Tx,
    counters: &QueueCounters,
    now: Timestamp,
    new: &[(Id, &Origin, &NewRequest)],
) -> Result<()> {
    let mut rows = Vec::with_capacity(new.len());
    for &(id, origin, request) in new {
        // Only triggers and tasks send with a depth, so a caller's payload is never parsed.
        let source = match origin.depth {
            0 => None,
            _ => copies::source_of_payload(request.payload.as_str()),
        };
        rows.push(fields![
            id: id,
            source: source,
            key: request.key.as_ref(),
            requestor: origin.requestor.as_ref(),
            entity: &origin.entity,
            depth: origin.depth,
            at: request.not_before,
            payload: &request.payload,
            private_to: origin.private_to(),
            priority: request.priority,
            name: request.group.as_ref(),
        ]);
    }

    // The SQLite driver recognises `FROM input WHERE true`, and inserts from values instead.
    let sql = "INSERT INTO requests (id, queue, key, requestor, entity, depth, created_at,
            not_before, payload, private_to, priority, group_name, source)
        SELECT input.id, $1, input.key, input.requestor, input.entity, input.depth, $2,
            input.at, input.payload, input.private_to, input.priority, input.name, input.source
        FROM input WHERE true";
    tx.execute_each(sql, params![counters.number, now], &rows)?;
    Ok(())
}

/// Returns those of the keys that a request in the queue already has, each with that request's id.
pub fn with_keys<'a>(
    tx: &mut Tx,
    counters: &QueueCounters,
    keys: impl Iterator<Item = &'a String>,
) -> Result<Vec<(String, Id)>> {
    let keys: Vec<_> = keys.map(|key| fields![key: key]).collect();
    tx.query_each(
        "SELECT key, id FROM requests WHERE queue = $1 AND key = input.key",
        params![counters.number],
        &keys,
        |row| Ok((row.get()?, row.get()?)),
    )
}

const SELECT_BODY: &str = "SELECT id, entity, depth, payload, private_to FROM requests WHERE";

/// Returns the first open requests that have never had a delivery.
pub fn fresh(tx: &mut Tx, counters: &QueueCounters, limit: usize) -> Result<Vec<Body>> {
    let sql = format!(
        "{SELECT_BODY} id > $1 AND id <= $2 AND {CAME_FRESH} AND private_to IS NULL
        ORDER BY id LIMIT $3"
    );
    let after = counters.id(counters.passed);
    let last = counters.id(counters.added);
    tx.query(&sql, params![after, last, limit], read_body)
}

pub fn bodies(tx: &mut Tx, ids: impl Iterator<Item = Id>) -> Result<Vec<Body>> {
    let sql = format!("{SELECT_BODY} id = input.id");
    tx.query_each(&sql, &[], &by_id(ids), read_body)
}

/// Returns the sizes of the payloads of requests in bytes, without reading those.
pub fn payload_sizes(tx: &mut Tx, ids: &[Id]) -> Result<HashMap<Id, usize>> {
    let sql = "SELECT id, CAST(octet_length(payload) AS BIGINT) FROM requests WHERE id = input.id";
    let input = by_id(ids.iter().copied());
    let sizes = tx.query_each(sql, &[], &input, |row| {
        Ok((row.get()?, row.get::<i64>()? as usize))
    })?;
    Ok(sizes.into_iter().collect())
}

fn read_body(row: &mut Row) -> Result<Body> {
    Ok(Body {
        id: row.get()?,
        entity: row.get()?,
        depth: row.get()?,
        payload: row.get()?,
        private_to: row.get()?,
    })
}

/// Returns the first requests after an id that are in a state, or in any, private ones included.
pub fn ids(
    tx: &mut Tx,
    counters: &QueueCounters,
    state: Option<RequestState>,
    after: Id,
    limit: usize,
) -> Result<Vec<Id>> {
    super::listing::visible(tx, counters, Visibility::All, state, after, limit)
}

/// Returns requests with what has become of them. They have their payloads and results only if
/// `with_data` is set.
pub fn get(
    tx: &mut Tx,
    ids: impl IntoIterator<Item = Id>,
    with_data: bool,
) -> Result<Vec<Request>> {
    let data = if with_data {
        "payload, result"
    } else {
        "NULL, NULL"
    };
    let sql = format!(
        "SELECT requests.id, {STATE}, key, priority, requests.group_name, requestor, entity,
            created_at, not_before, due_at,
            coalesce(deliveries.attempts, ends.attempts, 0),
            coalesce(deliveries.started_at, ends.started_at), ended_at,
            coalesce(deliveries.errors, ends.errors), {data}, depth, requests.private_to
        FROM {WITH_PROGRESS} WHERE requests.id = input.id"
    );
    tx.query_each(&sql, &[], &by_id(ids), |row| {
        Ok(Request {
            id: row.get()?,
            state: row.get()?,
            key: row.get()?,
            priority: row.get()?,
            group: row.get()?,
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
    tx.delete("request_turns", "id", ids.iter().copied())?;
    tx.delete("requests", "id", ids.iter().copied())
}

/// Looks at the first `limit` processed requests, removes those that had ended by an instant, and
/// returns how many those were. Requests end in about the order in which they came, so this needs
/// no index by time.
pub fn purge(
    tx: &mut Tx,
    counters: &QueueCounters,
    before: Timestamp,
    limit: usize,
) -> Result<usize> {
    let purged = purge_by_entity(tx, counters, before, limit)?;
    Ok(purged.len())
}

/// Works as [`purge`] does, and returns for each removed request the entity that it was private to.
pub fn purge_by_entity(
    tx: &mut Tx,
    counters: &QueueCounters,
    before: Timestamp,
    limit: usize,
) -> Result<Vec<Option<Key>>> {
    let sql = "SELECT id, (SELECT private_to FROM requests WHERE requests.id = first.id)
        FROM (
            SELECT id, ended_at FROM request_ends WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3
        ) AS first
        WHERE ended_at <= $4";
    let after = counters.id(0);
    let last = counters.id(counters.added);
    let rows: Vec<(Id, Option<Key>)> =
        tx.query(sql, params![after, last, limit, before], |row| {
            Ok((row.get()?, row.get()?))
        })?;

    let (ids, entities): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    tx.delete("request_ends", "id", ids.iter().copied())?;
    tx.delete("requests", "id", ids)?;
    Ok(entities)
}
