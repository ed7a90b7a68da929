//! Stores the runs of jobs. A series of skipped slots is a row here too.

use std::collections::BTreeSet;

use dueline_domain::{Id, Key, job::Run};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Fields, fields, params},
    tx::Row,
};

/// A job keeps this many of its latest runs, however old they are.
const RUNS_ALWAYS_KEPT: usize = 100;

const SELECT: &str = "
    SELECT id, job, state, slot, skipped, last_slot, actor, entity, attempts, node, node_id,
           cancelling, created_at, started_at, ended_at, error
    FROM job_runs";

/// Stores a new run and returns its id. Returns `None` if its slot already has a run, or if it
/// would be the job's second unfinished run.
pub fn add(tx: &mut Tx, org: Id, run: &Run) -> Result<Option<Id>> {
    let mut row = fields![
        org: org,
        job: &run.job,
        slot: run.slot,
        skipped: run.skipped,
        last_slot: run.last_slot,
        actor: run.by.as_ref(),
        created_at: run.created_at,
    ];
    row.extend(changing_fields(run));
    tx.insert_if_new("job_runs", row)
}

/// Stores the progress of a run.
pub fn save(tx: &mut Tx, run: &Run) -> Result<()> {
    tx.update_one("job_runs", run.id, changing_fields(run))
}

fn changing_fields(run: &Run) -> Fields<'_> {
    fields![
        state: run.state,
        entity: run.entity.as_ref(),
        attempts: run.attempts,
        node: run.node.as_ref(),
        node_id: run.node_id,
        cancelling: run.cancelling,
        started_at: run.started_at,
        ended_at: run.ended_at,
        error: run.error.as_ref(),
    ]
}

pub fn get(tx: &mut Tx, org: Id, id: Id) -> Result<Option<Run>> {
    // `org + 0` makes the planner use the primary key.
    let sql = format!("{SELECT} WHERE id = $1 AND org + 0 = $2");
    tx.first(&sql, params![id, org], read)
}

/// Returns a job's runs from before an id, the latest first.
pub fn list(tx: &mut Tx, org: Id, job: &Key, before: Id, limit: usize) -> Result<Vec<Run>> {
    let sql = format!("{SELECT} WHERE org = $1 AND job = $2 AND id < $3 ORDER BY id DESC LIMIT $4");
    tx.query(&sql, params![org, job, before, limit], read)
}

/// Returns the slots from an instant on that have a run. Only a clock that was ahead leaves any in
/// the future.
pub fn slots_from(tx: &mut Tx, org: Id, job: &Key, from: Timestamp) -> Result<BTreeSet<Timestamp>> {
    let sql = "SELECT slot FROM job_runs
               WHERE org = $1 AND job = $2 AND slot >= $3 AND state <> 'skipped'";
    let slots = tx.query(sql, params![org, job, from], |row| row.get())?;
    Ok(slots.into_iter().collect())
}

/// Removes the skips that reach past an instant, and returns the first of their slots.
pub fn remove_skips_past(
    tx: &mut Tx,
    org: Id,
    job: &Key,
    instant: Timestamp,
) -> Result<Option<Timestamp>> {
    let sql = "DELETE FROM job_runs
               WHERE org = $1 AND job = $2 AND state = 'skipped' AND last_slot > $3
               RETURNING slot";
    let slots: Vec<Timestamp> = tx.query(sql, params![org, job, instant], |row| row.get())?;
    Ok(slots.into_iter().min())
}

/// Returns the runs that are marked as running on a node that is gone.
pub fn orphans(tx: &mut Tx, org: Id) -> Result<Vec<Run>> {
    let sql = format!(
        "{SELECT} WHERE org = $1 AND ended_at IS NULL AND state = 'running'
         AND node_id NOT IN (SELECT id FROM nodes)"
    );
    tx.query(&sql, params![org], read)
}

/// Returns the runs that are marked as running on a node.
pub fn on_node(tx: &mut Tx, org: Id, node: i64) -> Result<Vec<Run>> {
    let sql = format!(
        "{SELECT} WHERE org = $1 AND ended_at IS NULL AND state = 'running' AND node_id = $2"
    );
    tx.query(&sql, params![org, node], read)
}

/// Deletes up to `limit` runs that ended before an instant, with their output, and returns how
/// many. The latest runs of each job are spared.
pub fn purge(tx: &mut Tx, before: Timestamp, limit: usize) -> Result<usize> {
    let sql = "
        DELETE FROM job_runs WHERE id IN (
            SELECT id FROM job_runs AS old
            WHERE ended_at < $1 AND id <= (
                SELECT id FROM job_runs WHERE org = old.org AND job = old.job
                ORDER BY id DESC LIMIT 1 OFFSET $2
            )
            LIMIT $3
        ) RETURNING id";
    let ids = tx.query(sql, params![before, RUNS_ALWAYS_KEPT, limit], |row| {
        row.get()
    })?;
    tx.delete("job_output", "run", ids.iter().copied())?;
    Ok(ids.len())
}

fn read(row: &mut Row) -> Result<Run> {
    Ok(Run {
        id: row.get()?,
        job: row.get()?,
        state: row.get()?,
        slot: row.get()?,
        skipped: row.get()?,
        last_slot: row.get()?,
        by: row.get()?,
        entity: row.get()?,
        attempts: row.get()?,
        node: row.get()?,
        node_id: row.get()?,
        cancelling: row.get()?,
        created_at: row.get()?,
        started_at: row.get()?,
        ended_at: row.get()?,
        error: row.get()?,
    })
}
