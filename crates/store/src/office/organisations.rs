//! The organisations of a database. One database can hold several, which share no data.
//!
//! An organisation's row holds its bookkeeping. Its settings are in [`super::settings`].

use dueline_domain::{
    Id, Key,
    office::{Address, SweepScope},
};

use crate::{
    Error, Result, Tx,
    column::{damaged, fields, params},
    driver::postgres::locks,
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

/// Keeps the settings that have this stamp from changing until the transaction ends. Fails with
/// [`Error::SettingsAreChanging`] if a change has begun, or has been committed since the stamp was
/// read. Only a database with several organisations needs this.
pub fn hold_settings(tx: &mut Tx, tenant: Tenant) -> Result<()> {
    if !tx.writes_beside_others() {
        return Ok(());
    }

    // Waiting for the lock would use up the connections that the other organisations need.
    let lock = locks::of_organisation(tenant.id);
    let is_held = tx.value("SELECT pg_try_advisory_xact_lock_shared($1)", params![lock])?;
    if is_held && get(tx, tenant.id)? == tenant {
        return Ok(());
    }
    Err(Error::SettingsAreChanging)
}

/// Stores a new stamp, which makes every node load the organisation's settings again.
pub fn restamp(tx: &mut Tx, tenant: Tenant) -> Result<()> {
    let sql = "UPDATE organisations SET stamp = $2, earlier_stamp = NULL WHERE id = $1";
    tx.execute(sql, params![tenant.id, tenant.stamp])?;
    Ok(())
}

/// Stores a new stamp after a change of one record. A node that has the settings from just before
/// then loads that record alone.
pub fn restamp_for_record(tx: &mut Tx, tenant: Tenant, changed: &Address) -> Result<()> {
    let sql = "UPDATE organisations
        SET earlier_stamp = stamp, stamp = $2, changed_collection = $3, changed_key = $4 WHERE id = $1";
    tx.execute(
        sql,
        params![
            tenant.id,
            tenant.stamp,
            changed.collection,
            changed.key.as_ref()
        ],
    )?;
    Ok(())
}

/// Returns the one record in which the settings differ from those of an `earlier` stamp, if that
/// is known.
pub fn only_change_since(tx: &mut Tx, earlier: Tenant) -> Result<Option<Address>> {
    let sql = "SELECT changed_collection, changed_key FROM organisations WHERE id = $1 AND earlier_stamp = $2";
    tx.first(sql, params![earlier.id, earlier.stamp], |row| {
        Ok(Address {
            collection: row.get()?,
            key: row.get()?,
        })
    })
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

/// Stores the sweep's position. `None` ends the sweep, and resets its scope to all items.
pub fn set_sweep_position(tx: &mut Tx, org: Id, after: Option<Id>) -> Result<()> {
    let sql = "UPDATE organisations SET sweep_after = $2 WHERE id = $1";
    tx.execute(sql, params![org, after])?;
    if after.is_none() {
        set_sweep_scope(tx, org, &SweepScope::All)?;
    }
    Ok(())
}

/// Starts a sweep. If another is under way, it starts again with the items of both.
pub fn start_sweep(tx: &mut Tx, org: Id, mut scope: SweepScope) -> Result<()> {
    if sweep_position(tx, org)?.is_some() {
        scope = scope.with(&sweep_scope(tx, org)?);
    }
    set_sweep_scope(tx, org, &scope)?;
    set_sweep_position(tx, org, Some(Id::BEFORE_FIRST))
}

pub fn sweep_scope(tx: &mut Tx, org: Id) -> Result<SweepScope> {
    let sql = "SELECT sweep_scope FROM organisations WHERE id = $1";
    let Some(stored): Option<String> = tx.value(sql, params![org])? else {
        return Ok(SweepScope::All);
    };
    match stored.strip_prefix("customer/") {
        Some(customer) => Ok(SweepScope::OfCustomer(customer.parse().map_err(damaged)?)),
        None if stored == "signatures" => Ok(SweepScope::Signatures),
        None => Err(damaged(format!("{stored:?} is not the scope of a sweep"))),
    }
}

fn set_sweep_scope(tx: &mut Tx, org: Id, scope: &SweepScope) -> Result<()> {
    let stored = match scope {
        SweepScope::All => None,
        SweepScope::Signatures => Some("signatures".to_owned()),
        SweepScope::OfCustomer(customer) => Some(format!("customer/{customer}")),
    };
    let sql = "UPDATE organisations SET sweep_scope = $2 WHERE id = $1";
    tx.execute(sql, params![org, stored])?;
    Ok(())
}
