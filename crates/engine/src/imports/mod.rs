//! Importing items from a table. A file is checked whole and staged, and only then made live, in the background.

mod columns;
mod go_live;
mod stage;

use dueline_domain::{Id, Key, Problem, Refusal, office::Role};
use dueline_store::imports::{self, Import, Progress, Stage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Result};

/// How many of a file's problems are named.
const MOST_PROBLEMS: usize = 1_000;

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Leaves out the rows that are refused, where otherwise one of them refuses the file.
    pub skip_bad_rows: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Import)]
pub struct ImportView {
    pub id: Id,
    pub entity: Key,
    pub state: ImportState,
    /// Whether this is an earlier import of the same file, so that the call made nothing.
    pub repeated: bool,
    pub created_at: Timestamp,
    pub rows: u64,
    pub created: u64,
    /// Rows whose subject an unfinished item already had.
    pub duplicates: u64,
    /// Bad rows that were left out.
    pub skipped: u64,
    /// What is wrong with the first 1,000 of those two sorts.
    pub errors: Vec<Problem>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImportState {
    /// Accepted. Its rows are being made live.
    Staged,
    Live,
}

impl ImportView {
    fn of(import: Import) -> Option<Self> {
        let state = match import.stage {
            Stage::Staged => ImportState::Staged,
            Stage::Live => ImportState::Live,
            Stage::Checking | Stage::Discarded => return None,
        };
        let Import {
            id, entity, created_at, progress: Progress { rows, created, duplicates, skipped, problems }, ..
        } = import;
        Some(Self {
            id,
            entity,
            state,
            repeated: false,
            created_at,
            rows,
            created,
            duplicates,
            skipped,
            errors: problems,
        })
    }
}

pub fn import(cx: &mut Context, id: Id) -> Result<ImportView> {
    let import =
        imports::get(&mut cx.tx, id)?.filter(|import| import.org == cx.org && cx.entities.contains(&import.entity));
    let import = import.and_then(ImportView::of).ok_or_else(|| Refusal::not_found(format!("import {id}")))?;
    cx.require(&[Role::Service, Role::Auditor])?;
    Ok(import)
}

fn note(progress: &mut Progress, line: u64, refusal: Refusal) {
    let room = MOST_PROBLEMS - progress.problems.len();
    progress.problems.extend(refusal.into_problems().into_iter().map(|problem| problem.on_line(line)).take(room));
}
