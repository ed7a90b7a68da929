//! The inbox has the requests that a host has enqueued inside its own transaction, with the SQL
//! function in `enqueue.sql`. A node sees each once the host has committed, and moves it to its
//! queue.

use dueline_domain::{Id, Key, queue::NewRequest};

use super::requests::Origin;
use crate::{Result, Tx, column::params, tx::Dialect};

/// Creates or renews the function `enqueue` on PostgreSQL. The grants on it stay.
pub(crate) fn install_function(tx: &mut Tx) -> Result<()> {
    if tx.dialect() == Dialect::Sqlite {
        return Ok(());
    }
    let schema: String = tx.value("SELECT quote_ident(current_schema())", &[])?;
    tx.script(&include_str!("enqueue.sql").replace("{schema}", &schema))
}

/// Returns the queues that have requests in the inbox, each with its organisation.
pub fn queues(tx: &mut Tx) -> Result<Vec<(Id, Key)>> {
    let sql = "SELECT DISTINCT org, queue FROM request_inbox";
    tx.query(sql, &[], |row| Ok((row.get()?, row.get()?)))
}

/// Removes and returns a queue's first requests, as far as they fit into `bytes`. One always does.
/// The queue must be locked.
pub fn take(
    tx: &mut Tx,
    org: Id,
    queue: &Key,
    limit: usize,
    bytes: usize,
) -> Result<Vec<(Origin, NewRequest)>> {
    let sql = "SELECT id, entity, requestor, payload, key, not_before, priority, group_name
        FROM (
            SELECT *, sum(octet_length(payload)) OVER (ORDER BY id) - octet_length(payload) AS ahead
            FROM (SELECT * FROM request_inbox WHERE org = $1 AND queue = $2 ORDER BY id LIMIT $3) AS first
        ) AS sized
        WHERE ahead < $4 ORDER BY id";

    let mut ids = Vec::new();
    let requests = tx.query(sql, params![org, queue, limit, bytes], |row| {
        ids.push(row.get()?);
        let origin = Origin {
            entity: row.get()?,
            requestor: row.get()?,
            depth: 0,
            is_private: false,
        };
        let request = NewRequest {
            payload: row.get()?,
            key: row.get()?,
            not_before: row.get()?,
            priority: row.get()?,
            group: row.get()?,
        };
        Ok((origin, request))
    })?;
    tx.delete("request_inbox", "id", ids)?;
    Ok(requests)
}
