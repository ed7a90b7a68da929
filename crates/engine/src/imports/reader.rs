//! Turns the rows of a file into JSON records.
//!
//! The file is read twice. [`Reader::open`] matches its columns and learns from its cells, and
//! [`Reader::for_each_row`] then makes the records.

use std::ops::ControlFlow;

use dueline_domain::{Problem, Problems, Refusal};
use dueline_table::{Row, split_off_currency};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    cells::{Cell, CellReader},
    columns::{self, ColumnMatcher, MAX_COLUMNS, Usage},
    currency,
    fields::CellType,
    first_reading::{Findings, FirstReading, name_in_data},
    headers,
    names::Names,
    other_rows::RowFilter,
    upload::Upload,
};

/// The member of a record that holds the columns which are kept with the item.
pub(super) const KEPT: &str = "kept";

/// A column of an imported file.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportColumn)]
pub struct Column {
    pub name: String,
    /// The field that the column fills. It is null if the column is unknown, kept or left out.
    pub field: Option<String>,
    /// Whether its values are kept in the items' `data`.
    #[serde(default)]
    pub kept: bool,
    #[serde(default)]
    pub left_out: bool,
}

/// A file whose columns and conventions are known.
pub(super) struct Reader<'a> {
    pub sheet: Option<String>,
    pub sheets: Vec<String>,
    /// The problems of the file as a whole. If there are any, none of its rows is read.
    pub problems: Vec<Problem>,
    pub findings: Findings,
    leaves_out_bad_cells: bool,
    header: Row,
    usages: Vec<Usage>,
    cells: CellReader<'a>,
    filter: RowFilter<'a>,
    upload: Upload<'a>,
}

impl<'a> Reader<'a> {
    /// Reads a file for the first time. Its records will have the keys of what its cells name.
    pub fn open(upload: Upload<'a>) -> Result<Self, Problem> {
        let names = Names::of(upload.office).with_values(upload.options)?;
        Self::open_with(upload, Some(names))
    }

    /// Does what [`Self::open`] does, for records that have those names as they are written. A bad
    /// cell is then left out of its record, so that the row's names are still found.
    pub fn open_verbatim(upload: Upload<'a>) -> Result<Self, Problem> {
        Self::open_with(upload, None)
    }

    fn open_with(upload: Upload<'a>, names: Option<Names<'a>>) -> Result<Self, Problem> {
        upload.read_table(|table| {
            let mut matched = ColumnMatcher::new(upload).match_columns(&table.header)?;
            let filter = RowFilter::new(upload, &table.header, &matched.usages);
            let leaves_out_bad_cells = names.is_none();
            let mut cells = CellReader::new(upload, names);
            cells.midnight_is_a_time = filter.is_of_export();

            let mut findings = Findings::default();
            if matched.problems.is_empty() {
                findings = FirstReading::new(&mut cells, &filter)
                    .read_and_settle(table, &mut matched.usages)?;
                matched.problems.extend(cells.ambiguities());
            }

            Ok(Self {
                sheet: table.sheet.clone(),
                sheets: table.sheets.clone(),
                problems: matched.problems,
                findings,
                leaves_out_bad_cells,
                header: table.header.clone(),
                usages: matched.usages,
                cells,
                filter,
                upload,
            })
        })
    }

    pub fn columns(&self) -> Vec<Column> {
        let named = self.header.cells.iter().zip(&self.usages);
        named
            .map(|(name, usage)| Column {
                name: name.clone(),
                field: usage.field().map(|field| field.name.to_string()),
                kept: *usage == Usage::Kept,
                left_out: *usage == Usage::LeftOut,
            })
            .collect()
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
                if self.filter.omission(&row).is_some() {
                    continue;
                }
                if visit(row.line, self.record(&row)).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Makes the record of a row. The field of an empty cell is left out.
    fn record(&self, row: &Row) -> Result<Value, Refusal> {
        row.check_not_too_wide(&self.header)?;

        let mut record = json!({});
        let mut problems = Problems::default();
        for (column, cell) in row.cells.iter().enumerate() {
            if cell.is_empty() {
                continue;
            }
            if column >= MAX_COLUMNS {
                problems.add("", "the row has values beyond the limit of 200 columns");
                break;
            }
            if let Err(problem) = self.add_cell(&mut record, row, column) {
                problems.push(problem);
            }
        }

        if let Err(cause) = self.settle_currency(&mut record, row) {
            problems.add("currency", cause);
        }
        if !self.leaves_out_bad_cells {
            problems.finish()?;
        }
        Ok(record)
    }

    fn add_cell(&self, record: &mut Value, row: &Row, column: usize) -> Result<(), Problem> {
        let header = &self.header.cells[column];
        let cell = Cell {
            row,
            column,
            header,
        };

        match &self.usages[column] {
            Usage::Field(field) | Usage::Guess(field) => {
                let read = self.cells.read(field.cell_type, cell);
                let mut value = read.map_err(|cause| Problem::new(field.name.clone(), cause))?;
                if self.filter.is_of_export() && field.cell_type != CellType::Json {
                    remove_formula_guard(&mut value);
                }
                if !value.is_null() {
                    set_at_path(record, &field.name, value);
                }
            }
            Usage::Kept => {
                record[KEPT][name_in_data(&self.header, column)] = row.shown(column).into()
            }
            Usage::LeftOut => {}
            Usage::Unknown => {
                let message = format!("column {} has a value and no name", column + 1);
                return Err(Problem::new("", message));
            }
        }
        Ok(())
    }

    /// Gives an item's amount its currency, and drops a currency that has no amount.
    fn settle_currency(&self, record: &mut Value, row: &Row) -> Result<(), String> {
        let (Some(column), Some(fields)) = (
            columns::position_of(&self.usages, "amount"),
            record.as_object_mut(),
        ) else {
            return Ok(());
        };
        if !fields.contains_key("amount") {
            fields.shift_remove("currency");
            return Ok(());
        }

        let shown = row.shown(column);
        let (_, beside_amount) = split_off_currency(&shown);
        let (_, in_header) = headers::split_off_unit(&self.header.cells[column]);
        let stated = fields.get("currency").and_then(Value::as_str);
        let of_office = self.upload.office.organisation.currency;

        let mut found = currency::of_amount(stated, beside_amount.or(in_header), of_office)?;
        if columns::position_of(&self.usages, "currency").is_none() {
            found = found.or(Some(of_office));
        }
        if let Some(currency) = found {
            fields.insert("currency".to_owned(), json!(currency));
        }
        Ok(())
    }
}

/// Removes the apostrophe that an export puts before a text which starts like a formula.
fn remove_formula_guard(value: &mut Value) {
    if let Value::String(text) = value
        && let Some(rest) = text.strip_prefix('\'')
        && rest.trim_start().starts_with(['=', '+', '-', '@'])
    {
        text.remove(0);
    }
}

/// Sets the value at a path like `subject.id`, and creates the object on the way.
fn set_at_path(record: &mut Value, path: &str, value: Value) {
    // No path has more than two levels, but the key of an action's field may have a dot in it.
    match path.split_once('.') {
        Some((object, name)) => record[object][name] = value,
        None => record[path] = value,
    }
}
