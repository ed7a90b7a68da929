//! Tokens and sign-ins. Only a hash of each secret is stored.

use dueline_domain::{
    Id, Key,
    office::{Credential, CredentialKind},
};
use jiff::Timestamp;

#[allow(deprecated)]
pub use crate::compat::Presented;
use crate::{
    Result, Tx,
    column::{Json, by_id, fields, params},
    office::organisations::Tenant,
    sql::Conditions,
    tx::Row,
};

/// The columns that [`read`] takes, in its order.
const COLUMNS: &str =
    "credentials.id, account, kind, name, grants, requestor, created_at, expires_at, revoked_at";

/// What [`with_hash`] finds: a stored credential, and what else is needed to authenticate a call
/// with it. Nothing has been checked yet, so the credential may have expired or been revoked.
pub struct CredentialLookup {
    pub credential: Credential,
    pub tenant: Tenant,
    /// Whether the credential's owner has yet to replace a one-time password.
    pub must_change_password: bool,
}

/// Stores a new credential with the hash of its secret, and returns its id.
pub fn add(tx: &mut Tx, org: Id, credential: &Credential, hash: &[u8]) -> Result<Id> {
    let row = fields![
        org: org,
        account: &credential.user,
        kind: credential.kind,
        hash: hash,
        name: credential.name.as_ref(),
        grants: Json(&credential.grants),
        requestor: credential.requestor.as_ref(),
        created_at: credential.created_at,
        expires_at: credential.expires_at,
    ];
    tx.insert_one("credentials", row)
}

/// Returns the credential whose secret has this hash, even if it has expired or been revoked.
pub fn with_hash(tx: &mut Tx, hash: &[u8]) -> Result<Option<CredentialLookup>> {
    let sql = format!(
        "SELECT {COLUMNS}, organisations.id, stamp, must_change FROM credentials
         JOIN organisations ON organisations.id = credentials.org
         JOIN accounts ON accounts.key = account
         WHERE hash = $1"
    );
    tx.first(&sql, params![hash], |row| {
        Ok(CredentialLookup {
            credential: read(row)?,
            tenant: Tenant {
                id: row.get()?,
                stamp: row.get()?,
            },
            must_change_password: row.get()?,
        })
    })
}

/// Returns those of an organisation's credentials that have one of these ids.
pub fn get_all(tx: &mut Tx, org: Id, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Credential>> {
    let sql = format!("SELECT {COLUMNS} FROM credentials WHERE id = input.id AND org = $1");
    tx.query_each(&sql, params![org], &by_id(ids), read)
}

/// Lists an organisation's tokens, or one user's, in the order of their ids.
pub fn tokens(
    tx: &mut Tx,
    org: Id,
    user: Option<&Key>,
    after: Id,
    limit: usize,
) -> Result<Vec<Credential>> {
    let mut conditions = Conditions::new("kind = 'token'");
    conditions
        .with("org = ?", org)
        .with("id > ?", after)
        .with_optional("account = ?", user);
    let limit = conditions.param(limit);

    let sql = format!(
        "SELECT {COLUMNS} FROM credentials WHERE {} ORDER BY id LIMIT {limit}",
        conditions.sql
    );
    tx.query(&sql, &conditions.params, read)
}

/// Revokes a credential. One that is already revoked keeps its time.
pub fn revoke(tx: &mut Tx, id: Id, now: Timestamp) -> Result<()> {
    let sql = "UPDATE credentials SET revoked_at = $2 WHERE id = $1 AND revoked_at IS NULL";
    tx.execute(sql, params![id, now])?;
    Ok(())
}

/// Revokes all of a user's credentials, or those of one `kind`. The credential `except` is spared.
pub fn revoke_all(
    tx: &mut Tx,
    user: &Key,
    kind: Option<CredentialKind>,
    except: Option<Id>,
    now: Timestamp,
) -> Result<()> {
    let mut conditions = Conditions::new("revoked_at IS NULL");
    conditions
        .with("account = ?", user)
        .with_optional("kind = ?", kind)
        .with_optional("id <> ?", except);
    let now = conditions.param(now);

    let sql = format!(
        "UPDATE credentials SET revoked_at = {now} WHERE {}",
        conditions.sql
    );
    tx.execute(&sql, &conditions.params)?;
    Ok(())
}

/// Deletes up to `limit` of the sign-ins that had ended by an instant, and returns their number.
/// Tokens are kept, because auditors can list them.
pub fn purge_sign_ins(tx: &mut Tx, before: Timestamp, limit: usize) -> Result<usize> {
    let sql = "DELETE FROM credentials WHERE id IN (SELECT id FROM credentials
        WHERE kind = 'sign-in' AND (expires_at < $1 OR revoked_at < $1) LIMIT $2)";
    Ok(tx.execute(sql, params![before, limit])? as usize)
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
