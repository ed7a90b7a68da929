//! Finds the table in an uploaded file.

use std::fs::File;

use dueline_calendar::Zone;
use dueline_domain::{Key, Problem, office::Office};
use dueline_table::{Source, Table};

use super::{
    ImportOptions, Importable,
    columns::{ColumnMatcher, MAX_COLUMNS},
};

/// A file, with what the caller said about it and the office that it is for.
#[derive(Clone, Copy)]
pub(super) struct Upload<'a> {
    pub file: &'a File,
    pub what: Importable,
    pub options: &'a ImportOptions,
    pub office: &'a Office,
    pub entity: &'a Key,
}

impl<'a> Upload<'a> {
    /// Opens the file's table from its start, and passes it to `read`.
    pub fn read_table<T>(
        &self,
        read: impl FnOnce(&mut Table) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if self.options.column.len() > MAX_COLUMNS {
            let message = "is given more often than the limit of 200 times";
            return Err(Problem::new("column", message));
        }

        let source = Source::open(self.file, self.options.encoding.as_deref())?;
        let matcher = ColumnMatcher::new(*self);
        let is_column_name = |text: &str| matcher.is_column_name(text);
        source.read_table(self.options.sheet.as_deref(), &is_column_name, read)
    }

    /// Returns the time zone of the file's dates, and of its times without an offset.
    pub fn zone(&self) -> &'a Zone {
        &self.office.time_of_entity(self.entity).zone
    }
}
