use dueline_domain::{Id, Key};

use crate::{
    Result, Tx,
    column::{fields, params},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tenant {
    pub id: Id,
    /// Differs after each change of the settings.
    pub stamp: i64,
}

pub fn add(
    tx: &mut Tx,
    key: &Key,
    first_entity: Option<&Key>,
    stamp: i64,
    webhook_secret: &[u8],
) -> Result<Id> {
    tx.insert_one(
        "organisations",
        fields![key: key, first_entity: first_entity, stamp: stamp, webhook_secret: webhook_secret],
    )
}

pub fn webhook_secret(tx: &mut Tx, org: Id) -> Result<Vec<u8>> {
    tx.value(
        "SELECT webhook_secret FROM organisations WHERE id = $1",
        params![org],
    )
}

pub fn set_webhook_secret(tx: &mut Tx, org: Id, secret: &[u8]) -> Result<()> {
    tx.execute(
        "UPDATE organisations SET webhook_secret = $2 WHERE id = $1",
        params![org, secret],
    )
    .map(drop)
}

pub fn first_entity(tx: &mut Tx, org: Id) -> Result<Option<Key>> {
    tx.value(
        "SELECT first_entity FROM organisations WHERE id = $1",
        params![org],
    )
}

pub fn all(tx: &mut Tx) -> Result<Vec<Tenant>> {
    tx.query(
        "SELECT id, stamp FROM organisations ORDER BY id",
        &[],
        |row| {
            Ok(Tenant {
                id: row.get()?,
                stamp: row.get()?,
            })
        },
    )
}

pub fn get(tx: &mut Tx, id: Id) -> Result<Tenant> {
    Ok(Tenant {
        id,
        stamp: tx.value("SELECT stamp FROM organisations WHERE id = $1", params![id])?,
    })
}

pub fn restamp(tx: &mut Tx, tenant: Tenant) -> Result<()> {
    tx.execute(
        "UPDATE organisations SET stamp = $2 WHERE id = $1",
        params![tenant.id, tenant.stamp],
    )
    .map(drop)
}

/// The id after which items have yet to be brought in line with the settings, if any have.
pub fn sweep_position(tx: &mut Tx, org: Id) -> Result<Option<Id>> {
    tx.value(
        "SELECT sweep_after FROM organisations WHERE id = $1",
        params![org],
    )
}

pub fn set_sweep_position(tx: &mut Tx, org: Id, after: Option<Id>) -> Result<()> {
    tx.execute(
        "UPDATE organisations SET sweep_after = $2 WHERE id = $1",
        params![org, after],
    )
    .map(drop)
}
