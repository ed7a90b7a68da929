//! Stores the executions of batches. Within a batch, they run in the order of their `seq`.

use dueline_domain::{
    Id, Key,
    dispatch::{Batch, Execution, ExecutionFilter, ExecutionState, Group, NewBatch, Source},
};
use jiff::Timestamp;

#[expect(deprecated)]
pub use crate::compat::first_failure;
use crate::{
    Result, Tx,
    column::{Fields, by_id, fields, params},
    sql::Conditions,
    tx::Row,
};

const COLUMNS: &str = "id, entity, group_id, batch, seq, step_transaction, source_type, source_id,
    state, attempts, not_before, error, started_at, ended_at, created_by, created_at, changed_by,
    changed_at";

/// Stores the executions of new batches. Their ids follow the order in which they will run.
pub fn add(
    tx: &mut Tx,
    org: Id,
    group: &Group,
    batches: &[(&Batch, &NewBatch)],
    by: Option<&Key>,
    now: Timestamp,
) -> Result<()> {
    let mut in_order = Vec::new();
    for (batch, new_batch) in batches {
        for (position, new) in new_batch.executions.readable().enumerate() {
            in_order.push((batch.id, new.seq(position), new));
        }
    }
    in_order.sort_by_key(|(batch, seq, _)| (*batch, *seq));

    let mut rows = Vec::with_capacity(in_order.len());
    for (batch, seq, new) in in_order {
        let source = new.source.as_ref();
        rows.push(fields![
            org: org,
            entity: &group.entity,
            group_id: group.id,
            batch: batch,
            seq: seq,
            step_transaction: new.step_transaction.as_ref(),
            source_type: source.map(|source| &source.r#type),
            source_id: source.map(|source| &source.id),
            state: ExecutionState::Waiting,
            attempts: 0_i64,
            created_by: by,
            created_at: now,
            changed_by: by,
            changed_at: now,
            payload: new.payload.as_ref(),
        ]);
    }
    tx.insert("executions", &rows)?;
    Ok(())
}

/// Updates what running or a remedy can change. The payloads stay as they are stored.
pub fn save<'a>(tx: &mut Tx, executions: impl IntoIterator<Item = &'a Execution>) -> Result<()> {
    let rows: Vec<_> = executions.into_iter().map(changeable_fields).collect();
    tx.update("executions", &rows)
}

fn changeable_fields(execution: &Execution) -> Fields<'_> {
    fields![
        id: execution.id,
        state: execution.state,
        attempts: execution.attempts,
        not_before: execution.not_before,
        error: execution.error.as_ref(),
        started_at: execution.started_at,
        ended_at: execution.ended_at,
        changed_by: execution.changed_by.as_ref(),
        changed_at: execution.changed_at,
        result: execution.result.as_ref(),
    ]
}

/// Returns executions by id. They have their payloads and results only if `with_data` is set.
pub fn get(
    tx: &mut Tx,
    org: Id,
    ids: impl IntoIterator<Item = Id>,
    with_data: bool,
) -> Result<Vec<Execution>> {
    let select = if with_data {
        select_with_data()
    } else {
        select_without_data()
    };
    let sql = format!("{select} id = input.id AND org = $1");
    tx.query_each(&sql, params![org], &by_id(ids), read)
}

/// Returns the first `limit` executions of each batch that have yet to end, with their payloads.
/// Each pair is the id of a batch and the `seq` after which to look.
pub fn unfinished(
    tx: &mut Tx,
    batches: impl Iterator<Item = (Id, i64)>,
    limit: usize,
) -> Result<Vec<Execution>> {
    let batches: Vec<_> = batches
        .map(|(batch, seq)| fields![batch: batch, seq: seq])
        .collect();
    let sql = format!(
        "{} batch = input.batch AND seq > input.seq AND ended_at IS NULL ORDER BY seq LIMIT $1",
        select_with_data()
    );
    tx.query_each(&sql, params![limit], &batches, read)
}

/// Skips the executions that wait after a failed one in its batch.
pub fn skip_rest(tx: &mut Tx, failed: &Execution) -> Result<()> {
    let sql = "UPDATE executions
        SET state = 'skipped', ended_at = $3, changed_by = NULL, changed_at = $3
        WHERE batch = $1 AND seq > $2 AND state = 'waiting'";
    tx.execute(sql, params![failed.batch, failed.seq, failed.changed_at])?;
    Ok(())
}

