//! Checks that each row of a file would make a valid item. This runs outside any transaction.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    ops::ControlFlow,
};

use dueline_domain::{
    Id, Key, Problem, Refusal, decode,
    office::{Office, Role},
    worklist::{Data, NewItem, kinds},
};
use dueline_store::imports::ImportTerms;
use jiff::Timestamp;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    CHUNK_BYTES, ImportOptions, Importable, Imported,
    first_reading::MAX_NOTES,
    outcome::MAX_PROBLEMS,
    reader::{KEPT, Reader},
    records::Mode,
    upload::Upload,
};
use crate::{
    CHUNK, Context,
    worklist::{Draft, Orders},
};

/// An item with its line in the file.
pub(super) type ItemRow = (u64, NewItem);

/// Stands for a text in a large set, where the texts themselves would take too much memory.
pub(super) type Fingerprint = [u8; 12];

pub(super) fn fingerprint(text: &str) -> Fingerprint {
    *Sha256::digest(text)
        .first_chunk()
        .expect("a digest is longer")
}

/// Checks rows against a copy of the settings.
#[derive(Clone)]
pub(super) struct ItemChecker {
    pub entity: Key,
    pub office: Office,
    pub options: ImportOptions,
    pub terms: ImportTerms,
    /// The only lines that count, if the file was imported before.
    pub only_lines: Option<HashSet<u64>>,
    now: Timestamp,
}

/// The rows that have been checked and not yet passed on.
#[derive(Default)]
pub(super) struct CheckedChunk {
    pub rows: Vec<ItemRow>,
    pub bad_lines: Vec<u64>,
    /// The size of the rows' `data`, which is the only field that can be large.
    bytes: usize,
}

impl CheckedChunk {
    fn push(&mut self, (line, item): ItemRow) {
        if let Some(data) = &item.data {
            self.bytes += data.as_str().len();
        }
        self.rows.push((line, item));
    }

    fn is_full(&self) -> bool {
        self.rows.len() + self.bad_lines.len() >= CHUNK || self.bytes >= CHUNK_BYTES
    }
}

/// What has been found in the rows so far.
struct Tally {
    outcome: Imported,
    /// The line of each reference, for as long as it matters whether they are unique.
    references: Option<HashMap<Fingerprint, u64>>,
    dropped_teams: usize,
}

impl ItemChecker {
    /// Returns a checker of items for the active entity.
    pub fn new(cx: &Context, options: &ImportOptions) -> Self {
        Self {
            entity: cx.entity.clone(),
            office: cx.office.clone(),
            options: options.clone(),
            terms: ImportTerms {
                matches_references: options.match_on.is_some(),
                is_by_lead: !cx.is(&[Role::Service]),
            },
            only_lines: None,
            now: cx.now,
        }
    }

    pub fn upload<'a>(&'a self, file: &'a File) -> Upload<'a> {
        Upload {
            file,
            what: Importable::Items,
            options: &self.options,
            office: &self.office,
            entity: &self.entity,
        }
    }

