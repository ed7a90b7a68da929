//! Reads the cells of an xls file, as Excel 97 to 2003 wrote it.
//!
//! The library `calamine` reads the values, and holds all sheets in memory. It neither limits their
//! texts nor tells their number formats, so [`outline`] first looks those up.

mod outline;
mod shared_texts;

use std::io::{BufReader, Read, Seek, SeekFrom};

use calamine::{Data, DataRef, Reader, Xls, XlsOptions};
use dueline_domain::Problem;
use outline::Outline;

use super::{OpenSheet, cell::Layout, choose_sheet, lock_if_large, visible_names};
use crate::{limits::UnpackedLimit, unreadable};

const FILE_BYTES: u64 = 32 << 20;
/// The limit on the cells of all sheets, with the empty ones between them.
const CELLS: usize = 2_000_000;

pub(super) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    read: impl FnOnce(OpenSheet) -> Result<T, E>,
) -> Result<T, E> {
    let size = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
    if size > FILE_BYTES {
        let message = "an xls file may not be larger than the limit of 32 MiB; save it as xlsx";
        return Err(Problem::new("", message).into());
    }

    // Even a small file can have cells that are far apart, so each counts as large.
    let _lock = lock_if_large(u64::MAX);
    let outline = Outline::read(&workbook_stream(&mut file)?)?;

    let mut options = XlsOptions::default();
    options.max_cells = CELLS;
    file.rewind().map_err(unreadable)?;
    let mut book = Xls::new_with_options(BufReader::new(file), options).map_err(unreadable)?;

    let names = visible_names(book.sheets_metadata());
    let name = choose_sheet(&names, sheet)?;
    let position = book
        .sheets_metadata()
        .iter()
        .position(|sheet| sheet.name == name);

    let merged = book.merge_cells_by_sheet_name(name).map_err(unreadable)?;
    let layout = Layout::new(outline.formats(), &merged, book.has_1904_epoch());
    let range = book.worksheet_range(name).map_err(unreadable)?;
    let (first_row, first_column) = range.start().unwrap_or_default();

    let mut cells = range.used_cells().map(|(row, column, value)| {
        let at = (first_row + row as u32, first_column + column as u32);
        let style = position.and_then(|sheet| outline.style_at(sheet, at));
        Ok(layout.cell(at, &borrowed(value), style.unwrap_or(usize::MAX)))
    });
    read(OpenSheet {
        name,
        all_names: &names,
        cells: &mut cells,
        unpacked_limit: UnpackedLimit::for_file_of(size),
    })
}

/// Returns the part of the file that holds the workbook. An xlsx file with a password is stored in
/// the same kind of file, and has no such part.
fn workbook_stream(file: impl Read + Seek) -> Result<Vec<u8>, Problem> {
    let not_a_workbook = |_| {
        let message = "this Excel file is locked, damaged or from before 1997; save it as xlsx, \
                       without a password";
        Problem::new("", message)
    };
    let mut container = cfb::CompoundFile::open(file).map_err(not_a_workbook)?;
    let stream = container.open_stream("Workbook").map_err(not_a_workbook)?;

    let mut bytes = Vec::new();
    stream
        .take(FILE_BYTES)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    Ok(bytes)
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::String(text) => DataRef::SharedString(text),
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::Bool(flag) => DataRef::Bool(*flag),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
