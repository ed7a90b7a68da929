//! An item's history, and the form in which the API and the pages get any entry of the history.

use dueline_domain::{
    Amount, Currency, Id, Key,
    worklist::{Event, HistoryEvent},
};
use dueline_store::{
    history::{self, Entry},
    worklist::items::Lock,
};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{Context, Page, Paging, Result};

/// One thing that happened, with who did it and when.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HistoryEntry {
    pub id: Id,
    pub at: Timestamp,
    pub event: Event,
    pub entity: Option<Key>,
    pub item: Option<Id>,
    /// What a search of the history shows of the item, as it is now or was when it finished.
    #[serde(flatten)]
    #[schema(value_type = ItemFacts)]
    pub about: Option<ItemFacts>,
    /// Empty for Dueline's own background work, and for an operator who opened the database.
    pub actor: Option<Key>,
    /// The service that called on the actor's behalf.
    pub via: Option<Key>,
    /// The sign-in or token that was used.
    pub credential: Option<Id>,
    /// The event's fields, which differ from one event to another.
    #[schema(value_type = Object)]
    pub detail: Map<String, Value>,
    /// In a search of the history, this marks an entry from before there were seals. Its seal shows
    /// only that it has not changed since the upgrade.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub sealed_at_upgrade: bool,
}

/// What tells a reader of the history which work an entry is about. Only a search's entries about an
/// item have these fields.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ItemFacts {
    #[schema(required = false)]
    pub title: String,
    pub reference: Option<String>,
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
}

impl HistoryEntry {
    /// Returns the event with its fields. See [`HistoryEvent::from_stored`].
    pub fn typed(&self) -> Option<HistoryEvent> {
        HistoryEvent::from_stored(self.event, &self.detail)
    }
}

impl From<Entry> for HistoryEntry {
    fn from(entry: Entry) -> Self {
        Self {
            id: entry.id,
            at: entry.at,
            event: entry.change.event,
            entity: entry.entity,
            item: entry.item,
            about: None,
            actor: entry.actor.user,
            via: entry.actor.via,
            credential: entry.actor.credential,
            detail: entry.change.detail,
            sealed_at_upgrade: false,
        }
    }
}

/// Lists what happened to an item, oldest first.
pub fn history(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<HistoryEntry>> {
    // This refuses an item that the caller may not see.
    cx.item(id, Lock::None)?;

    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let entries = history::of_item(&mut cx.tx, id, after, paging.rows()?)?;
    let page = paging.page(entries, |entry| entry.id)?;
    Ok(page.map(HistoryEntry::from))
}

/// Lists what happened to all the items of an item's case, oldest first.
pub fn case_history(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<HistoryEntry>> {
    let item = cx.item(id, Lock::None)?;

    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let entries = history::of_case(&mut cx.tx, item.case(), after, paging.rows()?)?;
    let page = paging.page(entries, |entry| entry.id)?;
    Ok(page.map(HistoryEntry::from))
}
