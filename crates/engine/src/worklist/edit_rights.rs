//! Who may change or cancel an item.
//!
//! The host may change anything. A lead may set an amount, and cancel. Clerks and leads may move or
//! cancel any diary entry until it opens, and may correct or cancel what they entered themselves.
//! Whoever works on an item may fill in its fields.

use dueline_domain::{
    Id, Refusal,
    office::Role,
    worklist::{Details, Event, HistoryEvent, Item, ItemOrigin, Patch, kinds},
};
use dueline_store::{history, worklist::items::Lock};

use super::ItemView;
use crate::{Context, Permission, Result};

/// The fields that a lead may patch.
pub(super) const AMOUNT_FIELDS: [&str; 2] = ["amount", "currency"];

/// The fields of anyone's diary entry that clerks and leads may patch.
const DIARY_FIELDS: [&str; 3] = ["not_before", "title", "description"];

/// The fields that a person may not patch, even on an item that they entered.
const HOST_FIELDS: [&str; 3] = ["kind", "subject", "data"];

/// Refuses a patch that the caller may not make. `patched` is what it would make of the details.
pub(super) fn require_right_to_patch(
    cx: &mut Context,
    item: &Item,
    patch: &Patch,
    patched: &Details,
) -> Result<()> {
    if cx.is(&[Role::Service]) {
        return Ok(());
    }

    if patch.fields().eq(["fields"]) && may_fill_in(cx, item) {
        return Ok(());
    }

    let names_host_field = patch.fields().any(|field| HOST_FIELDS.contains(&field));
    let edits_diary = is_editable_diary_entry(cx, item) && names_only(patch, &DIARY_FIELDS);
    if edits_diary || (!names_host_field && is_entered_by_caller(cx, item)?) {
        return Ok(require_respect_for_others(cx, item, patched)?);
    }

    let is_empty = patch.fields().next().is_none();
    if !is_empty && names_only(patch, &AMOUNT_FIELDS) {
        return Ok(cx.require(&[Role::Lead, Role::Service])?);
    }
    Ok(cx.require(&[Role::Service])?)
}

/// Returns whether the caller may change the values of an item's fields. A lead may, and so may its
/// holder or, while it has none, anyone who could do it.
fn may_fill_in(cx: &Context, item: &Item) -> bool {
    let works_on_it = match item.holder() {
        Some(holder) => holder == cx.key,
        None => item.admits(cx.key, cx.office).is_ok(),
    };
    works_on_it || cx.is(&[Role::Lead])
}

/// Refuses a clerk's correction that would undo what a lead or a colleague has decided.
fn require_respect_for_others(cx: &Context, item: &Item, new: &Details) -> Result<(), Refusal> {
    if cx.is(&[Role::Lead]) {
        return Ok(());
    }
    let old = &item.details;
    let is_postponed = new.not_before != old.not_before;

    let changes_deadline = is_postponed
        || new.due_at != old.due_at
        || new.received_at != old.received_at
        || new.sla != old.sla;
    if changes_deadline && old.adjustments.moved_due_at.is_some() {
        let message = "a lead has moved the item's deadline, so ask a lead to change its times";
        return Err(Refusal::conflict("deadline-moved", message));
    }
    if is_postponed && item.phase().is_waiting() {
        let message = "the item is waiting, and must be resumed before it can be postponed";
        return Err(Refusal::conflict("waiting", message));
    }
    Ok(())
}

pub(super) fn require_right_to_cancel(cx: &mut Context, item: &Item) -> Result<()> {
    let is_change_of_settings = item.for_admins && item.release.is_some();
    if is_change_of_settings {
        return Ok(cx.require(&[Role::Admin])?);
    }

    let cancelling_roles = [Role::Lead, Role::Service];
    if cx.is(&cancelling_roles) || is_editable_diary_entry(cx, item) {
        return Ok(());
    }

    // Work that is entered again is recognised by its subject and its last action. So a clerk could
    // shed signatures by changing the action, cancelling the item, and entering it anew.
    let could_shed_signatures = item.details.subject.is_some() && !item.past.is_empty();
    if could_shed_signatures || !is_entered_by_caller(cx, item)? {
        return Ok(cx.require(&cancelling_roles)?);
    }

    // A clerk can't take an item out of a colleague's hands.
    if item.holder().is_some() {
        item.must_be_held_by(cx.key)?;
    }
    Ok(())
}

/// Returns whether an item is unfinished, and is the caller's own entry to correct or cancel.
pub fn may_correct(cx: &mut Context, id: Id) -> Result<bool> {
    let item = cx.item(id, Lock::None)?;
    Ok(!item.phase().is_finished() && is_entered_by_caller(cx, &item)?)
}

/// Returns whether to offer the caller, as a lead, to set the amount that an item's signatures go
/// by. The amount of a signature is frozen, and work without an amount or bands needs none.
pub fn may_set_amount(cx: &Context, item: &ItemView) -> bool {
    let amount_matters = item.amount.is_some() || !cx.office.bands(item.action.as_ref()).is_empty();
    cx.is(&[Role::Lead]) && !item.phase().is_finished() && !item.is_signature() && amount_matters
}

/// Returns whether the caller entered an item by hand. A follow-up doesn't count, although its
/// history names the person who completed or signed the work before it.
fn is_entered_by_caller(cx: &mut Context, item: &Item) -> Result<bool> {
    if !kinds::BY_HAND.contains(&item.details.kind) || !cx.may(Permission::EnterItems) {
        return Ok(false);
    }
    let Some(entry) = history::latest(&mut cx.tx, item.id, Event::Created)? else {
        return Ok(false);
    };

    let is_direct = match entry.change.typed() {
        // A mail that a person has entered may be a reply to earlier work.
        Some(HistoryEvent::Created { mut origin, .. }) => {
            origin.replies_to = None;
            origin == ItemOrigin::default()
        }
        _ => false,
    };
    Ok(is_direct && entry.actor.user.as_ref() == Some(cx.key))
}

fn is_editable_diary_entry(cx: &Context, item: &Item) -> bool {
    cx.may_edit_in_diary(item.phase(), &item.details.kind)
}

fn names_only(patch: &Patch, allowed: &[&str]) -> bool {
    patch.fields().all(|field| allowed.contains(&field))
}
