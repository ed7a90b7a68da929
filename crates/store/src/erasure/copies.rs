//! Erases the copies of items and releases that events have carried into the feed, the queues and
//! the executions. What a host answered to such a copy goes too, because it may repeat it.

use dueline_domain::{
    Id,
    worklist::erasure::{ERASED, EventCopy},
};
use serde_json::Value;

use crate::{
    Result, Tx,
    column::{Fields, Json, by_id, fields, params},
};

/// How many requests [`fill_sources_of_requests`] has in memory at a time.
const BATCH: usize = 200;

/// Returns the item or release of which a trigger has put a copy into a payload, like `item/7`.
pub(crate) fn source_of_payload(payload: &str) -> Option<String> {
    let payload = serde_json::from_str(payload).ok()?;
    Some(EventCopy::in_payload(&payload)?.source)
}

/// Erases the copies of some records. `kind` is `item` or `release`.
pub(super) fn erase(
    tx: &mut Tx,
    org: Id,
    kind: &str,
    ids: impl IntoIterator<Item = Id>,
) -> Result<()> {
    let mut sources = Vec::new();
    let mut numbers = Vec::new();
    for id in ids {
        sources.push(fields![source: format!("{kind}/{id}")]);
        numbers.push(fields![number: id.to_string()]);
    }

    erase_in_feed(tx, &sources)?;
    erase_in_requests(tx, &sources)?;
    erase_in_executions(tx, org, kind, &numbers)
}

fn erase_in_feed(tx: &mut Tx, sources: &[Fields]) -> Result<()> {
    let sql = "SELECT id, type, data FROM events WHERE source = input.source";
    let events: Vec<(Id, String, Value)> = tx.query_each(sql, &[], sources, |row| {
        Ok((row.get()?, row.get()?, row.json()?))
    })?;

    let mut rows = Vec::new();
    for (id, event_type, mut data) in events {
        if let Some(copy) = EventCopy::in_data(&event_type, &data) {
            copy.erase_in(&mut data);
            rows.push(fields![id: id, data: Json(data)]);
        }
    }
    tx.update("events", &rows)
}

fn erase_in_requests(tx: &mut Tx, sources: &[Fields]) -> Result<()> {
    let sql = "SELECT id, payload FROM requests WHERE source = input.source";
    let requests = tx.query_each(sql, &[], sources, |row| Ok((row.get()?, row.json()?)))?;
    let ids = by_id(erase_payloads(tx, "requests", requests)?);

    let sql = "UPDATE request_ends SET result = NULL, errors = NULL
               FROM input WHERE request_ends.id = input.id";
    tx.execute_each(sql, &[], &ids)?;
    let sql = "UPDATE request_turns SET errors = NULL FROM input WHERE request_turns.id = input.id";
    tx.execute_each(sql, &[], &ids)?;
    Ok(())
}

fn erase_in_executions(tx: &mut Tx, org: Id, kind: &str, numbers: &[Fields]) -> Result<()> {
    let sql = "SELECT id, payload FROM executions WHERE source_id = input.number
               AND source_type = $2 AND org + 0 = $1 AND payload IS NOT NULL";
    let executions = tx.query_each(sql, params![org, kind], numbers, |row| {
        Ok((row.get()?, row.json()?))
    })?;
    let ids = by_id(erase_payloads(tx, "executions", executions)?);

    let sql = "UPDATE executions SET result = NULL, error = CASE WHEN error IS NOT NULL THEN $1 END
               FROM input WHERE executions.id = input.id";
    tx.execute_each(sql, params![ERASED], &ids)?;
    Ok(())
}

/// Stores without their personal text those payloads that a trigger made, and returns their ids.
fn erase_payloads(tx: &mut Tx, table: &str, payloads: Vec<(Id, Value)>) -> Result<Vec<Id>> {
    let mut ids = Vec::new();
    let mut rows = Vec::new();
    for (id, mut payload) in payloads {
        if let Some(copy) = EventCopy::in_payload(&payload) {
            copy.erase_in(&mut payload);
            ids.push(id);
            rows.push(fields![id: id, payload: Json(payload)]);
        }
    }
    tx.update(table, &rows)?;
    Ok(ids)
}

/// Names the source of each request that a trigger sent before requests had one.
pub(crate) fn fill_sources_of_requests(tx: &mut Tx) -> Result<()> {
    let sql = "SELECT id, payload FROM requests WHERE id > $1 AND depth > 0 ORDER BY id LIMIT $2";
    let mut after = Id::BEFORE_FIRST;
    loop {
        let requests: Vec<(Id, String)> = tx.query(sql, params![after, BATCH], |row| {
            Ok((row.get()?, row.get()?))
        })?;
        let Some((last, _)) = requests.last() else {
            return Ok(());
        };
        after = *last;

        let mut rows = Vec::new();
        for (id, payload) in &requests {
            rows.push(fields![id: *id, source: source_of_payload(payload)]);
        }
        tx.update("requests", &rows)?;
    }
}
