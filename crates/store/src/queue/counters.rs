//! Stores each queue's counters, as one row of the table `queues`.
//!
//! The column `line` holds the queue's [`QueueRef`]. It is null for a *retired* queue: one that has
//! been removed from the settings, and whose processed requests have yet to be purged.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    queue::{CheckedOut, Counts, QueueCounters, QueueRef, RequestState, Share},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::requests::{self, STATE, WITH_PROGRESS};
use crate::{
    Result, Tx,
    column::{Json, damaged, fields, params},
    tx::Row,
    worklist::items::Lock,
};

const SELECT: &str = "SELECT id, added, passed, queued, checked_out, processed, dead, largest,
    wakes_at, last_out, last_out_at, node, node_wakes_at, shares, round, recent_check_outs
    FROM queues WHERE";

/// An entity's share, as the JSON column `shares` holds it. Keeping the shares in the queue's row
/// spares each change a statement.
#[derive(Serialize, Deserialize)]
struct StoredShare {
    queued: i64,
    checked_out: i64,
    processed: i64,
    dead: i64,
    passed: i64,
    /// The request that was last checked out, and when, in milliseconds.
    last_out: Option<(i64, i64)>,
}

impl StoredShare {
    fn of(share: &Share) -> Self {
        let last = share.last_checked_out;
        Self {
            queued: share.counts.queued,
            checked_out: share.counts.checked_out,
            processed: share.counts.processed,
            dead: share.counts.dead,
            passed: share.passed,
            last_out: last.map(|last| (last.id.0, last.at.as_millisecond())),
        }
    }

    fn into_share(self) -> Result<Share> {
        let last_checked_out = match self.last_out {
            Some((id, milliseconds)) => {
                let at = Timestamp::from_millisecond(milliseconds).map_err(damaged)?;
                Some(CheckedOut { id: Id(id), at })
            }
            None => None,
        };
        Ok(Share {
            counts: Counts {
                queued: self.queued,
                checked_out: self.checked_out,
                processed: self.processed,
                dead: self.dead,
            },
            passed: self.passed,
            last_checked_out,
        })
    }
}

/// Stores the counters of a new, empty queue.
pub fn add(tx: &mut Tx, org: Id, queue: &QueueRef) -> Result<()> {
    tx.insert_one("queues", fields![org: org, line: queue])?;
    Ok(())
}

pub fn get(tx: &mut Tx, org: Id, queue: &QueueRef, lock: Lock) -> Result<Option<QueueCounters>> {
    let sql = format!("{SELECT} org = $1 AND line = $2{}", lock.sql());
    tx.first(&sql, params![org, queue], read)
}

/// Returns an organisation's queues that have requests which are queued or checked out.
pub fn busy(tx: &mut Tx, org: Id) -> Result<Vec<QueueRef>> {
    names_where(tx, org, "queued + checked_out > 0")
}

/// Returns an organisation's queues that have processed requests.
pub fn with_processed(tx: &mut Tx, org: Id) -> Result<Vec<QueueRef>> {
    names_where(tx, org, "processed > 0")
}

fn names_where(tx: &mut Tx, org: Id, condition: &str) -> Result<Vec<QueueRef>> {
    let sql =
        format!("SELECT line FROM queues WHERE org = $1 AND line IS NOT NULL AND {condition}");
    tx.query(&sql, params![org], |row| row.get())
}

pub fn save(tx: &mut Tx, counters: &QueueCounters) -> Result<()> {
    let sql = "UPDATE queues SET added = $2, passed = $3, queued = $4, checked_out = $5,
            processed = $6, dead = $7, largest = $8, wakes_at = $9, last_out = $10,
            last_out_at = $11, node = $12, node_wakes_at = $13, shares = $14, round = $15,
            recent_check_outs = $16
        WHERE id = $1";
    let recent = &counters.recent_check_outs;
    let values = params![
        counters.number,
        counters.added,
        counters.passed,
        counters.counts.queued,
        counters.counts.checked_out,
        counters.counts.processed,
        counters.counts.dead,
        counters.largest,
        counters.wakes_at,
        counters.last_checked_out.map(|last| last.id),
        counters.last_checked_out.map(|last| last.at),
        counters.node.as_ref(),
        counters.node_wakes_at,
        write_shares(counters),
        counters.round,
        (!recent.is_empty()).then_some(Json(recent)),
    ];
    tx.execute(sql, values)?;
    Ok(())
}

/// Frees the name of a queue that has been removed. [`purge_retired`] removes its requests later,
/// a few at a time.
pub fn retire(tx: &mut Tx, counters: &QueueCounters) -> Result<()> {
    let sql = "UPDATE queues SET line = NULL WHERE id = $1";
    tx.execute(sql, params![counters.number])?;
    Ok(())
}

