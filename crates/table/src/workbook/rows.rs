//! Turns a sheet's stream of cells into rows of text, within limits.
//!
//! A few bytes of a sheet can stand for a long shared text, or for thousands of empty cells. So the
//! limits count the cells as they would be written in a CSV file.

use std::collections::BTreeMap;

use dueline_domain::Problem;

use super::cell::SheetCell;
use crate::{
    Origin, Row,
    limits::{COLUMNS, ROW_BYTES, UnpackedLimit, too_many_columns},
};

/// The cells of any workbook may hold this much text together, however well it packs.
const TEXT_BYTES: u64 = 256 << 20;
/// What a cell counts as beside its text: two quotes and a separator.
const EMPTY_CELL_BYTES: usize = 3;

/// Gathers cells into rows.
pub(super) struct RowBuilder {
    /// The row that is being filled.
    row: Option<Row>,
    row_bytes: u64,
    /// How much the rest of the sheet may hold.
    bytes_left: u64,
    /// The cells that are merged with rows below them, by their columns.
    merged: BTreeMap<u32, SheetCell>,
}

impl RowBuilder {
    pub fn new(unpacked_limit: UnpackedLimit) -> Self {
        Self {
            row: None,
            row_bytes: 0,
            bytes_left: unpacked_limit.bytes.max(TEXT_BYTES),
            merged: BTreeMap::new(),
        }
    }

    /// Reads cells until a row is complete. Returns `None` at the end of the sheet.
    pub fn next_row(
        &mut self,
        cells: &mut impl Iterator<Item = Result<SheetCell, Problem>>,
    ) -> Result<Option<Row>, Problem> {
        for cell in cells {
            if let Some(complete) = self.add(cell?)? {
                return Ok(Some(complete));
            }
        }
        Ok(self.row.take())
    }

    /// Adds a cell. Returns the previous row if this cell starts a new one.
    fn add(&mut self, cell: SheetCell) -> Result<Option<Row>, Problem> {
        let line = u64::from(cell.row) + 1;
        if cell.text.is_empty() {
            self.spend(cell.bytes, line)?;
            return Ok(None);
        }

        let previous = self.row.take_if(|row| row.line != line);
        if self.row.is_none() {
            self.start_row(cell.row)?;
        }

        // A merged range may hide the values that its other cells had before.
        if self.merged.contains_key(&cell.column) {
            return Ok(previous);
        }
        if cell.last_row > cell.row {
            self.merged.insert(cell.column, cell.clone());
        }
        self.put(cell, line)?;
        Ok(previous)
    }

    /// Starts a row with the cells that are merged into it from above.
    fn start_row(&mut self, index: u32) -> Result<(), Problem> {
        self.row_bytes = 0;
        self.merged.retain(|_, cell| cell.last_row >= index);

        let from_above: Vec<_> = self.merged.values().cloned().collect();
        for cell in from_above {
            self.put(cell, u64::from(index) + 1)?;
        }
        Ok(())
    }

    fn put(&mut self, cell: SheetCell, line: u64) -> Result<(), Problem> {
        let column = cell.column as usize;
        self.spend(cell.bytes, line)?;
        self.row_bytes += cell.bytes as u64;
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
        row.cells[column] = cell.text;
        row.origins[column] = cell.origin;
        if let Some(shown) = cell.shown
            && row.shown.len() < COLUMNS
        {
            row.shown.push((column, shown));
        }
        self.spend(new_cells * EMPTY_CELL_BYTES, line)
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