/// Lets the executions that were skipped after this one wait again, up to the next failure in its
/// batch.
pub fn revive_rest(tx: &mut Tx, remedied: &Execution) -> Result<()> {
    let sql = "UPDATE executions
        SET state = 'waiting', ended_at = NULL, changed_by = $3, changed_at = $4
        WHERE batch = $1 AND seq > $2 AND state = 'skipped' AND seq < coalesce(
            (SELECT min(seq) FROM executions
                WHERE batch = $1 AND seq > $2 AND state IN ('failed', 'timed-out')),
            $5)";
    let values = params![
        remedied.batch,
        remedied.seq,
        remedied.changed_by.as_ref(),
        remedied.changed_at,
        i64::MAX,
    ];
    tx.execute(sql, values)?;
    Ok(())
}

/// Returns the first execution before this one in its batch that has one of these states.
pub fn first_before(
    tx: &mut Tx,
    execution: &Execution,
    states: &[ExecutionState],
) -> Result<Option<Execution>> {
    let mut conditions = Conditions::new("true");
    conditions
        .with("batch = ?", execution.batch)
        .with("seq < ?", execution.seq)
        .among("state IN (?)", states.iter().copied());

    let select = select_without_data();
    let sql = format!("{select} {} ORDER BY seq LIMIT 1", conditions.sql);
    tx.first(&sql, &conditions.params, read)
}

/// Returns whether any execution of a batch waits to be run.
pub fn any_waiting(tx: &mut Tx, batch: Id) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM executions WHERE batch = $1 AND state = 'waiting')";
    tx.value(sql, params![batch])
}

/// Returns a group's first failure, or else its first skipped execution.
pub fn first_unresolved(tx: &mut Tx, group: Id) -> Result<Option<Execution>> {
    let sql = format!(
        "{} group_id = $1 AND state IN ('failed', 'timed-out', 'skipped')
        ORDER BY state = 'skipped', id LIMIT 1",
        select_without_data()
    );
    tx.first(&sql, params![group], read)
}

/// Counts a group's executions. Each row is a batch, a state, and how many are in that state.
pub fn counts(tx: &mut Tx, group: Id) -> Result<Vec<(Id, ExecutionState, i64)>> {
    let sql =
        "SELECT batch, state, count(*) FROM executions WHERE group_id = $1 GROUP BY batch, state";
    tx.query(sql, params![group], |row| {
        Ok((row.get()?, row.get()?, row.get()?))
    })
}

/// Returns the executions that match a filter in the order of their ids, without their payloads and
/// results.
pub fn list(
    tx: &mut Tx,
    org: Id,
    entities: &[Key],
    filter: &ExecutionFilter,
    after: Id,
    limit: usize,
) -> Result<Vec<Execution>> {
    let mut conditions = Conditions::new("true");
    conditions
        .with("org = ?", org)
        .among("entity IN (?)", entities)
        .with("id > ?", after)
        .with_optional("group_id = ?", filter.group)
        .with_optional("batch = ?", filter.batch)
        .with_optional("step_transaction = ?", filter.step_transaction.as_ref())
        .with_optional("source_type = ?", filter.source_type.as_ref())
        .with_optional("source_id = ?", filter.source_id.as_ref())
        .with_optional("state = ?", filter.state);
    let limit = conditions.param(limit);

    let select = select_without_data();
    let sql = format!("{select} {} ORDER BY id LIMIT {limit}", conditions.sql);
    tx.query(&sql, &conditions.params, read)
}

fn select_with_data() -> String {
    format!("SELECT {COLUMNS}, payload, result FROM executions WHERE")
}

fn select_without_data() -> String {
    format!("SELECT {COLUMNS}, NULL, NULL FROM executions WHERE")
}

fn read_source(row: &mut Row) -> Result<Option<Source>> {
    let r#type: Option<String> = row.get()?;
    let id: Option<String> = row.get()?;
    Ok(r#type.zip(id).map(|(r#type, id)| Source { r#type, id }))
}

fn read(row: &mut Row) -> Result<Execution> {
    Ok(Execution {
        id: row.get()?,
        entity: row.get()?,
        group: row.get()?,
        batch: row.get()?,
        seq: row.get()?,
        step_transaction: row.get()?,
        source: read_source(row)?,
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
