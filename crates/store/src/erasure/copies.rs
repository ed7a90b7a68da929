//! Erases the copies of items and releases that events have carried into the feed, the queues and
//! the executions. What a host answered to such a copy goes too, because it may repeat it.

use dueline_domain::{
    Id,
    limits::CHAIN_DEPTH,
    worklist::erasure::{self, ERASED},
};
use serde_json::Value;

use crate::{
    Result, Tx,
    column::{Fields, Json, by_id, fields, params},
};

/// How many requests [`fill_sources_of_requests`] has in memory at a time.
const BATCH: usize = 200;

/// Returns the record of which a trigger has put a copy into a payload, like `item/7`.
pub(crate) fn source_of_payload(payload: &str) -> Option<String> {
    let payload = serde_json::from_str(payload).ok()?;
    erasure::source_of_payload(&payload)
}

/// Erases the copies of some items and releases.
pub(super) fn erase(tx: &mut Tx, org: Id, items: Vec<Id>, releases: Vec<Id>) -> Result<()> {
    let mut sources = [("item", items), ("release", releases)];

    // A request that dies or a group that fails is an event too, which triggers may pass on.
    for _ in 0..=CHAIN_DEPTH {
        let mut requests = Vec::new();
        let mut groups = Vec::new();
        for (kind, ids) in &sources {
            let names: Vec<_> = ids
                .iter()
                .map(|id| fields![source: format!("{kind}/{id}")])
                .collect();
            erase_in_feed(tx, &names)?;
            requests.extend(erase_in_requests(tx, &names)?);
            groups.extend(erase_in_executions(tx, org, kind, ids)?);
        }
        sources = [("request", requests), ("event-group", groups)];
    }
    Ok(())
}

fn erase_in_feed(tx: &mut Tx, sources: &[Fields]) -> Result<()> {
    let sql = "SELECT id, data FROM events WHERE source = input.source";
    let events = tx.query_each(sql, &[], sources, |row| Ok((row.get::<Id>()?, row.json()?)))?;

    let mut rows = Vec::new();
    for (id, mut data) in events {
        erasure::erase_in_event(&mut data);
        rows.push(fields![id: id, data: Json(data)]);
    }
    tx.update("events", &rows)
}

/// Returns the ids of the requests that it has changed.
fn erase_in_requests(tx: &mut Tx, sources: &[Fields]) -> Result<Vec<Id>> {
    let sql = "SELECT id, payload FROM requests WHERE source = input.source";
    let requests = tx.query_each(sql, &[], sources, |row| Ok((row.get()?, row.json()?)))?;
    let erased = erase_payloads(tx, "requests", requests)?;
    let ids = by_id(erased.clone());

    let sql = "UPDATE request_ends SET result = NULL, errors = NULL
               FROM input WHERE request_ends.id = input.id";
    tx.execute_each(sql, &[], &ids)?;
    let sql = "UPDATE request_turns SET errors = NULL FROM input WHERE request_turns.id = input.id";
    tx.execute_each(sql, &[], &ids)?;
    Ok(erased)
}

/// Erases the copies in the executions that some records' events have started. Returns their groups.
fn erase_in_executions(tx: &mut Tx, org: Id, kind: &str, sources: &[Id]) -> Result<Vec<Id>> {
    let numbers: Vec<_> = sources
        .iter()
        .map(|id| fields![number: id.to_string()])
        .collect();
    let sql = "SELECT id, payload FROM executions WHERE source_id = input.number
               AND source_type = $2 AND org + 0 = $1 AND payload IS NOT NULL";
    let executions = tx.query_each(sql, params![org, kind], &numbers, |row| {
        Ok((row.get()?, row.json()?))
    })?;
    let ids = by_id(erase_payloads(tx, "executions", executions)?);

    let sql = "UPDATE executions SET result = NULL, error = CASE WHEN error IS NOT NULL THEN $1 END
               FROM input WHERE executions.id = input.id";
    tx.execute_each(sql, params![ERASED], &ids)?;

    let sql = "SELECT group_id FROM executions WHERE id = input.id";
    tx.query_each(sql, &[], &ids, |row| row.get())
}

/// Stores without their personal text those payloads that a trigger made, and returns their ids.
fn erase_payloads(tx: &mut Tx, table: &str, payloads: Vec<(Id, Value)>) -> Result<Vec<Id>> {
    let mut ids = Vec::new();
    let mut rows = Vec::new();
    for (id, mut payload) in payloads {
        if erasure::source_of_payload(&payload).is_some() {
            erasure::erase_in_event(&mut payload["data"]);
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
