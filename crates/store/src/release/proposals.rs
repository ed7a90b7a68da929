//! The changes to Dueline itself that wait for a second admin. A proposal is stored only while its
//! release is unfinished.

use dueline_domain::{Id, release::Proposal};

use crate::{
    Result, Tx,
    column::{Json, params},
};

/// Stores what a release proposes, in place of what it proposed before.
pub fn put(tx: &mut Tx, org: Id, release: Id, proposal: &Proposal) -> Result<()> {
    let sql = "INSERT INTO proposals (release_id, org, proposal) VALUES ($1, $2, $3)
               ON CONFLICT (release_id) DO UPDATE SET proposal = excluded.proposal";
    tx.execute(sql, params![release, org, Json(proposal)])?;
    Ok(())
}

/// Returns all of an organisation's proposals, each with the id of its release.
pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<(Id, Proposal)>> {
    let sql = "SELECT release_id, proposal FROM proposals WHERE org = $1";
    tx.query(sql, params![org], |row| Ok((row.get()?, row.json()?)))
}

/// Removes a release's proposal, and returns it.
pub fn take(tx: &mut Tx, release: Id) -> Result<Option<Proposal>> {
    let sql = "DELETE FROM proposals WHERE release_id = $1 RETURNING proposal";
    tx.first(sql, params![release], |row| row.json())
}
