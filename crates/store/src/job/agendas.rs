use dueline_domain::{Id, Key, job::Agenda};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
    worklist::items::Lock,
};

const SELECT: &str =
    "SELECT job, next_slot, wakes_at, paused, stopped, edited, current_run, last_run, planned_at
    FROM job_agendas WHERE org = $1";

pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<(Key, Agenda)>> {
    tx.query(SELECT, params![org], read)
}

pub fn get(tx: &mut Tx, org: Id, job: &Key, lock: Lock) -> Result<Option<Agenda>> {
    Ok(tx
        .first(
            &format!("{SELECT} AND job = $2{}", lock.sql()),
            params![org, job],
            read,
        )?
        .map(|(_, agenda)| agenda))
}

/// The organisation whose job the scheduler must look at first, and when.
pub fn first(tx: &mut Tx) -> Result<Option<(Id, Timestamp)>> {
    let sql = "SELECT org, wakes_at FROM job_agendas WHERE wakes_at IS NOT NULL ORDER BY wakes_at LIMIT 1";
    tx.first(sql, &[], |row| Ok((row.get()?, row.get()?)))
}

/// Locks those that have waited the longest, and that no other node is looking at.
pub fn due(tx: &mut Tx, org: Id, now: Timestamp, limit: usize) -> Result<Vec<(Key, Agenda)>> {
    let sql = format!(
        "{} AND wakes_at <= $2 ORDER BY wakes_at LIMIT $3 FOR UPDATE SKIP LOCKED",
        SELECT.replace("org =", "org + 0 =")
    );
    tx.query(&sql, params![org, now, limit], read)
}

/// Returns an organisation that has an agenda which was planned after an instant.
pub fn any_planned_after(tx: &mut Tx, instant: Timestamp) -> Result<Option<Id>> {
    tx.first(
        "SELECT org FROM job_agendas WHERE planned_at > $1 LIMIT 1",
        params![instant],
        |row| row.get(),
    )
}

/// Locks the agendas that were planned after an instant.
pub fn planned_after(tx: &mut Tx, org: Id, instant: Timestamp) -> Result<Vec<(Key, Agenda)>> {
    tx.query(
        &format!(
            "{SELECT} AND planned_at > $2 ORDER BY job{}",
            Lock::Wait.sql()
        ),
        params![org, instant],
        read,
    )
}

pub fn put<'a>(
    tx: &mut Tx,
    org: Id,
    agendas: impl IntoIterator<Item = (&'a Key, &'a Agenda)>,
) -> Result<()> {
    let row = |(job, agenda): (&'a Key, &Agenda)| {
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
        fields![
            org: org, job: job, next_slot: next_slot, wakes_at: wakes_at, paused: paused, stopped: stopped,
            edited: edited, current_run: current_run, last_run: last_run, planned_at: planned_at,
        ]
    };
    tx.upsert(
        "job_agendas",
        &["org", "job"],
        &Vec::from_iter(agendas.into_iter().map(row)),
    )
}

/// Removes a job's agenda, and its runs with their output.
pub fn remove(tx: &mut Tx, org: Id, job: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM job_output WHERE run IN (SELECT id FROM job_runs WHERE org = $1 AND job = $2)",
        params![org, job],
    )?;
    tx.execute(
        "DELETE FROM job_runs WHERE org = $1 AND job = $2",
        params![org, job],
    )?;
    tx.execute(
        "DELETE FROM job_agendas WHERE org = $1 AND job = $2",
        params![org, job],
    )
    .map(drop)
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
