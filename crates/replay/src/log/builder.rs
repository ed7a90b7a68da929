//! Builds a [`Log`] from the records that a reader finds in a file.
//!
//! Each record is reduced to a few numbers as it arrives. A record that can't be used doesn't fail
//! the log: its line is noted with the cause.

use dueline_domain::Problem;

use super::{
    Log, Omission, Options,
    columns::{Record, StartCell},
    names::Interner,
    pairing::{self, PairedRow, ParsedRecord},
    times::{DateOrderDetector, Readings},
};

/// The most records that a log may have, counting those that are left out.
const MAX_RECORDS: usize = 10_000_000;
/// The most bytes that the distinct names of cases, activities, people and classes may take.
const MAX_NAME_BYTES: usize = 100 << 20;

/// A log that is still being read.
pub(super) struct LogBuilder<'a> {
    options: &'a Options,
    cases: Interner,
    activities: Interner,
    people: Interner,
    classes: Interner,
    records: Vec<ParsedRecord>,
    left_out: Vec<(u64, Omission)>,
    date_order: DateOrderDetector,
}

impl<'a> LogBuilder<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            cases: Interner::default(),
            activities: Interner::default(),
            people: Interner::default(),
            classes: Interner::default(),
            records: Vec::new(),
            left_out: Vec::new(),
            date_order: DateOrderDetector::new(options.dates),
        }
    }

    /// Refuses the log if it has no room for another record. Call this before each record.
    pub fn check_limits(&self, line: u64) -> Result<(), Problem> {
        let refuse = |message: &str| Err(Problem::new("", message).on_line(line));

        if self.records.len() + self.left_out.len() >= MAX_RECORDS {
            return refuse(
                "the log has more than the limit of 10 million rows or events; split it",
            );
        }
        let name_bytes = self.cases.bytes()
            + self.activities.bytes()
            + self.people.bytes()
            + self.classes.bytes();
        if name_bytes > MAX_NAME_BYTES {
            return refuse("the log's distinct names take more than the limit of 100 MiB");
        }
        Ok(())
    }

    pub fn leave_out(&mut self, line: u64, cause: Omission) {
        self.left_out.push((line, cause));
    }

    /// Adds a record, or notes why it is left out. It fails only if one of the record's dates has
    /// day and month in another order than the rest of the log.
    pub fn add(&mut self, line: u64, record: &Record) -> Result<(), Problem> {
        let parsed = match self.parse(line, record) {
            Ok(parsed) => parsed,
            Err(cause) => {
                self.leave_out(line, cause);
                return Ok(());
            }
        };

        let start_text = match record.start {
            StartCell::Filled(text) => Some(text),
            // A start that is an event of its own has its time in the column for the end.
            StartCell::NoColumn | StartCell::Empty => record.end,
        };
        if let Some((text, readings)) = start_text.zip(parsed.start) {
            self.date_order.observe(line, text, readings)?;
        }
        if let Some((text, readings)) = record.end.zip(parsed.end) {
            self.date_order.observe(line, text, readings)?;
        }

        self.records.push(parsed);
        Ok(())
    }

    /// Parses a record's times and interns its names, or returns why it can't be used.
    fn parse(&mut self, line: u64, record: &Record) -> Result<ParsedRecord, Omission> {
        let mut start = None;
        let mut end = None;
        match RecordKind::of(record)? {
            RecordKind::Whole { start: start_text } => {
                start = Some(self.parse_time(Some(start_text))?);
                end = Some(self.parse_time(record.end)?);
            }
            RecordKind::Start => start = Some(self.parse_time(record.end)?),
            RecordKind::Completion => end = Some(self.parse_time(record.end)?),
        }

        // Both are checked first, so that a record which is left out adds no name.
        let case = record.case.ok_or(Omission::NoCase)?;
        let activity = record.activity.ok_or(Omission::NoActivity)?;

        Ok(ParsedRecord {
            line,
            case: self.cases.intern(case),
            activity: self.activities.intern(activity),
            person: record.resource.map(|name| self.people.intern(name)),
            class: record.class.map(|name| self.classes.intern(name)),
            start,
            end,
        })
    }

    fn parse_time(&self, text: Option<&str>) -> Result<Readings, Omission> {
        let text = text.ok_or(Omission::NoTime)?;
        Readings::parse(text, self.options.zone.as_ref()).ok_or(Omission::UnreadableTime)
    }

    /// Settles the order of day and month, pairs starts with completions, and returns the log.
    pub fn finish(self) -> Result<Log, Problem> {
        let order = self.date_order.finish()?;

        let mut left_out = self.left_out;
        let mut paired_rows = pairing::pair(self.records, order, &mut left_out);
        paired_rows.sort_by_key(|paired| (paired.row.start, paired.row.line));

        for paired in &paired_rows {
            note_omission(paired, &mut left_out);
        }
        left_out.sort_unstable();

        // A row without a person stays: it tells when the next row of its case arrived.
        let rows = paired_rows
            .into_iter()
            .map(|paired| paired.row)
            .filter(|row| row.end >= row.start)
            .collect();

        Ok(Log {
            rows,
            cases: self.cases.into_names(),
            activities: self.activities.into_names(),
            people: self.people.into_names(),
            classes: self.classes.into_names(),
            left_out,
        })
    }
}

/// Which part of a piece of work a record describes.
enum RecordKind<'a> {
    /// The record has both times. `start` is the text of the first.
    Whole { start: &'a str },
    /// The record is the event that starts the work.
    Start,
    /// The record is the event that completes the work.
    Completion,
}

impl<'a> RecordKind<'a> {
    fn of(record: &Record<'a>) -> Result<Self, Omission> {
        match (record.start, record.lifecycle) {
            (StartCell::Filled(start), _) => Ok(Self::Whole { start }),
            (StartCell::Empty, None) => Err(Omission::NoTime),
            (StartCell::NoColumn, None) => Ok(Self::Completion),
            (_, Some(transition)) if transition.eq_ignore_ascii_case("start") => Ok(Self::Start),
            (_, Some(transition)) if transition.eq_ignore_ascii_case("complete") => {
                Ok(Self::Completion)
            }
            (_, Some(_)) => Err(Omission::OtherTransition),
        }
    }
}

/// Adds the one or two lines of a row to `left_out`, if the row can't become an item.
fn note_omission(paired: &PairedRow, left_out: &mut Vec<(u64, Omission)>) {
    let row = &paired.row;
    let cause = if row.end < row.start {
        Omission::EndBeforeStart
    } else if row.person.is_none() {
        Omission::NoResource
    } else {
        return;
    };

    left_out.push((row.line, cause));
    if let Some(line) = paired.completion_line {
        left_out.push((line, cause));
    }
}
