//! Stores where each job stands in its schedule, one row a job.
//!
//! That row is also the job's lock: whoever begins, changes or ends a run locks the agenda first.

use dueline_domain::{Id, Key, job::Agenda};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
    sql::Conditions,
    tx::Row,
    worklist::items::Lock,
};

const SELECT: &str = "
    SELECT job, next_slot, wakes_at, paused, stopped, edited, current_run, last_run, planned_at
    FROM job_agendas";

/// Returns the agenda of each of an organisation's jobs, with the job's key.
pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<(Key, Agenda)>> {
    let sql = format!("{SELECT} WHERE org = $1");
    tx.query(&sql, params![org], read)
}

pub fn get(tx: &mut Tx, org: Id, job: &Key, lock: Lock) -> Result<Option<Agenda>> {
    let sql = format!("{SELECT} WHERE org = $1 AND job = $2{}", lock.sql());
    let found = tx.first(&sql, params![org, job], read)?;
    Ok(found.map(|(_, agenda)| agenda))
}

/// Returns the organisation whose job the scheduler must look at first, and when.
pub fn first(tx: &mut Tx) -> Result<Option<(Id, Timestamp)>> {
    first_except(tx, &[])
}

/// Works as [`first`] does, but leaves out some organisations.
pub fn first_except(tx: &mut Tx, orgs: &[Id]) -> Result<Option<(Id, Timestamp)>> {
    let mut conditions = Conditions::new("wakes_at IS NOT NULL");
    for &org in orgs {
        conditions.with("org <> ?", org);
    }

    let sql = format!(
        "SELECT org, wakes_at FROM job_agendas WHERE {} ORDER BY wakes_at LIMIT 1",
        conditions.sql
    );
    tx.first(&sql, &conditions.params, |row| Ok((row.get()?, row.get()?)))
}

/// Locks and returns the agendas that have been due the longest. Those that another node has
/// locked are left out.
pub fn due(tx: &mut Tx, org: Id, now: Timestamp, limit: usize) -> Result<Vec<(Key, Agenda)>> {
    // `org + 0` makes the planner use the index on `wakes_at`.
    let sql = format!(
        "{SELECT} WHERE org + 0 = $1 AND wakes_at <= $2
         ORDER BY wakes_at LIMIT $3 FOR UPDATE SKIP LOCKED"
    );
    tx.query(&sql, params![org, now, limit], read)
}

/// Returns an organisation that has an agenda which was planned after an instant.
pub fn any_planned_after(tx: &mut Tx, instant: Timestamp) -> Result<Option<Id>> {
    let sql = "SELECT org FROM job_agendas WHERE planned_at > $1 LIMIT 1";
    tx.first(sql, params![instant], |row| row.get())
}

/// Locks and returns the agendas that were planned after an instant.
pub fn planned_after(tx: &mut Tx, org: Id, instant: Timestamp) -> Result<Vec<(Key, Agenda)>> {
    let lock = Lock::Wait.sql();
    let sql = format!("{SELECT} WHERE org = $1 AND planned_at > $2 ORDER BY job{lock}");
    tx.query(&sql, params![org, instant], read)
}

/// Inserts or replaces the agendas of some jobs.
pub fn put<'a>(
    tx: &mut Tx,
    org: Id,
    agendas: impl IntoIterator<Item = (&'a Key, &'a Agenda)>,
) -> Result<()> {
    let mut rows = Vec::new();
    for (job, agenda) in agendas {
        // The pattern names every field, so that a new one can't be forgotten here.
        let Agenda {
            next_slot,
            wakes_at,
            paused,
            stopped,
            edited,
            current_run,
            last_run,
            planned_at,
        } = *agenda;
        rows.push(fields![
            org: org,
            job: job,
            next_slot: next_slot,
            wakes_at: wakes_at,
            paused: paused,
            stopped: stopped,
            edited: edited,
            current_run: current_run,
            last_run: last_run,
            planned_at: planned_at,
        ]);
    }
    tx.upsert("job_agendas", &["org", "job"], &rows)
}

/// Removes a job's agenda, and its runs with their output.
pub fn remove(tx: &mut Tx, org: Id, job: &Key) -> Result<()> {
    let statements = [
        "DELETE FROM job_output WHERE run IN (SELECT id FROM job_runs WHERE org = $1 AND job = $2)",
        "DELETE FROM job_runs WHERE org = $1 AND job = $2",
        "DELETE FROM job_agendas WHERE org = $1 AND job = $2",
    ];
    for sql in statements {
        tx.execute(sql, params![org, job])?;
    }
    Ok(())
}

fn read(row: &mut Row) -> Result<(Key, Agenda)> {
    let job = row.get()?;
    let agenda = Agenda {
        next_slot: row.get()?,
        wakes_at: row.get()?,
        paused: row.get()?,
        stopped: row.get()?,
        edited: row.get()?,
        current_run: row.get()?,
        last_run: row.get()?,
        planned_at: row.get()?,
    };
    Ok((job, agenda))
}
