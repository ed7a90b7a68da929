//! Tokens and sign-ins. Only a hash of each secret is stored.

use dueline_domain::{
    Id, Key,
    office::{Credential, CredentialKind},
};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{Json, by_id, fields, params},
    office::organisations::Tenant,
    sql::Conditions,
    tx::Row,
};

/// Stores a new credential, and answers its id.
pub fn add(tx: &mut Tx, org: Id, credential: &Credential, hash: &[u8]) -> Result<Id> {
    let Credential {
        user,
        kind,
        name,
        grants,
        requestor,
        created_at,
        expires_at,
        ..
    } = credential;
    let row = fields![
        org: org, account: user, kind: *kind, hash: hash, name: name.as_ref(), grants: Json(grants),
        requestor: requestor.as_ref(), created_at: *created_at, expires_at: *expires_at,
    ];
    tx.insert_one("credentials", row)
}

const COLUMNS: &str =
    "credentials.id, account, kind, name, grants, requestor, created_at, expires_at, revoked_at";

/// A credential, with what every call needs to know besides.
pub struct Presented {
    pub credential: Credential,
    pub tenant: Tenant,
    pub must_change_password: bool,
}

pub fn with_hash(tx: &mut Tx, hash: &[u8]) -> Result<Option<Presented>> {
    let sql = format!(
        "SELECT {COLUMNS}, organisations.id, stamp, must_change FROM credentials
         JOIN organisations ON organisations.id = credentials.org JOIN accounts ON accounts.key = account WHERE hash = $1"
    );
    tx.first(&sql, params![hash], |row| {
        let (credential, tenant) = (
            read(row)?,
            Tenant {
                id: row.get()?,
                stamp: row.get()?,
            },
        );
        Ok(Presented {
            credential,
            tenant,
            must_change_password: row.get()?,
        })
    })
}

pub fn get_all(tx: &mut Tx, org: Id, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Credential>> {
    let sql = format!("SELECT {COLUMNS} FROM credentials WHERE id = input.id AND org = $1");
    tx.query_each(&sql, params![org], &by_id(ids), read)
}

pub fn tokens(
    tx: &mut Tx,
    org: Id,
    user: Option<&Key>,
    after: Id,
    limit: usize,
) -> Result<Vec<Credential>> {
    let mut only = Conditions::new("kind = 'token'");
    let limit = only
        .with("org = ?", org)
        .with("id > ?", after)
        .given("account = ?", user)
        .param(limit);
    tx.query(
        &format!(
            "SELECT {COLUMNS} FROM credentials WHERE {} ORDER BY id LIMIT {limit}",
            only.sql
        ),
        &only.params,
        read,
    )
}

pub fn revoke(tx: &mut Tx, id: Id, now: Timestamp) -> Result<()> {
    tx.execute(
        "UPDATE credentials SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL",
        params![id, now],
    )
    .map(drop)
}

/// Revokes a user's credentials, or those of one kind, but for one.
pub fn revoke_all(
    tx: &mut Tx,
    user: &Key,
    kind: Option<CredentialKind>,
    except: Option<Id>,
    now: Timestamp,
) -> Result<()> {
    let mut only = Conditions::new("revoked_at IS NULL");
    let now = only
        .with("account = ?", user)
        .given("kind = ?", kind)
        .given("id <> ?", except)
        .param(now);
    tx.execute(
        &format!(
            "UPDATE credentials SET revoked_at = {now} WHERE {}",
            only.sql
        ),
        &only.params,
    )
    .map(drop)
}

fn read(row: &mut Row) -> Result<Credential> {
    Ok(Credential {
        id: row.get()?,
        user: row.get()?,
        kind: row.get()?,
        name: row.get()?,
        grants: row.json()?,
        requestor: row.get()?,
        created_at: row.get()?,
        expires_at: row.get()?,
        revoked_at: row.get()?,
    })
}
