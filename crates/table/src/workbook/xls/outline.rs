//! Finds the number format of each cell of an xls workbook, and checks that its cells fit in memory.
//!
//! The workbook is a row of records, which Microsoft's specification MS-XLS describes. Those that
//! concern the whole workbook come first, and say where those of each sheet begin.

use std::{collections::HashMap, iter};

use dueline_domain::Problem;

use super::shared_texts;
use crate::workbook::inspect::{KEPT_BYTES, SHEETS};

// The types of the records that matter here.
const END: u16 = 0x000a;
const FORMULA: u16 = 0x0006;
const PASSWORD: u16 = 0x002f;
const CONTINUATION: u16 = 0x003c;
const SHEET: u16 = 0x0085;
const SHORT_NUMBERS: u16 = 0x00bd;
const STYLE: u16 = 0x00e0;
const SHARED_TEXTS: u16 = 0x00fc;
const SHARED_TEXT_CELL: u16 = 0x00fd;
const NUMBER: u16 = 0x0203;
const SHORT_NUMBER: u16 = 0x027e;
const FORMAT: u16 = 0x041e;

/// What a cell takes in memory, beside its text.
const CELL_BYTES: u64 = 96;
/// The text of a cell is held twice while its sheet is read, and a letter can take three bytes.
const BYTES_PER_LETTER: u64 = 6;

#[derive(Default)]
pub(super) struct Outline {
    /// The codes of the workbook's own number formats, by their ids.
    codes: HashMap<u16, String>,
    /// The id of each style's number format.
    format_ids: Vec<u16>,
    /// For each sheet, the style of each number by its row and its column.
    styles: Vec<HashMap<(u16, u16), u16>>,
    kept_bytes: u64,
}

impl Outline {
    pub fn read(workbook: &[u8]) -> Result<Self, Problem> {
        let mut outline = Self::default();
        let mut sheet_starts = Vec::new();
        let mut text_records = Vec::new();
        let mut last_type = END;

        for (record_type, body) in records(workbook) {
            if record_type != CONTINUATION {
                last_type = record_type;
            }
            match record_type {
                PASSWORD => {
                    let message = "this Excel file is locked; save it as xlsx, without a password";
                    return Err(Problem::new("", message));
                }
                FORMAT => outline.codes.extend(format_code(body)),
                STYLE => outline.format_ids.extend(u16_at(body, 2)),
                SHEET => sheet_starts.extend(u32_at(body, 0)),
                SHARED_TEXTS | CONTINUATION if last_type == SHARED_TEXTS => text_records.push(body),
                _ => {}
            }
        }
        if sheet_starts.len() > SHEETS {
            return Err(Problem::new(
                "",
                "it has more than the limit of 1,000 sheets",
            ));
        }

        let text_lengths = shared_texts::lengths(&text_records);
        for start in sheet_starts {
            let sheet = workbook.get(start as usize..).unwrap_or_default();
            outline.add_sheet(sheet, &text_lengths)?;
        }
        Ok(outline)
    }

    /// Returns the id and the code of each style's number format.
    pub fn formats(&self) -> impl Iterator<Item = Option<(u32, &str)>> {
        self.format_ids.iter().map(|id| {
            let own = self.codes.get(id).map(String::as_str);
            let id = u32::from(*id);
            Some((id, own.or_else(|| ssfmt::format_code_from_id(id))?))
        })
    }

    pub fn style_at(&self, sheet: usize, (row, column): (u32, u32)) -> Option<usize> {
        let position = (row.try_into().ok()?, column.try_into().ok()?);
        Some(usize::from(*self.styles.get(sheet)?.get(&position)?))
    }

    fn add_sheet(&mut self, sheet: &[u8], text_lengths: &[u16]) -> Result<(), Problem> {
        let mut styles = HashMap::new();
        for (record_type, body) in records(sheet) {
            self.kept_bytes += CELL_BYTES + body.len() as u64;
            match record_type {
                NUMBER | SHORT_NUMBER | FORMULA => styles.extend(numbers(body).next()),
                SHORT_NUMBERS => {
                    styles.extend(numbers(body));
                    self.kept_bytes += CELL_BYTES * numbers(body).count() as u64;
                }
                SHARED_TEXT_CELL => {
                    let length = u32_at(body, 6).and_then(|index| text_lengths.get(index as usize));
                    let length = length.copied().unwrap_or(u16::MAX);
                    self.kept_bytes += BYTES_PER_LETTER * u64::from(length);
                }
                _ => {}
            }

            if self.kept_bytes > KEPT_BYTES {
                let message = "its cells take more than the limit of 200 MiB; save it as xlsx";
                return Err(Problem::new("", message));
            }
        }
        self.styles.push(styles);
        Ok(())
    }
}

/// Returns the type and the body of each record, up to the end of the section that `bytes` starts.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    iter::from_fn(move || {
        let record_type = u16_at(bytes, 0).filter(|found| *found != END)?;
        let length = usize::from(u16_at(bytes, 2)?);
        let (body, rest) = bytes[4..].split_at_checked(length)?;
        bytes = rest;
        Some((record_type, body))
    })
}

/// Returns the position and the style of the numbers in a record. It starts with a row and a column,
/// and a run of short numbers has six bytes for each, of which the first two are its style.
fn numbers(body: &[u8]) -> impl Iterator<Item = ((u16, u16), u16)> {
    let entries = body.get(4..).unwrap_or_default().chunks_exact(6);
    entries.enumerate().filter_map(move |(nth, entry)| {
        let column = u16_at(body, 2)?.checked_add(nth as u16)?;
        Some(((u16_at(body, 0)?, column), u16_at(entry, 0)?))
    })
}

/// Reads a format's id and its code, which is in Latin-1 or in UTF-16.
fn format_code(body: &[u8]) -> Option<(u16, String)> {
    let is_wide = body.get(4)? & 1 == 1;
    let code = if is_wide {
        encoding_rs::UTF_16LE
            .decode_without_bom_handling(&body[5..])
            .0
    } else {
        encoding_rs::mem::decode_latin1(&body[5..])
    };
    Some((u16_at(body, 0)?, code.into_owned()))
}

fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
