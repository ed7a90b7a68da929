//! One cell of a sheet, whichever format it was read from.

use std::{collections::HashMap, sync::Arc};

use calamine::{DataRef, Dimensions, ExcelDateTime};
use jiff::SignedDuration;
use ssfmt::{FormatOptions, NumberFormat};

use crate::Origin;

const SECONDS_PER_DAY: f64 = 86_400.0;
/// The days by which a workbook's dates are lower if it counts from 1904, and not from 1900.
const DAYS_TO_1904: f64 = 1_462.0;
/// The longest format code that Excel allows.
const CODE_CHARS: usize = 255;

/// The built-in formats that say nothing of their own: General, Text, and the two for dates that
/// follow the region of whoever opens the file.
const NEUTRAL_FORMATS: [u32; 4] = [0, 49, 14, 22];

#[derive(Clone)]
pub(super) struct SheetCell {
    /// The row and the column, each counted from 0.
    pub row: u32,
    pub column: u32,
    /// The last row that the cell is merged with, or else its own.
    pub last_row: u32,
    /// The cell's value. A number or a time is written in one way, whatever its format.
    pub text: String,
    pub origin: Origin,
    pub shown: Option<Shown>,
    /// The length of its text before that was trimmed.
    pub bytes: usize,
}

/// How a sheet shows a number or a time.
#[derive(Debug, Clone)]
pub(crate) enum Shown {
    Text(String),
    /// Most such cells are wanted only for their value, so the format is applied on demand.
    InFormat(f64, Arc<NumberFormat>),
}

impl Shown {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::InFormat(number, format) => {
                tidied(&format.format(*number, &FormatOptions::default()))
            }
        }
    }
}

/// What a sheet of Excel's says about its cells, apart from their values.
pub(super) struct Layout {
    /// The number format of each style, unless it is a neutral one.
    formats: Vec<Option<Arc<NumberFormat>>>,
    /// The last row of each merged range, by the position of its first cell.
    last_rows: HashMap<(u32, u32), u32>,
    counts_from_1904: bool,
}

impl Layout {
    /// `styles` has the id and the code of each style's number format.
    pub fn new<'a>(
        styles: impl Iterator<Item = Option<(u32, &'a str)>>,
        merged: &[Dimensions],
        counts_from_1904: bool,
    ) -> Self {
        let mut parsed = HashMap::new();
        let mut formats = Vec::new();
        for style in styles {
            let format = style.and_then(|(id, code)| {
                parsed
                    .entry(id)
                    .or_insert_with(|| parse_format(id, code))
                    .clone()
            });
            formats.push(format);
        }

        Self {
            formats,
            last_rows: merged
                .iter()
                .map(|range| (range.start, range.end.0))
                .collect(),
            counts_from_1904,
        }
    }

    pub fn cell(&self, (row, column): (u32, u32), value: &DataRef, style: usize) -> SheetCell {
        let (text, origin) = text_of(value);
        SheetCell {
            row,
            column,
            last_row: self.last_rows.get(&(row, column)).copied().unwrap_or(row),
            shown: self.shown(value, style, &text),
            bytes: match value {
                DataRef::SharedString(untrimmed) => untrimmed.len(),
                _ => text.len(),
            },
            text,
            origin,
        }
    }

    fn shown(&self, value: &DataRef, style: usize, text: &str) -> Option<Shown> {
        let number = match value {
            DataRef::Int(number) => *number as f64,
            DataRef::Float(number) => *number,
            DataRef::DateTime(time) if self.counts_from_1904 && !time.is_duration() => {
                time.as_f64() + DAYS_TO_1904
            }
            DataRef::DateTime(time) => time.as_f64(),
            _ => return None,
        };

        match self.formats.get(style) {
            Some(Some(format)) => Some(Shown::InFormat(number, format.clone())),
            _ => text
                .strip_suffix(" 00:00:00")
                .map(|date| Shown::Text(date.to_owned())),
        }
    }
}

fn parse_format(id: u32, code: &str) -> Option<Arc<NumberFormat>> {
    let is_neutral = NEUTRAL_FORMATS.contains(&id) || code.eq_ignore_ascii_case("General");
    if is_neutral || code.chars().count() > CODE_CHARS {
        return None;
    }
    NumberFormat::parse(code).ok().map(Arc::new)
}

/// Returns a cell's value as text, and what that text was made from.
fn text_of(value: &DataRef) -> (String, Origin) {
    match value {
        DataRef::String(text) => (tidied(text), Origin::Typed),
        DataRef::SharedString(text) => (tidied(text), Origin::Typed),
        DataRef::Error(error) => (error.to_string(), Origin::Error),
        DataRef::Empty => (String::new(), Origin::Value),
        DataRef::Bool(flag) => (flag.to_string(), Origin::Value),
        DataRef::Int(number) => (number.to_string(), Origin::Value),
        DataRef::Float(number) => (number_text(*number), Origin::Value),
        DataRef::DateTime(time) => (time_text(time), Origin::Value),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => (text.clone(), Origin::Value),
    }
}

pub(super) fn tidied(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}

pub(super) fn number_text(number: f64) -> String {
    if number.fract() == 0.0 {
        return number.to_string();
    }
    // A spreadsheet shows 15 digits, and so hides that 0.1 + 0.2 is a little more than 0.3.
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    rounded.to_string()
}

/// Writes a date with its time. A duration, or a time without a date, is written like `1h 30m`.
fn time_text(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let seconds = (days * SECONDS_PER_DAY).round() as i64;
        return format!("{:#}", SignedDuration::from_secs(seconds));
    }

    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let text = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
    if milli == 0 {
        text
    } else {
        format!("{text}.{milli:03}")
    }
}
