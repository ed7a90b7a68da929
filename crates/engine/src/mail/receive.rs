//! Takes in one message: stores its files, and then files it under an item in one transaction.

use std::{
    io::{self, Read, Seek},
    sync::Arc,
};

use dueline_domain::{
    Id, Key, Refusal,
    alert::Topic,
    limits::DOCUMENT_BYTES,
    mail::{Letter, Mailbox},
    office::Role,
    worklist::{Change, Details, Item, ItemOrigin, Subject, kinds},
};
use dueline_store::{
    mail::mails::{self, MailRecord},
    worklist::items,
};
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::{Semaphore, SemaphorePermit};
use utoipa::ToSchema;

use super::{
    read::{HEAD_BYTES, RawMessage, read},
    thread::{Belonging, belonging},
};
use crate::{
    Caller, Context, Engine, Error, Permission, Result,
    documents::{StoredDocument, attach_to},
    runtime::engine::blocking,
    worklist::{end_wait, record_note},
};

/// Limits how many messages a node has in memory at once.
pub(crate) struct MailReaders(Semaphore);

impl Default for MailReaders {
    fn default() -> Self {
        Self(Semaphore::new(2))
    }
}

/// What became of a message.
#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct Delivered {
    /// The item that it became, or to which it was added as a note.
    pub item: Id,
    /// Whether it had arrived before, so that nothing was added now.
    pub duplicate: bool,
}

/// A message whose files have been stored.
pub(super) struct Arrival {
    letter: Letter,
    fingerprint: String,
    documents: Vec<StoredDocument>,
    arrived_at: Timestamp,
}

/// Refuses a caller who may not deliver mail to a mailbox, and returns the mailbox.
pub fn require_right_to_deliver<'a>(cx: &Context<'a>, key: &Key) -> Result<&'a Mailbox> {
    let mailbox = super::settings::visible_mailbox(cx, key)?;
    cx.require(&[Role::Service])?;
    Ok(mailbox)
}

impl Engine {
    /// Delivers a raw message to a mailbox, as a service.
    pub async fn deliver_mail(
        &self,
        caller: &Caller,
        key: Key,
        message: impl Read + Seek + Send + 'static,
    ) -> Result<Delivered> {
        let checked_key = key.clone();
        let check = move |cx: &mut Context| {
            require_right_to_deliver(cx, &checked_key)?;
            Ok(cx.org)
        };
        let org = self.read(caller, check).await?;

        let arrival = self.take_in_file(org, message).await?;
        let file = move |cx: &mut Context| {
            let mailbox = require_right_to_deliver(cx, &key)?;
            file_letter(cx, Some(&key), mailbox, &arrival)
        };
        self.write(caller, file).await
    }

    /// Enters a message that a person has saved as a file, in their active entity.
    pub async fn enter_mail(
        &self,
        caller: &Caller,
        message: impl Read + Seek + Send + 'static,
    ) -> Result<Delivered> {
        let check = |cx: &mut Context| {
            cx.require(Permission::EnterItems.roles())?;
            Ok(cx.org)
        };
        let org = self.read(caller, check).await?;

        // A person can be told at once, and choose another file.
        let arrival = self.take_in_file(org, message).await?;
        if arrival.letter.defect.is_some() {
            let message = "is not a mail in the .eml format, or is larger than 50 MiB";
            return Err(Refusal::invalid("file", message).into());
        }

        let file = move |cx: &mut Context| {
            check(cx)?;
            file_letter(cx, None, &Mailbox::of_entity(cx.entity.clone()), &arrival)
        };
        self.write(caller, file).await
    }

    async fn take_in_file(
        &self,
        org: Id,
        mut file: impl Read + Seek + Send + 'static,
    ) -> Result<Arc<Arrival>> {
        let arrived_at = self.node.clock.now();
        let _permit = self.room_for_message().await;

        let raw = blocking(move || load(&mut file)).await?;
        let raw = raw.map_err(|error| Error::Failed(format!("a mail can't be read: {error}")))?;
        self.take_in(org, raw, arrived_at).await
    }

    /// Waits until this node may have one more message in memory.
    pub(super) async fn room_for_message(&self) -> SemaphorePermit<'_> {
        let MailReaders(readers) = self.node.features.state();
        readers.acquire().await.expect("it is never closed")
    }

    /// Takes a message apart, and stores its files.
    pub(super) async fn take_in(
        &self,
        org: Id,
        raw: RawMessage,
        arrived_at: Timestamp,
    ) -> Result<Arc<Arrival>> {
        let message = blocking(move || read(raw)).await?;

        let mut documents = Vec::new();
        for file in message.files {
            documents.push(self.store_content(org, file).await?);
        }
        Ok(Arc::new(Arrival {
            letter: message.letter,
            fingerprint: message.fingerprint,
            documents,
            arrived_at,
        }))
    }
}

