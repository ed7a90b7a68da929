//! From a cell to a value. A file writes all its dates in one way, and all its numbers, so one cell can settle the others.

use dueline_calendar::{Moment, Zone};
use dueline_domain::{Problem, limits::TEXT_CHARS};
use dueline_table::{DateOrder, DecimalSign, Origin, WrittenTime, read_number};
use jiff::civil::{DateTime, Time};
use serde_json::Value;

use super::fields::Sort;

/// Which of two readings holds.
#[derive(Default)]
struct Habit {
    /// With what settled it.
    settled: Option<(usize, String)>,
    /// The first cell that both would fit.
    doubt: Option<Problem>,
    /// Whether some cell fits only the one reading, and likewise the other.
    shown: [bool; 2],
    is_given: bool,
}

impl Habit {
    fn given(reading: Option<usize>, flag: &str) -> Self {
        Self {
            settled: reading.map(|reading| (reading, flag.to_owned())),
            is_given: reading.is_some(),
            ..Self::default()
        }
    }

    fn learn<T: PartialEq>(
        &mut self,
        readings: [Option<T>; 2],
        line: u64,
        doubt: impl FnOnce() -> Problem,
    ) {
        match readings {
            [Some(one), Some(other)] if one != other => {
                _ = self.doubt.get_or_insert_with(|| doubt().on_line(line))
            }
            [Some(_), None] | [None, Some(_)] => {
                let reading = usize::from(readings[0].is_none());
                self.shown[reading] = true;
                self.settled
                    .get_or_insert_with(|| (reading, format!("line {line}")));
            }
            _ => {}
        }
    }

    /// At least one reading is there.
    fn choose<T>(&self, mut readings: [Option<T>; 2], cell: &str) -> Result<T, String> {
        let (reading, source) = self
            .settled
            .as_ref()
            .map_or((0, ""), |(reading, source)| (*reading, source));
        readings[reading]
            .take()
            .ok_or_else(|| format!("{cell:?} is not written in the way that {source} set"))
    }
}

pub(super) struct Cells<'a> {
    dates: Habit,
    numbers: Habit,
    /// That of times without an offset.
    zone: &'a Zone,
}

impl<'a> Cells<'a> {
    pub fn new(dates: Option<DateOrder>, decimal: Option<DecimalSign>, zone: &'a Zone) -> Self {
        Self {
            dates: Habit::given(dates.map(|order| order as usize), "--dates"),
            numbers: Habit::given(decimal.map(|sign| sign as usize), "--decimal"),
            zone,
        }
    }

    pub fn learn(
        &mut self,
        (field, sort): super::fields::Field,
        cell: &str,
        origin: Origin,
        line: u64,
    ) {
        let doubt = |flags: &str| {
            Problem::new(
                field,
                format!("{cell:?} could be read two ways; say {flags}"),
            )
        };
        match (sort, origin) {
            _ if is_too_long(cell) => {}
            (Sort::Number, Origin::Typed) => self.numbers.learn(read_number(cell), line, || {
                doubt("--decimal point or --decimal comma")
            }),
            (Sort::Day | Sort::Start | Sort::End, Origin::Typed) => {
                let readings = WrittenTime::read(cell).map_or([None; 2], |written| written.dates);
                self.dates.learn(readings, line, || {
                    doubt("--dates day-first or --dates month-first")
                });
            }
            _ => {}
        }
    }

    /// What the whole file has left open, or contradicts itself on.
    pub fn doubts(&self) -> impl Iterator<Item = Problem> {
        [&self.dates, &self.numbers]
            .into_iter()
            .filter(|habit| !habit.is_given && habit.shown[0] == habit.shown[1])
            .filter_map(|habit| habit.doubt.clone())
    }

    pub fn read(&self, sort: Sort, cell: &str, origin: Origin) -> Result<Value, String> {
        Ok(match (sort, origin) {
            (_, Origin::Error) => return Err(format!("the cell's formula gives {cell}")),
            (Sort::Json, _) => cell.into(),
            _ if is_too_long(cell) => {
                return Err("is longer than the limit of 10,000 characters".to_owned());
            }
            (Sort::Text, _) | (Sort::Number, Origin::Value) => cell.into(),
            (Sort::Number, _) => match read_number(cell) {
                [None, None] => {
                    return Err(format!(
                        "{cell:?} is not a number; write it like 1234.50, with no sign or currency"
                    ));
                }
                readings => self.numbers.choose(readings, cell)?.into(),
            },
            // A spreadsheet keeps 80% as 0.8.
            (Sort::Percent, Origin::Value) if let Ok(share @ 0.0..=1.0) = cell.parse::<f64>() => {
                ((share * 100.0).round() as u8).into()
            }
            (Sort::Percent, _) => cell
                .trim_end_matches(['%', ' '])
                .parse::<u8>()
                .map_err(|_| format!("{cell:?} is not a whole percentage"))?
                .into(),
            (Sort::Flag, _) => match cell.to_lowercase().as_str() {
                "yes" | "true" | "1" | "y" | "x" => true.into(),
                "no" | "false" | "0" | "n" => false.into(),
                _ => return Err(format!("{cell:?} is neither yes nor no")),
            },
            (Sort::List, _) => cell
                .split([',', ';', '|', ' ', '\n'])
                .filter(|entry| !entry.is_empty())
                .collect(),
            (Sort::Day, _) => self.moment(cell, origin)?.to_string().into(),
            (Sort::Start, _) => self
                .moment(cell, origin)?
                .start(self.zone)
                .to_string()
                .into(),
            (Sort::End, _) => self.moment(cell, origin)?.end(self.zone).to_string().into(),
        })
    }

    fn moment(&self, cell: &str, origin: Origin) -> Result<Moment, String> {
        let unreadable = || match cell.parse::<f64>() {
            Ok(_) => format!("{cell} is a number; in the spreadsheet, format its column as a date"),
            Err(_) => {
                format!("{cell:?} is not a date; write it like 2027-02-01, or 2027-02-01 09:30")
            }
        };
        let WrittenTime {
            dates,
            time,
            offset,
        } = WrittenTime::read(cell).ok_or_else(unreadable)?;
        let date = self.dates.choose(dates, cell)?;
        // A spreadsheet keeps a date as its midnight.
        Ok(
            match (
                time.filter(|time| origin == Origin::Typed || *time != Time::midnight()),
                offset,
            ) {
                (None, _) => Moment::Date(date),
                (Some(time), None) => {
                    Moment::Instant(self.zone.instant(DateTime::from_parts(date, time)))
                }
                (Some(time), Some(offset)) => Moment::Instant(
                    offset
                        .to_timestamp(DateTime::from_parts(date, time))
                        .map_err(|_| unreadable())?,
                ),
            },
        )
    }
}

/// No field but an item's data takes more than a description does.
fn is_too_long(cell: &str) -> bool {
    cell.len() > TEXT_CHARS && cell.chars().count() > TEXT_CHARS
}
