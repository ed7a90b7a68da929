//! Stores the event feed.
//!
//! On PostgreSQL, transactions don't commit in the order of their ids, so a reader who went by ids
//! would skip an event that commits late. An event is therefore added without a *position*. Whoever
//! holds the lock of the organisation's feed gives positions to the events that are committed, and
//! readers go by those.

use dueline_domain::{
    Id, Key,
    trigger::{TriggerEvent, TriggerEventType},
    worklist::{Data, erasure::source_of_event},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, by_id, fields, params},
    sql::Conditions,
    worklist::items::Lock,
};

/// The positions that an organisation's feed has.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub last_position: i64,
    /// The events up to this position are gone.
    pub expired_through: i64,
}

/// An event that has its position.
pub struct StoredEvent {
    pub position: i64,
    pub event_type: TriggerEventType,
    pub at: Timestamp,
    pub entity: Key,
    pub data: Data,
}

pub fn add(tx: &mut Tx, org: Id, events: &[TriggerEvent], now: Timestamp) -> Result<()> {
    let mut rows = Vec::with_capacity(events.len());
    for event in events {
        rows.push(fields![
            org: org,
            source: source_of_event(&event.occasion.to_string(), &event.data),
            entity: &event.entity,
            type: event.occasion,
            at: now,
            data: Json(&event.data),
        ]);
    }
    tx.insert("events", &rows)?;
    Ok(())
}

pub fn extent(tx: &mut Tx, org: Id) -> Result<Extent> {
    read_extent(tx, org, Lock::None)
}

fn read_extent(tx: &mut Tx, org: Id, lock: Lock) -> Result<Extent> {
    let sql = format!(
        "SELECT last_position, expired_through FROM feeds WHERE org = $1{}",
        lock.sql()
    );
    let extent = tx.first(&sql, params![org], |row| {
        Ok(Extent {
            last_position: row.get()?,
            expired_through: row.get()?,
        })
    })?;
    Ok(extent.unwrap_or_default())
}

fn lock(tx: &mut Tx, org: Id) -> Result<Extent> {
    let sql = "INSERT INTO feeds (org, last_position, expired_through) VALUES ($1, 0, 0)
        ON CONFLICT DO NOTHING";
    tx.execute(sql, params![org])?;
    read_extent(tx, org, Lock::Wait)
}

fn save(tx: &mut Tx, org: Id, extent: Extent) -> Result<()> {
    let sql = "UPDATE feeds SET last_position = $2, expired_through = $3 WHERE org = $1";
    tx.execute(
        sql,
        params![org, extent.last_position, extent.expired_through],
    )?;
    Ok(())
}

pub fn has_unnumbered(tx: &mut Tx, org: Id) -> Result<bool> {
    Ok(!unnumbered(tx, org, 1)?.is_empty())
}

fn unnumbered(tx: &mut Tx, org: Id, limit: usize) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM events WHERE org = $1 AND position IS NULL ORDER BY id LIMIT $2";
    tx.query(sql, params![org, limit], |row| row.get())
}

/// Gives positions to up to `limit` committed events, and returns how many those were.
pub fn number(tx: &mut Tx, org: Id, limit: usize) -> Result<usize> {
    let mut extent = lock(tx, org)?;

    let mut rows = Vec::new();
    for id in unnumbered(tx, org, limit)? {
        extent.last_position += 1;
        rows.push(fields![id: id, position: extent.last_position]);
    }
    tx.update("events", &rows)?;
    save(tx, org, extent)?;
    Ok(rows.len())
}

/// Returns the id of each of the first events after a position, with the size of its data.
pub fn sizes_after(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    after: i64,
    limit: usize,
) -> Result<Vec<(Id, i64)>> {
    let mut conditions = Conditions::new("position IS NOT NULL");
    conditions
        .with("org = ?", org)
        .with("position > ?", after)
        .among("entity IN (?)", entities);
    let limit = conditions.param(limit);

    let sql = format!(
        "SELECT id, CAST(octet_length(data) AS BIGINT) FROM events WHERE {}
        ORDER BY position LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, |row| Ok((row.get()?, row.get()?)))
}

/// Returns numbered events, in the order of their positions.
pub fn get(tx: &mut Tx, ids: Vec<Id>) -> Result<Vec<StoredEvent>> {
    let sql = "SELECT position, type, at, entity, data FROM events WHERE id = input.id";
    let mut events = tx.query_each(sql, &[], &by_id(ids), |row| {
        Ok(StoredEvent {
            position: row.get()?,
            event_type: row.get()?,
            at: row.get()?,
            entity: row.get()?,
            data: row.get()?,
        })
    })?;
    events.sort_unstable_by_key(|event| event.position);
    Ok(events)
}

/// Deletes up to `limit` events from the start of the feed, as far as they are older than `before`
/// or have expired. Returns how many those were.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<usize> {
    let mut extent = lock(tx, org)?;
    let sql = "SELECT id, position, at FROM events WHERE org = $1 AND position IS NOT NULL
        ORDER BY position LIMIT $2";
    let oldest: Vec<(Id, i64, Timestamp)> = tx.query(sql, params![org, limit], |row| {
        Ok((row.get()?, row.get()?, row.get()?))
    })?;

    let mut ids = Vec::new();
    for (id, position, at) in oldest {
        if at >= before && position > extent.expired_through {
            break;
        }
        ids.push(id);
        extent.expired_through = extent.expired_through.max(position);
    }

    let count = ids.len();
    if count > 0 {
        tx.delete("events", "id", ids)?;
        save(tx, org, extent)?;
    }
    Ok(count)
}

/// Lets every cursor so far expire, because events are about to go unrecorded.
pub fn expire_all(tx: &mut Tx, org: Id) -> Result<()> {
    tx.execute(
        "DELETE FROM events WHERE org = $1 AND position IS NULL",
        params![org],
    )?;

    // The position that is skipped stands for what goes unrecorded.
    let gap = lock(tx, org)?.last_position + 1;
    let extent = Extent {
        last_position: gap,
        expired_through: gap,
    };
    save(tx, org, extent)
}
