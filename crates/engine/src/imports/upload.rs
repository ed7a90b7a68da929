//! Finds the table in an uploaded file, and matches its columns to fields.

use std::fs::File;

use dueline_domain::{Problem, alert::clipped};
use dueline_table::{Row, Source, Table, plain_name};

use super::{ImportOptions, Importable, fields::Field};

pub(super) const MAX_COLUMNS: usize = 200;

/// The limit on the length of a column's name.
const MAX_NAME_BYTES: usize = 1_000;

/// A file, with what the caller said about it.
#[derive(Clone, Copy)]
pub(super) struct Upload<'a> {
    pub file: &'a File,
    pub what: Importable,
    pub options: &'a ImportOptions,
    /// The fields of the office's actions, which a file of items may have too.
    pub own_fields: &'a [Field],
}

/// How a file's columns match the fields.
pub(super) struct MatchedColumns {
    /// The field of each column, or `None` for a column that is unknown or left out.
    pub fields: Vec<Option<Field>>,
    pub problems: Vec<Problem>,
}

/// One `NAME=FIELD` of the option `column`.
struct Mapping<'a> {
    /// The [`plain_name`] of the column.
    column: String,
    /// The name of the field. It is empty if the column is to be left out.
    field: &'a str,
}

impl Upload<'_> {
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
        let is_column_name = |text: &str| self.is_column_name(text);
        source.read_table(self.options.sheet.as_deref(), &is_column_name, read)
    }

    fn field_called(&self, name: &str) -> Option<Field> {
        let own_field = || self.own_fields.iter().find(|field| field.is_called(name));
        self.what
            .field_called(name)
            .or_else(|| own_field().cloned())
    }

    /// Returns whether a text is the name of a known column, which helps to find the header.
    fn is_column_name(&self, text: &str) -> bool {
        if text.len() > MAX_NAME_BYTES {
            return false;
        }
        self.field_called(text).is_some() || (!text.is_empty() && self.mapped_field(text).is_some())
    }

    /// Finds the field of each column. Fails only for a header that is too large to be shown.
    pub fn match_columns(&self, header: &Row) -> Result<MatchedColumns, Problem> {
        if header.cells.iter().any(|name| name.len() > MAX_NAME_BYTES) {
            let message = "a column's name is longer than the limit of 1,000 bytes";
            return Err(Problem::new("", message).on_line(header.line));
        }

        let mut fields = Vec::new();
        let mut problems = Vec::new();
        let mut refuse = |column: &str, cause: &str| {
            problems.push(Problem::new(clipped(column, 70), cause).on_line(header.line));
        };

        for name in header.cells.iter().take(MAX_COLUMNS) {
            let field_name = self.mapped_field(name).unwrap_or(name);
            let field = self.field_called(field_name);
            if field.is_none() && !field_name.is_empty() {
                refuse(name, &self.unknown_column_message());
            } else if field.is_some() && fields.contains(&field) {
                refuse(name, "this column comes twice");
            }
            fields.push(field);
        }

        for field in self.what.fields() {
            if field.is_required && !fields.iter().flatten().any(|found| found == field) {
                refuse(&field.name, "this column is required");
            }
        }

        for Mapping { column, .. } in self.mappings() {
            if !header.cells.iter().any(|name| plain_name(name) == column) {
                refuse(
                    &column,
                    "--column names it, but the file has no such column",
                );
            }
        }
        Ok(MatchedColumns { fields, problems })
    }

    fn unknown_column_message(&self) -> String {
        let fields = self.what.fields().iter().chain(self.own_fields);
        let known: Vec<&str> = fields.map(|field| &*field.name).collect();
        let known = known.join(", ");
        format!(
            "unknown column; give it one of {known} with --column NAME=FIELD, \
             or leave it out with --column NAME="
        )
    }

    /// Returns the name of the field to which the caller has mapped a column, if they have.
    fn mapped_field(&self, column: &str) -> Option<&str> {
        let column = plain_name(column);
        let mapping = self.mappings().find(|mapping| mapping.column == column)?;
        Some(mapping.field)
    }

    fn mappings(&self) -> impl Iterator<Item = Mapping<'_>> {
        self.options.column.iter().map(|pair| {
            // No field is called `?`, so a pair without `=` gets its column refused as unknown.
            let (column, field) = pair.rsplit_once('=').unwrap_or((pair, "?"));
            Mapping {
                column: plain_name(column),
                field: field.trim(),
            }
        })
    }
}
