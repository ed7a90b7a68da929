//! From a file to records. It is read twice: first to learn how it writes dates and numbers.

use std::{fs::File, ops::ControlFlow};

use dueline_calendar::Zone;
use dueline_domain::{Problem, Problems, Refusal, alert::clipped};
use dueline_table::{Row, Source, Table, plain_name};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{ImportOptions, Importable, cells::Cells, fields::Field};

const MOST_COLUMNS: usize = 200;
/// The length of a column's name.
const NAME_BYTES: usize = 1_000;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportColumn)]
pub struct Column {
    pub name: String,
    /// Empty for one that is unknown, or left out.
    pub field: Option<String>,
}

pub(super) struct Reader<'a> {
    pub columns: Vec<Column>,
    pub sheet: Option<String>,
    /// What keeps the file as a whole from being read.
    pub problems: Vec<Problem>,
    fields: Vec<Option<&'static Field>>,
    cells: Cells<'a>,
    upload: Upload<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct Upload<'a> {
    pub file: &'a File,
    pub what: Importable,
    pub options: &'a ImportOptions,
}

impl Upload<'_> {
    /// Each pair of the option `column`, with the column's name made plain.
    fn mapping(&self) -> impl Iterator<Item = (String, &str)> {
        self.options
            .column
            .iter()
            .map(|pair| pair.rsplit_once('=').unwrap_or((pair, "?")))
            .map(|(name, field)| (plain_name(name), field.trim()))
    }

    fn table<T>(&self, read: impl FnOnce(&mut Table) -> Result<T, Problem>) -> Result<T, Problem> {
        let knows = |name: &str| {
            if name.len() > NAME_BYTES {
                return false;
            }
            self.what.field_called(name).is_some()
                || self
                    .mapping()
                    .any(|(own, _)| !name.is_empty() && own == plain_name(name))
        };
        Source::open(self.file, self.options.encoding.as_deref())?.read_table(
            self.options.sheet.as_deref(),
            &knows,
            read,
        )
    }

    fn fields(&self, header: &Row) -> (Vec<Option<&'static Field>>, Vec<Problem>) {
        let (mut fields, mut problems) = (Vec::new(), Vec::new());
        let mut refuse = |name: &str, cause: &str| {
            problems.push(Problem::new(clipped(name, 70), cause).on_line(header.line))
        };
        let known = Vec::from_iter(self.what.field_names()).join(", ");
        for name in header.cells.iter().take(MOST_COLUMNS) {
            let wanted = self
                .mapping()
                .find(|(own, _)| *own == plain_name(name))
                .map_or(name.as_str(), |(_, field)| field);
            let field = self.what.field_called(wanted);
            match field {
                None if !wanted.is_empty() => refuse(
                    name,
                    &format!(
                        "unknown column; give it one of {known} with --column NAME=FIELD, or leave it out with --column NAME="
                    ),
                ),
                Some(_) if fields.contains(&field) => refuse(name, "this column comes twice"),
                _ => {}
            }
            fields.push(field);
        }
        self.what
            .required()
            .iter()
            .filter(|field| !fields.contains(&Some(field)))
            .for_each(|(name, _)| refuse(name, "this column is required"));
        let is_there =
            |wanted: &String| header.cells.iter().any(|name| plain_name(name) == *wanted);
        self.mapping()
            .filter(|(name, _)| !is_there(name))
            .for_each(|(name, _)| {
                refuse(&name, "--column names it, but the file has no such column")
            });
        (fields, problems)
    }
}

impl<'a> Reader<'a> {
    pub fn open(upload: Upload<'a>, zone: &'a Zone) -> Result<Self, Problem> {
        if upload.options.column.len() > MOST_COLUMNS {
            return Err(Problem::new(
                "column",
                "is given more often than the limit of 200 times",
            ));
        }
        upload.table(|table| {
            if table
                .header
                .cells
                .iter()
                .any(|name| name.len() > NAME_BYTES)
            {
                let message = "a column's name is longer than the limit of 1,000 bytes";
                return Err(Problem::new("", message).on_line(table.header.line));
            }
            let ((fields, mut problems), mut cells) = (
                upload.fields(&table.header),
                Cells::new(upload.options.dates, upload.options.decimal, zone),
            );
            while problems.is_empty()
                && let Some(row) = table.next_row()?
            {
                let known = row
                    .cells
                    .iter()
                    .zip(&fields)
                    .enumerate()
                    .filter_map(|(index, (cell, field))| Some((index, cell, (*field)?)));
                known
                    .filter(|_| row.check_width(&table.header).is_ok())
                    .for_each(|(index, cell, field)| {
                        cells.learn(*field, cell, row.origin(index), row.line)
                    });
            }
            problems.extend(cells.doubts());
            let column = |(name, field): (&String, &Option<&Field>)| Column {
                name: name.clone(),
                field: field.map(|(name, _)| name.to_string()),
            };
            let columns = table.header.cells.iter().zip(&fields).map(column).collect();
            Ok(Self {
                columns,
                sheet: table.sheet.clone(),
                problems,
                fields,
                cells,
                upload,
            })
        })
    }

    /// Hands over each row's line and record, until `visit` has had enough.
    pub fn for_each(
        &self,
        mut visit: impl FnMut(u64, Result<Value, Refusal>) -> ControlFlow<()>,
    ) -> Result<(), Refusal> {
        if !self.problems.is_empty() {
            return Err(self.problems.clone().into());
        }
        Ok(self.upload.table(|table| {
            while let Some(row) = table.next_row()? {
                let record = row
                    .check_width(&table.header)
                    .map_err(Refusal::from)
                    .and_then(|()| self.record(&row));
                if visit(row.line, record).is_break() {
                    break;
                }
            }
            Ok(())
        })?)
    }

    /// An empty cell says nothing.
    fn record(&self, row: &Row) -> Result<Value, Refusal> {
        let (mut record, mut problems) = (json!({}), Problems::default());
        for (index, cell) in row
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty())
        {
            match self.fields.get(index).copied().flatten() {
                Some((field, sort)) => match self.cells.read(*sort, cell, row.origin(index)) {
                    Ok(value) => {
                        *field
                            .split('.')
                            .fold(&mut record, |parent, name| &mut parent[name]) = value
                    }
                    Err(cause) => problems.add(*field, cause),
                },
                None if self
                    .columns
                    .get(index)
                    .is_some_and(|column| !column.name.is_empty()) => {}
                None if index >= MOST_COLUMNS => {
                    problems.add("", "the row has values beyond the limit of 200 columns");
                    break;
                }
                None => problems.add("", format!("column {} has a value and no name", index + 1)),
            }
        }
        problems.finish().map(|()| record)
    }
}
