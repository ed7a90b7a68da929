use dueline_domain::{
    Id, Key,
    dispatch::{Batch, Execution, ExecutionFilter, ExecutionState, Group, NewBatch, Source},
};
use jiff::Timestamp;

#[expect(deprecated)]
pub use crate::compat::first_failure;
use crate::{
    Result, Tx,
    column::{by_id, fields, params},
    sql::Conditions,
    tx::Row,
};

const COLUMNS: &str =
    "id, entity, group_id, batch, seq, step_transaction, source_type, source_id, state, attempts,
    not_before, error, started_at, ended_at, created_by, created_at, changed_by, changed_at";

/// Their ids follow the order in which they will run.
pub fn add(
    tx: &mut Tx,
    org: Id,
    group: &Group,
    batches: &[(&Batch, &NewBatch)],
    by: Option<&Key>,
    now: Timestamp,
) -> Result<()> {
    let mut all: Vec<_> = batches
        .iter()
        .flat_map(|(batch, new)| {
            new.executions
                .readable()
                .enumerate()
                .map(|(position, new)| (batch.id, new.seq(position), new))
        })
        .collect();
    all.sort_by_key(|(batch, seq, _)| (*batch, *seq));
    let rows = all.into_iter().map(|(batch, seq, new)| {
        let (source_type, source_id) = new.source.as_ref().map(|source| (&source.r#type, &source.id)).unzip();
        fields![
            org: org, entity: &group.entity, group_id: group.id, batch: batch, seq: seq,
            step_transaction: new.step_transaction.as_ref(), source_type: source_type, source_id: source_id,
            state: ExecutionState::Waiting, attempts: 0_i64, created_by: by, created_at: now, changed_by: by, changed_at: now,
            payload: new.payload.as_ref(),
        ]
    });
    tx.insert("executions", &rows.collect::<Vec<_>>()).map(drop)
}

pub fn save<'a>(tx: &mut Tx, executions: impl IntoIterator<Item = &'a Execution>) -> Result<()> {
    let row = |it: &'a Execution| {
        fields![
            id: it.id, state: it.state, attempts: it.attempts, not_before: it.not_before, error: it.error.as_ref(),
            started_at: it.started_at, ended_at: it.ended_at, changed_by: it.changed_by.as_ref(), changed_at: it.changed_at,
            result: it.result.as_ref(),
        ]
    };
    tx.update(
        "executions",
        &Vec::from_iter(executions.into_iter().map(row)),
    )
}

/// Only if `whole` do they have their payload and their result.
pub fn get(
    tx: &mut Tx,
    org: Id,
    ids: impl IntoIterator<Item = Id>,
    whole: bool,
) -> Result<Vec<Execution>> {
    tx.query_each(
        &format!("{} id = input.id AND org = $1", select(whole)),
        params![org],
        &by_id(ids),
        read,
    )
}

/// For each batch, the first `limit` after a `seq` that have yet to end.
pub fn unfinished(
    tx: &mut Tx,
    batches: impl Iterator<Item = (Id, i64)>,
    limit: usize,
) -> Result<Vec<Execution>> {
    let batches: Vec<_> = batches
        .map(|(batch, seq)| fields![batch: batch, seq: seq])
        .collect();
    tx.query_each(
        &format!(
            "{} batch = input.batch AND seq > input.seq AND ended_at IS NULL ORDER BY seq LIMIT $1",
            select(true)
        ),
        params![limit],
        &batches,
        read,
    )
}

/// Skips what waits after an execution in its batch.
pub fn skip_rest(
    tx: &mut Tx,
    Execution {
        batch,
        seq,
        changed_at,
        ..
    }: &Execution,
) -> Result<()> {
    let sql =
        "UPDATE executions SET state = 'skipped', ended_at = $3, changed_by = NULL, changed_at = $3
               WHERE batch = $1 AND seq > $2 AND state = 'waiting'";
    tx.execute(sql, params![*batch, *seq, *changed_at])
        .map(drop)
}

