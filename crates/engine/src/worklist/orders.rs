use std::collections::{BTreeSet, HashMap};

use dueline_domain::{
    Key, Refusal,
    office::Role,
    worklist::{Change, Details, Event, Filter, Item, NewItem, NewOrder, Order},
};
use dueline_store::worklist::{
    items::{self, Lock},
    orders as stored,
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

/// Creates an order or replaces its terms, and says whether it created one. Its unfinished items follow it.
pub fn put_order(cx: &mut Context, id: &str, new: &NewOrder) -> Result<(OrderView, bool)> {
    cx.require(&[Role::Service])?;
    let named = Order::new(id.to_owned(), cx.entity.clone(), new, cx.now);
    named.check(cx.office)?;
    let items = lock_with_items(cx, &named)?;

    let earlier = cx.orders(cx.entity, [Some(id)])?.known.remove(id);
    let received_at = earlier
        .as_ref()
        .map_or(cx.now, |earlier| earlier.received_at);
    let put = Order::new(id.to_owned(), cx.entity.clone(), new, received_at);
    if earlier.as_ref() != Some(&put) {
        stored::put(&mut cx.tx, cx.org, &put, cx.now)?;
        let change = Change::new(Event::OrderChanged)
            .with("order", id)
            .between(&earlier, &put);
        cx.record_in(cx.entity, None, &change)?;
        for item in items {
            let details = put.pass_on(earlier.as_ref(), item.details.clone());
            if details != item.details {
                cx.change(item, |item, cx| {
                    item.change(details, cx.office).map(|_| change.clone())
                })?;
            }
        }
    }
    Ok((order(cx, id)?, earlier.is_none()))
}

/// Locks an order's unfinished items and then the entity's orders, and returns the items.
///
/// Every use case locks its items before the orders, so that none can deadlock with another. An item that joined the
/// order between the two steps must therefore not be waited for. If it is in use, the transaction starts again.
fn lock_with_items(cx: &mut Context, order: &Order) -> Result<Vec<Item>> {
    let ids = stored::unfinished_items(&mut cx.tx, cx.org, order)?;
    items::live(&mut cx.tx, cx.org, ids, Lock::Wait)?;
    stored::lock(&mut cx.tx, cx.org, &order.entity, true)?;

    let ids = stored::unfinished_items(&mut cx.tx, cx.org, order)?;
    let count = ids.len();
    let mut items = items::live(&mut cx.tx, cx.org, ids, Lock::Skip)?;
    if items.len() < count {
        return Err(Error::Collision);
    }
    items.retain(|item| item.finish.is_none() && item.details.order.as_ref() == Some(&order.id));
    Ok(items)
}

/// An order of the active entity. One that items name and that was never put is told by its first item.
pub fn order(cx: &mut Context, id: &str) -> Result<OrderView> {
    let steps = steps(
        cx,
        &Filter {
            order: Some(id.to_owned()),
            ..Filter::default()
        },
    )?;
    let implied = steps.steps.first().map(|first| Order {
        id: id.to_owned(),
        entity: cx.entity.clone(),
        title: first.item.title.clone(),
        customer: first.item.customer.clone(),
        sla: None,
        due_at: None,
        received_at: first.item.received_at,
    });
    let order = stored::get_all(&mut cx.tx, cx.org, cx.entity, [id].into())?
        .pop()
        .or(implied);
    Ok(OrderView {
        order: order.ok_or_else(|| Refusal::not_found("such order"))?,
        steps,
    })
}

/// The active entity's, by id.
pub fn orders(cx: &mut Context, paging: &Paging) -> Result<Page<Order>> {
    let rows = stored::list(
        &mut cx.tx,
        cx.org,
        cx.entity,
        paging.after.as_deref().unwrap_or(""),
        paging.rows()?,
    )?;
    Ok(paging.page(rows, |order| order.id.clone())?)
}

/// The orders that some items of one entity name.
pub(crate) struct Orders {
    pub entity: Key,
    known: HashMap<String, Order>,
}

impl Orders {
    pub fn none(entity: &Key) -> Self {
        Self {
            entity: entity.clone(),
            known: HashMap::new(),
        }
    }

    /// When the clock starts for an item that doesn't say.
    pub fn received_at(&self, order: Option<&str>, now: Timestamp) -> Timestamp {
        order
            .and_then(|id| self.known.get(id))
            .map_or(now, |order| order.received_at)
    }

    pub fn details(&self, new: &NewItem, now: Timestamp) -> Details {
        self.fill_in(new.details(self.received_at(new.order.as_deref(), now)))
    }

    pub fn fill_in(&self, details: Details) -> Details {
        let order = details.order.as_ref().and_then(|id| self.known.get(id));
        details.within(order)
    }
}

impl Context<'_> {
    /// Locks them, so that no item is left with the terms that an order had a moment ago.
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
            stored::lock(&mut self.tx, self.org, entity, false)?;
        }
        let known = stored::get_all(&mut self.tx, self.org, entity, ids)?;
        Ok(Orders {
            entity: entity.clone(),
            known: known
                .into_iter()
                .map(|order| (order.id.clone(), order))
                .collect(),
        })
    }
}
