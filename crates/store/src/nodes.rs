//! The nodes that share the database, and their heartbeats.
//!
//! Heartbeats are timed by the database's clock, so the nodes' own clocks need not agree.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

#[expect(deprecated)]
pub use crate::compat::Turn;

/// A server of this database.
#[derive(Debug, Clone)]
pub struct Node {
    pub id: i64,
    pub name: String,
    pub version: String,
    pub started_at: Timestamp,
    /// The time since the node's last heartbeat. It is worked out on reading, and is not stored.
    pub silent_milliseconds: i64,
    /// The node's background loops, by name.
    pub loops: BTreeMap<String, LoopStatus>,
}

/// When a background loop last ran, and whether it failed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoopStatus {
    pub at: Timestamp,
    pub failed: bool,
}

/// Stores a node's heartbeat and the status of its loops. Adds the node if it is not there.
pub fn beat(tx: &mut Tx, node: &Node) -> Result<()> {
    let now = tx.clock();
    let sql = format!(
        "INSERT INTO nodes (id, name, version, started_at, loops, seen_at)
         VALUES ($1, $2, $3, $4, $5, {now})
         ON CONFLICT (id) DO UPDATE SET loops = excluded.loops, seen_at = excluded.seen_at"
    );
    tx.execute(
        &sql,
        params![
            node.id,
            &node.name,
            &node.version,
            node.started_at,
            Json(&node.loops)
        ],
    )?;
    Ok(())
}

/// Returns all nodes, in the order of their names.
pub fn all(tx: &mut Tx) -> Result<Vec<Node>> {
    select(tx, "nodes")
}

/// Returns the nodes that were given up for dead and have not come back, in the order of their
/// names. One that was started again is another node.
pub fn dead(tx: &mut Tx) -> Result<Vec<Node>> {
    select(tx, "dead_nodes WHERE id NOT IN (SELECT id FROM nodes)")
}

fn select(tx: &mut Tx, source: &str) -> Result<Vec<Node>> {
    let now = tx.clock();
    let sql = format!(
        "SELECT id, name, version, started_at, {now} - seen_at, loops FROM {source}
        ORDER BY name, id"
    );
    tx.query(&sql, &[], |row| {
        Ok(Node {
            id: row.get()?,
            name: row.get()?,
            version: row.get()?,
            started_at: row.get()?,
            silent_milliseconds: row.get()?,
            loops: row.json()?,
        })
    })
}

/// Removes a node that has ended without notice, and remembers it as the latest death of its name.
pub fn remove_dead(tx: &mut Tx, id: i64) -> Result<()> {
    let sql = "INSERT INTO dead_nodes (name, id, version, started_at, loops, seen_at)
        SELECT name, id, version, started_at, loops, seen_at FROM nodes WHERE id = $1
        ON CONFLICT (name) DO UPDATE SET id = excluded.id, version = excluded.version,
            started_at = excluded.started_at, loops = excluded.loops, seen_at = excluded.seen_at";
    tx.execute(sql, params![id])?;
    remove(tx, id)
}

/// Forgets the dead nodes that were last seen longer ago than this, and those that have come back.
pub fn forget_dead(tx: &mut Tx, kept: SignedDuration) -> Result<()> {
    let now = tx.clock();
    let sql = format!(
        "DELETE FROM dead_nodes WHERE seen_at < {now} - $1 OR id IN (SELECT id FROM nodes)"
    );
    tx.execute(&sql, params![kept.as_secs() * 1_000])?;
    Ok(())
}

/// Removes a node, and frees the leases that it had.
pub fn remove(tx: &mut Tx, id: i64) -> Result<()> {
    tx.execute("DELETE FROM nodes WHERE id = $1", params![id])?;
    tx.execute("DELETE FROM leases WHERE holder = $1", params![id])?;
    Ok(())
}

/// Returns whether a running job or a checked-out request belongs to a node that has been removed.
pub fn have_orphans(tx: &mut Tx) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM job_runs
                              WHERE ended_at IS NULL AND state = 'running'
                                AND node_id NOT IN (SELECT id FROM nodes))
                   OR EXISTS (SELECT 1 FROM request_turns
                              WHERE node IS NOT NULL AND node NOT IN (SELECT id FROM nodes))";
    tx.value(sql, &[])
}

/// Sends messages to the nodes that [listen](crate::Database::listen). Works only on PostgreSQL.
pub fn announce(tx: &mut Tx, texts: &[String]) -> Result<()> {
    let sql = "SELECT pg_notify('dueline', input.text) FROM input";
    let rows: Vec<_> = texts.iter().map(|text| fields![text: text]).collect();
    tx.execute_each(sql, &[], &rows)?;
    Ok(())
}