fn load(file: &mut (impl Read + Seek)) -> io::Result<RawMessage> {
    let size = file.seek(io::SeekFrom::End(0))?;
    let wanted = if size > DOCUMENT_BYTES {
        HEAD_BYTES
    } else {
        size
    };

    let mut bytes = Vec::with_capacity(wanted as usize);
    file.rewind()?;
    file.take(wanted).read_to_end(&mut bytes)?;
    Ok(RawMessage { bytes, size })
}

/// Makes a message an item, or a note on the item that it answers. `key` is `None` for a message
/// that a person entered.
pub(super) fn file_letter(
    cx: &mut Context,
    key: Option<&Key>,
    mailbox: &Mailbox,
    arrival: &Arrival,
) -> Result<Delivered> {
    if let Some(item) = earlier_arrival(cx, key, mailbox, arrival)? {
        return Ok(Delivered {
            item,
            duplicate: true,
        });
    }

    let letter = &arrival.letter;
    let item = match belonging(cx, &mailbox.entity, letter)? {
        Belonging::NoteOn(item) => add_as_note(cx, *item, letter)?,
        Belonging::ReplyTo(earlier) => add_as_item(cx, key, mailbox, arrival, Some(&earlier))?,
        Belonging::New => add_as_item(cx, key, mailbox, arrival, None)?,
    };
    for document in &arrival.documents {
        attach_to(cx, &item, document)?;
    }

    let record = MailRecord {
        entity: mailbox.entity.clone(),
        mailbox: key.cloned(),
        fingerprint: Some(arrival.fingerprint.clone()),
        message_id: letter.message_id.clone(),
        case: item.case(),
        item: item.id,
        correspondent: letter.sender.clone(),
        reply_to: letter.reply_to.clone(),
        subject: letter.title(),
        is_automatic: letter.is_automatic,
    };
    mails::add(&mut cx.tx, cx.org, &record)?;
    Ok(Delivered {
        item: item.id,
        duplicate: false,
    })
}

/// Returns the item of a message that is known already: because it has arrived in this mailbox, a
/// person has entered it, or it is Dueline's own and has come back.
fn earlier_arrival(
    cx: &mut Context,
    key: Option<&Key>,
    mailbox: &Mailbox,
    arrival: &Arrival,
) -> Result<Option<Id>> {
    let entity = &mailbox.entity;
    mails::lock_fingerprint(&mut cx.tx, &arrival.fingerprint)?;

    // A message that was sent to two mailboxes is work for each of them.
    for earlier in mails::with_fingerprint(&mut cx.tx, cx.org, entity, &arrival.fingerprint)? {
        if key.is_none() || earlier.mailbox.is_none() || earlier.mailbox.as_ref() == key {
            return Ok(Some(earlier.item));
        }
    }

    let Some(id) = &arrival.letter.message_id else {
        return Ok(None);
    };
    let same_id = mails::with_message_id(&mut cx.tx, cx.org, entity, id)?;
    let own = same_id.filter(|mail| mail.fingerprint.is_none());
    Ok(own.map(|mail| mail.item))
}

fn add_as_note(cx: &mut Context, item: Item, letter: &Letter) -> Result<Item> {
    let event = letter.as_note();
    let change = Change::from(event.clone());
    record_note(cx, &item, &event, change.note().unwrap_or_default())?;

    if item.phase().is_waiting() && !letter.is_automatic {
        return end_wait(cx, item);
    }
    Ok(item)
}

fn add_as_item(
    cx: &mut Context,
    key: Option<&Key>,
    mailbox: &Mailbox,
    arrival: &Arrival,
    replies_to: Option<&Item>,
) -> Result<Item> {
    let id = items::reserve_ids(&mut cx.tx, 1)?[0];
    let mut details = mailbox.item_for(&arrival.letter, arrival.arrived_at, cx.office);
    if key.is_none() {
        details.kind = kinds::REGISTERED;
    }
    if let Some(earlier) = replies_to {
        link_to_earlier(&mut details, id, earlier);
    }

    let item = Item::new(id, mailbox.entity.clone(), details, cx.office, cx.now)?;
    let origin = ItemOrigin {
        mailbox: key.cloned(),
        replies_to: replies_to.map(|earlier| earlier.id),
        ..ItemOrigin::default()
    };
    cx.add(&[&item], &origin)?;

    // A trigger may have the host acknowledge each new item, and two machines would then answer
    // each other for ever.
    if arrival.letter.is_automatic {
        cx.trigger_events.clear();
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
    if details.customer.is_none() {
        details.customer.clone_from(&earlier.details.customer);
    }
}
