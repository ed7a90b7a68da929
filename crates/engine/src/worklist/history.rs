use dueline_domain::{Id, Key, worklist::Event};
use dueline_store::{
    history::{self, Entry},
    worklist::items::Lock,
};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{Context, Page, Paging, Result};

/// One thing that happened.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HistoryEntry {
    pub id: Id,
    pub at: Timestamp,
    pub event: Event,
    pub entity: Option<Key>,
    pub item: Option<Id>,
    /// Empty for the manager, and for an operator who opened the database.
    pub actor: Option<Key>,
    /// The service that called on the actor's behalf.
    pub via: Option<Key>,
    /// The sign-in or token that was used.
    pub credential: Option<Id>,
    /// The particulars, which differ by event.
    #[schema(value_type = Object)]
    pub detail: Map<String, Value>,
}

impl From<Entry> for HistoryEntry {
    fn from(
        Entry {
            id,
            entity,
            item,
            at,
            actor,
            change,
        }: Entry,
    ) -> Self {
        let history::Actor {
            user,
            via,
            credential,
        } = actor;
        Self {
            id,
            at,
            event: change.event,
            entity,
            item,
            actor: user,
            via,
            credential,
            detail: change.detail,
        }
    }
}

/// Oldest first.
pub fn history(cx: &mut Context, id: Id, paging: &Paging) -> Result<Page<HistoryEntry>> {
    cx.item(id, Lock::None)?;
    let entries = history::of_item(
        &mut cx.tx,
        id,
        paging.cursor()?.unwrap_or(Id(0)),
        paging.rows()?,
    )?;
    Ok(paging
        .page(entries, |entry| entry.id)?
        .map(HistoryEntry::from))
}
