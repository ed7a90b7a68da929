//! The causes that have raised an alert, and still last.

use dueline_domain::{Id, alert::Cause};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
};

/// Answers whether the cause is new.
pub fn add(tx: &mut Tx, org: Id, cause: &Cause, now: Timestamp) -> Result<bool> {
    let sql = "INSERT INTO alerts (org, cause, raised_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    Ok(tx.execute(sql, params![org, cause.to_string(), now])? == 1)
}

pub fn remove(tx: &mut Tx, org: Id, causes: impl IntoIterator<Item = Cause>) -> Result<()> {
    let causes: Vec<_> = causes.into_iter().map(|cause| fields![cause: cause.to_string()]).collect();
    let sql = "DELETE FROM alerts WHERE org = $1 AND cause IN (SELECT input.cause FROM input)";
    tx.execute_each(sql, params![org], &causes).map(drop)
}
