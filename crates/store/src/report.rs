//! The daily sums that reports and the Board read, and the counts of open items that go into them.
//!
//! The table `results` has one row for each entity, grouping, day and group, such as the action
//! `credit-open` in Hamburg on 1 February. The group of the items that have no action, team or user
//! is stored with the empty string as its key.

use std::{collections::HashMap, ops::RangeInclusive};

use dueline_domain::{
    Id, Key,
    report::{Dimensions, Figures, Grouping, Results},
    worklist::Urgency,
};
use jiff::{Timestamp, civil::Date};
use strum::VariantNames;

#[allow(deprecated)]
pub use crate::compat::census;
use crate::{
    Result, Tx,
    column::{Fields, fields, params},
    sql::Conditions,
    tx::{Row, insert_sql},
};

/// The columns that hold a row's [`Figures`], in the order in which [`read_figures`] reads them.
const FIGURE_COLUMNS: [&str; 14] = [
    "done",
    "late",
    "cancelled",
    "timed",
    "worked_seconds",
    "expected_seconds",
    "backlog",
    "originally_late",
    "waited_for_others",
    "waited_for_others_seconds",
    "reviewed",
    "returned",
    "backlog_age_seconds",
    "oldest_seconds",
];

/// Adds figures to the stored sums, and creates the rows that don't exist yet. The age of the
/// oldest item can be added like the others, because only one count of the backlog is ever stored.
pub fn add(tx: &mut Tx, org: Id, results: &Results) -> Result<()> {
    let mut rows: Vec<Fields> = Vec::new();
    for (group, figures) in &results.0 {
        rows.push(fields![
            org: org,
            entity: &group.entity,
            grouped_by: group.grouping,
            day: group.day,
            key: group.key.as_deref().unwrap_or(""),
            done: figures.done,
            late: figures.late,
            cancelled: figures.cancelled,
            timed: figures.timed,
            worked_seconds: figures.worked_seconds,
            expected_seconds: figures.expected_seconds,
            backlog: figures.backlog,
            originally_late: figures.originally_late,
            waited_for_others: figures.waited_for_others,
            waited_for_others_seconds: figures.waited_for_others_seconds,
            reviewed: figures.reviewed,
            returned: figures.returned,
            backlog_age_seconds: figures.backlog_age_seconds,
            oldest_seconds: figures.oldest_seconds,
        ]);
    }

    let insert = insert_sql("results", &rows);
    let additions = FIGURE_COLUMNS
        .map(|column| format!("{column} = results.{column} + excluded.{column}"))
        .join(", ");
    let sql = format!(
        "{insert} ON CONFLICT (org, entity, grouped_by, day, key) DO UPDATE SET {additions}"
    );
    tx.execute_each(&sql, &[], &rows)?;
    Ok(())
}

/// Sets the backlog of an entity's day to zero, so that [`add`] can store a new count. It takes a
/// lock, so that the counts of two nodes are not added together.
pub fn forget_backlog(tx: &mut Tx, org: Id, entity: &Key, day: Date) -> Result<()> {
    tx.lock_name(&format!("backlog/{org}"), true)?;

    let mut conditions = Conditions::new("true");
    conditions
        .with("org = ?", org)
        .with("entity = ?", entity)
        .with("day = ?", day);
    // In the primary key the grouping comes before the day. Naming all groupings lets the database
    // go straight to the day.
    conditions.among("grouped_by IN (?)", Grouping::VARIANTS.iter().copied());

    let sql = format!(
        "UPDATE results SET backlog = 0, backlog_age_seconds = 0, oldest_seconds = 0 WHERE {}",
        conditions.sql
    );
    tx.execute(&sql, &conditions.params)?;
    Ok(())
}

/// Returns an entity's stored sums for some days, each as the day, the group's key and its figures.
pub fn read(
    tx: &mut Tx,
    org: Id,
    entity: &Key,
    grouping: Grouping,
    days: &RangeInclusive<Date>,
) -> Result<Vec<(Date, Option<Key>, Figures)>> {
    let sql = format!(
        "SELECT day, nullif(key, ''), {} FROM results
         WHERE org = $1 AND entity = $2 AND grouped_by = $3 AND day >= $4 AND day <= $5",
        FIGURE_COLUMNS.join(", ")
    );
    let params = params![org, entity, grouping, *days.start(), *days.end()];

    tx.query(&sql, params, |row| {
        let day = row.get()?;
        let key = read_verbatim(row)?;
        Ok((day, key, read_figures(row)?))
    })
}

/// Reads a column that may hold a customer, who can be any text.
fn read_verbatim(row: &mut Row) -> Result<Option<Key>> {
    let text: Option<String> = row.get()?;
    Ok(text.as_deref().map(Key::verbatim))
}

fn read_figures(row: &mut Row) -> Result<Figures> {
    Ok(Figures {
        done: row.get()?,
        late: row.get()?,
        cancelled: row.get()?,
        timed: row.get()?,
        worked_seconds: row.get()?,
        expected_seconds: row.get()?,
        backlog: row.get()?,
        originally_late: row.get()?,
        waited_for_others: row.get()?,
        waited_for_others_seconds: row.get()?,
        reviewed: row.get()?,
        returned: row.get()?,
        backlog_age_seconds: row.get()?,
        oldest_seconds: row.get()?,
    })
}

/// Counts the items that are in someone's load or are waiting, by entity and urgency. It reads all
/// of them.
pub fn urgencies(tx: &mut Tx, org: Id, now: Timestamp) -> Result<HashMap<(Key, Urgency), i64>> {
    let sql = "SELECT entity, CASE
                   WHEN due_at < coalesce(clock_stopped_at, $2) THEN 'red'
                   WHEN start_by < coalesce(clock_stopped_at, $2) THEN 'yellow'
                   ELSE 'green'
               END
               FROM items WHERE org + 0 = $1 AND coalesce(place, waiting) IS NOT NULL";

    let mut counts = HashMap::new();
    tx.query(sql, params![org, now], |row| {
        let entity = row.get()?;
        let urgency = row.get()?;
        *counts.entry((entity, urgency)).or_default() += 1;
        Ok(())
    })?;
    Ok(counts)
}

/// Calls `visit` for each item that is in someone's load or is waiting, with all that reports can be
/// grouped by, and with when it was received. It reads all of them, and keeps none in memory.
pub fn visit_backlog(
    tx: &mut Tx,
    org: Id,
    mut visit: impl FnMut(Dimensions, Timestamp),
) -> Result<()> {
    let sql = "SELECT entity, action, sla, coalesce(holder, assignee),
                   coalesce(assigned_team, team), customer, received_at
               FROM items WHERE org + 0 = $1 AND coalesce(place, waiting) IS NOT NULL";

    tx.query(sql, params![org], |row| {
        let dimensions = Dimensions {
            entity: row.get()?,
            action: row.get()?,
            class: row.get()?,
            person: row.get()?,
            team: row.get()?,
            customer: read_verbatim(row)?,
        };
        visit(dimensions, row.get()?);
        Ok(())
    })?;
    Ok(())
}
