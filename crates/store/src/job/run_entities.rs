//! Stores the entities that each run works through. They decide who may read what it printed,
//! however its job is edited later.

use dueline_domain::{Id, Key};

use crate::{
    Result, Tx,
    column::{Json, params},
};

pub fn set(tx: &mut Tx, run: Id, entities: &[Key]) -> Result<()> {
    let sql = "UPDATE job_runs SET entities = $2 WHERE id = $1";
    tx.execute(sql, params![run, Json(entities)])?;
    Ok(())
}

/// Returns `None` if the run hasn't begun, or is from a release that didn't store entities.
pub fn get(tx: &mut Tx, run: Id) -> Result<Option<Vec<Key>>> {
    let sql = "SELECT entities FROM job_runs WHERE id = $1";
    let stored = tx.first(sql, params![run], |row| row.optional_json())?;
    Ok(stored.flatten())
}
