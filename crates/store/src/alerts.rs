//! Stores the active causes of alerts, so that each raises only one.
//!
//! A cause has a row from when its alert is raised until it is cleared. The row names the alert's
//! item.

use dueline_domain::{Id, alert::Cause};
use jiff::Timestamp;

#[allow(deprecated)]
pub use crate::compat::lasts;
use crate::{
    Result, Tx,
    column::{damaged, fields, params},
};

/// Marks a cause as active, and returns whether it is new and so needs an alert. A cause that
/// [recurs](Cause::recurs) is new again once its item is finished.
pub fn add(tx: &mut Tx, org: Id, cause: &Cause, now: Timestamp) -> Result<bool> {
    let sql = "
        INSERT INTO alerts (org, cause, raised_at) VALUES ($1, $2, $3)
        ON CONFLICT (org, cause) DO UPDATE SET raised_at = excluded.raised_at
        WHERE $4
          AND NOT EXISTS (SELECT 1 FROM items WHERE id = alerts.item AND finished_at IS NULL)";
    let changed_rows = tx.execute(sql, params![org, cause.to_string(), now, cause.recurs()])?;
    Ok(changed_rows == 1)
}

/// Records which item is the alert for a cause.
pub fn set_item(tx: &mut Tx, org: Id, cause: &Cause, item: Id) -> Result<()> {
    let sql = "UPDATE alerts SET item = $3 WHERE org = $1 AND cause = $2";
    tx.execute(sql, params![org, cause.to_string(), item])?;
    Ok(())
}

/// Returns the active causes whose item is unfinished, each with that item.
pub fn with_open_items(tx: &mut Tx, org: Id) -> Result<Vec<(Cause, Id)>> {
    let sql = "
        SELECT cause, item FROM alerts
        WHERE org = $1
          AND EXISTS (SELECT 1 FROM items WHERE id = alerts.item AND finished_at IS NULL)
        ORDER BY item";
    tx.query(sql, params![org], |row| {
        let text: String = row.get()?;
        let cause = Cause::parse(&text)
            .ok_or_else(|| damaged(format!("{text:?} is not the cause of an alert")))?;
        Ok((cause, row.get()?))
    })
}

/// Returns whether a cause is active: it has raised an alert, and has not been cleared since.
pub fn is_active(tx: &mut Tx, org: Id, cause: &Cause) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM alerts WHERE org = $1 AND cause = $2)";
    tx.value(sql, params![org, cause.to_string()])
}

/// Clears causes, so that they can raise an alert again. Their items are not touched.
pub fn remove(tx: &mut Tx, org: Id, causes: impl IntoIterator<Item = Cause>) -> Result<()> {
    let input: Vec<_> = causes
        .into_iter()
        .map(|cause| fields![cause: cause.to_string()])
        .collect();
    let sql = "DELETE FROM alerts WHERE org = $1 AND cause IN (SELECT input.cause FROM input)";
    tx.execute_each(sql, params![org], &input)?;
    Ok(())
}

/// Returns the causes that have been raised, and not cleared since.
pub fn active(tx: &mut Tx, org: Id) -> Result<Vec<Cause>> {
    let sql = "SELECT cause FROM alerts WHERE org = $1";
    let stored: Vec<String> = tx.query(sql, params![org], |row| row.get())?;
    Ok(stored
        .iter()
        .filter_map(|cause| Cause::parse(cause))
        .collect())
}
