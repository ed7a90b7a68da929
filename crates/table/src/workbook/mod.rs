//! Reads one sheet of an xlsx file as a table, cell by cell.
//!
//! [`inspect`] first checks that the workbook fits in memory. The library `calamine` then reads the
//! cells, and [`rows`] gathers them into rows.

mod inspect;
mod rows;

use std::{
    io::{BufReader, Read, Seek},
    iter,
    sync::{Mutex, MutexGuard, PoisonError},
};

use calamine::{Reader, Sheet, SheetVisible, Xlsx};
use dueline_domain::Problem;
use rows::RowBuilder;

use crate::{Table, unreadable};

/// A workbook counts as large if its shared texts and styles take more memory than this.
const LARGE_BYTES: u64 = 32 << 20;

/// This is held while a large workbook is open, so that only one is open at a time.
static LARGE_WORKBOOK: Mutex<()> = Mutex::new(());

/// Opens a sheet as a table and hands it to `read`. See [`Source::read_table`](crate::Source).
pub(crate) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    is_column_name: &dyn Fn(&str) -> bool,
    read: impl FnOnce(&mut Table) -> Result<T, E>,
) -> Result<T, E> {
    let inspection = inspect::inspect(&mut file).map_err(unreadable)?;
    let _lock = lock_if_large(inspection.kept_bytes);

    let mut book = Xlsx::new(BufReader::new(file))
        .map_err(|error| Problem::new("", format!("this is not an xlsx workbook: {error}")))?;
    let names = visible_names(book.sheets_metadata());
    let name = choose_sheet(&names, sheet)?;

    let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut cells = iter::from_fn(|| reader.next_cell().transpose()).fuse();
    let mut builder = RowBuilder::new(inspection.unpacked_limit);
    let rows = iter::from_fn(move || builder.next_row(&mut cells).transpose());

    let mut table = Table::new(rows, is_column_name)?;
    if names.len() > 1 {
        table.sheet = Some(name.to_owned());
    }
    read(&mut table)
}

/// Waits until no other large workbook is open, if this one is large too.
fn lock_if_large(kept_bytes: u64) -> Option<MutexGuard<'static, ()>> {
    if kept_bytes <= LARGE_BYTES {
        return None;
    }
    let lock = LARGE_WORKBOOK.lock();
    Some(lock.unwrap_or_else(PoisonError::into_inner))
}

fn visible_names(sheets: &[Sheet]) -> Vec<String> {
    sheets
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect()
}

/// Returns the sheet with the wanted name, in either case, or the first if none is wanted.
fn choose_sheet<'a>(names: &'a [String], wanted: Option<&str>) -> Result<&'a str, Problem> {
    let found = match wanted.map(str::to_lowercase) {
        Some(wanted) => names.iter().find(|name| name.to_lowercase() == wanted),
        None => names.first(),
    };
    let Some(name) = found else {
        let message = format!("there is no such sheet; there are {}", names.join(", "));
        return Err(Problem::new("sheet", message));
    };
    Ok(name)
}
