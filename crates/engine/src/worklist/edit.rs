//! Changing and cancelling an item, by its id or by its subject.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::TEXT_CHARS,
    office::Role,
    worklist::{Assign, Change, Data, Details, HistoryEvent, Item, NewItem, Patch, Subject, kinds},
};
use dueline_store::worklist::{
    data,
    items::{self, Lock},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    ItemView,
    create::add_one,
    edit_rights::{AMOUNT_FIELDS, require_right_to_cancel, require_right_to_patch},
    find::with_subject,
    wait::end_wait,
};
use crate::{Context, Error, Permission, Result, release};

/// A request to cancel an item.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    pub reason: Option<String>,
}

/// Everything that one call changes about an item.
struct Update<'a> {
    details: Details,
    data: DataUpdate<'a>,
    /// Whether the caller vouches for the amount in `details`. Signatures normally go by the
    /// highest amount that the work has had, so that lowering it can't avoid any. Once an amount is
    /// confirmed, the earlier ones no longer count.
    confirms_amount: bool,
}

enum DataUpdate<'a> {
    Keep,
    Clear,
    Replace(&'a Data),
}

/// Changes the fields that a patch names.
pub fn change(cx: &mut Context, id: Id, patch: &Patch) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    let (mut details, new_data) = patch.apply(&item.details)?;
    move_due_with_entry(cx, &item, patch, &mut details);
    require_right_to_patch(cx, &item, patch, &details)?;

    let confirms_amount = confirms_amount(cx, &item, patch, &details);
    let update = Update {
        details,
        data: match &new_data {
            None => DataUpdate::Keep,
            Some(None) => DataUpdate::Clear,
            Some(Some(data)) => DataUpdate::Replace(data),
        },
        confirms_amount,
    };
    let item = apply_update(cx, item, update)?;
    cx.view(item)
}

/// Moves an entry's own deadline along with its opening, unless the patch says where that is to be.
fn move_due_with_entry(cx: &Context, item: &Item, patch: &Patch, patched: &mut Details) {
    let is_by_hand = kinds::BY_HAND.contains(&item.details.kind) && cx.may(Permission::EnterItems);
    let is_moved = patched.not_before != item.details.not_before;
    let names_deadline = patch.fields().any(|field| field == "due_at");
    if !is_by_hand || !is_moved || names_deadline {
        return;
    }

    let time = cx.office.time_of_entity(&item.entity);
    if let Some(due_at) = item.details.due_after_move(patched, time) {
        patched.due_at = Some(due_at);
    }
}

/// Returns whether a patch vouches for its amount. A lead does so by naming it. A host may only be
/// sending back what it has read, so it does so by changing it. A clerk never does.
fn confirms_amount(cx: &Context, item: &Item, patch: &Patch, patched: &Details) -> bool {
    if !cx.is(&[Role::Lead, Role::Service]) {
        false
    } else if cx.office.is_person(cx.key) {
        patch.fields().any(|field| AMOUNT_FIELDS.contains(&field))
    } else {
        patched.money() != item.details.money()
    }
}

/// Creates the subject's item, or replaces its details. Returns the item, and whether it is new.
///
/// If the request leaves out `received_at`, `team`, `data` or a field's value, the item keeps its
/// own. So a repeated call doesn't restart the clock or undo people's work.
pub fn put_subject(cx: &mut Context, subject: &Subject, new: &NewItem) -> Result<(ItemView, bool)> {
    cx.require(&[Role::Service])?;
    if new.subject.as_ref().is_some_and(|given| given != subject) {
        return Err(Refusal::invalid("subject", "differs from the one in the path").into());
    }
    let new = NewItem {
        subject: Some(subject.clone()),
        ..new.clone()
    };

    if let Some(item) = items::with_subject(&mut cx.tx, cx.org, cx.entity, subject, Lock::Wait)? {
        let item = replace_with(cx, item, &new)?;
        return Ok((cx.view(item)?, false));
    }

    match add_one(cx, &new) {
        Ok(id) => Ok((super::get(cx, id)?, true)),
        // Another call created it first. The transaction is run again, and then finds it.
        Err(Error::Refused(refusal)) if refusal.code == "subject-taken" => Err(Error::Collision),
        Err(error) => Err(error),
    }
}

