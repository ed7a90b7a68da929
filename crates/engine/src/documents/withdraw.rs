//! Withdraws a document that doesn't belong to its case. It stays in the list, with who withdrew it
//! and why, but only an auditor can still read it.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::TEXT_CHARS,
    office::Role,
    worklist::{HistoryEvent, Item},
};
use dueline_store::{
    documents::attachments::{self, Withdrawal},
    worklist::items::Lock,
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    AttachmentView,
    list::{View, find},
};
use crate::{
    Context, Permission, Result,
    worklist::{ItemView, lock_unfinished_of_case},
};

/// A request to withdraw a document.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdraw {
    pub reason: String,
}

/// Withdraws a document. This is for whoever added it, the holder of the case's unfinished item, a
/// lead and the host.
pub fn withdraw(cx: &mut Context, item: Id, id: Id, request: &Withdraw) -> Result<AttachmentView> {
    let item = cx.item(item, Lock::None)?;
    cx.require_worker(Permission::AddNotes.roles())?;
    let unfinished = lock_unfinished_of_case(cx, item.case())?;
    let current = unfinished.as_ref().unwrap_or(&item);

    let mut attachment = find(cx, &item, id)?;
    if !has_right(cx, attachment.added_by.as_ref(), current.holder()) {
        let message = "only the person who added it, the item's holder or a lead can withdraw it";
        return Err(Refusal::forbidden("not-yours", message).into());
    }
    if is_open_signature(current) && !View::of(cx, current)?.is_later(&attachment) {
        let message = "the signers must see the documents that the work was completed with, \
                       so return the work first";
        return Err(Refusal::conflict("release-pending", message).into());
    }

    let mut problems = Problems::default();
    problems.filled("reason", Some(&request.reason), TEXT_CHARS);
    problems.finish()?;

    let withdrawal = Withdrawal {
        at: cx.now,
        by: cx.key.clone(),
        reason: request.reason.clone(),
    };
    if !attachments::withdraw(&mut cx.tx, id, &withdrawal)? {
        return Err(Refusal::conflict("withdrawn", "the document is already withdrawn").into());
    }
    attachment.withdrawal = Some(withdrawal);

    let event = HistoryEvent::AttachmentWithdrawn {
        attachment: id,
        name: attachment.name.clone(),
        reason: request.reason.clone(),
    };
    cx.record_in(&current.entity, Some(current.id), &event)?;
    Ok(View::of(cx, &item)?.show(attachment))
}

/// Returns whether to offer the caller to withdraw a document, on the page of this item.
pub fn may_withdraw(cx: &Context, item: &ItemView, attachment: &AttachmentView) -> bool {
    let is_being_signed = item.is_signature() && !item.phase().is_finished() && !attachment.later;
    attachment.withdrawn.is_none()
        && !is_being_signed
        && has_right(cx, attachment.added_by.as_ref(), item.holder.as_ref())
}

fn has_right(cx: &Context, added_by: Option<&Key>, holder: Option<&Key>) -> bool {
    added_by == Some(cx.key) || holder == Some(cx.key) || cx.is(&[Role::Lead, Role::Service])
}

fn is_open_signature(item: &Item) -> bool {
    item.slot.is_some() && !item.phase().is_finished()
}
