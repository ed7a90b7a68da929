//! Turns the text of a cell into the JSON value of a field.

use dueline_calendar::{Duration, Moment, Zone};
use dueline_domain::{Currency, Problem, limits::TEXT_CHARS, office::Collection};
use dueline_table::{
    Origin, Row, WrittenTime, read_duration, read_number, read_number_with_exponent,
    split_off_currency,
};
use jiff::civil::{DateTime, Time};
use serde_json::Value;

use super::{
    convention::{Convention, Readings},
    currency,
    fields::{CellType, Field},
    headers,
    names::{Meaning, Names, noun},
    upload::Upload,
};

/// What people write into a cell that has no value, in lower case.
const EMPTY_MARKS: [&str; 16] = [
    "-",
    "--",
    "–",
    "—",
    "?",
    "n/a",
    "n.a.",
    "none",
    "null",
    "nan",
    "tbd",
    "tbc",
    "(blank)",
    "(empty)",
    "(none)",
    "unassigned",
];

/// The units that a header can give to its column's durations, each with the letter of a duration.
const UNITS: [(&str, char); 6] = [
    ("min", 'm'),
    ("mins", 'm'),
    ("minutes", 'm'),
    ("h", 'h'),
    ("hrs", 'h'),
    ("hours", 'h'),
];

pub(super) fn is_empty_mark(cell: &str) -> bool {
    EMPTY_MARKS
        .iter()
        .any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// One cell, with its row and its column.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub row: &'a Row,
    pub column: usize,
    pub header: &'a str,
}

impl<'a> Cell<'a> {
    /// Returns the cell's value. A short row's last cells are empty.
    pub fn text(&self) -> &'a str {
        self.row.cells.get(self.column).map_or("", String::as_str)
    }

    fn origin(&self) -> Origin {
        self.row.origin(self.column)
    }
}

/// Reads the cells of one file. It must first [learn](Self::learn) from all of them.
pub(super) struct CellReader<'a> {
    dates: Convention,
    numbers: Convention,
    /// The time zone of dates, and of times without an offset.
    zone: &'a Zone,
    /// Without them, the names of records are passed on as they are written.
    names: Option<Names<'a>>,
    /// A spreadsheet stores a date as its midnight. Only in Dueline's own export is that a time.
    pub midnight_is_a_time: bool,
}

impl<'a> CellReader<'a> {
    pub fn new(upload: Upload<'a>, names: Option<Names<'a>>) -> Self {
        let options = upload.options;
        Self {
            dates: Convention::new(options.dates.map(|order| order as usize), "--dates"),
            numbers: Convention::new(options.decimal.map(|sign| sign as usize), "--decimal"),
            zone: upload.zone(),
            names,
            midnight_is_a_time: false,
        }
    }

    /// Returns whether a cell could be of this type, however the file writes its dates and numbers.
    pub fn fits(&self, cell_type: CellType, cell: Cell) -> bool {
        match cell_type {
            CellType::Named(Collection::Customers) => true,
            CellType::Named(collection) => self.meaning(collection, cell) != Some(Meaning::Unknown),
            CellType::Amount => amount_readings(cell.text()) != [None, None],
            CellType::Duration => duration(cell).is_ok(),
            CellType::Start | CellType::End => WrittenTime::read(cell.text()).is_some(),
            _ => true,
        }
    }

    /// Returns the record that a cell names, or `None` if names are not looked up.
    pub fn meaning(&self, collection: Collection, cell: Cell) -> Option<Meaning> {
        let names = self.names.as_ref()?;
        Some(names.find(collection, &cell.row.shown(cell.column)))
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
            CellType::Amount => {
                let options = "--decimal point or --decimal comma";
                self.numbers
                    .learn(amount_readings(cell), line, || ambiguity(options));
            }
            CellType::Moment | CellType::Start | CellType::End => {
                if let Some(written) = WrittenTime::read(cell) {
                    let options = "--dates day-first or --dates month-first";
                    self.dates.learn(written.dates, line, || ambiguity(options));
                }
            }
            CellType::Text
            | CellType::Verbatim
            | CellType::Named(_)
            | CellType::Duration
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

    /// Returns a filled cell's value, or a message that says what is wrong with it. The value is
    /// null if the cell only says that there is none.
    pub fn read(&self, cell_type: CellType, whole: Cell) -> Result<Value, String> {
        let cell = whole.text();
        let origin = whole.origin();
        if origin == Origin::Error {
            return Err(format!("the cell's formula gives {cell}"));
        }
        if cell_type != CellType::Json && is_too_long(cell) {
            return Err("is longer than the limit of 10,000 characters".to_owned());
        }

        let value = match cell_type {
            // JSON stays text here, and is parsed when the row becomes an item.
            CellType::Json => cell.into(),
            CellType::Verbatim => whole.row.shown(whole.column).into(),
            CellType::Named(collection) => self.record_named(collection, whole)?,
            _ if is_empty_mark(cell) => Value::Null,
            CellType::Text => whole.row.shown(whole.column).into(),
            CellType::Amount => self.amount(cell, origin)?.into(),
            CellType::Duration => duration(whole)?.to_string().into(),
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

    /// Returns the key of the record that a cell names. A customer need not have a record.
    fn record_named(&self, collection: Collection, cell: Cell) -> Result<Value, String> {
        let text = cell.row.shown(cell.column);
        let noun = noun(collection);
        match self.meaning(collection, cell) {
            Some(Meaning::Record(key)) => Ok(key.as_str().into()),
            Some(Meaning::Nothing) => Ok(Value::Null),
            Some(Meaning::Ambiguous) => Err(format!(
                "more than one {noun} is called {text:?}; write the key of the right one"
            )),
            _ if is_empty_mark(&text) => Ok(Value::Null),
            Some(Meaning::Unknown) if collection != Collection::Customers => {
                Err(format!("unknown {noun} {text:?}"))
            }
            Some(Meaning::Unknown) | None => Ok(text.into()),
        }
    }

    fn amount(&self, cell: &str, origin: Origin) -> Result<String, String> {
        if origin == Origin::Value {
            return Ok(cell.to_owned());
        }
        match amount_readings(cell) {
            [None, None] => Err(format!(
                "{cell:?} is not an amount; write it like 1234.50, with no minus"
            )),
            readings => self.numbers.choose(readings, cell),
        }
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
        if origin != Origin::Typed && time == Time::midnight() && !self.midnight_is_a_time {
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

/// Returns the readings of an amount's number, if all that stands beside that is a currency.
pub(super) fn amount_readings(cell: &str) -> Readings<String> {
    match split_off_currency(cell) {
        (_, Some(sign)) if currency::read(sign, Currency::EUR).is_none() => [None, None],
        (number, _) => read_number_with_exponent(number),
    }
}

/// Reads a duration. A number alone has the unit that its header names, as in `Effort (min)`.
pub(super) fn duration(cell: Cell) -> Result<Duration, String> {
    let text = cell.text();
    if let Ok(duration) = text.parse() {
        return Ok(duration);
    }

    let (name, in_brackets) = headers::split_off_unit(cell.header);
    let unit = in_brackets.unwrap_or(&name);
    let letter = UNITS
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(unit));
    let in_unit = || read_duration(&format!("{text}{}", letter?.1));
    let Some(length) = read_duration(text).or_else(in_unit) else {
        return Err(format!(
            "{text:?} is not a duration; write it like 45 min, 1.5h or 1:30"
        ));
    };

    match length.as_secs() {
        seconds if seconds % 60 == 0 => Ok(Duration::minutes(seconds / 60)),
        seconds => Ok(Duration::from_seconds(seconds)),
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
