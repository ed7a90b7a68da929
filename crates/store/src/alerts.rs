//! The causes that have raised an alert, and still last.

use dueline_domain::{Id, alert::Cause};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{damaged, fields, params},
};

/// Answers whether the cause is new. One that recurs is new again once its item is finished.
pub fn add(tx: &mut Tx, org: Id, cause: &Cause, now: Timestamp) -> Result<bool> {
    let sql = "INSERT INTO alerts (org, cause, raised_at) VALUES ($1, $2, $3)
        ON CONFLICT (org, cause) DO UPDATE SET raised_at = excluded.raised_at
        WHERE $4 AND NOT EXISTS (SELECT 1 FROM items WHERE id = alerts.item AND finished_at IS NULL)";
    Ok(tx.execute(sql, params![org, cause.to_string(), now, cause.recurs()])? == 1)
}

pub fn set_item(tx: &mut Tx, org: Id, cause: &Cause, item: Id) -> Result<()> {
    tx.execute(
        "UPDATE alerts SET item = $3 WHERE org = $1 AND cause = $2",
        params![org, cause.to_string(), item],
    )
    .map(drop)
}

/// Returns the causes that last and whose item is unfinished, each with that item.
pub fn with_open_items(tx: &mut Tx, org: Id) -> Result<Vec<(Cause, Id)>> {
    let sql = "SELECT cause, item FROM alerts WHERE org = $1
        AND EXISTS (SELECT 1 FROM items WHERE id = alerts.item AND finished_at IS NULL) ORDER BY item";
    tx.query(sql, params![org], |row| {
        let text: String = row.get()?;
        let cause = Cause::parse(&text)
            .ok_or_else(|| damaged(format!("{text:?} is not the cause of an alert")))?;
        Ok((cause, row.get()?))
    })
}

pub fn lasts(tx: &mut Tx, org: Id, cause: &Cause) -> Result<bool> {
    tx.value(
        "SELECT EXISTS (SELECT 1 FROM alerts WHERE org = $1 AND cause = $2)",
        params![org, cause.to_string()],
    )
}

pub fn remove(tx: &mut Tx, org: Id, causes: impl IntoIterator<Item = Cause>) -> Result<()> {
    let causes: Vec<_> = causes
        .into_iter()
        .map(|cause| fields![cause: cause.to_string()])
        .collect();
    let sql = "DELETE FROM alerts WHERE org = $1 AND cause IN (SELECT input.cause FROM input)";
    tx.execute_each(sql, params![org], &causes).map(drop)
}
