//! Moves a case on from one step to the next, and finds the item at which it stands.

use dueline_domain::{
    Id, Key,
    case::Outcome,
    release::PastValues,
    worklist::{Data, Details, HistoryEvent, Item, ItemOrigin, Subject},
};
use dueline_store::worklist::{
    items::{self, Lock},
    orders,
};

use super::{Draft, store_drafts};
use crate::{Context, Error, Result, release};

/// A step that has ended, with all that the next one takes from it.
pub(crate) struct Predecessor<'a> {
    /// The step's own item.
    pub item: Option<Id>,
    /// The release whose last signature ended the step, if it took any.
    pub release: Option<Id>,
    pub entity: &'a Key,
    /// The work's own subject, and not that of a signature.
    pub subject: Option<&'a Subject>,
    pub outcome: Option<&'a String>,
    pub details: &'a Details,
    pub past: &'a PastValues,
    pub data: Option<&'a Data>,
}

/// Prepares a locked item for its completion with an outcome. This records the case's first action
/// and who has set the item's values. If a step is to follow, it gives the case an order.
pub(super) fn prepare_for_outcome(cx: &mut Context, item: Item, outcome: &Outcome) -> Result<Item> {
    let mut order = item.details.order.clone();
    if order.is_none() && outcome.next.is_some() {
        order = Some(create_order(cx, &item)?);
    }
    let authors = release::clerks_who(cx, &item, HistoryEvent::sets_values)?;

    cx.change(item, |item, _| {
        item.details.order = order;
        if item.details.case.first_action.is_none() {
            item.details.case.first_action = item.details.action.clone();
        }
        item.past.add_authors(authors);
        Ok(None)
    })
}

/// Creates an order for an item's case, and returns its id.
fn create_order(cx: &mut Context, item: &Item) -> Result<String> {
    // The host may have used such an id for an order of its own.
    let mut id = format!("CASE-{}", item.case());
    while !orders::get_all(&mut cx.tx, cx.org, &item.entity, [id.as_str()].into())?.is_empty() {
        id.push_str("-1");
    }

    orders::put(&mut cx.tx, cx.org, &item.order_for_case(id.clone()), cx.now)?;
    Ok(id)
}

/// Creates the step that follows another, and has this action.
pub(crate) fn create_next_step(cx: &mut Context, before: &Predecessor, action: &Key) -> Result<()> {
    let entity = before.entity;
    let details = before.details.next_step(action, entity, cx.office, cx.now);
    let orders = cx.orders(entity, [details.order.as_deref()])?;
    let mut details = orders.fill_in(details);
    details.subject = before.subject.cloned();

    let id = items::reserve_ids(&mut cx.tx, 1)?[0];
    let mut item = Item::new(id, entity.clone(), details, cx.office, cx.now)?;
    item.past = before.past.for_next_step();
    item.recompute(cx.office, cx.now);

    let origin = ItemOrigin {
        follows: before.item,
        release: before.release,
        outcome: before.outcome.cloned(),
        ..ItemOrigin::default()
    };
    let mut drafts = [Draft {
        item,
        data: before.data,
    }];

    // Another item may have taken the subject while the signatures were being given.
    let left_out = store_drafts(cx, &drafts, &origin)?;
    if !left_out.is_empty() {
        drafts[0].item.details.subject = None;
        store_drafts(cx, &drafts, &origin)?;
    }
    Ok(())
}

/// Locks and returns a case's unfinished item, or `None` if the case has ended.
pub(crate) fn lock_unfinished_of_case(cx: &mut Context, case: Id) -> Result<Option<Item>> {
    let Some(id) = items::unfinished_of_case(&mut cx.tx, case)? else {
        return Ok(None);
    };

    // If it was finished before the lock was had, the transaction runs again and finds the next.
    let item = cx.item(id, Lock::Wait)?;
    if item.phase().is_finished() {
        return Err(Error::Collision);
    }
    Ok(Some(item))
}

/// Raises the version of a locked item whose case has got a mail or other documents. A page that
/// doesn't show those yet is then out of date. The holder knows what they have done themselves.
pub(crate) fn outdate_pages(cx: &mut Context, item: Item) -> Result<Item> {
    if item.phase().is_finished() || item.holder() == Some(cx.key) {
        return Ok(item);
    }
    cx.change(item, |item, _| {
        item.revision += 1;
        Ok(None)
    })
}
