//! Finds the ids of a queue's requests in the order of arrival, leaving out those that are private
//! to other entities.

use dueline_domain::{
    Id, Key,
    queue::{Counts, QueueCounters, RequestState, Visibility},
};

use super::requests::CAME_FRESH;
use crate::{Result, Tx, column::params, sql::Conditions};

/// Returns the first visible requests after an id that are in a state, or in any.
pub fn visible(
    tx: &mut Tx,
    counters: &QueueCounters,
    visibility: Visibility,
    state: Option<RequestState>,
    after: Id,
    limit: usize,
) -> Result<Vec<Id>> {
    // The counters spare a walk through other entities' requests where there is nothing to find.
    let mut counts = counters.visible_counts(visibility);
    let has_none = match state {
        Some(state) => *counts.of(state) == 0,
        None => counts == Counts::default(),
    };
    if has_none {
        return Ok(Vec::new());
    }

    let mut conditions = in_queue_after(counters, after);
    let (table, private_to_sql) = match state {
        None => ("requests", "private_to"),
        Some(RequestState::Processed) => (
            "request_ends",
            "(SELECT private_to FROM requests WHERE requests.id = request_ends.id)",
        ),
        Some(state) => {
            // Only the queued requests have an index by queue, which spares a walk through the dead.
            if state == RequestState::Queued {
                conditions.with("queue = ?", counters.number);
            }
            conditions.and(&format!("state = '{state}'"));
            ("request_turns", "private_to")
        }
    };
    leave_out_hidden(&mut conditions, private_to_sql, counters, visibility);
    let mut ids = first_ids(tx, table, conditions, limit)?;

    // Fresh requests are queued too, but have no row in `request_turns`.
    if state == Some(RequestState::Queued) {
        for (private_to, passed) in counters.queued_parts(visibility) {
            let after = after.max(counters.id(passed));
            let fresh_ids = fresh(tx, counters, private_to.as_ref(), after, limit)?;
            ids.extend(fresh_ids);
        }
        ids.sort_unstable();
        ids.truncate(limit);
    }
    Ok(ids)
}

/// Returns the first open requests, or the first of an entity's share, that got no delivery when
/// they came. If `after` is not below that part's `passed` cursor, they have never been checked out.
pub fn fresh(
    tx: &mut Tx,
    counters: &QueueCounters,
    private_to: Option<&Key>,
    after: Id,
    limit: usize,
) -> Result<Vec<Id>> {
    let mut conditions = in_queue_after(counters, after);
    conditions.and(CAME_FRESH);
    match private_to {
        Some(entity) => conditions.with("private_to = ?", entity),
        None => conditions.and("private_to IS NULL"),
    };
    first_ids(tx, "requests", conditions, limit)
}

/// Returns the earliest dead request of each entity's share, and that of the open requests.
pub fn first_dead_of_each_part(tx: &mut Tx, counters: &QueueCounters) -> Result<Vec<Id>> {
    let sql = "SELECT min(id) FROM request_turns WHERE queue = $1 AND state = 'dead'
        GROUP BY private_to ORDER BY 1";
    tx.query(sql, params![counters.number], |row| row.get())
}

/// Adds a condition that leaves out the requests that are not visible, if there are any.
/// `private_to_sql` is the SQL for the entity that a row is private to.
pub(super) fn leave_out_hidden<'a>(
    conditions: &mut Conditions<'a>,
    private_to_sql: &str,
    counters: &'a QueueCounters,
    visibility: Visibility,
) {
    let hidden = counters.hidden_entities(visibility);
    if !hidden.is_empty() {
        let is_visible = format!("coalesce({private_to_sql}, '') NOT IN (?)");
        conditions.among(&is_visible, hidden);
    }
}

/// Selects a queue's requests after an id. They are one range of the primary key.
fn in_queue_after<'a>(counters: &QueueCounters, after: Id) -> Conditions<'a> {
    let mut conditions = Conditions::new("true");
    conditions
        .with("id > ?", after.max(counters.id(0)))
        .with("id <= ?", counters.id(counters.added));
    conditions
}

fn first_ids(
    tx: &mut Tx,
    table: &str,
    mut conditions: Conditions,
    limit: usize,
) -> Result<Vec<Id>> {
    let limit = conditions.param(limit);
    let sql = format!(
        "SELECT id FROM {table} WHERE {} ORDER BY id LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, |row| row.get())
}
