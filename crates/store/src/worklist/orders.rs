//! The queries on orders. An order is one request from a customer, which items name by its id.

use std::collections::BTreeSet;

use dueline_domain::{Id, Key, worklist::Order};
use jiff::Timestamp;

use crate::{
    Result, Tx,
    column::{fields, params},
    tx::Row,
};

const SELECT: &str = "SELECT id, entity, title, customer, sla, due_at, received_at FROM orders
                      WHERE org = $1 AND entity = $2";

/// Keeps others from writing any of an entity's orders until the transaction ends. Readers share
/// this lock, and a writer takes it `alone`.
pub fn lock(tx: &mut Tx, org: Id, entity: &Key, alone: bool) -> Result<()> {
    tx.lock_name(&format!("orders/{org}/{entity}"), alone)
}

/// Returns those of these orders that exist.
pub fn get_all(tx: &mut Tx, org: Id, entity: &Key, ids: BTreeSet<&str>) -> Result<Vec<Order>> {
    let sql = format!("{SELECT} AND id = input.id");
    let input: Vec<_> = ids.into_iter().map(|id| fields![id: id]).collect();
    tx.query_each(&sql, params![org, entity], &input, read)
}

/// Returns a page of an entity's orders, by id.
pub fn list(tx: &mut Tx, org: Id, entity: &Key, after: &str, limit: usize) -> Result<Vec<Order>> {
    let sql = format!("{SELECT} AND id > $3 ORDER BY id LIMIT $4");
    tx.query(&sql, params![org, entity, after, limit], read)
}

/// Creates an order, or replaces the one that has its id.
pub fn put(tx: &mut Tx, org: Id, order: &Order, now: Timestamp) -> Result<()> {
    let row = fields![
        org: org,
        entity: &order.entity,
        id: &order.id,
        title: &order.title,
        customer: order.customer.as_ref(),
        sla: order.sla.as_ref(),
        due_at: order.due_at,
        received_at: order.received_at,
        changed_at: now,
    ];
    tx.upsert("orders", &["org", "entity", "id"], &[row])
}

/// Returns the ids of an order's unfinished items. They are sorted, because several items are
/// always locked in the order of their ids.
pub fn unfinished_items(tx: &mut Tx, org: Id, order: &Order) -> Result<Vec<Id>> {
    // Adding zero keeps the planner on the index of `order_id`.
    let sql = "SELECT id FROM items
               WHERE order_id = $1 AND org + 0 = $2 AND entity = $3 AND finished_at IS NULL
               ORDER BY id + 0";
    tx.query(sql, params![&order.id, org, &order.entity], |row| row.get())
}

/// Deletes up to `limit` orders that were last changed before an instant and have no items left.
/// Returns how many it deleted.
pub fn purge(tx: &mut Tx, org: Id, before: Timestamp, limit: usize) -> Result<u64> {
    let sql = "DELETE FROM orders WHERE (org, entity, id) IN (
                 SELECT org, entity, id FROM orders AS old
                 WHERE org = $1 AND changed_at < $2
                 AND NOT EXISTS (SELECT 1 FROM items
                   WHERE order_id = old.id AND org = old.org AND entity = old.entity)
                 AND NOT EXISTS (SELECT 1 FROM finished_items
                   WHERE order_id = old.id AND org = old.org AND entity = old.entity)
                 LIMIT $3)";
    tx.execute(sql, params![org, before, limit])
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
