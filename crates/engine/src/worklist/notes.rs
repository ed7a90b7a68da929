//! Notes on items. A note is an entry of the history, so it is never changed, and it is kept and
//! deleted with its item. The notes that come with a pause or a hand-over are listed here too,
//! and so are the texts of mails.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::{NOTES, TEXT_CHARS},
    worklist::{Change, Event, HistoryEvent, Item},
};
use dueline_store::{
    history::{self, Entry},
    worklist::items::{self, Lock},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Context, Error, Page, Paging, Permission, Result};

/// A request to add a note.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    pub text: String,
}

/// Something that a person wrote about a piece of work.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Note {
    /// The id of the note's entry in the history.
    pub id: Id,
    /// The item that it was written on, which may be another step of the same case.
    pub item: Option<Id>,
    pub at: Timestamp,
    pub author: Option<Key>,
    /// The service that called on the author's behalf.
    pub via: Option<Key>,
    pub text: String,
    /// The sender's address, if the note is a mail that arrived.
    pub mail_from: Option<String>,
    /// The recipient's address, if the note is a mail that was written from the item.
    pub mail_to: Option<String>,
}

impl From<Entry> for Note {
    fn from(entry: Entry) -> Self {
        let (mail_from, mail_to) = match entry.change.typed() {
            Some(HistoryEvent::MailReceived { from, .. }) => (from, None),
            Some(HistoryEvent::MailSent { to, .. }) => (None, Some(to)),
            _ => (None, None),
        };
        Self {
            mail_from,
            mail_to,
            id: entry.id,
            item: entry.item,
            at: entry.at,
            text: entry.change.note().unwrap_or_default().to_owned(),
            author: entry.actor.user,
            via: entry.actor.via,
        }
    }
}

/// Adds a note to an item, which needn't be the caller's, and may be finished. A call that repeats
/// an idempotency key returns the note that the first call added.
pub fn add_note(cx: &mut Context, id: Id, new: &NewNote) -> Result<Note> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require_worker(Permission::AddNotes.roles())?;

    let mut problems = Problems::default();
    problems.filled("text", Some(&new.text), TEXT_CHARS);
    problems.finish()?;

    let ids = cx.once(|cx| Ok(vec![store_note(cx, &item, &new.text)?]))?;
    let entry = history::get(&mut cx.tx, id, ids[0])?;
    Ok(entry.ok_or_else(missing_note)?.into())
}

/// Stores a note, and returns its id.
fn store_note(cx: &mut Context, item: &Item, text: &str) -> Result<Id> {
    let event = HistoryEvent::Noted {
        note: text.to_owned(),
    };
    record_note(cx, item, &event)?;

    let entry = history::latest(&mut cx.tx, item.id, Event::Noted)?;
    Ok(entry.ok_or_else(missing_note)?.id)
}

/// Records an event that has a note, and lets a search find the item by that.
pub(crate) fn record_note(cx: &mut Context, item: &Item, event: &HistoryEvent) -> Result<()> {
    let change = Change::from(event.clone());
    let text = change.note().unwrap_or_default();

    // This comes first because it locks an archived item, which `Context::item` doesn't.
    items::index_note(&mut cx.tx, cx.org, item.id, text)?;

    if !has_room_for_note(cx, item)? {
        let message = format!("the item has {NOTES} notes, which is the limit");
        return Err(Refusal::conflict("too-many-notes", message).into());
    }
    cx.record_in(&item.entity, Some(item.id), event)
}

pub(crate) fn has_room_for_note(cx: &mut Context, item: &Item) -> Result<bool> {
    Ok(history::count_notes(&mut cx.tx, item.id)? < NOTES)
}

fn missing_note() -> Error {
    Error::Damaged("a note is missing from the history".to_owned())
}

/// Lists an item's notes, oldest first. Each item of a case has the notes of them all.
pub fn notes(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<Note>> {
    let item = cx.item(id, Lock::None)?;
    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let limit = paging.rows()?;

    let entries = history::notes_of_case(&mut cx.tx, item.case(), after, limit)?;
    let page = paging.page(entries, |entry| entry.id)?;
    Ok(page.map(Note::from))
}
