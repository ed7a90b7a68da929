//! Counts what becomes of a file's rows, and collects their problems.

use dueline_domain::{Problem, Refusal, release::Release};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Column, reader::Reader};

/// How many of a file's problems are listed.
pub(super) const MAX_PROBLEMS: usize = 1_000;

const SAMPLE_ROWS: usize = 5;

/// What an import did, or in a preview what it would do.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    /// The sheet that was read, if the file is a workbook with several.
    pub sheet: Option<String>,
    /// The names of all the sheets of such a workbook.
    #[serde(default)]
    pub sheets: Vec<String>,
    pub columns: Vec<Column>,
    /// The first rows, as they were understood.
    pub sample: Vec<Value>,
    pub rows: u64,
    pub added: u64,
    pub changed: u64,
    /// The number of rows that are there already.
    pub unchanged: u64,
    /// The number of bad rows.
    pub skipped: u64,
    /// The first 1,000 problems.
    pub errors: Vec<Problem>,
    /// What is no error, but may not be expected: kept columns, rows that are left out, new customers.
    #[serde(default)]
    pub notes: Vec<Problem>,
    /// The number of totals, repeated headers and the like. They don't count among `rows`.
    #[serde(default)]
    pub left_out: u64,
    /// How many of the rows have a status that says that their work is finished.
    #[serde(default)]
    pub finished: u64,
    /// Whether each good row has a reference of its own, so that `match_on` can be used.
    #[serde(default)]
    pub references_are_unique: bool,
    /// The release in which the changes wait, if they need a second admin.
    pub release: Option<Release>,
}

impl Imported {
    /// Returns the outcome of a file that has been opened, before any row is counted.
    pub(super) fn new(reader: &Reader) -> Self {
        Self {
            sheet: reader.sheet.clone(),
            sheets: reader.sheets.clone(),
            columns: reader.columns(),
            notes: reader.findings.notes.clone(),
            left_out: reader.findings.left_out,
            finished: reader.findings.finished,
            errors: reader.problems.clone(),
            ..Self::default()
        }
    }

    /// Counts a row, and returns its record. A row that could not be read is skipped.
    pub(super) fn count_row(&mut self, line: u64, record: Result<Value, Refusal>) -> Option<Value> {
        self.rows += 1;
        match record {
            Ok(record) => {
                if self.sample.len() < SAMPLE_ROWS {
                    self.sample.push(record.clone());
                }
                Some(record)
            }
            Err(refusal) => {
                self.skip_row(line, refusal);
                None
            }
        }
    }

    /// Notes that a row which has been counted is bad.
    pub(super) fn skip_row(&mut self, line: u64, refusal: Refusal) {
        self.skipped += 1;
        note_problems(&mut self.errors, line, refusal);
    }
}

/// Adds the problems of one row to a file's, until there are [`MAX_PROBLEMS`].
pub(super) fn note_problems(problems: &mut Vec<Problem>, line: u64, refusal: Refusal) {
    let room = MAX_PROBLEMS.saturating_sub(problems.len());
    for problem in refusal.into_problems().into_iter().take(room) {
        problems.push(problem.on_line(line));
    }
}
