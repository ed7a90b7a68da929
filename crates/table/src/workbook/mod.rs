//! Reads one sheet of a workbook as a table, cell by cell.
//!
//! Each of [`xlsx`], [`xls`] and [`ods`] yields the cells of its format, and [`rows`] gathers them
//! into rows.

mod cell;
mod inspect;
mod ods;
mod rows;
mod xls;
mod xlsx;

use std::{
    io::{Read, Seek},
    iter,
    sync::{Mutex, MutexGuard, PoisonError},
};

use calamine::{Sheet, SheetVisible};
use cell::SheetCell;
pub(crate) use cell::Shown;
use dueline_domain::Problem;
use rows::RowBuilder;

use crate::{
    Table,
    limits::UnpackedLimit,
    source::{OLD_EXCEL_SIGNATURE, read_signature},
    unreadable,
};

/// A workbook counts as large if what stays in memory while it is read takes more than this.
const LARGE_BYTES: u64 = 32 << 20;

/// This is held while a large workbook is open, so that only one is open at a time.
static LARGE_WORKBOOK: Mutex<()> = Mutex::new(());

/// The sheet that is being read.
struct OpenSheet<'a> {
    name: &'a str,
    /// The names of all the workbook's sheets that aren't hidden.
    all_names: &'a [String],
    cells: &'a mut dyn Iterator<Item = Result<SheetCell, Problem>>,
    unpacked_limit: UnpackedLimit,
}

/// Opens a sheet as a table and hands it to `read`. See [`Source::read_table`](crate::Source).
pub(crate) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    is_column_name: &dyn Fn(&str) -> bool,
    read: impl FnOnce(&mut Table) -> Result<T, E>,
) -> Result<T, E> {
    let read_sheet = |sheet: OpenSheet| {
        let mut cells = sheet.cells.fuse();
        let mut builder = RowBuilder::new(sheet.unpacked_limit);
        let rows = iter::from_fn(move || builder.next_row(&mut cells).transpose());

        let mut table = Table::new(rows, is_column_name)?;
        if sheet.all_names.len() > 1 {
            table.sheet = Some(sheet.name.to_owned());
            table.sheets = sheet.all_names.to_vec();
        }
        read(&mut table)
    };

    if read_signature(&mut file).map_err(unreadable)? == OLD_EXCEL_SIGNATURE {
        xls::read(file, sheet, read_sheet)
    } else if ods::is_ods(&mut file).map_err(unreadable)? {
        ods::read(file, sheet, read_sheet)
    } else {
        xlsx::read(file, sheet, read_sheet)
    }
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
