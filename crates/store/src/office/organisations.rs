//! The organisations of a database. One database can hold several, which share no data.
//!
//! An organisation's row holds its bookkeeping. Its settings are in [`super::settings`].

use dueline_domain::{Id, Key};

use crate::{
    Result, Tx,
    column::{fields, params},
};

/// An organisation's id, with the stamp of its current settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tenant {
    pub id: Id,
    /// A random number that is replaced at each change of the settings. A node compares it with
    /// that of its cached settings, to see whether they are stale.
    pub stamp: i64,
}

/// Stores a new organisation, and returns its id. Fails with [`crate::Error::Duplicate`] if the key
/// is taken.
pub fn add(
    tx: &mut Tx,
    key: &Key,
    first_entity: Option<&Key>,
    stamp: i64,
    webhook_secret: &[u8],
) -> Result<Id> {
    let row = fields![
        key: key,
        first_entity: first_entity,
        stamp: stamp,
        webhook_secret: webhook_secret,
    ];
    tx.insert_one("organisations", row)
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
    let stamp = tx.value("SELECT stamp FROM organisations WHERE id = $1", params![id])?;
    Ok(Tenant { id, stamp })
}

/// Stores a new stamp, which makes every node load the organisation's settings again.
pub fn restamp(tx: &mut Tx, tenant: Tenant) -> Result<()> {
    let sql = "UPDATE organisations SET stamp = $2 WHERE id = $1";
    tx.execute(sql, params![tenant.id, tenant.stamp])?;
    Ok(())
}

/// Returns the secret with which the organisation's HTTP steps sign what they post.
pub fn webhook_secret(tx: &mut Tx, org: Id) -> Result<Vec<u8>> {
    tx.value(
        "SELECT webhook_secret FROM organisations WHERE id = $1",
        params![org],
    )
}

pub fn set_webhook_secret(tx: &mut Tx, org: Id, secret: &[u8]) -> Result<()> {
    let sql = "UPDATE organisations SET webhook_secret = $2 WHERE id = $1";
    tx.execute(sql, params![org, secret])?;
    Ok(())
}

/// Returns the entity that came first in the file from which the organisation was created. It is
/// stored here because settings have no order. The entity may have been removed since.
pub fn first_entity(tx: &mut Tx, org: Id) -> Result<Option<Key>> {
    tx.value(
        "SELECT first_entity FROM organisations WHERE id = $1",
        params![org],
    )
}

/// Returns the id of the last item that the sweep has handled, or `None` if no sweep is under way.
///
/// After a change of the settings, a sweep recomputes the items in the order of their ids. It
/// stores its position, so that any node can continue it.
pub fn sweep_position(tx: &mut Tx, org: Id) -> Result<Option<Id>> {
    tx.value(
        "SELECT sweep_after FROM organisations WHERE id = $1",
        params![org],
    )
}

/// Stores the sweep's position. [`Id::BEFORE_FIRST`] starts a sweep, and `None` ends it.
pub fn set_sweep_position(tx: &mut Tx, org: Id, after: Option<Id>) -> Result<()> {
    let sql = "UPDATE organisations SET sweep_after = $2 WHERE id = $1";
    tx.execute(sql, params![org, after])?;
    Ok(())
}
