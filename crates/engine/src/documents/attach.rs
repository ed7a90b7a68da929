//! Adds a stored document to a case.

use dueline_domain::{
    Id, Refusal,
    limits::DOCUMENTS,
    worklist::{HistoryEvent, Item},
};
use dueline_store::{
    documents::attachments::{self, Attachment},
    worklist::items::Lock,
};

use super::{AttachmentView, StoredDocument, list::Cutoff};
use crate::{
    Context, Permission, Result,
    worklist::{lock_unfinished_of_case, outdate_pages},
};

/// Refuses a caller who may not add documents to an item. Whoever may add a note may.
pub fn require_right_to_attach(cx: &mut Context, id: Id) -> Result<Item> {
    let item = cx.item(id, Lock::None)?;
    cx.require_worker(Permission::AddNotes.roles())?;
    Ok(item)
}

/// Adds a document to an item's case. If the case has one with the same name and content, that one
/// is returned, so a call can safely be repeated.
pub fn attach(cx: &mut Context, id: Id, document: &StoredDocument) -> Result<AttachmentView> {
    let item = require_right_to_attach(cx, id)?;
    let unfinished = lock_unfinished_of_case(cx, item.case())?;
    let current = unfinished.as_ref().unwrap_or(&item);

    let file = document.content.file;
    if let Some(earlier) = attachments::same_as(&mut cx.tx, item.case(), &document.name, file)? {
        return Ok(Cutoff::of(cx, &item)?.show(earlier));
    }
    if !has_room_for_documents(cx, &item, 1)? {
        let message = format!("the case has {DOCUMENTS} documents, which is the limit");
        return Err(Refusal::conflict("too-many-documents", message).into());
    }

    let attachment = attach_to(cx, current, document)?;
    let event = HistoryEvent::Attached {
        attachment: attachment.id,
        name: attachment.name.clone(),
    };
    cx.record_in(&current.entity, Some(current.id), &event)?;
    outdate_pages(cx, current.clone())?;
    Ok(Cutoff::of(cx, &item)?.show(attachment))
}

pub(crate) fn has_room_for_documents(cx: &mut Context, item: &Item, more: usize) -> Result<bool> {
    Ok(attachments::count(&mut cx.tx, item.case())? + more <= DOCUMENTS)
}

/// Attaches a mail's files as [`attach_to`] does, but leaves out those that the case has already.
pub(crate) fn attach_new(cx: &mut Context, current: &Item, files: &[StoredDocument]) -> Result<()> {
    for document in files {
        let file = document.content.file;
        if attachments::same_as(&mut cx.tx, current.case(), &document.name, file)?.is_none() {
            attach_to(cx, current, document)?;
        }
    }
    Ok(())
}

/// Stores an attachment. `current` is the case's unfinished item, which must be locked, or any of
/// its items if it has ended.
fn attach_to(cx: &mut Context, current: &Item, document: &StoredDocument) -> Result<Attachment> {
    let mut attachment = Attachment {
        id: Id::UNSAVED,
        case: current.case(),
        item: current.id,
        after_the_end: current.phase().is_finished(),
        name: document.name.clone(),
        content_type: document.content_type.clone(),
        content: document.content.clone(),
        added_at: cx.now,
        added_by: cx.actor.user.clone(),
        withdrawal: None,
    };
    attachment.id = attachments::add(&mut cx.tx, &attachment)?;
    Ok(attachment)
}
