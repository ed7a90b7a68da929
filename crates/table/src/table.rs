//! A header and its rows, whatever file they come from.

use std::borrow::Cow;

use dueline_domain::Problem;

use crate::workbook::Shown;

/// The header is looked for among this many rows. The rows above it are titles, and are skipped.
pub(crate) const HEAD_ROWS: usize = 12;
/// Only this many of a row's cells are compared with the known names.
const COMPARED_CELLS: usize = 1_000;

type Rows<'r> = Box<dyn Iterator<Item = Result<Row, Problem>> + 'r>;

/// A table that is being read. Its rows are read from the file as they are asked for.
pub struct Table<'r> {
    pub header: Row,
    /// The name of the sheet that is read, if the workbook has several.
    pub sheet: Option<String>,
    /// The names of all sheets that aren't hidden, if the workbook has several.
    pub sheets: Vec<String>,
    rows: Rows<'r>,
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    /// The line of the file on which the row starts, or its number in the sheet.
    pub line: u64,
    /// The cells' texts, without the space around them.
    pub cells: Vec<String>,
    /// The origin of each cell of a workbook. It is empty for a text file.
    pub(crate) origins: Vec<Origin>,
    /// The columns whose values a workbook shows in a format, each with how it does.
    pub(crate) shown: Vec<(usize, Shown)>,
}

/// What a cell's text was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Text, which may be a number or a date in any notation.
    Typed,
    /// A workbook's number or time, which is written in one way only.
    Value,
    /// A formula that failed.
    Error,
}

/// Returns a name in lower case and without spaces or signs, so that `Received at` and
/// `received_at` are alike.
pub fn plain_name(name: &str) -> String {
    name.to_lowercase()
        .replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// Returns the position of the row that is most likely the header.
///
/// That is the first row with the most known names, if it has at least two. Otherwise it is the
/// first that has more than half as many filled cells as the widest row.
pub(crate) fn likeliest_header(
    rows: &[Row],
    is_column_name: &dyn Fn(&str) -> bool,
) -> Option<usize> {
    let most_known = rows
        .iter()
        .map(|row| row.known_names(is_column_name))
        .max()?;
    if most_known > 1 {
        return rows
            .iter()
            .position(|row| row.known_names(is_column_name) == most_known);
    }

    let most_filled = rows.iter().map(Row::filled_cells).max()?;
    rows.iter()
        .position(|row| 2 * row.filled_cells() > most_filled)
}

impl<'r> Table<'r> {
    /// Finds the header among the first rows.
    pub(crate) fn new(
        rows: impl Iterator<Item = Result<Row, Problem>> + 'r,
        is_column_name: &dyn Fn(&str) -> bool,
    ) -> Result<Self, Problem> {
        let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(Row::is_blank));
        let mut head = Vec::new();
        for row in rows.by_ref().take(HEAD_ROWS) {
            head.push(row?);
        }

        let Some(position) = likeliest_header(&head, is_column_name) else {
            return Err(Problem::new("", "the file is empty"));
        };
        let below_header = head.split_off(position + 1);
        let header = head.swap_remove(position);

        Ok(Self {
            header,
            sheet: None,
            sheets: Vec::new(),
            rows: Box::new(below_header.into_iter().map(Ok).chain(rows)),
        })
    }

    /// Returns the next row that holds anything. After an error, the rest of the file can't be
    /// trusted.
    pub fn next_row(&mut self) -> Result<Option<Row>, Problem> {
        self.rows.next().transpose()
    }
}

impl Row {
    pub fn origin(&self, column: usize) -> Origin {
        self.origins.get(column).copied().unwrap_or(Origin::Typed)
    }

    /// Returns a cell as its sheet shows it, such as `00123` for the number 123.
    pub fn shown(&self, column: usize) -> Cow<'_, str> {
        let formatted = self.shown.iter().find(|(at, _)| *at == column);
        match formatted.map(|(_, shown)| shown.text()) {
            Some(text) if !text.is_empty() => text.into(),
            _ => self.cells.get(column).map_or("", String::as_str).into(),
        }
    }

    /// Refuses a row that has values past the header's last column.
    pub fn check_not_too_wide(&self, header: &Self) -> Result<(), Problem> {
        if self.width() > header.cells.len() {
            return self.check_width(header);
        }
        Ok(())
    }

    /// Refuses a row whose cells can't be matched to the columns. Empty cells past the last column
    /// do no harm, and a workbook leaves out the empty cells at a row's end.
    pub fn check_width(&self, header: &Self) -> Result<(), Problem> {
        let cells = self.cells.len();
        let columns = header.width();

        let is_from_workbook = !self.origins.is_empty();
        let is_too_long = self.width() > header.cells.len();
        let is_too_short = cells < columns && !is_from_workbook;
        if is_too_long || is_too_short {
            let message = format!("the row has {cells} cells, and the header has {columns}");
            return Err(Problem::new("", message).on_line(self.line));
        }
        Ok(())
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.width() == 0
    }

    pub(crate) fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Returns how many of the cells are likely names for a column.
    pub(crate) fn known_names(&self, is_column_name: &dyn Fn(&str) -> bool) -> usize {
        let compared = self.cells.iter().take(COMPARED_CELLS);
        compared.filter(|cell| is_column_name(cell)).count()
    }

    /// Returns the number of cells up to the last one that is filled.
    fn width(&self) -> usize {
        let last_filled = self.cells.iter().rposition(|cell| !cell.is_empty());
        last_filled.map_or(0, |position| position + 1)
    }
}
