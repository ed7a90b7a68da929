use std::collections::BTreeSet;

use dueline_domain::{Id, Key, worklist::Order};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
};

const SELECT: &str = "SELECT id, entity, title, customer, sla, due_at, received_at FROM orders WHERE org = $1 AND entity = $2";

/// Keeps an entity's orders from being put until the transaction ends. Who puts one takes this `alone`.
pub fn lock(tx: &mut Tx, org: Id, entity: &Key, alone: bool) -> Result<()> {
    tx.lock_name(&format!("orders/{org}/{entity}"), alone)
}

/// Those of these orders that have been put.
pub fn get_all(tx: &mut Tx, org: Id, entity: &Key, ids: BTreeSet<&str>) -> Result<Vec<Order>> {
    let ids: Vec<_> = ids.into_iter().map(|id| fields![id: id]).collect();
    tx.query_each(
        &format!("{SELECT} AND id = input.id"),
        params![org, entity],
        &ids,
        read,
    )
}

pub fn list(tx: &mut Tx, org: Id, entity: &Key, after: &str, limit: usize) -> Result<Vec<Order>> {
    tx.query(
        &format!("{SELECT} AND id > $3 ORDER BY id LIMIT $4"),
        params![org, entity, after, limit],
        read,
    )
}

pub fn put(tx: &mut Tx, org: Id, order: &Order, now: Timestamp) -> Result<()> {
    let rows = [fields![
        org: org, entity: &order.entity, id: &order.id, title: &order.title, customer: order.customer.as_ref(),
        sla: order.sla.as_ref(), due_at: order.due_at, received_at: order.received_at, changed_at: now,
    ]];
    tx.upsert("orders", &["org", "entity", "id"], &rows)
}

/// Returns them in the order of their ids, which is the order in which several items are locked.
pub fn unfinished_items(tx: &mut Tx, org: Id, order: &Order) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM items WHERE order_id = $1 AND org + 0 = $2 AND entity = $3 AND finished_at IS NULL
               ORDER BY id + 0";
    tx.query(sql, params![&order.id, org, &order.entity], |row| row.get())
}

/// Drops some orders that were last put before an instant and have no items left, and answers how many.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<u64> {
    let none_in = |table| {
        format!(
            "NOT EXISTS (SELECT 1 FROM {table} WHERE order_id = old.id AND org = old.org AND entity = old.entity)"
        )
    };
    let sql = format!(
        "DELETE FROM orders WHERE (org, entity, id) IN
         (SELECT org, entity, id FROM orders AS old WHERE org = $1 AND changed_at < $2 AND {} AND {} LIMIT $3)",
        none_in("items"),
        none_in("finished_items")
    );
    tx.execute(&sql, params![org, before, limit])
}

fn read(row: &mut Row) -> Result<Order> {
    Ok(Order {
        id: row.get()?,
        entity: row.get()?,
        title: row.get()?,
        customer: row.get()?,
        sla: row.get()?,
        due_at: row.get()?,
        received_at: row.get()?,
    })
}
