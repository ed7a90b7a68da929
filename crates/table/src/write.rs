//! Writes a table for a spreadsheet, row by row. Text stays text there, whatever it starts with.

use std::io::{self, Write};

use jiff::civil::{Date, DateTime};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

/// How many rows a sheet holds below its header.
const SHEET_ROWS: usize = 1_048_575;
/// How many characters a spreadsheet's cell holds.
const CELL_CHARS: usize = 32_767;
/// Ends a text that is too long for a cell, so that nobody takes it for whole.
const CUT_NOTICE: &str = " [cut here; the CSV file has the whole text]";
/// A spreadsheet rounds a longer number, so such a number is written as text.
const EXACT_DIGITS: usize = 15;
/// The width of every column, in characters.
const COLUMN_WIDTH: u8 = 18;

/// A value to write.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    /// A number in plain decimal notation.
    Number(String),
    Date(Date),
    /// The local time, which a workbook gets, and the instant in RFC 3339, which a CSV file gets.
    Time(DateTime, String),
}

/// Writes a CSV file in UTF-8.
pub fn write_csv(
    mut file: impl Write,
    header: &[&str],
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
) -> io::Result<()> {
    // Without a byte order mark, Excel doesn't read the file as UTF-8.
    file.write_all("\u{feff}".as_bytes())?;

    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(file);
    csv.write_record(header)?;
    for row in rows {
        csv.write_record(row?.into_iter().map(csv_text))?;
    }
    csv.flush()
}

fn csv_text(cell: Cell) -> String {
    match cell {
        Cell::Empty => String::new(),
        // A CSV file has no types, so only an apostrophe keeps such text from being run.
        Cell::Text(text) if looks_like_formula(&text) => format!("'{text}"),
        Cell::Text(text) | Cell::Number(text) | Cell::Time(_, text) => text,
        Cell::Date(date) => date.to_string(),
    }
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Writes a workbook. The rows wait in temporary files, not in memory. Those that a sheet has no
/// room for go on in the next.
pub fn write_xlsx(
    file: impl Write + Send,
    header: &[&str],
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
) -> io::Result<()> {
    let mut book = Workbook::new();
    let mut rows = rows.peekable();

    // A table without rows still gets a sheet with its header.
    loop {
        let rows_of_sheet = rows.by_ref().take(SHEET_ROWS);
        add_sheet(&mut book, header, rows_of_sheet).map_err(io::Error::other)?;
        if rows.peek().is_none() {
            break;
        }
    }
    book.save_to_writer(file).map_err(io::Error::other)
}

/// How a workbook shows dates and times.
struct Formats {
    date: Format,
    time: Format,
}

fn add_sheet(
    book: &mut Workbook,
    header: &[&str],
    rows: impl Iterator<Item = io::Result<Vec<Cell>>>,
) -> Result<(), XlsxError> {
    let sheet = book.add_worksheet_with_constant_memory()?;
    let last_column = header.len().saturating_sub(1) as u16;
    sheet.set_freeze_panes(1, 0)?;
    sheet.set_column_range_width(0, last_column, COLUMN_WIDTH)?;
    sheet.write_row_with_format(0, 0, header.iter().copied(), &Format::new().set_bold())?;

    let formats = Formats {
        date: Format::new().set_num_format("yyyy-mm-dd"),
        time: Format::new().set_num_format("yyyy-mm-dd hh:mm"),
    };
    for (row, cells) in (1..).zip(rows) {
        for (column, cell) in (0..).zip(cells?) {
            write_cell(sheet, row, column, cell, &formats)?;
        }
    }
    Ok(())
}

fn write_cell(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    cell: Cell,
    formats: &Formats,
) -> Result<(), XlsxError> {
    match cell {
        Cell::Empty => {}
        Cell::Number(digits)
            if digits.len() <= EXACT_DIGITS
                && let Ok(number) = digits.parse::<f64>() =>
        {
            sheet.write_number(row, column, number)?;
        }
        Cell::Text(text) | Cell::Number(text) => {
            sheet.write_string(row, column, fit_into_cell(text))?;
        }
        Cell::Date(date) => {
            let midnight = excel_time(date.into())?;
            sheet.write_datetime_with_format(row, column, midnight, &formats.date)?;
        }
        Cell::Time(at, _) => {
            sheet.write_datetime_with_format(row, column, excel_time(at)?, &formats.time)?;
        }
    }
    Ok(())
}

fn fit_into_cell(text: String) -> String {
    if text.chars().count() <= CELL_CHARS {
        return text;
    }
    let start: String = text.chars().take(CELL_CHARS - CUT_NOTICE.len()).collect();
    start + CUT_NOTICE
}

/// Converts a time, without its fraction of a second.
fn excel_time(at: DateTime) -> Result<ExcelDateTime, XlsxError> {
    ExcelDateTime::parse_from_str(&format!("{at:.0}"))
}

#[cfg(test)]
mod tests {
    use super::fit_into_cell;

    #[test]
    fn a_text_that_is_too_long_for_a_cell_says_that_it_was_cut() {
        let longest = "é".repeat(32_767);
        assert_eq!(fit_into_cell(longest.clone()), longest);

        let cut = fit_into_cell("é".repeat(32_768));
        assert_eq!(cut.chars().count(), 32_767);
        assert!(cut.ends_with("é [cut here; the CSV file has the whole text]"));
    }
}
