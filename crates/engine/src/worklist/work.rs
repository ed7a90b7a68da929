//! What a clerk does with an item: claim it, pause it or put it back. The host may do all of this
//! on a clerk's behalf. Completing is in [`super::complete`].

use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::TEXT_CHARS,
    office::Role,
    worklist::{Data, Item, kinds},
};
use dueline_store::worklist::items::Lock;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{ItemView, edit::set_data, handle::break_hold};
use crate::{Context, Permission, Result};

/// A request to pause an item.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    /// Replaces the item's data, if it is given.
    pub data: Option<Data>,
    pub note: Option<String>,
}

/// Makes the caller the item's holder.
pub fn claim(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let covered = cx.covered()?;
    claim_locked(cx, item, &covered)
}

/// Claims a locked item. `covered` are the absent colleagues for whom the caller stands in.
pub(super) fn claim_locked(cx: &mut Context, item: Item, covered: &[Key]) -> Result<ItemView> {
    let item = cx.change(item, |item, cx| {
        item.claim(cx.key, covered, cx.credential, cx.office, cx.now)
    })?;
    cx.view(item)
}

/// Returns why the caller couldn't claim an item now, or `None` if they could. For a signature,
/// this is also why they can't sign. It changes nothing.
pub fn claim_blocker(cx: &mut Context, id: Id) -> Result<Option<Refusal>> {
    let item = cx.item(id, Lock::None)?;
    let covered = cx.covered()?;

    // The claim is tried on a copy that is never saved.
    let mut copy = cx.edit(item).item;
    let attempt = copy.claim(cx.key, &covered, cx.credential, cx.office, cx.now);
    Ok(attempt.err())
}

/// Returns whether the caller has a role that works on items like this one. [`claim_blocker`] says
/// whether they can take this very item.
pub fn has_role_for(cx: &Context, item: &ItemView) -> bool {
    if item.is_of_settings() {
        cx.is(&[Role::Admin])
    } else if item.kind == kinds::ALERT {
        cx.is(&[Role::Clerk, Role::Admin])
    } else {
        cx.is(&[Role::Clerk])
    }
}

/// Keeps the caller's hold from timing out. This is not recorded in the history.
pub fn heartbeat(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let item = cx.change(item, |item, cx| {
        item.heartbeat(cx.key, cx.credential, cx.now)?;
        Ok(None)
    })?;
    Ok(cx.brief(item))
}

/// Ends the caller's own hold, and opens the item again.
pub fn put_back(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let item = cx.change(item, |item, cx| item.unclaim(cx.key, cx.now))?;
    cx.view(item)
}

/// Ends the caller's own hold. For a lead it ends anyone's.
pub fn unclaim(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    let is_own = item.holder() == Some(cx.key);
    if cx.may(Permission::HandleItems) && !is_own {
        break_hold(cx, id)
    } else {
        put_back(cx, id)
    }
}

/// Ends the caller's hold, and keeps the item on their list.
pub fn pause(cx: &mut Context, id: Id, request: &Pause) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let note = request.note.as_deref();
    let mut problems = Problems::default();
    problems.text("note", note, TEXT_CHARS);
    problems.finish()?;
    item.must_be_held_by(cx.key)?;

    let data_changed = match &request.data {
        Some(data) => set_data(cx, &item, Some(data))?,
        None => false,
    };
    let item = cx.change(item, |item, cx| {
        item.pause_with_data(cx.key, note, data_changed, cx.now)
    })?;
    cx.view(item)
}

/// Locks an item, and checks that the caller has the role to work on it. The role is checked last,
/// so that another entity's item is "not found" whatever the caller's role is.
pub(crate) fn lock_for_clerk(cx: &mut Context, id: Id) -> Result<Item> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require_worker(&[item.role()])?;
    Ok(item)
}
