//! Times as logs write them.

use dueline_calendar::Zone;
use dueline_table::{DateOrder, WrittenTime};
use jiff::{Timestamp, civil::DateTime};

/// A time's reading for each [`DateOrder`]. At least one is there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Readings(pub [Option<Timestamp>; 2]);

impl Readings {
    /// It must have a time of day.
    pub fn of(text: &str, zone: Option<&Zone>) -> Option<Self> {
        let WrittenTime {
            dates,
            time: Some(time),
            offset,
        } = WrittenTime::read(text)?
        else {
            return None;
        };
        Some(Self(dates.map(|date| {
            let local = DateTime::from_parts(date?, time);
            let at = match (zone, offset) {
                (Some(_), Some(offset)) => offset.to_timestamp(local).ok()?,
                (zone, _) => zone.unwrap_or(&Zone::UTC).instant(local),
            };
            Timestamp::from_millisecond(at.as_millisecond()).ok()
        })))
    }

    /// The one order in which it can be read, if it can't in both.
    pub fn shows(self) -> Option<DateOrder> {
        match self.0 {
            [Some(_), None] => Some(DateOrder::DayFirst),
            [None, Some(_)] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}
