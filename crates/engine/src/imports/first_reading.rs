//! Reads a file for the first time. That shows how it writes dates and numbers, whether the guesses
//! about its columns hold, and what its sender should be told.

use std::collections::BTreeSet;

use dueline_domain::{Problem, alert::clipped, office::Collection};
use dueline_table::{Row, Table};

use super::{
    cells::{Cell, CellReader, is_empty_mark},
    columns::{self, Usage},
    fields::{CellType, Field},
    names::Meaning,
    other_rows::{Omission, RowFilter},
};

/// How many notes of one kind are listed.
pub(super) const MAX_NOTES: usize = 100;

/// What a file has that is no error, but that its sender may not expect.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub notes: Vec<Problem>,
    /// The number of rows that are left out, such as totals.
    pub left_out: u64,
    /// The number of rows that are imported although their status says that they are finished.
    pub finished: u64,
}

pub(super) struct FirstReading<'r, 'a> {
    cells: &'r mut CellReader<'a>,
    filter: &'r RowFilter<'a>,
    findings: Findings,
    /// The columns that have any value, and those that have one which fits their field.
    filled: BTreeSet<usize>,
    fitting: BTreeSet<usize>,
    new_customers: BTreeSet<String>,
    finished_left_out: u64,
}

impl<'r, 'a> FirstReading<'r, 'a> {
    pub fn new(cells: &'r mut CellReader<'a>, filter: &'r RowFilter<'a>) -> Self {
        Self {
            cells,
            filter,
            findings: Findings::default(),
            filled: BTreeSet::new(),
            fitting: BTreeSet::new(),
            new_customers: BTreeSet::new(),
            finished_left_out: 0,
        }
    }

    /// Reads all rows, and takes back the guesses in `usages` that they don't bear out.
    pub fn read_and_settle(
        mut self,
        table: &mut Table,
        usages: &mut [Usage],
    ) -> Result<Findings, Problem> {
        while let Some(row) = table.next_row()? {
            self.add_row(&row, &table.header, usages);
        }

        self.settle_columns(&table.header, usages);
        if self.findings.finished > 0 {
            let message = format!(
                "{} of the rows are marked as finished, and become open items all the same; \
                 leave them out with --skip-finished",
                self.findings.finished
            );
            self.findings.notes.push(Problem::new("", message));
        }
        if self.finished_left_out > 0 {
            let message = format!(
                "{} of the rows are left out as finished. An import ends no item, so any that they have stays open",
                self.finished_left_out
            );
            self.findings.notes.push(Problem::new("", message));
        }
        Ok(self.findings)
    }

    fn add_row(&mut self, row: &Row, header: &Row, usages: &[Usage]) {
        if let Some(omission) = self.filter.omission(row) {
            self.findings.left_out += 1;
            if omission == Omission::Finished {
                self.finished_left_out += 1;
            } else if self.findings.left_out - self.finished_left_out <= MAX_NOTES as u64 {
                self.note(row, "", format!("the row is left out, because {omission}"));
            }
            return;
        }
        // The cells of such a row may be in the wrong columns. It is refused on the second reading.
        if row.check_not_too_wide(header).is_err() {
            return;
        }

        self.findings.finished += u64::from(self.filter.is_finished(row));
        for (column, usage) in usages.iter().enumerate() {
            let header = &header.cells[column];
            let cell = Cell {
                row,
                column,
                header,
            };
            if cell.text().is_empty() || is_empty_mark(cell.text()) {
                continue;
            }

            self.filled.insert(column);
            if let Some(field) = usage.field() {
                self.add_cell(cell, field);
            }
        }
    }

    fn add_cell(&mut self, cell: Cell, field: &Field) {
        let Cell { row, column, .. } = cell;
        self.cells
            .learn(field, cell.text(), row.origin(column), row.line);
        if !self.fitting.contains(&column) && self.cells.fits(field.cell_type, cell) {
            self.fitting.insert(column);
        }

        if field.cell_type == CellType::Named(Collection::Customers)
            && self.new_customers.len() < MAX_NOTES
            && self.cells.meaning(Collection::Customers, cell) == Some(Meaning::Unknown)
        {
            let name = clipped(&row.shown(column), 70);
            if self.new_customers.insert(name.clone()) {
                let message = format!("{name:?} is a new customer, and has no service class yet");
                self.note(row, "customer", message);
            }
        }
    }

    fn settle_columns(&mut self, header: &Row, usages: &mut [Usage]) {
        let mut kept = Vec::new();
        for &column in &self.filled {
            let name = &header.cells[column];
            if let Usage::Guess(field) = &usages[column]
                && !self.fitting.contains(&column)
            {
                let message = format!(
                    "none of its values fits the field {}, so it is only kept",
                    field.name
                );
                self.findings
                    .notes
                    .push(Problem::new(clipped(name, 70), message));
                usages[column] = Usage::Kept;
            }
            if usages[column] == Usage::Kept {
                kept.push(clipped(&name_in_data(header, column), 70));
            }
        }

        if !kept.is_empty() {
            let message = format!("these columns are kept with each item: {}", kept.join(", "));
            self.findings.notes.insert(0, Problem::new("", message));
        }
        if columns::position_of(usages, "currency").is_none()
            && columns::position_of(usages, "amount")
                .is_some_and(|column| self.filled.contains(&column))
        {
            let message =
                "no column holds a currency, so an amount that shows none is in the organisation's";
            self.findings.notes.push(Problem::new("", message));
        }
    }

    fn note(&mut self, row: &Row, field: &str, message: String) {
        self.findings
            .notes
            .push(Problem::new(field, message).on_line(row.line));
    }
}

/// Returns the name under which a column is kept in an item's data. No two columns have the same.
pub(super) fn name_in_data(header: &Row, column: usize) -> String {
    let name = &header.cells[column];
    if name.is_empty() {
        format!("Column {}", column + 1)
    } else if header.cells[..column].contains(name) {
        format!("{name} (column {})", column + 1)
    } else {
        name.clone()
    }
}