/// Makes an existing item match a request to create it.
pub(super) fn replace_with(cx: &mut Context, item: Item, new: &NewItem) -> Result<Item> {
    let mut details = new.details(item.details.received_at);
    if details.team.is_none() {
        details.team.clone_from(&item.details.team);
    }

    let mut given = new.fields.clone().unwrap_or_default();
    if item.is_later_step() {
        keep_step(&mut details, &item.details);

        // The values of the steps that have ended stay as the clerks completed them.
        let action = cx.office.action(item.details.action.as_ref());
        given.retain(|key, _| action.is_some_and(|action| action.fields.contains_key(key)));
    }
    details.fields = item.details.fields.clone();
    details.fields.extend(given);

    let update = Update {
        // This request carries the whole item, so it has an amount even if the host means nothing
        // by it. Only a changed amount confirms that an earlier, higher one no longer counts.
        confirms_amount: details.money() != item.details.money(),
        details,
        data: new
            .data
            .as_ref()
            .map_or(DataUpdate::Keep, DataUpdate::Replace),
    };
    let item = apply_update(cx, item, update)?;

    if new.assignee.is_none() || new.assignee == item.assignee || item.is_later_step() {
        return Ok(item);
    }
    let request = Assign {
        assignee: new.assignee.clone(),
        ..Assign::default()
    };
    cx.change(item, |item, cx| item.assign(&request, cx.office))
}

/// Keeps a case at its present step. The host's request describes the case's first step.
fn keep_step(new: &mut Details, step: &Details) {
    new.kind = step.kind.clone();
    new.action.clone_from(&step.action);
    new.team.clone_from(&step.team);
    new.takes = step.takes;
    new.received_at = step.received_at;
    new.not_before = None;
    if new.order.is_none() {
        new.order.clone_from(&step.order);
    }
}

/// Stores an update of a locked item. It is recorded in the history only if it changed something.
fn apply_update(cx: &mut Context, item: Item, update: Update) -> Result<Item> {
    item.must_be_unfinished()?;
    let orders = cx.orders(&item.entity, [update.details.order.as_deref()])?;
    let details = orders.fill_in(update.details);

    let data_changed = match update.data {
        DataUpdate::Keep => false,
        DataUpdate::Clear => set_data(cx, &item, None)?,
        DataUpdate::Replace(data) => set_data(cx, &item, Some(data))?,
    };

    cx.change(item, |item, cx| {
        let before = item.clone();
        let mut changes = item.replace_details(Some(cx.key), details, cx.office)?;
        changes.data_changed = data_changed;
        if update.confirms_amount {
            let had_higher_amount = item.confirm_amount(cx.key, cx.office);
            if had_higher_amount {
                changes.amount_confirmed = item.details.money();
            }
        }

        if !data_changed && !item.content_differs(&before) {
            return Ok(None);
        }
        Ok(Some(Change::from(HistoryEvent::Changed(changes))))
    })
}

/// Replaces or clears an item's data, and returns whether that made a difference.
pub(crate) fn set_data(cx: &mut Context, item: &Item, new: Option<&Data>) -> Result<bool> {
    if let Some(new) = new {
        new.check()?;
    }
    let stored = data::get(&mut cx.tx, item.id)?;
    if stored.as_ref() == new {
        return Ok(false);
    }

    item.must_allow_new_data()?;
    match new {
        Some(new) => data::put(&mut cx.tx, [(item.id, new)])?,
        None => data::clear(&mut cx.tx, item.id)?,
    }
    Ok(true)
}

/// Cancels an item. If it is a step of a release, this cancels the release too.
pub fn cancel(cx: &mut Context, id: Id, cancel: &Cancel) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cancel_locked(cx, item, cancel.reason.as_deref())
}

/// Cancels the unfinished item that has this subject.
pub fn cancel_subject(cx: &mut Context, subject: &Subject) -> Result<ItemView> {
    let item = with_subject(cx, subject, Lock::Wait)?;
    cancel_locked(cx, item, None)
}

fn cancel_locked(cx: &mut Context, item: Item, reason: Option<&str>) -> Result<ItemView> {
    require_right_to_cancel(cx, &item)?;

    let mut problems = Problems::default();
    problems.text("reason", reason, TEXT_CHARS);
    problems.finish()?;

    let item = cx.cancel_item(item, Some(cx.key), reason)?;
    release::cancel(cx, &item, reason)?;
    cx.view(item)
}

impl Context<'_> {
    /// Cancels a locked item. Any wait ends first, so that a stopped clock moves the deadline and
    /// the item doesn't end as late.
    pub(crate) fn cancel_item(
        &mut self,
        mut item: Item,
        by: Option<&Key>,
        reason: Option<&str>,
    ) -> Result<Item> {
        if item.phase().is_waiting() {
            item = end_wait(self, item)?;
        }
        self.change(item, |item, cx| item.cancel(by, reason, cx.now))
    }
}
