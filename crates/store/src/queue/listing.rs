//! Finds the ids of a queue's requests in the order of arrival, leaving out those that are private to other entities.

use dueline_domain::{
    Id, Key,
    queue::{Counts, QueueCounters, RequestState, Visibility},
};

use crate::{Result, Tx, column::params, sql::Conditions};

/// Returns the first visible requests after an id that are in a state, or in any.
pub fn visible(
    tx: &mut Tx,
    stock: &QueueCounters,
    visibility: Visibility,
    state: Option<RequestState>,
    after: Id,
    limit: usize,
) -> Result<Vec<Id>> {
    // The totals spare a walk through other entities' requests where there is nothing to find.
    let mut counts = stock.visible_counts(visibility);
    if state.map_or(counts == Counts::default(), |state| *counts.of(state) == 0) {
        return Ok(Vec::new());
    }

    let mut only = range(stock, after);
    let (table, private_to) = match state {
        None => ("requests", "private_to"),
        Some(RequestState::Processed) => (
            "request_ends",
            "(SELECT private_to FROM requests WHERE requests.id = request_ends.id)",
        ),
        Some(state) => {
            only.and(&format!("state = '{state}'"));
            ("request_turns", "private_to")
        }
    };
    leave_out_hidden(&mut only, private_to, stock, visibility);
    let mut ids = first(tx, table, only, limit)?;

    if state == Some(RequestState::Queued) {
        for (private_to, passed) in stock.queued_parts(visibility) {
            ids.extend(fresh(
                tx,
                stock,
                private_to.as_ref(),
                after.max(stock.id(passed)),
                limit,
            )?);
        }
        ids.sort_unstable();
        ids.truncate(limit);
    }
    Ok(ids)
}

/// Returns the first open requests, or the first of an entity's share, that came without a time. If `after` is not
/// below that part's `passed` mark, they have never been checked out.
pub fn fresh(
    tx: &mut Tx,
    stock: &QueueCounters,
    private_to: Option<&Key>,
    after: Id,
    limit: usize,
) -> Result<Vec<Id>> {
    let mut only = range(stock, after);
    only.and("not_before IS NULL");
    match private_to {
        Some(entity) => only.with("private_to = ?", entity),
        None => only.and("private_to IS NULL"),
    };
    first(tx, "requests", only, limit)
}

/// Returns the earliest dead request of each entity's share, and that of the open requests.
pub fn first_dead_of_each_part(tx: &mut Tx, stock: &QueueCounters) -> Result<Vec<Id>> {
    let sql = "SELECT min(id) FROM request_turns WHERE queue = $1 AND state = 'dead' GROUP BY private_to ORDER BY 1";
    tx.query(sql, params![stock.number], |row| row.get())
}

/// Adds no condition where every request is visible. `private_to` is the SQL for a row's entity.
pub(super) fn leave_out_hidden<'a>(
    only: &mut Conditions<'a>,
    private_to: &str,
    stock: &'a QueueCounters,
    visibility: Visibility,
) {
    let hidden = stock.hidden_entities(visibility);
    if !hidden.is_empty() {
        only.among(&format!("coalesce({private_to}, '') NOT IN (?)"), hidden);
    }
}

fn range<'a>(stock: &QueueCounters, after: Id) -> Conditions<'a> {
    let mut only = Conditions::new("true");
    only.with("id > ?", after.max(stock.id(0)))
        .with("id <= ?", stock.id(stock.added));
    only
}

fn first(tx: &mut Tx, table: &str, mut only: Conditions, limit: usize) -> Result<Vec<Id>> {
    let limit = only.param(limit);
    let sql = format!(
        "SELECT id FROM {table} WHERE {} ORDER BY id LIMIT {limit}",
        only.sql
    );
    tx.query(&sql, &only.params, |row| row.get())
}