    /// Checks every row, and passes them to `take` in chunks. Stops early once `take` returns false.
    /// In the outcome, each row that was passed on as good counts as added.
    pub fn read_in_chunks(
        &self,
        file: &File,
        mode: Mode,
        take: impl Fn(CheckedChunk) -> bool,
    ) -> Result<Imported, Refusal> {
        let reader = Reader::open(self.upload(file))?;
        let compares_references = mode == Mode::Preview || self.terms.matches_references;
        let mut tally = Tally {
            outcome: Imported::new(&reader),
            references: compares_references.then(HashMap::new),
            dropped_teams: 0,
        };
        let refuses_bad_rows = mode == Mode::Store && !self.options.skip_bad_rows;

        let mut chunk = CheckedChunk::default();
        reader.for_each_row(|line, record| {
            self.add_row(line, record, &mut tally, &mut chunk);

            // A file that will be refused is read on only to list its problems.
            if refuses_bad_rows && tally.outcome.skipped > 0 {
                chunk = CheckedChunk::default();
                if tally.outcome.errors.len() == MAX_PROBLEMS {
                    return ControlFlow::Break(());
                }
            }
            if chunk.is_full() && !take(std::mem::take(&mut chunk)) {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        take(chunk);

        tally.outcome.references_are_unique =
            tally.references.is_some_and(|lines| !lines.is_empty());
        Ok(tally.outcome)
    }

    fn add_row(
        &self,
        line: u64,
        record: Result<Value, Refusal>,
        tally: &mut Tally,
        chunk: &mut CheckedChunk,
    ) {
        if self
            .only_lines
            .as_ref()
            .is_some_and(|lines| !lines.contains(&line))
        {
            tally
                .outcome
                .count_row(line, Ok(record.unwrap_or_default()));
            tally.outcome.unchanged += 1;
            return;
        }
        let Some(record) = tally.outcome.count_row(line, record) else {
            chunk.bad_lines.push(line);
            return;
        };

        match self.check_item(line, record, tally) {
            Ok(item) => {
                tally.outcome.added += 1;
                chunk.push((line, item));
            }
            Err(refusal) => {
                tally.outcome.skip_row(line, refusal);
                chunk.bad_lines.push(line);
            }
        }
    }

    fn check_item(&self, line: u64, record: Value, tally: &mut Tally) -> Result<NewItem, Refusal> {
        let mut item = decode_item(record)?;
        check_decimal_places(&item)?;
        if self.terms.is_by_lead
            && (item.kind == kinds::ALERT || kinds::OF_RELEASES.contains(&item.kind))
        {
            return Err(Refusal::invalid("kind", "is kept for Dueline's own items"));
        }
        self.let_assignee_overrule_team(line, &mut item, tally);

        // Drafting makes the checks that every new item gets. The draft itself is not needed yet.
        Draft::new(
            Id::UNSAVED,
            &item,
            &Orders::none(&self.entity),
            &self.office,
            self.now,
        )?;
        self.compare_reference(line, &item, tally)?;
        Ok(item)
    }

    /// People help out in other teams. Their item then can't be restricted to that team.
    fn let_assignee_overrule_team(&self, line: u64, item: &mut NewItem, tally: &mut Tally) {
        let assignee = item
            .assignee
            .as_ref()
            .and_then(|key| self.office.users.get(key));
        if item.team.is_none() || assignee.is_none_or(|user| user.team == item.team) {
            return;
        }

        item.team = None;
        tally.dropped_teams += 1;
        if tally.dropped_teams <= MAX_NOTES {
            let note = Problem::new("team", "is left out, because the row's person is not in it");
            tally.outcome.notes.push(note.on_line(line));
        }
    }

    /// Notes a row's reference. Refuses one that is missing or repeated, if rows are matched by it.
    fn compare_reference(
        &self,
        line: u64,
        item: &NewItem,
        tally: &mut Tally,
    ) -> Result<(), Refusal> {
        let Some(lines) = &mut tally.references else {
            return Ok(());
        };
        let cause = match &item.reference {
            Some(reference) => {
                let first = *lines.entry(fingerprint(reference)).or_insert(line);
                if first == line {
                    return Ok(());
                }
                format!("line {first} has it too")
            }
            None => "is required, because rows are matched by it".to_owned(),
        };

        if self.terms.matches_references {
            return Err(Refusal::invalid("reference", cause));
        }
        tally.references = None;
        Ok(())
    }
}

/// Decodes a row's record, in which `data` is still the text of its cell.
fn decode_item(mut record: Value) -> Result<NewItem, Problem> {
    let mut data = None;
    if let Some(fields) = record.as_object_mut() {
        fields
            .entry("kind")
            .or_insert_with(|| kinds::INCOMING.as_str().into());
        data = data_of(fields.remove("data"), fields.remove(KEPT))?;
    }
    Ok(NewItem {
        data,
        ..decode(record)?
    })
}

/// Returns an item's data, from the cell of that name and from the columns that are kept.
fn data_of(cell: Option<Value>, kept: Option<Value>) -> Result<Option<Data>, Problem> {
    let kept = kept.map(|kept| Data::of(&kept));
    let Some(text) = cell.as_ref().and_then(Value::as_str) else {
        return Ok(kept);
    };
    let given: Data = serde_json::from_str(text)
        .map_err(|error| Problem::new("data", format!("is not JSON: {error}")))?;
    let Some(kept) = kept else {
        return Ok(Some(given));
    };

    let cause = "must be a JSON object, for the unknown columns to be kept in it";
    let merged = given
        .merged_with(&kept)
        .ok_or_else(|| Problem::new("data", cause))?;
    Ok(Some(merged))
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
