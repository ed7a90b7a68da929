//! Checks that each row of a file would make a valid item. This runs outside any transaction.

use std::{fs::File, ops::ControlFlow};

use dueline_domain::{Id, Key, Problem, Refusal, decode, office::Office, worklist::NewItem};
use dueline_store::imports::Progress;
use jiff::Timestamp;
use serde_json::Value;

use super::{
    CHUNK_BYTES, ImportOptions, Importable, Imported, fields::own_fields, outcome::MAX_PROBLEMS,
    reader::Reader, upload::Upload,
};
use crate::{
    CHUNK, Context,
    worklist::{Draft, Orders},
};

/// An item with its line in the file.
pub(super) type ItemRow = (u64, NewItem);

/// Checks rows against a copy of the settings.
pub(super) struct ItemChecker {
    entity: Key,
    office: Office,
    now: Timestamp,
}

impl ItemChecker {
    /// Returns a checker of items for the active entity.
    pub fn new(cx: &Context) -> Self {
        Self {
            entity: cx.entity.clone(),
            office: cx.office.clone(),
            now: cx.now,
        }
    }

    /// Checks every row, and keeps none.
    pub fn preview(&self, file: &File, options: &ImportOptions) -> Result<Imported, Refusal> {
        self.check_rows(file, options, |_, _| ControlFlow::Continue(()))
    }

    /// Checks every row, and passes the good ones to `stage` in chunks. Stops early once `stage`
    /// returns false. Refuses a file that can't be accepted, even if some chunks have been passed.
    pub fn read_in_chunks(
        &self,
        file: &File,
        options: &ImportOptions,
        stage: impl Fn(Vec<ItemRow>) -> bool,
    ) -> Result<Progress, Refusal> {
        let mut chunk = OpenChunk::default();
        let outcome = self.check_rows(file, options, |outcome, row| {
            // A file that will be refused is read on only to list its problems.
            let may_be_accepted = options.skip_bad_rows || outcome.skipped == 0;
            if may_be_accepted && let Some(row) = row {
                chunk.push(row);
            }
            if !options.skip_bad_rows && outcome.errors.len() == MAX_PROBLEMS {
                return ControlFlow::Break(());
            }

            if chunk.is_full() {
                let full = std::mem::take(&mut chunk);
                if !stage(full.rows) {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        })?;

        // A file of which nothing can be imported must not count as imported.
        let may_skip_errors = options.skip_bad_rows && outcome.added > 0;
        if !outcome.errors.is_empty() && !may_skip_errors {
            return Err(outcome.errors.into());
        }

        stage(chunk.rows);
        Ok(Progress {
            rows: outcome.rows,
            skipped: outcome.skipped,
            problems: outcome.errors,
            ..Progress::default()
        })
    }

    /// Checks the rows until `visit` returns `Break`. After each row, `visit` gets the outcome so
    /// far, and the row unless it is bad.
    fn check_rows(
        &self,
        file: &File,
        options: &ImportOptions,
        mut visit: impl FnMut(&Imported, Option<ItemRow>) -> ControlFlow<()>,
    ) -> Result<Imported, Refusal> {
        let upload = Upload {
            file,
            what: Importable::Items,
            options,
            own_fields: &own_fields(&self.office),
        };
        let reader = Reader::open(upload, &self.office.time_of_entity(&self.entity).zone)?;
        let no_orders = Orders::none(&self.entity);

        let mut outcome = Imported::new(&reader);
        reader.for_each_row(|line, record| {
            let Some(record) = outcome.count_row(line, record) else {
                return visit(&outcome, None);
            };
            match self.check_item(record, &no_orders) {
                Ok(item) => {
                    outcome.added += 1;
                    visit(&outcome, Some((line, item)))
                }
                Err(refusal) => {
                    outcome.skip_row(line, refusal);
                    visit(&outcome, None)
                }
            }
        })?;
        Ok(outcome)
    }

    fn check_item(&self, record: Value, orders: &Orders) -> Result<NewItem, Refusal> {
        let item = decode_item(record)?;
        check_decimal_places(&item)?;
        // Drafting makes the checks that every new item gets. The draft itself is not needed yet.
        Draft::new(Id::UNSAVED, &item, orders, &self.office, self.now)?;
        Ok(item)
    }
}

/// The rows that have been checked and not yet staged.
#[derive(Default)]
struct OpenChunk {
    rows: Vec<ItemRow>,
    /// The size of the rows' `data`, which is the only field that can be large.
    bytes: usize,
}

impl OpenChunk {
    fn push(&mut self, (line, item): ItemRow) {
        if let Some(data) = &item.data {
            self.bytes += data.as_str().len();
        }
        self.rows.push((line, item));
    }

    fn is_full(&self) -> bool {
        self.rows.len() >= CHUNK || self.bytes >= CHUNK_BYTES
    }
}

/// Decodes a row's record, in which `data` is still the text of its cell.
fn decode_item(mut record: Value) -> Result<NewItem, Problem> {
    let cell = record
        .as_object_mut()
        .and_then(|fields| fields.remove("data"));
    let data = match cell.as_ref().and_then(Value::as_str) {
        Some(text) => Some(
            serde_json::from_str(text)
                .map_err(|error| Problem::new("data", format!("is not JSON: {error}")))?,
        ),
        None => None,
    };
    Ok(NewItem {
        data,
        ..decode(record)?
    })
}

/// Refuses an amount like `1.234` euros, in which the point was probably meant to mark thousands.
/// Two decimal places are allowed in every currency.
fn check_decimal_places(item: &NewItem) -> Result<(), Refusal> {
    if let Some(amount) = item.amount
        && let Some(places) = item.currency.and_then(|currency| currency.decimal_places())
        && amount.decimal_places() > places.max(2)
    {
        let cause =
            "has more decimal places than its currency; round it, or check its thousands separator";
        return Err(Refusal::invalid("amount", cause));
    }
    Ok(())
}
