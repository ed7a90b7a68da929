//! Imports users, customers, rates and absences.
//!
//! These files are small, so each is read into memory and imported in one transaction. That first
//! compares the rows with what is stored and makes a [`Plan`]. A preview ends there.

use std::{fs::File, ops::ControlFlow};

use dueline_domain::{
    JsonSize, Refusal,
    limits::{BULK_BYTES, BULK_ENTRIES},
    release::Release,
};
use dueline_store::Access;
use serde_json::Value;

use super::{
    ImportOptions, Importable, Imported,
    absences::{self, AbsenceChange},
    read_file,
    reader::Reader,
    settings,
    upload::Upload,
};
use crate::{Caller, Context, Engine, Result, office::Revision};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Only says what the file would change.
    Preview,
    Store,
}

/// A row that could be read.
pub(super) struct RecordRow {
    pub line: u64,
    pub record: Value,
}

/// A file that has been read into memory.
struct RecordFile {
    what: Importable,
    skip_bad_rows: bool,
    rows: Vec<RecordRow>,
    /// The outcome so far, which has the rows that could not be read.
    outcome: Imported,
}

/// The changes that a file asks for.
enum Plan {
    Settings(Box<Revision>),
    Absences(Vec<AbsenceChange>),
}

impl Engine {
    pub(super) async fn import_records(
        &self,
        caller: &Caller,
        what: Importable,
        file: File,
        options: ImportOptions,
        mode: Mode,
    ) -> Result<Imported> {
        let (org, office, entity) = self
            .read(caller, move |cx| {
                cx.require(what.roles())?;
                Ok((cx.org, cx.office.clone(), cx.entity.clone()))
            })
            .await?;

        let records = read_file(move || {
            let upload = Upload {
                file: &file,
                what,
                options: &options,
                office: &office,
                entity: &entity,
            };
            RecordFile::read(upload)
        })
        .await??;

        let import = move |cx: &mut Context| records.import(cx, mode);
        if mode == Mode::Preview {
            self.read(caller, import).await
        } else if what == Importable::Absences {
            self.as_caller(Access::WriteAloneIn(org), caller, import)
                .await
        } else {
            let (outcome, _moved_deadlines) = self.revise(caller, import).await?;
            Ok(outcome)
        }
    }
}

impl RecordFile {
    /// Reads all rows. They are held in memory together, so they have the limits of an office file.
    fn read(upload: Upload) -> Result<Self, Refusal> {
        let reader = Reader::open(upload)?;
        let mut outcome = Imported::new(&reader);
        let mut rows = Vec::new();
        let mut size = FileSize::default();

        reader.for_each_row(|line, record| {
            size.rows += 1;
            if let Some(record) = outcome.count_row(line, record) {
                size.add_record(&record);
                rows.push(RecordRow { line, record });
            }
            match size.check(upload.what) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        })?;
        size.check(upload.what)?;

        Ok(Self {
            what: upload.what,
            skip_bad_rows: upload.options.skip_bad_rows,
            rows,
            outcome,
        })
    }

    fn import(&self, cx: &mut Context, mode: Mode) -> Result<Imported> {
        cx.require(self.what.roles())?;

        let mut outcome = self.outcome.clone();
        let plan = if self.what == Importable::Absences {
            Plan::Absences(absences::plan(cx, &self.rows, &mut outcome)?)
        } else {
            let revision = settings::plan(cx, self.what, &self.rows, &mut outcome)?;
            Plan::Settings(Box::new(revision))
        };
        outcome.errors.sort_by_key(|problem| problem.line);
        if mode == Mode::Preview {
            return Ok(outcome);
        }

        let has_good_rows = outcome.skipped != outcome.rows;
        let may_skip_errors = self.skip_bad_rows && has_good_rows;
        if !outcome.errors.is_empty() && !may_skip_errors {
            return Err(Refusal::from(outcome.errors).into());
        }
        outcome.release = plan.store(cx)?;
        Ok(outcome)
    }
}

impl Plan {
    /// Makes the changes. If they need a second admin, returns the release in which they wait.
    fn store(self, cx: &mut Context) -> Result<Option<Release>> {
        match self {
            Self::Settings(revision) => revision.submit(cx, false),
            Self::Absences(changes) => {
                absences::store(cx, &changes)?;
                Ok(None)
            }
        }
    }
}

/// The size of as much of a file as has been read.
#[derive(Default)]
struct FileSize {
    rows: usize,
    /// The length of the records as JSON text.
    bytes: usize,
    json: JsonSize,
}

impl FileSize {
    fn add_record(&mut self, record: &Value) {
        let text = record.to_string();
        self.bytes += text.len();
        self.json += JsonSize::of_tree(text.as_bytes());
    }

    fn check(&self, what: Importable) -> Result<(), Refusal> {
        self.json.check()?;
        if self.bytes > BULK_BYTES {
            let message = "the file's records take more than the limit of 32 MiB; split it";
            return Err(Refusal::too_large("", message));
        }
        if self.rows > BULK_ENTRIES {
            let message = format!("the file has more than the limit of 10,000 {what}; split it");
            return Err(Refusal::too_large("", message));
        }
        Ok(())
    }
}
