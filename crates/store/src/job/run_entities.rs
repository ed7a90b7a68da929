//! The entities that each run works through. They decide who may read what it printed, however its job is edited later.

use dueline_domain::{Id, Key};

use crate::{
    Result, Tx,
    column::{Json, params},
};

pub fn set(tx: &mut Tx, run: Id, entities: &[Key]) -> Result<()> {
    tx.execute(
        "UPDATE job_runs SET entities = $2 WHERE id = $1",
        params![run, Json(entities)],
    )?;
    Ok(())
}

/// Returns `None` if the run hasn't begun, or began before its entities were stored.
pub fn get(tx: &mut Tx, run: Id) -> Result<Option<Vec<Key>>> {
    let stored = tx.first(
        "SELECT entities FROM job_runs WHERE id = $1",
        params![run],
        |row| row.optional_json(),
    )?;
    Ok(stored.flatten())
}
