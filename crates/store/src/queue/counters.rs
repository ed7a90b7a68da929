use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    queue::{CheckedOut, Counts, QueueCounters, QueueRef, RequestState, Share},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    column::{Json, damaged, fields, params},
    tx::Row,
    worklist::items::Lock,
};

const SELECT: &str =
    "SELECT id, added, passed, queued, checked_out, processed, dead, largest, wakes_at, last_out,
    last_out_at, node, node_wakes_at, shares FROM queues WHERE";

/// An entity's share, as the column `shares` holds it. Keeping them in the queue's row spares each change a statement.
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

pub fn add(tx: &mut Tx, org: Id, line: &QueueRef) -> Result<()> {
    tx.insert_one("queues", fields![org: org, line: line])
        .map(drop)
}

pub fn get(tx: &mut Tx, org: Id, line: &QueueRef, lock: Lock) -> Result<Option<QueueCounters>> {
    tx.first(
        &format!("{SELECT} org = $1 AND line = $2{}", lock.sql()),
        params![org, line],
        read,
    )
}

pub fn save(tx: &mut Tx, stock: &QueueCounters) -> Result<()> {
    let sql = "UPDATE queues SET added = $2, passed = $3, queued = $4, checked_out = $5, processed = $6, dead = $7,
        largest = $8, wakes_at = $9, last_out = $10, last_out_at = $11, node = $12, node_wakes_at = $13,
        shares = $14 WHERE id = $1";
    let (
        Counts {
            queued,
            checked_out,
            processed,
            dead,
        },
        last,
    ) = (stock.counts, stock.last_checked_out);
    let (last, last_at, node) = (
        last.map(|last| last.id),
        last.map(|last| last.at),
        stock.node.as_ref(),
    );
    let row = params![
        stock.number,
        stock.added,
        stock.passed,
        queued,
        checked_out,
        processed,
        dead,
        stock.largest,
        stock.wakes_at,
        last,
        last_at,
        node,
        stock.node_wakes_at,
        write_shares(stock),
    ];
    tx.execute(sql, row).map(drop)
}

/// Frees its name. Its requests go later, a few at a time.
pub fn retire(tx: &mut Tx, stock: &QueueCounters) -> Result<()> {
    tx.execute(
        "UPDATE queues SET line = NULL WHERE id = $1",
        params![stock.number],
    )
    .map(drop)
}

/// Purges some of a retired queue, and answers whether there was one.
pub fn purge_retired(tx: &mut Tx, limit: usize) -> Result<bool> {
    let Some(stock) = tx.first(
        &format!("{SELECT} line IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED"),
        &[],
        read,
    )?
    else {
        return Ok(false);
    };
    if super::requests::purge(tx, &stock, Timestamp::MAX, limit)? == 0 {
        tx.execute("DELETE FROM queues WHERE id = $1", params![stock.number])?;
    }
    Ok(true)
}

/// How many batches are running, in all organisations.
pub fn running_batches(tx: &mut Tx) -> Result<i64> {
    tx.value("SELECT CAST(coalesce(sum(checked_out), 0) AS BIGINT) FROM queues WHERE line LIKE 'manager/%'", &[])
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
        last_checked_out: Option::zip(row.get()?, row.get()?).map(|(id, at)| CheckedOut { id, at }),
        node: row.get()?,
        node_wakes_at: row.get()?,
        shares: read_shares(row.optional_json()?.unwrap_or_default())?,
    })
}

fn write_shares(stock: &QueueCounters) -> Option<Json<BTreeMap<&Key, StoredShare>>> {
    let mut stored = BTreeMap::new();
    for (entity, share) in &stock.shares {
        let Counts {
            queued,
            checked_out,
            processed,
            dead,
        } = share.counts;
        let last_out = share
            .last_checked_out
            .map(|last| (last.id.0, last.at.as_millisecond()));
        stored.insert(
            entity,
            StoredShare {
                queued,
                checked_out,
                processed,
                dead,
                passed: share.passed,
                last_out,
            },
        );
    }
    (!stored.is_empty()).then_some(Json(stored))
}

fn read_shares(stored: BTreeMap<Key, StoredShare>) -> Result<BTreeMap<Key, Share>> {
    let mut shares = BTreeMap::new();
    for (
        entity,
        StoredShare {
            queued,
            checked_out,
            processed,
            dead,
            passed,
            last_out,
        },
    ) in stored
    {
        let last = last_out.map(|(id, at)| {
            Timestamp::from_millisecond(at).map(|at| CheckedOut { id: Id(id), at })
        });
        let last_checked_out = last.transpose().map_err(damaged)?;
        let counts = Counts {
            queued,
            checked_out,
            processed,
            dead,
        };
        shares.insert(
            entity,
            Share {
                counts,
                passed,
                last_checked_out,
            },
        );
    }
    Ok(shares)
}

/// Returns the queues in which an entity's share differs from its requests. It reads every private request.
pub(crate) fn with_wrong_shares(tx: &mut Tx) -> Result<Vec<String>> {
    let sql = "SELECT requests.queue, requests.private_to,
            CASE WHEN ends.id IS NULL THEN coalesce(state, 'queued') ELSE 'processed' END, count(*)
        FROM requests LEFT JOIN request_turns AS turns ON turns.id = requests.id
        LEFT JOIN request_ends AS ends ON ends.id = requests.id WHERE requests.private_to IS NOT NULL GROUP BY 1, 2, 3";
    let mut counted = BTreeMap::<i64, BTreeMap<Key, Counts>>::new();
    tx.query(sql, &[], |row| {
        let counts = counted
            .entry(row.get()?)
            .or_default()
            .entry(row.get()?)
            .or_default();
        let state: RequestState = row.get()?;
        *counts.of(state) = row.get()?;
        Ok(())
    })?;

    let mut wrong = Vec::new();
    for stock in tx.query(&format!("{SELECT} line IS NOT NULL"), &[], read)? {
        let shares = stock
            .shares
            .into_iter()
            .map(|(entity, share)| (entity, share.counts));
        let stored: BTreeMap<_, _> = shares
            .filter(|(_, counts)| *counts != Counts::default())
            .collect();
        if stored != counted.remove(&stock.number).unwrap_or_default() {
            wrong.push(tx.value(
                "SELECT line FROM queues WHERE id = $1",
                params![stock.number],
            )?);
        }
    }
    Ok(wrong)
}
