//! Writing a table for a spreadsheet, row by row. Text stays text there, whatever it starts with.

use std::io::{self, Write};

use jiff::civil::{Date, DateTime};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

/// A sheet's rows, without its header.
const SHEET_ROWS: usize = 1_048_575;
const CELL_CHARS: usize = 32_767;
/// A spreadsheet rounds a longer number.
const EXACT_DIGITS: usize = 15;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    /// In plain decimal notation.
    Number(String),
    Date(Date),
    /// With the instant in RFC 3339, which a CSV file gets.
    Time(DateTime, String),
}

/// A CSV file has no types, so an apostrophe goes before text that a spreadsheet would take for a formula.
pub fn write_csv(
    mut file: impl Write,
    header: &[&str],
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
) -> io::Result<()> {
    // Without the mark, Excel doesn't read it as UTF-8.
    file.write_all("\u{feff}".as_bytes())?;
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(file);
    csv.write_record(header)?;
    for row in rows {
        csv.write_record(row?.into_iter().map(|cell| match cell {
            Cell::Empty => String::new(),
            Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{text}")
            }
            Cell::Text(text) | Cell::Number(text) | Cell::Time(_, text) => text,
            Cell::Date(date) => date.to_string(),
        }))?;
    }
    csv.flush()
}

/// The rows wait in temporary files, not in memory. Those that a sheet has no room for go on in the next.
pub fn write_xlsx(
    file: impl Write + Send,
    header: &[&str],
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
) -> io::Result<()> {
    let (mut book, mut rows) = (Workbook::new(), rows.peekable());
    let formats =
        ["yyyy-mm-dd", "yyyy-mm-dd hh:mm"].map(|pattern| Format::new().set_num_format(pattern));
    let mut fill = || {
        let sheet = book.add_worksheet_with_constant_memory()?;
        sheet
            .set_freeze_panes(1, 0)?
            .set_column_range_width(0, header.len() as u16 - 1, 18)?;
        sheet.write_row_with_format(0, 0, header.iter().copied(), &Format::new().set_bold())?;
        for (number, row) in (1..).zip(rows.by_ref().take(SHEET_ROWS)) {
            (0..)
                .zip(row?)
                .try_for_each(|(column, cell)| put(sheet, (number, column), cell, &formats))?;
        }
        Ok::<_, XlsxError>(rows.peek().is_some())
    };
    while fill().map_err(io::Error::other)? {}
    book.save_to_writer(file).map_err(io::Error::other)
}

fn put(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    cell: Cell,
    [day, time]: &[Format; 2],
) -> Result<(), XlsxError> {
    let excel = |at: DateTime| ExcelDateTime::parse_from_str(&format!("{at:.0}"));
    match cell {
        Cell::Empty => return Ok(()),
        Cell::Number(digits)
            if digits.len() <= EXACT_DIGITS
                && let Ok(number) = digits.parse::<f64>() =>
        {
            sheet.write_number(row, column, number)
        }
        Cell::Text(text) | Cell::Number(text) => sheet.write_string(
            row,
            column,
            text.chars().take(CELL_CHARS).collect::<String>(),
        ),
        Cell::Date(date) => sheet.write_datetime_with_format(row, column, excel(date.into())?, day),
        Cell::Time(at, _) => sheet.write_datetime_with_format(row, column, excel(at)?, time),
    }
    .map(drop)
}
