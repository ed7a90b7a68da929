//! Turns a sheet's stream of cells into rows of text, within limits.
//!
//! A few bytes of a sheet can stand for a long shared text, or for thousands of empty cells. So the
//! limits count the cells as they would be written in a CSV file.

use calamine::{Cell, DataRef, ExcelDateTime, XlsxError};
use dueline_domain::Problem;

use crate::{
    Origin, Row,
    limits::{COLUMNS, ROW_BYTES, UnpackedLimit, too_many_columns},
    unreadable,
};

/// The cells of any workbook may hold this much text together, however well it packs.
const TEXT_BYTES: u64 = 256 << 20;
/// What a cell counts as beside its text: two quotes and a separator.
const EMPTY_CELL_BYTES: usize = 3;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Gathers cells into rows.
pub(super) struct RowBuilder {
    /// The row that is being filled.
    row: Option<Row>,
    row_bytes: u64,
    /// How much the rest of the sheet may hold.
    bytes_left: u64,
}

impl RowBuilder {
    pub fn new(unpacked_limit: UnpackedLimit) -> Self {
        Self {
            row: None,
            row_bytes: 0,
            bytes_left: unpacked_limit.bytes.max(TEXT_BYTES),
        }
    }

    /// Reads cells until a row is complete. Returns `None` at the end of the sheet.
    pub fn next_row<'a>(
        &mut self,
        cells: &mut impl Iterator<Item = Result<Cell<DataRef<'a>>, XlsxError>>,
    ) -> Result<Option<Row>, Problem> {
        for cell in cells {
            let cell = cell.map_err(unreadable)?;
            if let Some(complete) = self.add(&cell)? {
                return Ok(Some(complete));
            }
        }
        Ok(self.row.take())
    }

    /// Adds a cell. Returns the previous row if this cell starts a new one.
    fn add(&mut self, cell: &Cell<DataRef>) -> Result<Option<Row>, Problem> {
        let (row_index, column) = cell.get_position();
        let line = u64::from(row_index) + 1;
        let column = column as usize;

        let (text, origin) = text_of(cell.get_value());
        let bytes = match cell.get_value() {
            DataRef::SharedString(untrimmed) => untrimmed.len(),
            _ => text.len(),
        };
        self.spend(bytes, line)?;
        if text.is_empty() {
            return Ok(None);
        }

        let previous = self.row.take_if(|row| row.line != line);
        if previous.is_some() {
            self.row_bytes = 0;
        }
        self.row_bytes += text.len() as u64;
        if self.row_bytes > ROW_BYTES {
            let message = "the row is longer than the limit of 4 MiB";
            return Err(Problem::new("", message).on_line(line));
        }
        if column >= COLUMNS {
            return Err(too_many_columns(line));
        }

        // A sheet leaves out empty cells, so the row is padded up to this column.
        let row = self.row.get_or_insert_with(|| Row {
            line,
            ..Row::default()
        });
        let new_cells = (column + 1).saturating_sub(row.cells.len());
        row.cells.resize(row.cells.len() + new_cells, String::new());
        row.origins.resize(row.cells.len(), Origin::Typed);
        row.cells[column] = text;
        row.origins[column] = origin;
        self.spend(new_cells * EMPTY_CELL_BYTES, line)?;
        Ok(previous)
    }

    fn spend(&mut self, bytes: usize, line: u64) -> Result<(), Problem> {
        let Some(left) = self.bytes_left.checked_sub(bytes as u64) else {
            let message = "written out, the cells take more than the limit of 256 MiB, or for a \
                           larger file of 200 times its size, up to 2 GiB; split it";
            return Err(Problem::new("", message).on_line(line));
        };
        self.bytes_left = left;
        Ok(())
    }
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

fn tidied(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}

fn number_text(number: f64) -> String {
    if number.fract() == 0.0 {
        return number.to_string();
    }
    // A spreadsheet shows 15 digits, and so hides that 0.1 + 0.2 is a little more than 0.3.
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    rounded.to_string()
}

/// Writes a date with its time. A duration, or a time without a date, is written in seconds.
fn time_text(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        return format!("{:.0}s", days * SECONDS_PER_DAY);
    }

    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let text = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
    if milli == 0 {
        text
    } else {
        format!("{text}.{milli:03}")
    }
}
