//! The use cases on orders. An order is one request from a customer. Its items name it by its id,
//! and take from it whatever they don't say themselves, such as the deadline.

use std::collections::{BTreeSet, HashMap};

use dueline_domain::{
    Key, Refusal,
    office::Role,
    worklist::{
        Change, Details, FieldChanges, Filter, HistoryEvent, Item, NewItem, NewOrder, Order,
    },
};
use dueline_store::worklist::{
    items::{self, Lock},
    orders as stored_orders,
};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Steps, steps::steps};
use crate::{Context, Error, Page, Paging, Result};

/// An order, with all its items.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Order)]
pub struct OrderView {
    #[serde(flatten)]
    pub order: Order,
    #[serde(flatten)]
    pub steps: Steps,
}

/// Creates an order or replaces its fields, and updates its unfinished items to match. Returns the
/// order, and whether it is new.
pub fn put_order(cx: &mut Context, id: &str, new: &NewOrder) -> Result<(OrderView, bool)> {
    cx.require(&[Role::Service])?;
    let mut wanted = Order::new(id.to_owned(), cx.entity.clone(), new, cx.now);
    wanted.check(cx.office)?;

    let items = lock_with_items(cx, &wanted)?;
    let earlier = cx.orders(cx.entity, [Some(id)])?.by_id.remove(id);
    if let Some(earlier) = &earlier
        && new.received_at.is_none()
    {
        wanted.received_at = earlier.received_at;
    }

    if earlier.as_ref() != Some(&wanted) {
        store_order(cx, earlier.as_ref(), &wanted, items)?;
    }
    Ok((order(cx, id)?, earlier.is_none()))
}

/// Locks an order's unfinished items and then the entity's orders, and returns the items.
///
/// Every use case locks its items before the orders, so that none can deadlock with another. An
/// item that joined the order between the two steps must therefore not be waited for. If it is in
/// use, the transaction starts again.
fn lock_with_items(cx: &mut Context, order: &Order) -> Result<Vec<Item>> {
    let ids = stored_orders::unfinished_items(&mut cx.tx, cx.org, order)?;
    items::live(&mut cx.tx, cx.org, ids, Lock::Wait)?;
    stored_orders::lock(&mut cx.tx, cx.org, &order.entity, true)?;

    let ids = stored_orders::unfinished_items(&mut cx.tx, cx.org, order)?;
    let count = ids.len();
    let mut items = items::live(&mut cx.tx, cx.org, ids, Lock::Skip)?;
    if items.len() < count {
        return Err(Error::Collision);
    }

    items.retain(|item| {
        !item.phase().is_finished() && item.details.order.as_ref() == Some(&order.id)
    });
    Ok(items)
}

/// Stores a new or changed order, and passes the change on to its locked items.
fn store_order(
    cx: &mut Context,
    earlier: Option<&Order>,
    order: &Order,
    items: Vec<Item>,
) -> Result<()> {
    stored_orders::put(&mut cx.tx, cx.org, order, cx.now)?;
    let event = HistoryEvent::OrderChanged {
        order: order.id.clone(),
        fields: FieldChanges::between(earlier, order),
    };
    cx.record_in(cx.entity, None, &event)?;

    for item in items {
        let details = order.pass_on(earlier, item.details.clone());
        if details == item.details {
            continue;
        }
        // The item's history shows the change of its order, not a change of its own.
        cx.change(item, |item, cx| {
            item.replace_details(None, details, cx.office)?;
            Ok(Change::from(event.clone()))
        })?;
    }
    Ok(())
}

/// Returns an order of the active entity. If items name it but it was never created, it is
/// described from its first item.
pub fn order(cx: &mut Context, id: &str) -> Result<OrderView> {
    let filter = Filter {
        order: Some(id.to_owned()),
        ..Filter::default()
    };
    let steps = steps(cx, &filter)?;
    let stored = stored_orders::get_all(&mut cx.tx, cx.org, cx.entity, [id].into())?.pop();

    let order = match (stored, steps.steps.first()) {
        (Some(order), _) => order,
        (None, Some(first)) => Order {
            id: id.to_owned(),
            entity: cx.entity.clone(),
            title: first.item.title.clone(),
            customer: first.item.customer.clone(),
            sla: None,
            due_at: None,
            received_at: first.item.received_at,
        },
        (None, None) => return Err(Refusal::not_found("such order").into()),
    };
    Ok(OrderView { order, steps })
}

/// Lists the active entity's orders, by id.
pub fn orders(cx: &mut Context, paging: &Paging) -> Result<Page<Order>> {
    let after = paging.after.as_deref().unwrap_or("");
    let orders = stored_orders::list(&mut cx.tx, cx.org, cx.entity, after, paging.rows()?)?;
    Ok(paging.page(orders, |order| order.id.clone())?)
}

/// The orders that some items of one entity name, loaded so that the items can take from them.
pub(crate) struct Orders {
    pub entity: Key,
    by_id: HashMap<String, Order>,
}

impl Orders {
    /// Makes an empty set, for items that are checked without their orders.
    pub fn none(entity: &Key) -> Self {
        Self {
            entity: entity.clone(),
            by_id: HashMap::new(),
        }
    }

    /// Returns the `received_at` of an item that gives none: its order's, or else now.
    pub fn received_at(&self, order: Option<&str>, now: Timestamp) -> Timestamp {
        self.get(order).map_or(now, |order| order.received_at)
    }

    /// Returns the details of a new item, with what it takes from its order.
    pub fn details(&self, new: &NewItem, now: Timestamp) -> Details {
        let received_at = self.received_at(new.order.as_deref(), now);
        self.fill_in(new.details(received_at))
    }

    /// Adds what an item takes from its order.
    pub fn fill_in(&self, details: Details) -> Details {
        let order = self.get(details.order.as_deref());
        details.within(order)
    }

    fn get(&self, id: Option<&str>) -> Option<&Order> {
        self.by_id.get(id?)
    }
}

impl Context<'_> {
    /// Loads the orders that some items name. `ids` has the `order` field of each item. The orders
    /// stay locked, so that no item is stored with what its order said a moment ago.
    pub(crate) fn orders<'i>(
        &mut self,
        entity: &Key,
        ids: impl IntoIterator<Item = Option<&'i str>>,
    ) -> Result<Orders> {
        // An id that can't be stored is refused later, where its field can be named.
        let ids: BTreeSet<_> = ids
            .into_iter()
            .flatten()
            .filter(|id| !id.contains('\0'))
            .collect();
        if !ids.is_empty() {
            stored_orders::lock(&mut self.tx, self.org, entity, false)?;
        }

        let orders = stored_orders::get_all(&mut self.tx, self.org, entity, ids)?;
        let by_id = orders
            .into_iter()
            .map(|order| (order.id.clone(), order))
            .collect();
        Ok(Orders {
            entity: entity.clone(),
            by_id,
        })
    }
}
