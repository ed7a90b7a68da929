//! Shows a caller how far an import of items has come.

use dueline_domain::{Id, Key, Problem, Refusal, office::Role};
use dueline_store::imports::{self, Import, Stage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Context, Result};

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
    /// The number of rows whose subject an unfinished item already had.
    pub duplicates: u64,
    /// The number of bad rows that were left out.
    pub skipped: u64,
    /// The first 1,000 problems of the duplicates and the bad rows.
    pub errors: Vec<Problem>,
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
    /// Returns `None` for an import that has not been accepted, which callers never see.
    pub(super) fn of(import: Import) -> Option<Self> {
        let state = match import.stage {
            Stage::Staged => ImportState::Staged,
            Stage::Live => ImportState::Live,
            Stage::Checking | Stage::Discarded => return None,
        };
        Some(Self {
            id: import.id,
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
    let view = imports::get(&mut cx.tx, id)?
        .filter(|import| import.org == cx.org && cx.entities.contains(&import.entity))
        .and_then(ImportView::of)
        .ok_or_else(|| Refusal::not_found(format!("import {id}")))?;
    cx.require(&[Role::Service, Role::Auditor])?;
    Ok(view)
}
