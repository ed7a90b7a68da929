//! Turns the rows of a file into JSON records.
//!
//! The file is read twice. [`Reader::open`] learns how it writes dates and numbers, and
//! [`Reader::for_each_row`] then makes the records.

use std::ops::ControlFlow;

use dueline_calendar::Zone;
use dueline_domain::{Problem, Problems, Refusal};
use dueline_table::{Row, Table};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    cells::CellReader,
    fields::Field,
    upload::{MAX_COLUMNS, MatchedColumns, Upload},
};

/// A column of an imported file.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportColumn)]
pub struct Column {
    pub name: String,
    /// The field that the column fills. It is null if the column is unknown or left out.
    pub field: Option<String>,
}

/// A file whose columns and conventions are known.
pub(super) struct Reader<'a> {
    pub columns: Vec<Column>,
    pub sheet: Option<String>,
    /// The problems of the file as a whole. If there are any, none of its rows is read.
    pub problems: Vec<Problem>,
    /// The field of each column.
    fields: Vec<Option<Field>>,
    cells: CellReader<'a>,
    upload: Upload<'a>,
}

impl<'a> Reader<'a> {
    /// Reads a file for the first time. `zone` is that of its dates and times.
    pub fn open(upload: Upload<'a>, zone: &'a Zone) -> Result<Self, Problem> {
        upload.read_table(|table| {
            let MatchedColumns {
                fields,
                mut problems,
            } = upload.match_columns(&table.header)?;

            let mut cells = CellReader::new(upload.options, zone);
            if problems.is_empty() {
                learn_conventions(table, &fields, &mut cells)?;
                problems.extend(cells.ambiguities());
            }

            Ok(Self {
                columns: columns(&table.header, &fields),
                sheet: table.sheet.clone(),
                problems,
                fields,
                cells,
                upload,
            })
        })
    }

    /// Calls `visit` with the line and the record of each row, until it returns `Break`.
    pub fn for_each_row(
        &self,
        mut visit: impl FnMut(u64, Result<Value, Refusal>) -> ControlFlow<()>,
    ) -> Result<(), Problem> {
        if !self.problems.is_empty() {
            return Ok(());
        }
        self.upload.read_table(|table| {
            while let Some(row) = table.next_row()? {
                let record = self.record(&row, &table.header);
                if visit(row.line, record).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Makes the record of a row. The field of an empty cell is left out.
    fn record(&self, row: &Row, header: &Row) -> Result<Value, Refusal> {
        row.check_width(header)?;

        let mut record = json!({});
        let mut problems = Problems::default();
        for (index, cell) in row.cells.iter().enumerate() {
            if cell.is_empty() || self.is_left_out(index) {
                continue;
            }
            if index >= MAX_COLUMNS {
                problems.add("", "the row has values beyond the limit of 200 columns");
                break;
            }
            let Some(Some(field)) = self.fields.get(index) else {
                problems.add("", format!("column {} has a value and no name", index + 1));
                continue;
            };

            match self.cells.read(field.cell_type, cell, row.origin(index)) {
                Ok(value) => set_at_path(&mut record, &field.name, value),
                Err(cause) => problems.add(field.name.clone(), cause),
            }
        }
        problems.finish()?;
        Ok(record)
    }

    /// Returns whether the caller has asked to ignore the column at this index.
    fn is_left_out(&self, index: usize) -> bool {
        self.columns
            .get(index)
            .is_some_and(|column| column.field.is_none() && !column.name.is_empty())
    }
}

/// Shows `cells` every cell of the table that has a field.
fn learn_conventions(
    table: &mut Table,
    fields: &[Option<Field>],
    cells: &mut CellReader,
) -> Result<(), Problem> {
    while let Some(row) = table.next_row()? {
        // The cells of such a row may be in the wrong columns. It is refused on the second reading.
        if row.check_width(&table.header).is_err() {
            continue;
        }
        for (index, (cell, field)) in row.cells.iter().zip(fields).enumerate() {
            if let Some(field) = field {
                cells.learn(field, cell, row.origin(index), row.line);
            }
        }
    }
    Ok(())
}

fn columns(header: &Row, fields: &[Option<Field>]) -> Vec<Column> {
    let names = header.cells.iter();
    names
        .zip(fields)
        .map(|(name, field)| Column {
            name: name.clone(),
            field: field.as_ref().map(|field| field.name.to_string()),
        })
        .collect()
}

/// Sets the value at a path like `subject.id`, and creates the object on the way.
fn set_at_path(record: &mut Value, path: &str, value: Value) {
    // No path has more than two levels, but the key of an action's field may have a dot in it.
    match path.split_once('.') {
        Some((object, name)) => record[object][name] = value,
        None => record[path] = value,
    }
}
