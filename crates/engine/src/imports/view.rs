//! Shows a caller how far an import of items has come.

use dueline_domain::{Id, Key, Problem, Refusal, office::Role};
use dueline_store::imports::{self, Import, Stage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::undo::undo_blocker;
use crate::{Context, Result};

const READERS: &[Role] = &[Role::Lead, Role::Service, Role::Auditor];

/// How many imports [`latest`] returns.
const LATEST: usize = 10;

/// A file of items that has been accepted.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Import)]
pub struct ImportView {
    pub id: Id,
    pub entity: Key,
    pub state: ImportState,
    /// Whether this is an earlier import of the same file, so that the call created nothing.
    pub repeated: bool,
    pub created_at: Timestamp,
    pub rows: u64,
    pub created: u64,
    /// The number of items that were updated, with `match_on`.
    #[serde(default)]
    pub changed: u64,
    /// The number of rows that were there already: by their reference, or from an earlier import of
    /// the same file.
    #[serde(default)]
    pub unchanged: u64,
    /// The number of rows whose subject an unfinished item already had.
    pub duplicates: u64,
    /// The number of bad rows that were left out.
    pub skipped: u64,
    /// The first 1,000 problems of the duplicates and the bad rows.
    pub errors: Vec<Problem>,
    /// What is no error, but may not be expected: kept columns, rows that were left out, new customers.
    #[serde(default)]
    pub notes: Vec<Problem>,
    /// The user who uploaded the file.
    pub by: Option<Key>,
    /// Whether it can be undone, provided that nobody has worked on its items.
    #[serde(default)]
    pub can_be_undone: bool,
    pub undone_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImportState {
    /// The file was accepted, and its rows are being turned into items.
    Staged,
    /// The import is complete: every row has become an item or has been left out.
    Live,
}

impl ImportView {
    /// Returns how many of the rows have been dealt with.
    pub fn rows_done(&self) -> u64 {
        self.created + self.changed + self.unchanged + self.duplicates + self.skipped
    }

    /// Returns `None` for an import that has not been accepted, which callers never see.
    pub(super) fn of(import: Import) -> Option<Self> {
        let state = match import.stage {
            Stage::Staged => ImportState::Staged,
            Stage::Live => ImportState::Live,
            Stage::Checking | Stage::Discarded => return None,
        };
        Some(Self {
            id: import.id,
            can_be_undone: undo_blocker(&import).is_none(),
            by: Some(import.actor),
            changed: import.progress.changed,
            unchanged: import.progress.unchanged,
            notes: import.progress.notes,
            undone_at: import.progress.undone_at,
            entity: import.entity,
            state,
            repeated: false,
            created_at: import.created_at,
            rows: import.progress.rows,
            created: import.progress.created,
            duplicates: import.progress.duplicates,
            skipped: import.progress.skipped,
            errors: import.progress.problems,
        })
    }
}

/// Returns an import of items in one of the caller's entities.
pub fn import(cx: &mut Context, id: Id) -> Result<ImportView> {
    let view = ImportView::of(visible_import(cx, id)?).ok_or_else(|| not_found(id))?;
    cx.require(READERS)?;
    Ok(view)
}

/// Returns the active entity's latest imports of items, the newest first.
pub fn latest(cx: &mut Context) -> Result<Vec<ImportView>> {
    cx.require(READERS)?;
    let latest = imports::latest(&mut cx.tx, cx.org, cx.entity, LATEST)?;
    Ok(latest.into_iter().filter_map(ImportView::of).collect())
}

pub(super) fn visible_import(cx: &mut Context, id: Id) -> Result<Import> {
    match imports::get(&mut cx.tx, id)? {
        Some(import) if import.org == cx.org && cx.entities.contains(&import.entity) => Ok(import),
        _ => Err(not_found(id).into()),
    }
}

fn not_found(id: Id) -> Refusal {
    Refusal::not_found(format!("import {id}"))
}