/// Removes up to `limit` requests of a retired queue, or the queue itself once it has none. Returns
/// whether there was a retired queue.
pub fn purge_retired(tx: &mut Tx, limit: usize) -> Result<bool> {
    let sql = format!("{SELECT} line IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED");
    let Some(retired) = tx.first(&sql, &[], read)? else {
        return Ok(false);
    };

    let purged = requests::purge(tx, &retired, Timestamp::MAX, limit)?;
    if purged == 0 {
        tx.execute("DELETE FROM queues WHERE id = $1", params![retired.number])?;
    }
    Ok(true)
}

/// Returns how many of the dispatcher's batches are running, in all organisations.
pub fn running_batches(tx: &mut Tx) -> Result<i64> {
    let sql = "SELECT CAST(coalesce(sum(checked_out), 0) AS BIGINT) FROM queues
        WHERE line LIKE 'manager/%'";
    tx.value(sql, &[])
}

/// Returns the names of the queues in which an entity's share differs from its requests. It reads
/// every private request.
pub(crate) fn with_wrong_shares(tx: &mut Tx) -> Result<Vec<String>> {
    let mut actual_by_queue = count_private_requests(tx)?;
    let queues = tx.query(&format!("{SELECT} line IS NOT NULL"), &[], read)?;

    let mut wrong = Vec::new();
    for queue in queues {
        let actual = actual_by_queue.remove(&queue.number).unwrap_or_default();
        let mut stored = BTreeMap::new();
        for (entity, share) in queue.shares {
            if share.counts != Counts::default() {
                stored.insert(entity, share.counts);
            }
        }

        if stored != actual {
            let sql = "SELECT line FROM queues WHERE id = $1";
            let name = tx.value(sql, params![queue.number])?;
            wrong.push(name);
        }
    }
    Ok(wrong)
}

/// Counts the private requests, by the number of their queue and by entity.
fn count_private_requests(tx: &mut Tx) -> Result<BTreeMap<i64, BTreeMap<Key, Counts>>> {
    let sql = format!(
        "SELECT requests.queue, requests.private_to, {STATE}, count(*) FROM {WITH_PROGRESS}
        WHERE requests.private_to IS NOT NULL GROUP BY 1, 2, 3"
    );
    let rows: Vec<(i64, Key, RequestState, i64)> = tx.query(&sql, &[], |row| {
        Ok((row.get()?, row.get()?, row.get()?, row.get()?))
    })?;

    let mut by_queue = BTreeMap::<i64, BTreeMap<Key, Counts>>::new();
    for (queue, entity, state, count) in rows {
        let by_entity = by_queue.entry(queue).or_default();
        let counts = by_entity.entry(entity).or_default();
        *counts.of(state) = count;
    }
    Ok(by_queue)
}

fn read(row: &mut Row) -> Result<QueueCounters> {
    Ok(QueueCounters {
        number: row.get()?,
        added: row.get()?,
        passed: row.get()?,
        counts: Counts {
            queued: row.get()?,
            checked_out: row.get()?,
            processed: row.get()?,
            dead: row.get()?,
        },
        largest: row.get()?,
        wakes_at: row.get()?,
        last_checked_out: read_last_checked_out(row)?,
        node: row.get()?,
        node_wakes_at: row.get()?,
        shares: read_shares(row)?,
        round: row.get()?,
        recent_check_outs: row.optional_json()?.unwrap_or_default(),
    })
}

fn read_last_checked_out(row: &mut Row) -> Result<Option<CheckedOut>> {
    let id: Option<Id> = row.get()?;
    let at: Option<Timestamp> = row.get()?;
    Ok(id.zip(at).map(|(id, at)| CheckedOut { id, at }))
}

fn read_shares(row: &mut Row) -> Result<BTreeMap<Key, Share>> {
    let stored: BTreeMap<Key, StoredShare> = row.optional_json()?.unwrap_or_default();
    let mut shares = BTreeMap::new();
    for (entity, share) in stored {
        shares.insert(entity, share.into_share()?);
    }
    Ok(shares)
}

/// Returns the value of the column `shares`, which is null for a queue without any.
fn write_shares(counters: &QueueCounters) -> Option<Json<BTreeMap<&Key, StoredShare>>> {
    if counters.shares.is_empty() {
        return None;
    }
    let shares = counters.shares.iter();
    let stored = shares.map(|(entity, share)| (entity, StoredShare::of(share)));
    Some(Json(stored.collect()))
}
