use dueline_domain::{Id, release::Proposal};

use crate::{
    Result, Tx,
    column::{Json, params},
};

pub fn put(tx: &mut Tx, org: Id, release: Id, proposal: &Proposal) -> Result<()> {
    let sql = "INSERT INTO proposals (release_id, org, proposal) VALUES ($1, $2, $3)
        ON CONFLICT (release_id) DO UPDATE SET proposal = excluded.proposal";
    tx.execute(sql, params![release, org, Json(proposal)])
        .map(drop)
}

/// Each with its release.
pub fn all(tx: &mut Tx, org: Id) -> Result<Vec<(Id, Proposal)>> {
    tx.query(
        "SELECT release_id, proposal FROM proposals WHERE org = $1",
        params![org],
        |row| Ok((row.get()?, row.json()?)),
    )
}

pub fn take(tx: &mut Tx, release: Id) -> Result<Option<Proposal>> {
    tx.first(
        "DELETE FROM proposals WHERE release_id = $1 RETURNING proposal",
        params![release],
        |row| row.json(),
    )
}
