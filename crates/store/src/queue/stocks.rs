use dueline_domain::{
    Id,
    queue::{CheckedOut, Counts, Line, Stock},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
    worklist::items::Lock,
};

const SELECT: &str = "SELECT id, added, passed, queued, checked_out, processed, dead, largest, wakes_at, last_out,
    last_out_at, node, node_wakes_at FROM queues WHERE";

pub fn add(tx: &mut Tx, org: Id, line: &Line) -> Result<()> {
    tx.insert_one("queues", fields![org: org, line: line]).map(drop)
}

pub fn get(tx: &mut Tx, org: Id, line: &Line, lock: Lock) -> Result<Option<Stock>> {
    tx.first(&format!("{SELECT} org = $1 AND line = $2{}", lock.sql()), params![org, line], read)
}

pub fn save(tx: &mut Tx, stock: &Stock) -> Result<()> {
    let sql = "UPDATE queues SET added = $2, passed = $3, queued = $4, checked_out = $5, processed = $6, dead = $7,
        largest = $8, wakes_at = $9, last_out = $10, last_out_at = $11, node = $12, node_wakes_at = $13 WHERE id = $1";
    let (Counts { queued, checked_out, processed, dead }, last) = (stock.counts, stock.last_checked_out);
    let (last, last_at, node) = (last.map(|last| last.id), last.map(|last| last.at), stock.node.as_ref());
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
    ];
    tx.execute(sql, row).map(drop)
}

/// Frees its name. Its requests go later, a few at a time.
pub fn retire(tx: &mut Tx, stock: &Stock) -> Result<()> {
    tx.execute("UPDATE queues SET line = NULL WHERE id = $1", params![stock.number]).map(drop)
}

/// Purges some of a retired queue, and answers whether there was one.
pub fn purge_retired(tx: &mut Tx, limit: usize) -> Result<bool> {
    let Some(stock) = tx.first(&format!("{SELECT} line IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED"), &[], read)? else {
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

fn read(row: &mut Row) -> Result<Stock> {
    Ok(Stock {
        number: row.get()?,
        added: row.get()?,
        passed: row.get()?,
        counts: Counts { queued: row.get()?, checked_out: row.get()?, processed: row.get()?, dead: row.get()? },
        largest: row.get()?,
        wakes_at: row.get()?,
        last_checked_out: Option::zip(row.get()?, row.get()?).map(|(id, at)| CheckedOut { id, at }),
        node: row.get()?,
        node_wakes_at: row.get()?,
    })
}
