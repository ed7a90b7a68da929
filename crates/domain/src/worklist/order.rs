//! An order is one request of a customer's, which may take several items.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Details, kinds, optional_instant};
use crate::{Key, Refusal, office::Office};

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    pub title: String,
    pub customer: Option<String>,
    /// The class of those of its items that name none.
    pub sla: Option<Key>,
    /// The deadline of those of its items that have none of their own.
    #[serde(default, deserialize_with = "optional_instant")]
    pub due_at: Option<Timestamp>,
    /// When the order was first put, unless given. Its items' clocks start here.
    #[serde(default, deserialize_with = "optional_instant")]
    pub received_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
#[schema(as = OrderHead)]
pub struct Order {
    pub id: String,
    pub entity: Key,
    pub title: String,
    pub customer: Option<String>,
    pub sla: Option<Key>,
    pub due_at: Option<Timestamp>,
    pub received_at: Timestamp,
}

/// What an item has from its order, and yields to what it says itself.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inherited {
    pub sla: Option<Key>,
    pub due_at: Option<Timestamp>,
}

impl Order {
    pub fn new(id: String, entity: Key, new: &NewOrder, received_at: Timestamp) -> Self {
        let NewOrder {
            title,
            customer,
            sla,
            due_at,
            ..
        } = new.clone();
        Self {
            id,
            entity,
            title,
            customer,
            sla,
            due_at,
            received_at: new.received_at.unwrap_or(received_at),
        }
    }

    /// It must make a sound item.
    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        Details {
            order: Some(self.id.clone()),
            customer: self.customer.clone(),
            sla: self.sla.clone(),
            ..Details::new(kinds::ORDER, self.title.clone(), self.received_at)
        }
        .check(office)
    }

    /// An item's details, after the order has changed from `earlier` to this. What the item had from it follows it.
    pub fn pass_on(&self, earlier: Option<&Self>, mut details: Details) -> Details {
        if let Some(earlier) = earlier {
            if details.title == earlier.title {
                details.title.clear();
            }
            if details.received_at == earlier.received_at {
                details.received_at = self.received_at;
            }
            details
                .customer
                .take_if(|customer| Some(&*customer) == earlier.customer.as_ref());
        }
        details.within(Some(self))
    }
}

impl Details {
    /// Fills in from the order that it names, if that has been put.
    pub fn within(mut self, order: Option<&Order>) -> Self {
        self.inherited = order
            .map(|order| Inherited {
                sla: order.sla.clone(),
                due_at: order.due_at,
            })
            .unwrap_or_default();
        if let Some(order) = order {
            if self.title.is_empty() {
                self.title.clone_from(&order.title);
            }
            self.customer = self.customer.or_else(|| order.customer.clone());
        }
        self
    }
}
