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
};

#[derive(Debug, Clone)]
pub struct Setting {
    pub address: Address,
    pub version: i64,
    pub body: Value,
}

const SELECT: &str = "SELECT collection, key, version, body FROM settings WHERE org = $1";

pub fn all(tx: &mut Tx, org: Id) -> Result<Records> {
    Ok(tx
        .query(SELECT, params![org], read)?
        .into_iter()
        .map(|setting| (setting.address, setting.body))
        .collect())
}

pub fn get(tx: &mut Tx, org: Id, address: &Address) -> Result<Option<Setting>> {
    tx.first(
        &format!("{SELECT} AND collection = $2 AND key = $3"),
        params![org, address.collection, key(address)],
        read,
    )
}

pub fn list(
    tx: &mut Tx,
    org: Id,
    collection: Collection,
    after: &str,
    limit: usize,
) -> Result<Vec<Setting>> {
    let sql = format!("{SELECT} AND collection = $2 AND key > $3 ORDER BY key LIMIT $4");
    tx.query(&sql, params![org, collection, after, limit], read)
}

/// Stores a record's next version, which without a body is its removal, and answers the version's number.
pub fn write(
    tx: &mut Tx,
    org: Id,
    address: &Address,
    body: Option<&Value>,
    [by, signed_by]: [Option<&Key>; 2],
    at: Timestamp,
) -> Result<i64> {
    let (collection, key) = (address.collection, key(address));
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
        let sql = "INSERT INTO settings (org, collection, key, version, body) VALUES ($1, $2, $3, $4, $5)";
        tx.execute(sql, params![org, collection, key, version, Json(body)])?;
    }
    Ok(version)
}

#[derive(Debug, Clone)]
pub struct Version {
    pub version: i64,
    pub at: Timestamp,
    pub by: Option<Key>,
    pub signed_by: Option<Key>,
    pub body: Option<Value>,
}

/// The latest first.
pub fn versions(
    tx: &mut Tx,
    org: Id,
    address: &Address,
    before: i64,
    limit: usize,
) -> Result<Vec<Version>> {
    let sql = "SELECT version, at, actor, signed_by, body FROM setting_versions
        WHERE org = $1 AND collection = $2 AND key = $3 AND version < $4 ORDER BY version DESC LIMIT $5";
    tx.query(
        sql,
        params![org, address.collection, key(address), before, limit],
        |row| {
            Ok(Version {
                version: row.get()?,
                at: row.get()?,
                by: row.get()?,
                signed_by: row.get()?,
                body: row.optional_json()?,
            })
        },
    )
}

fn key(address: &Address) -> &str {
    address.key.as_deref().unwrap_or("")
}

fn read(row: &mut Row) -> Result<Setting> {
    let (collection, key): (_, String) = (row.get()?, row.get()?);
    let key = if key.is_empty() {
        None
    } else {
        Some(key.parse().map_err(damaged)?)
    };
    Ok(Setting {
        address: Address { collection, key },
        version: row.get()?,
        body: row.json()?,
    })
}