/// Lets what was skipped after an execution wait again, up to the next failure in its batch.
pub fn revive_rest(
    tx: &mut Tx,
    Execution {
        batch,
        seq,
        changed_by,
        changed_at,
        ..
    }: &Execution,
) -> Result<()> {
    let sql = "UPDATE executions SET state = 'waiting', ended_at = NULL, changed_by = $3, changed_at = $4
               WHERE batch = $1 AND seq > $2 AND state = 'skipped' AND seq < coalesce(
                   (SELECT min(seq) FROM executions WHERE batch = $1 AND seq > $2 AND state IN ('failed', 'timed-out')), $5)";
    tx.execute(
        sql,
        params![*batch, *seq, changed_by.as_ref(), *changed_at, i64::MAX],
    )?;
    Ok(())
}

/// Returns the first execution before this one in its batch that has one of these states.
pub fn first_before(
    tx: &mut Tx,
    execution: &Execution,
    states: &[ExecutionState],
) -> Result<Option<Execution>> {
    let mut only = Conditions::new("true");
    only.with("batch = ?", execution.batch)
        .with("seq < ?", execution.seq);
    only.among("state IN (?)", states.iter().copied());
    tx.first(
        &format!("{} {} ORDER BY seq LIMIT 1", select(false), only.sql),
        &only.params,
        read,
    )
}

pub fn any_waiting(tx: &mut Tx, batch: Id) -> Result<bool> {
    tx.value(
        "SELECT EXISTS (SELECT 1 FROM executions WHERE batch = $1 AND state = 'waiting')",
        params![batch],
    )
}

/// Returns a group's first failure, or else its first skipped execution.
pub fn first_unresolved(tx: &mut Tx, group: Id) -> Result<Option<Execution>> {
    let condition = "group_id = $1 AND state IN ('failed', 'timed-out', 'skipped')";
    tx.first(
        &format!(
            "{} {condition} ORDER BY state = 'skipped', id LIMIT 1",
            select(false)
        ),
        params![group],
        read,
    )
}

/// How many of each batch are in each state.
pub fn counts(tx: &mut Tx, group: Id) -> Result<Vec<(Id, ExecutionState, i64)>> {
    tx.query(
        "SELECT batch, state, count(*) FROM executions WHERE group_id = $1 GROUP BY batch, state",
        params![group],
        |row| Ok((row.get()?, row.get()?, row.get()?)),
    )
}

/// Without payloads and results, by id.
pub fn list(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    filter: &ExecutionFilter,
    after: Id,
    limit: usize,
) -> Result<Vec<Execution>> {
    let mut only = Conditions::new("true");
    only.with("org = ?", org)
        .among("entity IN (?)", entities)
        .with("id > ?", after);
    only.given("group_id = ?", filter.group)
        .given("batch = ?", filter.batch)
        .given("step_transaction = ?", filter.step_transaction.as_ref());
    let limit = only
        .given("source_type = ?", filter.source_type.as_ref())
        .given("source_id = ?", filter.source_id.as_ref())
        .given("state = ?", filter.state)
        .param(limit);
    tx.query(
        &format!("{} {} ORDER BY id LIMIT {limit}", select(false), only.sql),
        &only.params,
        read,
    )
}

fn select(whole: bool) -> String {
    format!(
        "SELECT {COLUMNS}, {} FROM executions WHERE",
        if whole {
            "payload, result"
        } else {
            "NULL, NULL"
        }
    )
}

fn read(row: &mut Row) -> Result<Execution> {
    Ok(Execution {
        id: row.get()?,
        entity: row.get()?,
        group: row.get()?,
        batch: row.get()?,
        seq: row.get()?,
        step_transaction: row.get()?,
        source: Option::zip(row.get()?, row.get()?).map(|(r#type, id)| Source { r#type, id }),
        state: row.get()?,
        attempts: row.get()?,
        not_before: row.get()?,
        error: row.get()?,
        started_at: row.get()?,
        ended_at: row.get()?,
        created_by: row.get()?,
        created_at: row.get()?,
        changed_by: row.get()?,
        changed_at: row.get()?,
        payload: row.get()?,
        result: row.get()?,
    })
}
