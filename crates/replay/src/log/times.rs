//! Reads the times of a log, and works out whether its dates have the day or the month first.
//!
//! A date like 03/04/2027 has two readings, and the date that settles the order may come much
//! later in the file. Each time therefore keeps both readings until the whole log has been read.

use dueline_calendar::Zone;
use dueline_domain::Problem;
use dueline_table::{DateOrder, WrittenTime};
use jiff::{Timestamp, civil::DateTime};

/// What a written time means in each [`DateOrder`]. A reading is `None` if there is no such date.
#[derive(Debug, Clone, Copy)]
pub(super) struct Readings {
    day_first: Option<Timestamp>,
    month_first: Option<Timestamp>,
}

impl Readings {
    /// Returns `None` unless the text is a date with a time of day.
    ///
    /// Without a `zone`, the time is taken as it is written, and any offset is ignored. Digits
    /// beyond the millisecond are dropped.
    pub fn parse(text: &str, zone: Option<&Zone>) -> Option<Self> {
        let written = WrittenTime::read(text)?;
        let time_of_day = written.time?;

        let [day_first, month_first] = written.dates.map(|date| {
            let local = DateTime::from_parts(date?, time_of_day);
            let instant = match (zone, written.offset) {
                (Some(_), Some(offset)) => offset.to_timestamp(local).ok()?,
                (Some(zone), None) => zone.instant(local),
                (None, _) => Zone::UTC.instant(local),
            };
            Timestamp::from_millisecond(instant.as_millisecond()).ok()
        });
        Some(Self {
            day_first,
            month_first,
        })
    }

    pub fn in_order(self, order: DateOrder) -> Option<Timestamp> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
        }
    }

    /// Returns the order in which the time can be read, if there is exactly one.
    fn only_order(self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::DayFirst),
            (None, Some(_)) => Some(DateOrder::MonthFirst),
            (Some(_), Some(_)) | (None, None) => None,
        }
    }
}

/// Learns the order of day and month from the times of a log.
pub(super) struct DateOrderDetector {
    order: Option<DateOrder>,
    /// The line that showed `order`. It is `None` if the caller gave the order.
    shown_on_line: Option<u64>,
    /// The problem with the first time that has two different readings. It is only reported if
    /// nothing settles the order.
    first_ambiguity: Option<Problem>,
}

impl DateOrderDetector {
    pub fn new(given: Option<DateOrder>) -> Self {
        Self {
            order: given,
            shown_on_line: None,
            first_ambiguity: None,
        }
    }

    /// Takes in one time, and refuses it if it contradicts the order that is known so far.
    pub fn observe(&mut self, line: u64, text: &str, readings: Readings) -> Result<(), Problem> {
        let Some(shown) = readings.only_order() else {
            if self.first_ambiguity.is_none() && readings.day_first != readings.month_first {
                let message = format!(
                    "{text:?} could be read two ways; say --dates day-first or --dates month-first"
                );
                self.first_ambiguity = Some(Problem::new("", message).on_line(line));
            }
            return Ok(());
        };

        if self.order.is_none() {
            self.order = Some(shown);
            self.shown_on_line = Some(line);
        } else if self.order != Some(shown) {
            let source = match self.shown_on_line {
                Some(earlier_line) => format!("line {earlier_line}"),
                None => "--dates".to_owned(),
            };
            let message = format!("{text:?} has day and month in another order than {source}");
            return Err(Problem::new("", message).on_line(line));
        }
        Ok(())
    }

    /// Returns the log's order. It fails if the order matters and nothing has settled it.
    pub fn finish(self) -> Result<DateOrder, Problem> {
        match (self.order, self.first_ambiguity) {
            (Some(order), _) => Ok(order),
            (None, Some(ambiguity)) => Err(ambiguity),
            // Every time reads the same in both orders, so either will do.
            (None, None) => Ok(DateOrder::DayFirst),
        }
    }
}
