//! Times as logs write them.

use dueline_calendar::Zone;
use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    fmt::temporal::Pieces,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A time's reading for each [`DateOrder`]. At least one is there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Readings(pub [Option<Timestamp>; 2]);

impl Readings {
    /// Takes a date with a four-digit year at either end, and a time of day. Dots mean that the day comes first.
    pub fn of(text: &str, zone: Option<&Zone>) -> Option<Self> {
        let (date, time) = text.split_once(['T', ' '])?;
        let parts = <[&str; 3]>::try_from(date.split(['-', '/', '.']).collect::<Vec<_>>()).ok()?;
        let orders = match parts {
            [year, month, day] if year.len() == 4 => [(year, month, day); 2],
            [day, month, year] if year.len() == 4 && date.contains('.') => [(year, month, day); 2],
            [first, second, year] if year.len() == 4 => [(year, second, first), (year, first, second)],
            _ => return None,
        };
        let (time, offset) = clock(time.trim())?;
        let readings = orders.map(|(year, month, day)| {
            let year = year.parse().ok().filter(|year| (1900..3000).contains(year))?;
            let local = DateTime::from_parts(Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?, time);
            let at = match (zone, offset) {
                (Some(_), Some(offset)) => offset.to_timestamp(local).ok()?,
                (zone, _) => zone.unwrap_or(&Zone::UTC).instant(local),
            };
            Timestamp::from_millisecond(at.as_millisecond()).ok()
        });
        readings.iter().any(Option::is_some).then_some(Self(readings))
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

fn clock(text: &str) -> Option<(Time, Option<jiff::tz::Offset>)> {
    if text.ends_with(['M', 'm']) {
        return ["%I:%M:%S%.f %p", "%I:%M %p"]
            .into_iter()
            .find_map(|form| Time::strptime(form, text).ok())
            .map(|time| (time, None));
    }
    let padding = if text.find(':')? == 1 { "0" } else { "" };
    let iso = format!("2000-01-01T{padding}{}", text.replace(" UTC", "Z").replace(' ', ""));
    let pieces = Pieces::parse(&iso).ok()?;
    Some((pieces.time()?, pieces.to_numeric_offset()))
}
