//! A header and its rows, whatever file they come from.

use dueline_domain::Problem;

/// The header is among this many rows. Those above it are titles.
pub(crate) const HEAD_ROWS: usize = 12;

type Rows<'r> = Box<dyn Iterator<Item = Result<Row, Problem>> + 'r>;

pub struct Table<'r> {
    pub header: Row,
    /// The one that was read, where a workbook has several.
    pub sheet: Option<String>,
    rows: Rows<'r>,
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    pub line: u64,
    /// Without the space around them.
    pub cells: Vec<String>,
    /// One for each cell of a workbook. Text files have none.
    pub(crate) origins: Vec<Origin>,
}

/// What a cell's text was made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Typed,
    /// A workbook's number or time, which is written in one way only.
    Value,
    /// A formula that failed.
    Error,
}

/// A name in lower case and without spaces or signs, so that `Received at` and `received_at` are alike.
pub fn plain_name(name: &str) -> String {
    name.to_lowercase()
        .replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// The position of the likeliest header, after how likely it is: the first row with most known names, or else the first
/// that is about as wide as any.
pub(crate) fn likeliest_header(
    rows: &[Row],
    knows: &dyn Fn(&str) -> bool,
) -> Option<((usize, usize), usize)> {
    let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    let known = |row: &Row| {
        row.cells
            .iter()
            .take(1_000)
            .filter(|cell| knows(cell))
            .count()
    };
    let (most_known, widest) = (
        rows.iter().map(known).max()?,
        rows.iter().map(filled).max()?,
    );
    let position = rows.iter().position(|row| {
        if most_known > 1 {
            known(row) == most_known
        } else {
            2 * filled(row) > widest
        }
    })?;
    Some(((known(&rows[position]), filled(&rows[position])), position))
}

impl<'r> Table<'r> {
    pub(crate) fn new(
        rows: impl Iterator<Item = Result<Row, Problem>> + 'r,
        knows: &dyn Fn(&str) -> bool,
    ) -> Result<Self, Problem> {
        let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(|row| row.width() == 0));
        let mut head = rows
            .by_ref()
            .take(HEAD_ROWS)
            .collect::<Result<Vec<_>, _>>()?;
        let (_, position) =
            likeliest_header(&head, knows).ok_or_else(|| Problem::new("", "the file is empty"))?;
        let first = head.split_off(position + 1).into_iter().map(Ok);
        Ok(Self {
            header: head.swap_remove(position),
            sheet: None,
            rows: Box::new(first.chain(rows)),
        })
    }

    /// The next row that holds anything. After an error, the rest of the file can't be trusted.
    pub fn next_row(&mut self) -> Result<Option<Row>, Problem> {
        self.rows.next().transpose()
    }
}

impl Row {
    pub fn origin(&self, column: usize) -> Origin {
        self.origins.get(column).copied().unwrap_or(Origin::Typed)
    }

    /// Refuses a row whose cells can't be matched to the columns. Empty ones past the last column do no harm, and a
    /// workbook leaves out those at a row's end.
    pub fn check_width(&self, header: &Self) -> Result<(), Problem> {
        if self.width() <= header.cells.len()
            && (self.cells.len() >= header.width() || !self.origins.is_empty())
        {
            return Ok(());
        }
        let (cells, columns) = (self.cells.len(), header.width());
        Err(Problem::new(
            "",
            format!("the row has {cells} cells, and the header has {columns}"),
        )
        .on_line(self.line))
    }

    fn width(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }
}
