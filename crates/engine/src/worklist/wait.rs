//! Letting an item wait for someone outside the office, and resuming it. The balancer resumes the
//! items whose time is up, through the ledger.

use dueline_domain::{
    Id, Refusal,
    worklist::{Item, Wait, WaitOutlook},
};
use dueline_store::worklist::items::Lock;

use super::ItemView;
use crate::{Context, Permission, Result};

/// Lets an item wait. This is for its holder, a lead or the host.
pub fn wait(cx: &mut Context, id: Id, request: &Wait) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    require_right_to_wait(cx, &item)?;
    let item = cx.change(item, |item, cx| {
        item.wait(cx.key, request, cx.office, cx.now)
    })?;
    cx.view(item)
}

/// Returns what a wait would mean for an item, or `None` if the caller couldn't begin one now.
pub fn wait_outlook(cx: &mut Context, id: Id) -> Result<Option<WaitOutlook>> {
    let stored = cx.item(id, Lock::None)?;
    if require_right_to_wait(cx, &stored).is_err() {
        return Ok(None);
    }
    Ok(stored.wait_outlook(cx.office, cx.now).ok())
}

pub(crate) fn require_right_to_wait(cx: &Context, item: &Item) -> Result<(), Refusal> {
    if cx.may(Permission::ControlWaits) {
        return Ok(());
    }
    cx.require_worker(&[item.role()])?;
    item.must_be_held_by(cx.key)
}

/// Ends an item's wait.
pub fn resume(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    if let Some(refusal) = resume_blocker(cx, &item)? {
        return Err(refusal.into());
    }

    let item = end_wait(cx, item)?;
    cx.view(item)
}

/// Ends the wait of a locked item, without checking the caller's rights.
pub(crate) fn end_wait(cx: &mut Context, item: Item) -> Result<Item> {
    let was_waiting = item.phase().is_waiting();
    cx.change(item, |item, cx| {
        // If the time was up, the ledger has ended the wait just now, as the caller wanted.
        if was_waiting && !item.phase().is_waiting() {
            return Ok(None);
        }
        item.stop_waiting(cx.office, cx.now).map(Some)
    })
}

/// Returns whether an item is waiting, and the caller may resume it.
pub fn may_resume(cx: &mut Context, id: Id) -> Result<bool> {
    let item = cx.item(id, Lock::None)?;
    Ok(item.phase().is_waiting() && resume_blocker(cx, &item)?.is_none())
}

/// Returns why the caller may not resume an item. Its person may, and so may their substitute, a
/// lead and the host. If it has no person, anyone may who could do it.
pub(crate) fn resume_blocker(cx: &mut Context, item: &Item) -> Result<Option<Refusal>> {
    if cx.may(Permission::ControlWaits) {
        return Ok(None);
    }
    if let Err(refusal) = cx.require_worker(&[item.role()]) {
        return Ok(Some(refusal));
    }

    let is_allowed = match &item.assignee {
        Some(assignee) => assignee == cx.key || cx.covered()?.contains(assignee),
        None => item.admits(cx.key, cx.office).is_ok(),
    };
    if is_allowed {
        return Ok(None);
    }
    let message = "only the item's person, their substitute or a lead can resume it";
    Ok(Some(Refusal::forbidden("not-yours", message)))
}
