//! The stored settings. Each record, such as one user or one queue, is a row with a JSON body.
//!
//! The table `settings` holds the current records, and `setting_versions` holds every version that
//! there has been. A record that has no key, such as `organisation`, is stored under the empty key.

use dueline_domain::{
    Id, Key,
    office::{Address, Collection, Records},
};
use jiff::Timestamp;
use serde_json::Value;

use crate::{
    Result, Tx,
    column::{Json, damaged, params},
    tx::Row,
    worklist::words,
};

/// The current state of one record.
#[derive(Debug, Clone)]
pub struct Setting {
    pub address: Address,
    pub version: i64,
    pub body: Value,
}

/// One entry in the history of a record.
#[derive(Debug, Clone)]
pub struct Version {
    /// Versions count from 1, and go on counting if a record is removed and added again.
    pub version: i64,
    pub at: Timestamp,
    /// Who made the change. It is `None` for an operator who worked on the database directly.
    pub by: Option<Key>,
    /// The second admin, if the change needed one.
    pub signed_by: Option<Key>,
    /// It is `None` if this version removed the record.
    pub body: Option<Value>,
}

const SELECT: &str = "SELECT collection, key, version, body FROM settings";

/// Returns all current records of an organisation.
pub fn all(tx: &mut Tx, org: Id) -> Result<Records> {
    let settings = tx.query(&format!("{SELECT} WHERE org = $1"), params![org], read)?;
    Ok(settings
        .into_iter()
        .map(|setting| (setting.address, setting.body))
        .collect())
}

pub fn get(tx: &mut Tx, org: Id, address: &Address) -> Result<Option<Setting>> {
    let sql = format!("{SELECT} WHERE org = $1 AND collection = $2 AND key = $3");
    tx.first(
        &sql,
        params![org, address.collection, stored_key(address)],
        read,
    )
}

/// Returns a page of a collection: the records whose keys come after `after`, in the order of keys.
pub fn list(
    tx: &mut Tx,
    org: Id,
    collection: Collection,
    after: &str,
    limit: usize,
) -> Result<Vec<Setting>> {
    let sql =
        format!("{SELECT} WHERE org = $1 AND collection = $2 AND key > $3 ORDER BY key LIMIT $4");
    tx.query(&sql, params![org, collection, after, limit], read)
}

/// Stores the next version of a record, and returns its number. Without a `body`, the record is
/// removed. `by` and `signed_by` are as in [`Version`].
pub fn write(
    tx: &mut Tx,
    org: Id,
    address: &Address,
    body: Option<&Value>,
    [by, signed_by]: [Option<&Key>; 2],
    at: Timestamp,
) -> Result<i64> {
    let collection = address.collection;
    let key = stored_key(address);

    let version: i64 = tx.value(
        "INSERT INTO setting_versions (org, collection, key, version, body, at, actor, signed_by)
         SELECT $1, $2, $3, coalesce(max(version), 0) + 1, $4, $5, $6, $7 FROM setting_versions
         WHERE org = $1 AND collection = $2 AND key = $3 RETURNING version",
        params![org, collection, key, body.map(Json), at, by, signed_by],
    )?;

    tx.execute(
        "DELETE FROM settings WHERE org = $1 AND collection = $2 AND key = $3",
        params![org, collection, key],
    )?;
    if let Some(body) = body {
        tx.execute(
            "INSERT INTO settings (org, collection, key, version, body)
             VALUES ($1, $2, $3, $4, $5)",
            params![org, collection, key, version, Json(body)],
        )?;
    }

    if collection == Collection::Customers {
        words::index_customer(tx, org, key, body)?;
    }
    Ok(version)
}

/// Returns the versions of a record whose number is below `before`, the latest first.
pub fn versions(
    tx: &mut Tx,
    org: Id,
    address: &Address,
    before: i64,
    limit: usize,
) -> Result<Vec<Version>> {
    let sql = "SELECT version, at, actor, signed_by, body FROM setting_versions
               WHERE org = $1 AND collection = $2 AND key = $3 AND version < $4
               ORDER BY version DESC LIMIT $5";
    let params = params![org, address.collection, stored_key(address), before, limit];

    tx.query(sql, params, |row| {
        Ok(Version {
            version: row.get()?,
            at: row.get()?,
            by: row.get()?,
            signed_by: row.get()?,
            body: row.optional_json()?,
        })
    })
}

fn stored_key(address: &Address) -> &str {
    address.key.as_deref().unwrap_or("")
}

fn read(row: &mut Row) -> Result<Setting> {
    let collection = row.get()?;
    let stored_key: String = row.get()?;
    let key = if stored_key.is_empty() {
        None
    } else {
        Some(stored_key.parse().map_err(damaged)?)
    };

    Ok(Setting {
        address: Address { collection, key },
        version: row.get()?,
        body: row.json()?,
    })
}
