//! Importing tables. A file is checked whole before anything changes. Items are then staged, and go live in the background.

mod cells;
mod fields;
mod go_live;
mod reader;
mod records;
mod stage;

use std::fs::File;

use dueline_domain::{Id, Key, Problem, Refusal, office::Role, release::Release};
use dueline_store::imports::{self, Import, Progress, Stage};
use dueline_table::{DateOrder, DecimalSign};
pub use fields::Importable;
use jiff::Timestamp;
pub use reader::Column;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};

use crate::{Caller, Context, Engine, Result, runtime::engine::blocking};

/// How many of a file's problems are named.
const MOST_PROBLEMS: usize = 1_000;

const SAMPLE_ROWS: usize = 5;

/// A chunk of staged rows ends early once it holds this much.
const CHUNK_BYTES: usize = 4 << 20;

/// How many files the process reads at a time. The limits on a file bound what each of them takes.
static READERS: Semaphore = Semaphore::const_new(2);

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Leaves out the rows that are refused, where otherwise one of them refuses the file.
    pub skip_bad_rows: bool,
    /// As in `Betrag=amount`. Without a field, the column is left out.
    pub column: Vec<String>,
    /// Settles dates like 03/04/2027, where the file itself doesn't.
    pub dates: Option<DateOrder>,
    /// Settles numbers like 1,234, where the file itself doesn't.
    pub decimal: Option<DecimalSign>,
    /// Needed where it is neither Unicode nor Windows-1252.
    pub encoding: Option<String>,
    /// Of a workbook. The first, unless given.
    pub sheet: Option<String>,
}

/// What a file has brought about, or in a preview what it would.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    /// The one that was read, where a workbook has several.
    pub sheet: Option<String>,
    pub columns: Vec<Column>,
    /// The first rows, as they were understood.
    pub sample: Vec<Value>,
    pub rows: u64,
    pub added: u64,
    pub changed: u64,
    pub unchanged: u64,
    /// Bad rows.
    pub skipped: u64,
    /// The first 1,000.
    pub errors: Vec<Problem>,
    /// Where the changes wait for a second admin.
    pub release: Option<Release>,
}

impl Imported {
    fn of(reader: &reader::Reader) -> Self {
        Self {
            sheet: reader.sheet.clone(),
            columns: reader.columns.clone(),
            errors: reader.problems.clone(),
            ..Self::default()
        }
    }

    /// Answers the row's record, if it could be read.
    fn count(&mut self, line: u64, record: Result<Value, Refusal>) -> Option<Value> {
        self.rows += 1;
        let record = record.map_err(|refusal| self.refuse(line, refusal)).ok()?;
        self.sample
            .extend((self.sample.len() < SAMPLE_ROWS).then(|| record.clone()));
        Some(record)
    }

    fn refuse(&mut self, line: u64, refusal: Refusal) {
        self.skipped += 1;
        note(&mut self.errors, line, refusal);
    }
}

impl Engine {
    /// Changes nothing. What is wrong with the columns or the rows is among the answer's errors.
    pub async fn preview_import(
        &self,
        caller: &Caller,
        what: Importable,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        match what {
            Importable::Items => self.preview_items(caller, file, options).await,
            _ => self.import_records(caller, what, file, options, true).await,
        }
    }

    /// For all but items, which take [`Self::import_items`].
    pub async fn import(
        &self,
        caller: &Caller,
        what: Importable,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        if what == Importable::Items {
            return Err(Refusal::invalid(
                "what",
                "items are staged, and have an import of their own",
            )
            .into());
        }
        self.import_records(caller, what, file, options, false)
            .await
    }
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
            id,
            entity,
            created_at,
            progress:
                Progress {
                    rows,
                    created,
                    duplicates,
                    skipped,
                    problems,
                },
            ..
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
    let import = imports::get(&mut cx.tx, id)?
        .filter(|import| import.org == cx.org && cx.entities.contains(&import.entity));
    let import = import
        .and_then(ImportView::of)
        .ok_or_else(|| Refusal::not_found(format!("import {id}")))?;
    cx.require(&[Role::Service, Role::Auditor])?;
    Ok(import)
}

/// Runs `work` on a thread of its own, once one of the [`READERS`] is free.
async fn read_file<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let permit = READERS
        .acquire()
        .await
        .expect("the semaphore is never closed");
    blocking(move || {
        let _permit = permit;
        work()
    })
    .await
}

fn note(problems: &mut Vec<Problem>, line: u64, refusal: Refusal) {
    let room = MOST_PROBLEMS.saturating_sub(problems.len());
    problems.extend(
        refusal
            .into_problems()
            .into_iter()
            .map(|problem| problem.on_line(line))
            .take(room),
    );
}
