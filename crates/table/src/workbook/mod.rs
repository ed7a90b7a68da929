//! One sheet of an xlsx file, read cell by cell.

mod inspect;

use std::{
    io::{BufReader, Read, Seek},
    sync::{Mutex, PoisonError},
};

use calamine::{Cell, DataRef, Reader, SheetVisible, Xlsx};
use dueline_domain::Problem;

use crate::{
    Origin, Row, Table,
    limits::{COLUMNS, ROW_BYTES, too_many_columns},
    unreadable,
};

/// The cells of any workbook may hold this much text together, however well it packs.
const TEXT_BYTES: u64 = 256 << 20;
/// What a cell counts as beside its text: two quotes and a separator.
const EMPTY_CELL_BYTES: usize = 3;
/// A workbook counts as large if its shared texts and styles take more memory than this.
const LARGE_BYTES: u64 = 32 << 20;

/// Held while a large workbook is open, so that only one is at a time.
static LARGE_WORKBOOK: Mutex<()> = Mutex::new(());

pub(crate) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    knows: &dyn Fn(&str) -> bool,
    read: impl FnOnce(&mut Table) -> Result<T, E>,
) -> Result<T, E> {
    let inspection = inspect::inspect(&mut file).map_err(unreadable)?;
    let is_large = inspection.kept_bytes > LARGE_BYTES;
    let _lock = is_large.then(|| {
        LARGE_WORKBOOK
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    });

    let mut book = Xlsx::new(BufReader::new(file))
        .map_err(|error| Problem::new("", format!("this is not an xlsx workbook: {error}")))?;
    let names: Vec<_> = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let name = names
        .iter()
        .find(|name| sheet.is_none_or(|wanted| wanted.to_lowercase() == name.to_lowercase()));
    let name = name.ok_or_else(|| {
        Problem::new(
            "sheet",
            format!("there is no such sheet; there are {}", names.join(", ")),
        )
    })?;
    let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut cells = std::iter::from_fn(|| reader.next_cell().transpose()).fuse();
    let mut rows = RowBuilder {
        row: None,
        row_bytes: 0,
        bytes_left: inspection.unpacked_limit.bytes.max(TEXT_BYTES),
    };
    let next_row = move || {
        while let Some(cell) = cells.next().transpose().map_err(unreadable)? {
            if let Some(whole) = rows.add(&cell)? {
                return Ok(Some(whole));
            }
        }
        Ok(rows.row.take())
    };
    let mut table = Table::new(
        std::iter::repeat_with(next_row).map_while(Result::transpose),
        knows,
    )?;
    table.sheet = (names.len() > 1).then(|| name.clone());
    read(&mut table)
}

/// Gathers cells into rows. A few bytes of a sheet can stand for a long shared text or for thousands of empty cells, so
/// the limits count both as they would be written in a CSV file.
struct RowBuilder {
    row: Option<Row>,
    row_bytes: u64,
    /// What the rest of the sheet may hold.
    bytes_left: u64,
}

impl RowBuilder {
    /// Returns the previous row if this cell starts a new one.
    fn add(&mut self, cell: &Cell<DataRef>) -> Result<Option<Row>, Problem> {
        let (row_index, column) = cell.get_position();
        let line = u64::from(row_index) + 1;
        let column = column as usize;
        let (text, origin) = written(cell.get_value());
        let bytes = match cell.get_value() {
            DataRef::SharedString(untrimmed) => untrimmed.len(),
            _ => text.len(),
        };
        self.spend(bytes, line)?;
        if text.is_empty() {
            return Ok(None);
        }

        let whole = self.row.take_if(|row| row.line != line);
        if whole.is_some() {
            self.row_bytes = 0;
        }
        self.row_bytes += text.len() as u64;
        if self.row_bytes > ROW_BYTES {
            return Err(
                Problem::new("", "the row is longer than the limit of 4 MiB").on_line(line),
            );
        }
        if column >= COLUMNS {
            return Err(too_many_columns(line));
        }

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
        Ok(whole)
    }

    fn spend(&mut self, bytes: usize, line: u64) -> Result<(), Problem> {
        let message = "written out, the cells take more than the limit of 256 MiB, or for a larger file of 200 times \
                       its size, up to 2 GiB; split it";
        let left = self.bytes_left.checked_sub(bytes as u64);
        self.bytes_left = left.ok_or_else(|| Problem::new("", message).on_line(line))?;
        Ok(())
    }
}

fn written(value: &DataRef) -> (String, Origin) {
    let typed = |text: &str| (text.trim().replace("\r\n", "\n"), Origin::Typed);
    let text = match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) => return typed(text),
        DataRef::SharedString(text) => return typed(text),
        DataRef::Error(error) => return (error.to_string(), Origin::Error),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.fract() == 0.0 => number.to_string(),
        // A spreadsheet shows 15 digits, and so hides that 0.1 + 0.2 is a little more than 0.3.
        DataRef::Float(number) => format!("{number:.14e}")
            .parse()
            .unwrap_or(*number)
            .to_string(),
        DataRef::DateTime(span) if span.is_duration() || span.as_f64() < 1.0 => {
            format!("{:.0}s", span.as_f64() * 86_400.0)
        }
        DataRef::DateTime(at) => {
            let (year, month, day, hour, minute, second, milli) = at.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
                .trim_end_matches(".000")
                .to_owned()
        }
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
    };
    (text, Origin::Value)
}
