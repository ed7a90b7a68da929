//! Decides what becomes of each column of a file.
//!
//! The caller's own mapping comes first, and then the fields' names. In a file of items, the fields
//! that are left are looked for under their common names, and any other column is kept with the item.

use dueline_domain::{Problem, alert::clipped};
use dueline_table::{Row, plain_name};

use super::{
    Importable,
    fields::{Field, own_fields},
    headers,
    upload::Upload,
};

pub(super) const MAX_COLUMNS: usize = 200;

/// The limit on the length of a column's name.
const MAX_NAME_BYTES: usize = 1_000;

/// What stands in place of a field in the option `column`, to keep a column with the item.
pub const KEEP: &str = "keep";

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Usage {
    /// The caller or the column's name says that it fills this field.
    Field(Field),
    /// Its name is a common one for this field. If none of its values fits that, it is kept instead.
    Guess(Field),
    /// It is kept in the item's data.
    Kept,
    LeftOut,
    Unknown,
}

impl Usage {
    pub fn field(&self) -> Option<&Field> {
        match self {
            Self::Field(field) | Self::Guess(field) => Some(field),
            Self::Kept | Self::LeftOut | Self::Unknown => None,
        }
    }
}

/// How a file's columns match the fields.
pub(super) struct MatchedColumns {
    pub usages: Vec<Usage>,
    pub problems: Vec<Problem>,
    header_line: u64,
}

impl MatchedColumns {
    fn has(&self, field: &str) -> bool {
        position_of(&self.usages, field).is_some()
    }

    fn refuse(&mut self, column: &str, cause: &str) {
        let problem = Problem::new(clipped(column, 70), cause);
        self.problems.push(problem.on_line(self.header_line));
    }
}

/// Returns the column that fills a field.
pub(super) fn position_of(usages: &[Usage], field: &str) -> Option<usize> {
    let fills = |usage: &Usage| usage.field().is_some_and(|found| found.name == field);
    usages.iter().position(fills)
}

/// One `NAME=FIELD` of the option `column`.
struct Mapping<'a> {
    /// The [`plain_name`] of the column.
    column: String,
    /// The name of the field. It is empty if the column is to be left out.
    field: &'a str,
}

pub(super) struct ColumnMatcher<'a> {
    what: Importable,
    mappings: Vec<Mapping<'a>>,
    /// The fields of the office's actions, which a file of items may have too.
    own_fields: Vec<Field>,
}

impl<'a> ColumnMatcher<'a> {
    pub fn new(upload: Upload<'a>) -> Self {
        let mut mappings = Vec::new();
        for pair in &upload.options.column {
            // No field is called `?`, so a pair without `=` gets its column refused as unknown.
            let (column, field) = pair.rsplit_once('=').unwrap_or((pair, "?"));
            mappings.push(Mapping {
                column: plain_name(column),
                field: field.trim(),
            });
        }

        let is_of_items = upload.what == Importable::Items;
        Self {
            what: upload.what,
            mappings,
            own_fields: if is_of_items {
                own_fields(upload.office)
            } else {
                Vec::new()
            },
        }
    }

    /// Returns whether a text is the name of a known column, which helps to find the header.
    pub fn is_column_name(&self, text: &str) -> bool {
        if text.is_empty() || text.len() > MAX_NAME_BYTES {
            return false;
        }
        self.field_called(text).is_some()
            || self.mapped_field(text, 0).is_some()
            || (self.what == Importable::Items && headers::is_common_name(text))
    }

    /// Finds the usage of each column. Fails only for a header that is too large to be shown.
    pub fn match_columns(&self, header: &Row) -> Result<MatchedColumns, Problem> {
        if header.cells.iter().any(|name| name.len() > MAX_NAME_BYTES) {
            let message = "a column's name is longer than the limit of 1,000 bytes";
            return Err(Problem::new("", message).on_line(header.line));
        }

        let mut matched = self.match_by_name(header);
        if self.what == Importable::Items {
            self.guess_by_common_names(header, &mut matched);
        }
        self.settle_unknown_columns(header, &mut matched);

        for field in self.what.fields() {
            if field.is_required && !matched.has(&field.name) {
                matched.refuse(
                    &field.name,
                    "this column is required; name it with --column NAME=FIELD",
                );
            }
        }
        for Mapping { column, .. } in &self.mappings {
            if !header.cells.iter().any(|name| plain_name(name) == *column) {
                matched.refuse(column, "--column names it, but the file has no such column");
            }
        }
        Ok(matched)
    }

