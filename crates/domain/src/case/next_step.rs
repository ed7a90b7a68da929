//! What ties the items of a case together, and what each step passes on to the next.

use jiff::Timestamp;

use crate::{
    Id, Key,
    office::Office,
    worklist::{Details, Item, Order, kinds},
};

/// An item's links to the start of its case. No caller sets them, and each later item inherits
/// them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CaseLinks {
    /// The case's first item. It is `None` on that item itself.
    pub first_item: Option<Id>,
    /// The action of the first step, once that has ended with an outcome. A class may have other
    /// terms for each action, and those of this one give all the steps their deadline.
    pub first_action: Option<Key>,
}

impl Item {
    /// Returns the id of the item's case, which is that of its first item. An item with no steps or
    /// signatures before it is a case of its own.
    pub fn case(&self) -> Id {
        self.details.case.first_item.unwrap_or(self.id)
    }

    /// Returns the details from which the case's next item starts.
    pub fn details_to_pass_on(&self) -> Details {
        let mut details = self.details.clone();
        details.case.first_item = Some(self.case());
        details
    }

    /// Returns whether the item is a step that an outcome has created.
    pub fn is_later_step(&self) -> bool {
        self.details.case.first_item.is_some() && self.release.is_none()
    }

    /// Returns an order for the case of an item that has none. It sets no class and no deadline,
    /// so the item's own stay as they are.
    pub fn order_for_case(&self, id: String) -> Order {
        Order {
            id,
            entity: self.entity.clone(),
            title: self.details.title.clone(),
            customer: self.details.customer.clone(),
            sla: None,
            due_at: None,
            received_at: self.details.received_at,
        }
    }
}

impl Details {
    /// Returns the details of the step that follows these, and has this action.
    pub fn next_step(&self, action: &Key, entity: &Key, office: &Office, now: Timestamp) -> Self {
        Self {
            kind: kinds::GENERATED,
            action: Some(action.clone()),
            ..self.without_own_terms(entity, office, now)
        }
    }

    /// Returns the details without what applies only to their own item. All that the deadline was
    /// computed from stays, so a later item is due when this one was. `not_before` can't stay, so
    /// the clock starts when this item opened.
    pub(crate) fn without_own_terms(&self, entity: &Key, office: &Office, now: Timestamp) -> Self {
        let mut received_at = self.received_at;
        if let Some(opens_at) = self.opens_at(office.time_of_entity(entity)) {
            received_at = received_at.max(opens_at.min(now));
        }
        Self {
            received_at,
            takes: None,
            team: None,
            not_before: None,
            ..self.clone()
        }
    }
}
