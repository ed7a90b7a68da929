//! Reads an event log: CSV or XES, plain or gzipped, or xlsx.
//!
//! The file is read as a stream of records, each a row of a table or an XES event. `columns` finds
//! the fields of a record, and `builder` keeps only a few numbers of each. At the end, `pairing`
//! joins starts with their completions, which gives the [`Row`]s of the [`Log`].

mod builder;
mod columns;
mod names;
mod pairing;
mod times;
mod xes;

use std::{
    collections::BTreeMap,
    io::{BufRead, Read, Seek},
};

use builder::LogBuilder;
use columns::ColumnPositions;
pub use columns::Columns;
use dueline_calendar::Zone;
use dueline_domain::Problem;
pub use dueline_table::DateOrder;
use dueline_table::{Source, Table, unreadable};
use jiff::Timestamp;

/// How a log is to be read.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub columns: Columns,
    /// The order of day and month in dates like 03/04/2027. It is needed only if no date in the
    /// log shows the order.
    pub dates: Option<DateOrder>,
    /// The zone of times without an offset. With none, all times are taken as they are written.
    pub zone: Option<Zone>,
    /// The text's encoding. It is needed only if that is neither Unicode nor Windows-1252.
    pub encoding: Option<String>,
    /// The sheet to read from a workbook. The default is the first.
    pub sheet: Option<String>,
}

/// An event log in memory. Each name is stored once, and the rows refer to it by its index.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// The pieces of work, in the order in which they started.
    pub rows: Vec<Row>,
    pub cases: Vec<String>,
    pub activities: Vec<String>,
    pub people: Vec<String>,
    pub classes: Vec<String>,
    /// The line of every record that gives no item, with the cause, in the order of the file.
    pub left_out: Vec<(u64, Omission)>,
}

/// One piece of work. `case`, `activity`, `person` and `class` are indexes into the lists of names
/// in the [`Log`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row {
    /// The line of the file that has the start.
    pub line: u64,
    pub case: u32,
    pub activity: u32,
    /// A row without a person gives no item, but still tells when the next row of its case arrived.
    pub person: Option<u32>,
    pub class: Option<u32>,
    pub start: Timestamp,
    pub end: Timestamp,
}

/// Why a record of the log gives no item.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde_with::SerializeDisplay,
)]
pub enum Omission {
    #[strum(to_string = "it has another number of cells than the header")]
    Width,
    #[strum(to_string = "it has no case")]
    NoCase,
    #[strum(to_string = "it has no activity")]
    NoActivity,
    #[strum(to_string = "a time is missing")]
    NoTime,
    #[strum(to_string = "a time can't be read; write it like 2027-02-01 09:30:00")]
    UnreadableTime,
    #[strum(to_string = "its end is before its start")]
    EndBeforeStart,
    #[strum(to_string = "it is a start without a completion")]
    UnpairedStart,
    #[strum(to_string = "it is a completion without a start")]
    UnpairedCompletion,
    #[strum(to_string = "it has no resource")]
    NoResource,
    #[strum(to_string = "it is neither a start nor a completion")]
    OtherTransition,
}

impl Log {
    /// Reads a log in any of the formats, which it tells apart by the file's content.
    pub fn read(file: impl Read + Seek, options: &Options) -> Result<Self, Problem> {
        let mut source = Source::open(file, options.encoding.as_deref())?;
        let mut builder = LogBuilder::new(options);

        if let Source::Text(text) = &mut source
            && looks_like_xml(text)?
        {
            xes::read(text, &options.columns, &mut builder)?;
        } else {
            source.read_table(
                options.sheet.as_deref(),
                &|name| options.columns.is_column_name(name),
                |table| read_table(table, &options.columns, &mut builder),
            )?;
        }
        builder.finish()
    }

    /// Returns the lines that were left out, grouped by cause.
    pub fn omissions(&self) -> BTreeMap<Omission, Vec<u64>> {
        let mut lines_by_cause = BTreeMap::<_, Vec<_>>::new();
        for (line, cause) in &self.left_out {
            lines_by_cause.entry(*cause).or_default().push(*line);
        }
        lines_by_cause
    }
}

/// Returns whether the text starts with a tag. It consumes none of the text.
fn looks_like_xml(text: &mut impl BufRead) -> Result<bool, Problem> {
    let start = text.fill_buf().map_err(unreadable)?;
    Ok(start.trim_ascii_start().starts_with(b"<"))
}

/// Adds each row of a CSV file or a worksheet to `builder`.
fn read_table(
    table: &mut Table,
    columns: &Columns,
    builder: &mut LogBuilder,
) -> Result<(), Problem> {
    let positions = ColumnPositions::find(&table.header.cells, columns);
    positions
        .check_complete(&table.header.cells, columns)
        .map_err(|problem| problem.on_line(table.header.line))?;

    while let Some(row) = table.next_row()? {
        builder.check_limits(row.line)?;
        if row.check_width(&table.header).is_err() {
            builder.leave_out(row.line, Omission::Width);
            continue;
        }

        let record = positions.record(|position| row.cells.get(position).map(String::as_str));
        builder.add(row.line, &record)?;
    }
    Ok(())
}
