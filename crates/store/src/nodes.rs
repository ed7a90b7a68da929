//! The nodes that share the database. Their signs of life go by its clock.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

#[expect(deprecated)]
pub use crate::compat::Turn;

#[derive(Debug, Clone)]
pub struct Node {
    pub id: i64,
    pub name: String,
    pub version: String,
    pub started_at: Timestamp,
    pub silent_milliseconds: i64,
    pub loops: BTreeMap<String, LoopStatus>,
}

/// A background loop's last turn.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoopStatus {
    pub at: Timestamp,
    pub failed: bool,
}

pub fn beat(
    tx: &mut Tx,
    Node {
        id,
        name,
        version,
        started_at,
        loops,
        ..
    }: &Node,
) -> Result<()> {
    let sql = format!(
        "INSERT INTO nodes (id, name, version, started_at, loops, seen_at) VALUES ($1, $2, $3, $4, $5, {})
         ON CONFLICT (id) DO UPDATE SET loops = excluded.loops, seen_at = excluded.seen_at",
        tx.clock()
    );
    tx.execute(&sql, params![*id, name, version, *started_at, Json(loops)])
        .map(drop)
}

pub fn all(tx: &mut Tx) -> Result<Vec<Node>> {
    let sql = format!(
        "SELECT id, name, version, started_at, {} - seen_at, loops FROM nodes ORDER BY name, id",
        tx.clock()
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

/// Removes a node, and frees the leases that it had.
pub fn remove(tx: &mut Tx, id: i64) -> Result<()> {
    tx.execute("DELETE FROM nodes WHERE id = $1", params![id])?;
    tx.execute("DELETE FROM leases WHERE holder = $1", params![id])
        .map(drop)
}

/// Whether any work is still with a node that is gone.
pub fn have_orphans(tx: &mut Tx) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM job_runs WHERE ended_at IS NULL AND state = 'running' AND node_id NOT IN (SELECT id FROM nodes))
        OR EXISTS (SELECT 1 FROM request_turns WHERE node IS NOT NULL AND node NOT IN (SELECT id FROM nodes))";
    tx.value(sql, &[])
}

/// Tells the nodes that [listen](crate::Database::listen). Only for PostgreSQL.
pub fn announce(tx: &mut Tx, texts: &[String]) -> Result<()> {
    let texts: Vec<_> = texts.iter().map(|text| fields![text: text]).collect();
    tx.execute_each(
        "SELECT pg_notify('dueline', input.text) FROM input",
        &[],
        &texts,
    )
    .map(drop)
}
