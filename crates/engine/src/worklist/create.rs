//! Creating items. A request is first checked and made into a [`Draft`], and drafts are then stored
//! together. Imports and releases create their items through the same two steps.

use dueline_domain::{
    Entries, Id, Key, Refusal,
    case::FieldValues,
    office::{Office, Role},
    worklist::{Data, Item, ItemOrigin, NewItem, kinds},
};
use dueline_store::worklist::{data, items};
use jiff::Timestamp;

use super::{ItemView, Orders};
use crate::{Context, Permission, Result, ledger::subject_taken, release::inherited_past};

/// A new item that has passed every check that needs no database.
pub(crate) struct Draft<'a> {
    pub item: Item,
    pub data: Option<&'a Data>,
}

impl<'a> Draft<'a> {
    /// Checks a request, and makes its item in the entity of `orders`.
    pub fn new(
        id: Id,
        new: &'a NewItem,
        orders: &Orders,
        office: &Office,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let mut details = orders.details(new, now);
        details.check(office)?;
        details.accept_fields(&FieldValues::new(), office)?;
        details.check_not_reserved()?;
        if let Some(data) = &new.data {
            data.check()?;
        }

        let mut item = Item::new(id, orders.entity.clone(), details, office, now)?;
        if let Some(assignee) = &new.assignee {
            item.name_assignee("assignee", assignee, office)?;
            item.recompute(office, now);
        }
        Ok(Self {
            item,
            data: new.data.as_ref(),
        })
    }

    /// Takes over the amounts of the same work, if a person is entering that again.
    pub fn inherit_past(&mut self, cx: &mut Context) -> Result<()> {
        self.item.past = inherited_past(cx, &self.item.entity, &self.item.details)?;
        Ok(())
    }
}

/// Stores new items with their data. Returns the positions of the drafts that were left out,
/// because an unfinished item already has their subject.
pub(crate) fn store_drafts(
    cx: &mut Context,
    drafts: &[Draft],
    origin: &ItemOrigin,
) -> Result<Vec<usize>> {
    let items: Vec<_> = drafts.iter().map(|draft| &draft.item).collect();
    let left_out_ids = cx.add(&items, origin)?;

    let mut left_out = Vec::new();
    let mut data_to_store = Vec::new();
    for (position, draft) in drafts.iter().enumerate() {
        if left_out_ids.contains(&draft.item.id) {
            left_out.push(position);
        } else if let Some(data) = draft.data {
            data_to_store.push((draft.item.id, data));
        }
    }
    data::put(&mut cx.tx, data_to_store)?;
    Ok(left_out)
}

/// Creates an item in the active entity. A call that repeats an idempotency key returns the item
/// that the first call created.
pub fn create(cx: &mut Context, new: &NewItem) -> Result<ItemView> {
    // People register work and keep the diary. Every other kind of item comes from the host.
    let is_entered_by_hand = kinds::BY_HAND.contains(&new.kind) && cx.may(Permission::EnterItems);
    if !is_entered_by_hand {
        cx.require(&[Role::Service])?;
    }

    let ids = cx.once(|cx| Ok(vec![add_one(cx, new)?]))?;
    super::get(cx, ids[0])
}

/// Creates several items in the active entity: all of them, or none if any is refused.
pub fn create_all(cx: &mut Context, new: &Entries<NewItem>) -> Result<Vec<Id>> {
    cx.require(&[Role::Service])?;
    cx.once(|cx| add_all(cx, "items", new, cx.entity, &ItemOrigin::default()))
}

/// Creates an item in the active entity, without checking the caller's rights.
pub(super) fn add_one(cx: &mut Context, new: &NewItem) -> Result<Id> {
    let id = items::reserve_ids(&mut cx.tx, 1)?[0];
    let orders = cx.orders(cx.entity, [new.order.as_deref()])?;
    let mut draft = Draft::new(id, new, &orders, cx.office, cx.now)?;
    draft.item.depth = cx.depth;
    draft.inherit_past(cx)?;

    let left_out = store_drafts(cx, &[draft], &ItemOrigin::default())?;
    if !left_out.is_empty() {
        return Err(subject_taken().into());
    }
    Ok(id)
}

/// Creates several items, without checking the caller's rights. `list` is the name of the field
/// that held them, so that a refusal can name each bad entry, as in `items[3].currency`.
pub(super) fn add_all(
    cx: &mut Context,
    list: &str,
    new: &Entries<NewItem>,
    entity: &Key,
    origin: &ItemOrigin,
) -> Result<Vec<Id>> {
    let ids = items::reserve_ids(&mut cx.tx, new.len())?;
    let orders = cx.orders(entity, new.readable().map(|entry| entry.order.as_deref()))?;
    let mut drafts = new.try_map(list, |position, entry| {
        Draft::new(ids[position], entry, &orders, cx.office, cx.now)
    })?;
    for draft in &mut drafts {
        draft.inherit_past(cx)?;
    }

    let left_out = store_drafts(cx, &drafts, origin)?;
    let refused = left_out
        .into_iter()
        .map(|position| (position, subject_taken()))
        .collect();
    Refusal::of_entries(list, refused)?;
    Ok(ids)
}
