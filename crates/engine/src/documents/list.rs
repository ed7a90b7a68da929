//! Lists a case's documents, as they look from one of its items.

use dueline_domain::{Id, Key, Refusal, office::Role, worklist::Item};
use dueline_store::{
    documents::attachments::{self, Attachment, Content},
    worklist::items::Lock,
};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Page, Paging, Result};

/// One document of an item's case.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Attachment)]
pub struct AttachmentView {
    pub id: Id,
    pub name: String,
    /// Its size in bytes.
    pub size: i64,
    pub content_type: String,
    /// The digest of its content, in hexadecimal.
    pub sha256: String,
    pub added_at: Timestamp,
    /// Empty if Dueline fetched it with a mail.
    pub added_by: Option<Key>,
    /// Whether it came after the item was finished. For a signature, that is after the work that it
    /// signs was completed.
    pub later: bool,
    pub withdrawn: Option<WithdrawalView>,
}

/// Who withdrew a document, and why.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Withdrawal)]
pub struct WithdrawalView {
    pub at: Timestamp,
    pub by: Key,
    pub reason: String,
}

/// Lists the documents of an item's case, oldest first. Those that were withdrawn are among them.
pub fn attachments(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<AttachmentView>> {
    let item = cx.item(id, Lock::None)?;
    let view = Cutoff::of(cx, &item)?;

    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let found = attachments::of_case(&mut cx.tx, item.case(), after, paging.rows()?)?;
    let page = paging.page(found, |attachment| attachment.id)?;
    Ok(page.map(|attachment| view.show(attachment)))
}

pub(super) fn find(cx: &mut Context, item: &Item, id: Id) -> Result<Attachment> {
    let found = attachments::get(&mut cx.tx, item.case(), id)?;
    found.ok_or_else(|| Refusal::not_found(format!("attachment {id}")).into())
}

/// Returns a document that the caller may read. Only an auditor may read a withdrawn one.
pub(super) fn readable(cx: &mut Context, item: Id, id: Id) -> Result<(AttachmentView, Content)> {
    let item = cx.item(item, Lock::None)?;
    let attachment = find(cx, &item, id)?;
    if attachment.withdrawal.is_some() && !cx.is(&[Role::Auditor]) {
        let message = "the document has been withdrawn, and only an auditor can still read it";
        return Err(Refusal::forbidden("withdrawn", message).into());
    }

    let content = attachment.content.clone();
    Ok((Cutoff::of(cx, &item)?.show(attachment), content))
}

/// The point in a case from which its documents are seen.
pub(super) struct Cutoff {
    /// A document is later if it came with this item of the case, or with one after it. Items get
    /// rising ids.
    first_later_item: Id,
}

impl Cutoff {
    pub fn of(cx: &mut Context, item: &Item) -> Result<Self> {
        let (Some(_), Some(release)) = (&item.slot, item.release) else {
            return Ok(Self {
                first_later_item: Id(item.id.0 + 1),
            });
        };

        // The work was completed when the first signature of this round was asked for.
        let signatures = cx.release(release)?.signatures;
        let first_of_round = signatures.first().map_or(item.id, |first| first.item);
        Ok(Self {
            first_later_item: first_of_round.min(item.id),
        })
    }

    pub fn is_later(&self, attachment: &Attachment) -> bool {
        attachment.after_the_end || attachment.item >= self.first_later_item
    }

    pub fn show(&self, attachment: Attachment) -> AttachmentView {
        AttachmentView {
            later: self.is_later(&attachment),
            id: attachment.id,
            name: attachment.name,
            size: attachment.content.size,
            content_type: attachment.content_type,
            sha256: attachment.content.sha256,
            added_at: attachment.added_at,
            added_by: attachment.added_by,
            withdrawn: attachment.withdrawal.map(|withdrawal| WithdrawalView {
                at: withdrawal.at,
                by: withdrawal.by,
                reason: withdrawal.reason,
            }),
        }
    }
}
