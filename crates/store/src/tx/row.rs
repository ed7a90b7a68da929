//! Reads the rows of a query's result into Rust values.

use serde::de::DeserializeOwned;

use crate::{
    Result,
    column::{FromCell, Json},
    driver::Cells,
};

/// A row of a result. Each call reads the next column, so the calls must be in the order of the
/// query's `SELECT` list.
pub(crate) struct Row<'a> {
    cells: &'a dyn Cells,
    next_column: usize,
}

impl<'a> Row<'a> {
    pub(super) fn new(cells: &'a dyn Cells) -> Self {
        Self {
            cells,
            next_column: 0,
        }
    }

    /// Reads the next column. Ask for an `Option` if it can be NULL.
    pub fn get<T: FromCell>(&mut self) -> Result<T> {
        let cell = self.cells.cell(self.next_column)?;
        self.next_column += 1;
        T::from_cell(cell)
    }

    /// Reads the next column, which holds JSON text.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let Json(value) = self.get()?;
        Ok(value)
    }

    /// Reads the next column, which holds JSON text or NULL.
    pub fn optional_json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let json: Option<Json<T>> = self.get()?;
        Ok(json.map(|Json(value)| value))
    }
}
