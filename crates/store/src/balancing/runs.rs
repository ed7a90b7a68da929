//! The log of the manager's runs.

use dueline_domain::{Id, balancing::Run};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

/// How many of an organisation's runs are kept.
const KEPT: usize = 2_000;

/// Stores a new run, and answers its id.
pub fn add(tx: &mut Tx, org: Id, run: &Run) -> Result<Id> {
    let row = fields![org: org, started_at: run.started_at, milliseconds: run.milliseconds, counts: Json(&run.counts)];
    tx.insert_one("manager_runs", row)
}

pub fn trim(tx: &mut Tx, org: Id) -> Result<()> {
    let sql = "DELETE FROM manager_runs WHERE org = $1
               AND id <= (SELECT id FROM manager_runs WHERE org = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)";
    tx.execute(sql, params![org, KEPT]).map(drop)
}

/// The latest first.
pub fn list(tx: &mut Tx, org: Id, before: Id, limit: usize) -> Result<Vec<(Id, Run)>> {
    let sql = "SELECT id, started_at, milliseconds, counts FROM manager_runs
               WHERE org = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
    tx.query(sql, params![org, before, limit], |row| {
        Ok((row.get()?, Run { started_at: row.get()?, milliseconds: row.get()?, counts: row.json()? }))
    })
}
