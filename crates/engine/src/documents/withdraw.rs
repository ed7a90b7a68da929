//! Withdraws a document that doesn't belong to its case. It stays in the list, with who withdrew it
//! and why, but only an auditor can still read it.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::{DOCUMENTS, TEXT_CHARS},
    office::Role,
    worklist::{HistoryEvent, Item},
};
use dueline_store::{
    documents::attachments::{self, Attachment, Withdrawal},
    worklist::items::{self, Lock},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    AttachmentView,
    list::{Cutoff, find},
    require_right_to_attach,
};
use crate::{
    Context, Permission, Result,
    worklist::{lock_unfinished_of_case, outdate_pages},
};

/// A request to withdraw a document.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdraw {
    pub reason: String,
}

/// Withdraws a document.
pub fn withdraw(cx: &mut Context, item: Id, id: Id, request: &Withdraw) -> Result<AttachmentView> {
    let item = require_right_to_attach(cx, item)?;
    let current = lock_unfinished_of_case(cx, item.case())?.unwrap_or(item.clone());

    let mut attachment = find(cx, &item, id)?;
    Rules::at(cx, &current)?.check(cx, &attachment)?;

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
    outdate_pages(cx, current)?;
    Ok(Cutoff::of(cx, &item)?.show(attachment))
}

/// Returns the ids of the documents of an item's case that the caller could withdraw now.
pub fn withdrawable(cx: &mut Context, item: Id) -> Result<Vec<Id>> {
    let item = cx.item(item, Lock::None)?;
    let mut all = attachments::of_case(&mut cx.tx, item.case(), Id::BEFORE_FIRST, DOCUMENTS)?;
    if all.is_empty() || !cx.may(Permission::AddNotes) {
        return Ok(Vec::new());
    }

    let current = match items::unfinished_of_case(&mut cx.tx, item.case())? {
        Some(id) => cx.item(id, Lock::None)?,
        None => item,
    };
    let rules = Rules::at(cx, &current)?;
    all.retain(|document| document.withdrawal.is_none() && rules.check(cx, document).is_ok());
    Ok(all.iter().map(|document| document.id).collect())
}

/// What decides who may withdraw the documents of one case.
struct Rules<'a> {
    /// The case's unfinished item, or any of its items if it has ended.
    current: &'a Item,
    cutoff: Cutoff,
    /// The documents that came with an earlier item than this one have been signed.
    last_released: Option<Id>,
}

impl<'a> Rules<'a> {
    fn at(cx: &mut Context, current: &'a Item) -> Result<Self> {
        Ok(Self {
            current,
            cutoff: Cutoff::of(cx, current)?,
            last_released: items::last_released_of_case(&mut cx.tx, current.case())?,
        })
    }

    fn check(&self, cx: &Context, attachment: &Attachment) -> Result<(), Refusal> {
        if !cx.is(&[Role::Lead, Role::Service]) {
            self.check_for_clerk(cx.key, attachment)?;
        }

        let is_being_signed = self.current.slot.is_some() && !self.current.phase().is_finished();
        if is_being_signed && !self.cutoff.is_later(attachment) {
            let message = "the signers must see the documents that the work was completed with, \
                           so return the work first";
            return Err(Refusal::conflict("release-pending", message));
        }
        Ok(())
    }

    fn check_for_clerk(&self, clerk: &Key, attachment: &Attachment) -> Result<(), Refusal> {
        if attachment.added_by.as_ref() != Some(clerk) && self.current.holder() != Some(clerk) {
            let message =
                "only the person who added it, the item's holder or a lead can withdraw it";
            return Err(Refusal::forbidden("not-yours", message));
        }
        if !attachment.after_the_end && Some(attachment.item) < self.last_released {
            let message = "the document has been signed, so only a lead can withdraw it";
            return Err(Refusal::forbidden("not-yours", message));
        }
        Ok(())
    }
}
