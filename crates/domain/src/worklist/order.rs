//! An order is one request from a customer, which may take several items. Items name their order
//! by its id, and take from it whatever they don't say themselves.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Details, kinds, optional_instant};
use crate::{Key, Refusal, office::Office};

/// A request to create an order, or to replace its fields.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    pub title: String,
    pub customer: Option<String>,
    /// The service class of those of its items that name none.
    pub sla: Option<Key>,
    /// The deadline of those of its items that have none of their own.
    #[serde(default, deserialize_with = "optional_instant")]
    pub due_at: Option<Timestamp>,
    /// When the clocks of its items start. The default is when the order was created.
    #[serde(default, deserialize_with = "optional_instant")]
    pub received_at: Option<Timestamp>,
}

/// An order, without its items.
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

/// An item's copy of its order's class and deadline. Each applies unless the item has its own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inherited {
    pub sla: Option<Key>,
    pub due_at: Option<Timestamp>,
}

impl Order {
    /// Makes an order. `received_at` is used if the request gives none.
    pub fn new(id: String, entity: Key, new: &NewOrder, received_at: Timestamp) -> Self {
        Self {
            id,
            entity,
            title: new.title.clone(),
            customer: new.customer.clone(),
            sla: new.sla.clone(),
            due_at: new.due_at,
            received_at: new.received_at.unwrap_or(received_at),
        }
    }

    /// Checks that an item that takes everything from this order would be valid.
    pub fn check(&self, office: &Office) -> Result<(), Refusal> {
        let details = Details {
            order: Some(self.id.clone()),
            customer: self.customer.clone(),
            sla: self.sla.clone(),
            ..Details::new(kinds::ORDER, self.title.clone(), self.received_at)
        };
        details.check(office)
    }

    /// Returns an item's new details, after its order has changed from `earlier` to this one.
    ///
    /// A field that equals the earlier order's is taken to have come from it, and so follows the
    /// change. `earlier` is `None` if the order has just been created.
    pub fn pass_on(&self, earlier: Option<&Self>, mut details: Details) -> Details {
        if let Some(earlier) = earlier {
            if details.received_at == earlier.received_at {
                details.received_at = self.received_at;
            }
            // `within` fills these two in again.
            if details.title == earlier.title {
                details.title.clear();
            }
            if details.customer == earlier.customer {
                details.customer = None;
            }
        }
        details.within(Some(self))
    }
}

impl Details {
    /// Fills in what the item takes from its order. `order` is `None` if the item names no order,
    /// or one that has not been created.
    pub fn within(mut self, order: Option<&Order>) -> Self {
        let Some(order) = order else {
            self.inherited = Inherited::default();
            return self;
        };

        self.inherited = Inherited {
            sla: order.sla.clone(),
            due_at: order.due_at,
        };
        if self.title.is_empty() {
            self.title.clone_from(&order.title);
        }
        if self.customer.is_none() {
            self.customer.clone_from(&order.customer);
        }
        self
    }
}
