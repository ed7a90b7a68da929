//! Reads the cells of an xlsx file. [`inspect`] first checks that the workbook fits in memory, and
//! the library `calamine` then reads them as a stream.

use std::{
    io::{BufReader, Read, Seek},
    iter,
};

use calamine::{Reader, Style, Xlsx};
use dueline_domain::Problem;

use super::{
    OpenSheet, cell::Layout, choose_sheet, inspect::inspect, lock_if_large, visible_names,
};
use crate::unreadable;

pub(super) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    read: impl FnOnce(OpenSheet) -> Result<T, E>,
) -> Result<T, E> {
    let inspection = inspect(&mut file).map_err(unreadable)?;
    let _lock = lock_if_large(inspection.kept_bytes);

    let mut book = Xlsx::new(BufReader::new(file))
        .map_err(|error| Problem::new("", format!("this is not an xlsx workbook: {error}")))?;
    let names = visible_names(book.sheets_metadata());
    let name = choose_sheet(&names, sheet)?;

    // The merged ranges are at the sheet's end, so finding them takes a pass of its own.
    let mut merged = Vec::new();
    if inspection.has_merged_cells {
        merged = book.merge_cells_by_sheet_name(name).map_err(unreadable)?;
    }
    let counts_from_1904 = book.has_1904_epoch();

    let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
    let formats = reader.styles().iter().map(number_format);
    let layout = Layout::new(formats, &merged, counts_from_1904);

    let mut cells = iter::from_fn(|| reader.next_cell_with_style_id().transpose()).map(|next| {
        let (cell, style) = next.map_err(unreadable)?;
        Ok(layout.cell(cell.get_position(), cell.get_value(), style))
    });
    read(OpenSheet {
        name,
        all_names: &names,
        cells: &mut cells,
        unpacked_limit: inspection.unpacked_limit,
    })
}

fn number_format(style: &Style) -> Option<(u32, &str)> {
    let format = style.number_format.as_ref()?;
    Some((format.format_id?, &format.format_code))
}
