//! Notes on items. A note is an entry of the history, so it is never changed, and it is kept and
//! deleted with its item. The notes that come with a pause or a hand-over are listed here too.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::{NOTES, TEXT_CHARS},
    worklist::{Event, HistoryEvent, Item},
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
    /// The item that it was written on, which may be another step of the same release.
    pub item: Option<Id>,
    pub at: Timestamp,
    pub author: Option<Key>,
    /// The service that called on the author's behalf.
    pub via: Option<Key>,
    pub text: String,
}

impl From<Entry> for Note {
    fn from(entry: Entry) -> Self {
        Self {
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
    // This comes first because it locks an archived item, which `Context::item` doesn't.
    items::index_note(&mut cx.tx, cx.org, item.id, text)?;

    if history::count_notes(&mut cx.tx, item.id)? >= NOTES {
        let message = format!("the item has {NOTES} notes, which is the limit");
        return Err(Refusal::conflict("too-many-notes", message).into());
    }

    let event = HistoryEvent::Noted {
        note: text.to_owned(),
    };
    cx.record_in(&item.entity, Some(item.id), &event)?;

    let entry = history::latest(&mut cx.tx, item.id, Event::Noted)?;
    Ok(entry.ok_or_else(missing_note)?.id)
}

fn missing_note() -> Error {
    Error::Damaged("a note is missing from the history".to_owned())
}

/// Lists an item's notes, oldest first. The items of a release are steps of one piece of work, so
/// each of them has the notes of them all.
pub fn notes(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<Note>> {
    let item = cx.item(id, Lock::None)?;
    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let limit = paging.rows()?;

    let entries = match item.release {
        Some(release) => history::notes_of_release(&mut cx.tx, release, after, limit)?,
        None => history::notes_of_item(&mut cx.tx, id, after, limit)?,
    };
    let page = paging.page(entries, |entry| entry.id)?;
    Ok(page.map(Note::from))
}
