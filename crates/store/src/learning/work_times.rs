//! How long the latest finished items of each action were held.

use dueline_domain::{
    Id, Key,
    learning::{CASES_KEPT, WorkTime},
    worklist::Item,
};

use crate::{
    Result, Tx,
    column::{fields, params},
};

pub(super) fn add(tx: &mut Tx, org: Id, finished: &[Item]) -> Result<()> {
    let mut rows = Vec::new();
    for item in finished {
        let Some(time) = WorkTime::of(item) else {
            continue;
        };
        rows.push(fields![
            org: org,
            action: item.details.action.as_ref(),
            is_signature: time.is_signature,
            finished_at: item.finished_at(),
            item: item.id,
            sla: &item.terms.sla,
            seconds: time.seconds,
        ]);
    }
    tx.insert("work_times", &rows)?;
    Ok(())
}

/// Returns the latest times of an action's work, or of its signatures.
pub fn latest(tx: &mut Tx, org: Id, action: &Key, is_signature: bool) -> Result<Vec<WorkTime>> {
    let sql = "SELECT sla, seconds FROM work_times
               WHERE org = $1 AND action = $2 AND is_signature = $3
               ORDER BY finished_at DESC, item DESC LIMIT $4";
    tx.query(sql, params![org, action, is_signature, CASES_KEPT], |row| {
        Ok(WorkTime {
            action: action.clone(),
            is_signature,
            class: row.get()?,
            seconds: row.get()?,
        })
    })
}

/// Deletes the times that [`latest`] no longer returns.
pub fn trim(tx: &mut Tx, org: Id, action: &Key) -> Result<()> {
    let of_action = "org = $1 AND action = $2 AND is_signature = $3";
    let sql = format!(
        "DELETE FROM work_times WHERE {of_action} AND finished_at < (
             SELECT finished_at FROM work_times WHERE {of_action}
             ORDER BY finished_at DESC LIMIT 1 OFFSET $4
         )"
    );
    for is_signature in [false, true] {
        tx.execute(&sql, params![org, action, is_signature, CASES_KEPT])?;
    }
    Ok(())
}

/// Deletes all the times of an action that has been removed.
pub fn forget(tx: &mut Tx, org: Id, action: &Key) -> Result<()> {
    tx.execute(
        "DELETE FROM work_times WHERE org = $1 AND action = $2",
        params![org, action],
    )?;
    Ok(())
}