    fn match_by_name(&self, header: &Row) -> MatchedColumns {
        let mut matched = MatchedColumns {
            usages: Vec::new(),
            problems: Vec::new(),
            header_line: header.line,
        };
        let is_export = self.what == Importable::Items && headers::is_of_export(header);

        for index in 0..header.cells.len().min(MAX_COLUMNS) {
            let name = &header.cells[index];
            let usage = match self.mapping_of(header, index) {
                Some(field) => self.mapped_usage(field),
                None if is_export && headers::is_derived_in_export(name) => Usage::LeftOut,
                None => self.field_called(name).map_or(Usage::Unknown, Usage::Field),
            };
            if usage.field().is_some_and(|field| matched.has(&field.name)) {
                matched.refuse(name, "this column comes twice");
            }
            matched.usages.push(usage);
        }
        matched
    }

    fn mapped_usage(&self, field: &str) -> Usage {
        match self.field_called(field) {
            Some(field) => Usage::Field(field),
            None if field.is_empty() => Usage::LeftOut,
            None if field == KEEP && self.what == Importable::Items => Usage::Kept,
            None => Usage::Unknown,
        }
    }

    fn guess_by_common_names(&self, header: &Row, matched: &mut MatchedColumns) {
        let mut open_columns = Vec::new();
        for (index, usage) in matched.usages.iter().enumerate() {
            if *usage == Usage::Unknown && self.mapping_of(header, index).is_none() {
                let (name, _unit) = headers::split_off_unit(&header.cells[index]);
                open_columns.push((name, index));
            }
        }
        let column_called = |wanted: &&str| open_columns.iter().find(|(name, _)| name == wanted);

        for (field, names) in headers::COMMON_NAMES {
            if !matched.has(field)
                && let Some((_, index)) = names.iter().find_map(column_called)
                && let Some(field) = self.field_called(field)
            {
                matched.usages[*index] = Usage::Guess(field);
            }
        }

        // Many trackers say what the work is only under "Description".
        if !matched.has("title")
            && let Some(index) = position_of(&matched.usages, "description")
            && self.mapping_of(header, index).is_none()
            && let Some(title) = self.field_called("title")
        {
            matched.usages[index] = Usage::Guess(title);
        }
    }

    /// Keeps the unknown columns of a file of items, unless they look like a mistake. Refuses any
    /// other that has a name.
    fn settle_unknown_columns(&self, header: &Row, matched: &mut MatchedColumns) {
        for index in 0..matched.usages.len() {
            let name = &header.cells[index];
            if matched.usages[index] != Usage::Unknown {
                continue;
            }

            if self.what != Importable::Items || self.mapping_of(header, index).is_some() {
                if !name.is_empty() {
                    matched.refuse(name, &self.unknown_column_message());
                }
            } else if let Some(field) = headers::misspelt_field(name).filter(|it| !matched.has(it))
            {
                let message = format!(
                    "this looks like a misspelt {field}; say --column NAME={field} if it is, \
                     or --column NAME={KEEP}"
                );
                matched.refuse(name, &message);
            } else {
                matched.usages[index] = Usage::Kept;
            }
        }
    }

    fn unknown_column_message(&self) -> String {
        let fields = self.what.fields().iter().chain(&self.own_fields);
        let known: Vec<&str> = fields.map(|field| &*field.name).collect();
        let known = known.join(", ");
        format!(
            "unknown column; give it one of {known} with --column NAME=FIELD, \
             or leave it out with --column NAME="
        )
    }

    fn field_called(&self, name: &str) -> Option<Field> {
        let own_field = || self.own_fields.iter().find(|field| field.is_called(name));
        self.what
            .field_called(name)
            .or_else(|| own_field().cloned())
    }

    /// Returns the name of the field to which the caller has mapped a column, if they have.
    fn mapping_of(&self, header: &Row, index: usize) -> Option<&str> {
        let name = &header.cells[index];
        if name.is_empty() {
            return None;
        }
        let is_namesake =
            |earlier: &&String| !earlier.is_empty() && plain_name(earlier) == plain_name(name);
        let namesakes = header.cells[..index].iter().filter(is_namesake).count();
        self.mapped_field(name, namesakes)
            .or_else(|| self.mapped_field(name, 0))
    }

    /// Columns may share a name, and then each has the mapping of its place among them.
    fn mapped_field(&self, column: &str, place: usize) -> Option<&str> {
        let column = plain_name(column);
        let mut mappings = self
            .mappings
            .iter()
            .filter(|mapping| mapping.column == column);
        Some(mappings.nth(place)?.field)
    }
}
