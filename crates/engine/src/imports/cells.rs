//! Turns the text of a cell into the JSON value of a field.

use dueline_calendar::{Moment, Zone};
use dueline_domain::{Problem, limits::TEXT_CHARS};
use dueline_table::{Origin, WrittenTime, read_number};
use jiff::civil::{DateTime, Time};
use serde_json::Value;

use super::{
    ImportOptions,
    convention::Convention,
    fields::{CellType, Field},
};

/// Reads the cells of one file. It must first [learn](Self::learn) from all of them.
pub(super) struct CellReader<'a> {
    dates: Convention,
    numbers: Convention,
    /// The time zone of dates, and of times without an offset.
    zone: &'a Zone,
}

impl<'a> CellReader<'a> {
    pub fn new(options: &ImportOptions, zone: &'a Zone) -> Self {
        Self {
            dates: Convention::new(options.dates.map(|order| order as usize), "--dates"),
            numbers: Convention::new(options.decimal.map(|sign| sign as usize), "--decimal"),
            zone,
        }
    }

    /// Learns from one cell how the file writes its dates or its numbers.
    pub fn learn(&mut self, field: &Field, cell: &str, origin: Origin, line: u64) {
        // A workbook's own numbers and times are always written in the same way.
        if origin != Origin::Typed || is_too_long(cell) {
            return;
        }

        let ambiguity = |options: &str| {
            let message = format!("{cell:?} could be read two ways; say {options}");
            Problem::new(field.name.clone(), message)
        };
        match field.cell_type {
            CellType::Number | CellType::SignedNumber => {
                let options = "--decimal point or --decimal comma";
                let unsigned = cell.trim_start_matches('-');
                self.numbers
                    .learn(read_number(unsigned), line, || ambiguity(options));
            }
            CellType::Moment | CellType::Start | CellType::End => {
                if let Some(written) = WrittenTime::read(cell) {
                    let options = "--dates day-first or --dates month-first";
                    self.dates.learn(written.dates, line, || ambiguity(options));
                }
            }
            CellType::Text
            | CellType::Percent
            | CellType::Flag
            | CellType::List
            | CellType::Json => {}
        }
    }

    /// Returns the first date and the first number that can still be read in two ways, after the
    /// whole file has been learnt from.
    pub fn ambiguities(&self) -> impl Iterator<Item = Problem> {
        [&self.dates, &self.numbers]
            .into_iter()
            .filter_map(Convention::unsettled_ambiguity)
    }

    /// Returns a cell's value, or a message that says what is wrong with it.
    pub fn read(&self, cell_type: CellType, cell: &str, origin: Origin) -> Result<Value, String> {
        if origin == Origin::Error {
            return Err(format!("the cell's formula gives {cell}"));
        }
        if cell_type != CellType::Json && is_too_long(cell) {
            return Err("is longer than the limit of 10,000 characters".to_owned());
        }

        let value = match cell_type {
            // JSON stays text here, and is parsed when the row becomes an item.
            CellType::Text | CellType::Json => cell.into(),
            CellType::Number => self.number(cell, origin)?.into(),
            CellType::SignedNumber => match cell.strip_prefix('-') {
                Some(unsigned) => format!("-{}", self.number(unsigned, origin)?).into(),
                None => self.number(cell, origin)?.into(),
            },
            CellType::Percent => percent(cell, origin)?.into(),
            CellType::Flag => flag(cell)?.into(),
            CellType::List => list(cell),
            CellType::Moment => self.moment(cell, origin)?.to_string().into(),
            CellType::Start => {
                let start = self.moment(cell, origin)?.start(self.zone);
                start.to_string().into()
            }
            CellType::End => {
                let end = self.moment(cell, origin)?.end(self.zone);
                end.to_string().into()
            }
        };
        Ok(value)
    }

    /// Returns a number as text like `1234.50`, so that no digit is lost.
    fn number(&self, cell: &str, origin: Origin) -> Result<String, String> {
        if origin == Origin::Value {
            return Ok(cell.to_owned());
        }
        match read_number(cell) {
            [None, None] => Err(format!(
                "{cell:?} is not a number; write it like 1234.50, with no sign or currency"
            )),
            readings => self.numbers.choose(readings, cell),
        }
    }

    fn moment(&self, cell: &str, origin: Origin) -> Result<Moment, String> {
        let written = WrittenTime::read(cell).ok_or_else(|| not_a_date(cell))?;
        let date = self.dates.choose(written.dates, cell)?;
        let Some(time) = written.time else {
            return Ok(Moment::Date(date));
        };
        // A spreadsheet stores a date as its midnight.
        if origin != Origin::Typed && time == Time::midnight() {
            return Ok(Moment::Date(date));
        }

        let local = DateTime::from_parts(date, time);
        let instant = match written.offset {
            Some(offset) => offset.to_timestamp(local).map_err(|_| not_a_date(cell))?,
            None => self.zone.instant(local),
        };
        Ok(Moment::Instant(instant))
    }
}

fn percent(cell: &str, origin: Origin) -> Result<u8, String> {
    // A spreadsheet stores 80% as 0.8.
    if origin == Origin::Value
        && let Ok(share) = cell.parse::<f64>()
        && (0.0..=1.0).contains(&share)
    {
        return Ok((share * 100.0).round() as u8);
    }
    cell.trim_end_matches(['%', ' '])
        .parse()
        .map_err(|_| format!("{cell:?} is not a whole percentage"))
}

fn flag(cell: &str) -> Result<bool, String> {
    match cell.to_lowercase().as_str() {
        "yes" | "true" | "1" | "y" | "x" => Ok(true),
        "no" | "false" | "0" | "n" => Ok(false),
        _ => Err(format!("{cell:?} is neither yes nor no")),
    }
}

fn list(cell: &str) -> Value {
    cell.split([',', ';', '|', ' ', '\n'])
        .filter(|entry| !entry.is_empty())
        .collect()
}

fn not_a_date(cell: &str) -> String {
    if cell.parse::<f64>().is_ok() {
        format!("{cell} is a number; in the spreadsheet, format its column as a date")
    } else {
        format!("{cell:?} is not a date; write it like 2027-02-01, or 2027-02-01 09:30")
    }
}

/// Returns whether a cell is longer than a description may be. Only an item's data may be longer.
fn is_too_long(cell: &str) -> bool {
    // Most cells have too few bytes for their characters to need counting.
    cell.len() > TEXT_CHARS && cell.chars().count() > TEXT_CHARS
}
