//! The log of the balancer's runs. Its table is called `manager_runs`, after the balancer's former
//! name, and has nothing to do with execution managers.

use dueline_domain::{Id, balancing::Run};

use crate::{
    Result, Tx,
    column::{Json, fields, params},
};

/// How many of an organisation's runs are kept.
const RUNS_KEPT: usize = 2_000;

/// Stores a new run, and returns its id.
pub fn add(tx: &mut Tx, org: Id, run: &Run) -> Result<Id> {
    let row = fields![
        org: org,
        started_at: run.started_at,
        milliseconds: run.milliseconds,
        counts: Json(&run.counts),
    ];
    tx.insert_one("manager_runs", row)
}

/// Deletes all but an organisation's latest 2,000 runs.
pub fn trim(tx: &mut Tx, org: Id) -> Result<()> {
    let sql = "DELETE FROM manager_runs WHERE org = $1 AND id <= (
                   SELECT id FROM manager_runs WHERE org = $1 ORDER BY id DESC LIMIT 1 OFFSET $2
               )";
    tx.execute(sql, params![org, RUNS_KEPT])?;
    Ok(())
}

/// Returns up to `limit` runs whose id is below `before`, each with its id, the latest first.
pub fn list(tx: &mut Tx, org: Id, before: Id, limit: usize) -> Result<Vec<(Id, Run)>> {
    let sql = "SELECT id, started_at, milliseconds, counts FROM manager_runs
               WHERE org = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
    tx.query(sql, params![org, before, limit], |row| {
        let id = row.get()?;
        let run = Run {
            started_at: row.get()?,
            milliseconds: row.get()?,
            counts: row.json()?,
        };
        Ok((id, run))
    })
}
