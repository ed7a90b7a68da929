//! Makes a message an item, or a note on the item that it answers, unless it has arrived before.

use std::borrow::Cow;

use dueline_domain::{
    Id, Key,
    alert::Topic,
    mail::{Mailbox, ParsedMail},
    worklist::{Details, Item, ItemOrigin, Subject, kinds},
};
use dueline_store::{
    mail::mails::{self, MailRecord},
    worklist::items,
};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::thread::{Target, target};
use crate::{
    Context, Result,
    documents::{StoredDocument, attach_new},
    worklist::{end_wait, outdate_pages, record_note},
};

/// What became of a message.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct Delivered {
    /// The item that it became, or to which it was added as a note.
    pub item: Id,
    /// Whether it had arrived before, so that nothing was added now.
    pub duplicate: bool,
}

impl Delivered {
    fn as_duplicate_of(earlier: &MailRecord) -> Self {
        Self {
            item: earlier.item,
            duplicate: true,
        }
    }
}

/// A message whose files have been stored.
pub(super) struct Arrival {
    pub mail: ParsedMail,
    pub fingerprint: String,
    pub documents: Vec<StoredDocument>,
    pub arrived_at: Timestamp,
}

/// The way by which a message came.
pub(super) struct Source<'a> {
    /// The key of its mailbox. It is `None` if a person entered the message.
    key: Option<&'a Key>,
    /// The mailbox whose rules apply to it.
    mailbox: Cow<'a, Mailbox>,
}

impl<'a> Source<'a> {
    pub fn of_mailbox(key: &'a Key, mailbox: &'a Mailbox) -> Self {
        Self {
            key: Some(key),
            mailbox: Cow::Borrowed(mailbox),
        }
    }

    /// A message that a person enters follows the rules of their entity's mailbox, if that has
    /// exactly one.
    pub fn by_hand(cx: &Context<'a>) -> Self {
        let all = cx.office.mailboxes.values();
        let of_entity: Vec<_> = all.filter(|mailbox| mailbox.entity == *cx.entity).collect();
        let mailbox = match of_entity[..] {
            [only] => Cow::Borrowed(only),
            _ => Cow::Owned(Mailbox::of_entity(cx.entity.clone())),
        };
        Self { key: None, mailbox }
    }

    /// Returns whether a copy of a message that came this way repeats an earlier copy. A message
    /// that was sent to two mailboxes is work for each of them.
    fn repeats(&self, earlier: &MailRecord) -> bool {
        self.key.is_none() || earlier.mailbox.is_none() || earlier.mailbox.as_ref() == self.key
    }
}

pub(super) fn file_mail(cx: &mut Context, source: &Source, arrival: &Arrival) -> Result<Delivered> {
    let entity = &source.mailbox.entity;
    mails::lock_fingerprint(&mut cx.tx, &arrival.fingerprint)?;
    let mut copies = mails::with_fingerprint(&mut cx.tx, cx.org, entity, &arrival.fingerprint)?;

    let written_here = as_written_here(cx, entity, &arrival.mail)?;
    let is_own = written_here.is_some();
    copies.extend(written_here);
    if let Some(earlier) = copies.iter().find(|earlier| source.repeats(earlier)) {
        return Ok(Delivered::as_duplicate_of(earlier));
    }

    // A clerk's mail to another mailbox is new work there, and no answer to their own item.
    let target = if is_own {
        Target::New
    } else {
        target(cx, entity, arrival)?
    };
    let item = match target {
        Target::NoteOn(item) => {
            if let Some(earlier) = copies.iter().find(|earlier| earlier.case == item.case()) {
                return Ok(Delivered::as_duplicate_of(earlier));
            }
            add_as_note(cx, *item, &arrival.mail)?
        }
        Target::ReplyTo(earlier) => add_as_item(cx, source, arrival, Some(&earlier))?,
        Target::New => add_as_item(cx, source, arrival, None)?,
    };

    attach_new(cx, &item, &arrival.documents)?;
    mails::add(&mut cx.tx, cx.org, &record_of(arrival, source, &item))?;
    Ok(Delivered {
        item: item.id,
        duplicate: false,
    })
}

/// Returns the record of a mail that a clerk wrote here, if this is that mail come back.
fn as_written_here(
    cx: &mut Context,
    entity: &Key,
    mail: &ParsedMail,
) -> Result<Option<MailRecord>> {
    let (Some(server), Some(sender), Some(id)) =
        (&cx.node.config.mail, &mail.sender, &mail.message_id)
    else {
        return Ok(None);
    };
    if !sender.eq_ignore_ascii_case(server.from.email.as_ref()) {
        return Ok(None);
    }

    let with_same_id = mails::with_message_id(&mut cx.tx, cx.org, entity, id)?;
    Ok(with_same_id.filter(|record| record.fingerprint.is_none()))
}

fn record_of(arrival: &Arrival, source: &Source, item: &Item) -> MailRecord {
    let mail = &arrival.mail;
    MailRecord {
        entity: item.entity.clone(),
        mailbox: source.key.cloned(),
        fingerprint: Some(arrival.fingerprint.clone()),
        message_id: mail.message_id.clone(),
        case: item.case(),
        item: item.id,
        correspondent: mail.sender.clone(),
        reply_to: mail.reply_to.clone(),
        subject: mail.title(),
        is_automatic: mail.is_automatic,
    }
}

fn add_as_note(cx: &mut Context, item: Item, mail: &ParsedMail) -> Result<Item> {
    record_note(cx, &item, &mail.as_note())?;

    if item.phase().is_waiting() && !mail.is_automatic {
        end_wait(cx, item)
    } else {
        outdate_pages(cx, item)
    }
}

fn add_as_item(
    cx: &mut Context,
    source: &Source,
    arrival: &Arrival,
    replies_to: Option<&Item>,
) -> Result<Item> {
    let mail = &arrival.mail;
    let by_sender = mail.customer(cx.office).map(Key::as_str);
    let by_thread = replies_to.and_then(|earlier| earlier.details.customer.as_deref());
    let customer = by_sender.or(by_thread);

    let id = items::reserve_ids(&mut cx.tx, 1)?[0];
    let mut details = source
        .mailbox
        .item_for(mail, customer, arrival.arrived_at, cx.office);
    if source.key.is_none() {
        details.kind = kinds::REGISTERED;
    }
    if let Some(earlier) = replies_to {
        link_to_earlier(&mut details, id, earlier);
    }

    let item = Item::new(
        id,
        source.mailbox.entity.clone(),
        details,
        cx.office,
        cx.now,
    )?;
    let origin = ItemOrigin {
        mailbox: source.key.cloned(),
        replies_to: replies_to.map(|earlier| earlier.id),
        ..ItemOrigin::default()
    };

    let earlier_events = cx.trigger_events.len();
    cx.add(&[&item], &origin)?;
    if mail.is_automatic {
        // A trigger may have the host acknowledge each new item, and two machines would then answer
        // each other for ever.
        cx.trigger_events.truncate(earlier_events);
    }
    Ok(item)
}

/// Gives the item `id` a link to the work that its mail answers, and what identifies that work.
fn link_to_earlier(details: &mut Details, id: Id, earlier: &Item) {
    details.subject = Some(Subject {
        r#type: Topic::DuelineItem.to_string(),
        id: earlier.id.to_string(),
        sub_id: Some(id.to_string()),
    });
    details.reference.clone_from(&earlier.details.reference);
    details.contract.clone_from(&earlier.details.contract);
}
