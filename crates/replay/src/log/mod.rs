//! Reading an event log: CSV or XES, plain or gzipped, or xlsx. It is read as a stream, and only a few numbers are kept of
//! each row.

mod builder;
mod columns;
mod times;
mod xes;

use std::{
    collections::BTreeMap,
    io::{BufRead, Read, Seek},
};

use builder::Rows;
pub use columns::Columns;
use columns::Places;
use dueline_calendar::Zone;
use dueline_domain::Problem;
pub use dueline_table::DateOrder;
use dueline_table::{Source, Table, unreadable};
use jiff::Timestamp;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub columns: Columns,
    /// Settles dates like 03/04/2027, where the log itself doesn't.
    pub dates: Option<DateOrder>,
    /// The zone of times without an offset. With none, all times are taken as they are written.
    pub zone: Option<Zone>,
    /// Where it is neither Unicode nor Windows-1252.
    pub encoding: Option<String>,
    /// Of a workbook. The first, unless given.
    pub sheet: Option<String>,
}

/// Names are kept once, and rows have their positions.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// In order of start.
    pub rows: Vec<Row>,
    pub cases: Vec<String>,
    pub activities: Vec<String>,
    pub people: Vec<String>,
    pub classes: Vec<String>,
    /// The line of every row or event that gives no item, in order.
    pub left_out: Vec<(u64, Omission)>,
}

/// One piece of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row {
    pub line: u64,
    pub case: u32,
    pub activity: u32,
    /// Without one it is no item, but still tells when the next row of its case arrived.
    pub person: Option<u32>,
    pub class: Option<u32>,
    pub start: Timestamp,
    pub end: Timestamp,
}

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
    pub fn read(file: impl Read + Seek, options: &Options) -> Result<Self, Problem> {
        let (mut source, mut rows) = (
            Source::open(file, options.encoding.as_deref())?,
            Rows::new(options),
        );
        if let Source::Text(text) = &mut source
            && text
                .fill_buf()
                .map_err(unreadable)?
                .trim_ascii_start()
                .starts_with(b"<")
        {
            xes::read(text, &options.columns, &mut rows)?;
        } else {
            source.read_table(
                options.sheet.as_deref(),
                &|name| options.columns.knows(name),
                |table| read_table(table, &options.columns, &mut rows),
            )?;
        }
        rows.finish()
    }

    /// The lines that were left out for each cause.
    pub fn omissions(&self) -> BTreeMap<Omission, Vec<u64>> {
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        self.left_out
            .iter()
            .for_each(|(line, cause)| lines.entry(*cause).or_default().push(*line));
        lines
    }
}

fn read_table(table: &mut Table, columns: &Columns, rows: &mut Rows) -> Result<(), Problem> {
    let places = Places::among(&table.header.cells, columns);
    places
        .check(&table.header.cells, columns)
        .map_err(|problem| problem.on_line(table.header.line))?;
    while let Some(row) = table.next_row()? {
        rows.check_room(row.line)?;
        match row.check_width(&table.header) {
            Ok(()) => rows.add(
                row.line,
                &places.record(|index| row.cells.get(index).map(String::as_str)),
            )?,
            Err(_) => rows.leave_out(row.line, Omission::Width),
        }
    }
    Ok(())
}
