use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{PartialSchema, ToSchema, openapi};

use crate::{Calendar, ClockTime, Day, ParseError};

type Written = BTreeMap<String, Vec<String>>;

/// Opening hours per weekday, written as `{ mon-thu = ["09:00-13:00", "14:00-18:00"], fri = ["09:00-13:00"] }`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Hours {
    written: Written,
    week: [Vec<(ClockTime, ClockTime)>; 7],
}

impl Hours {
    /// The same opening times on each of some days.
    pub fn new(days: &str, times: &[&str]) -> Result<Self, ParseError> {
        Written::from([(days.to_owned(), times.iter().map(|&time| time.to_owned()).collect())]).try_into()
    }

    /// The openings and closings of a weekday, in order.
    pub fn on(&self, day: Day) -> &[(ClockTime, ClockTime)] {
        &self.week[day as usize]
    }

    /// Whether any of these hours fall outside the calendar's weekend.
    pub fn ever_open(&self, calendar: &Calendar) -> bool {
        Day::ALL.iter().any(|day| !self.on(*day).is_empty() && !calendar.weekend.contains(day))
    }
}

impl Default for Hours {
    fn default() -> Self {
        Self::new("mon-fri", &["09:00-17:00"]).expect("the default hours are well formed")
    }
}

impl TryFrom<Written> for Hours {
    type Error = ParseError;

    fn try_from(written: Written) -> Result<Self, ParseError> {
        let mut week: [Option<Vec<_>>; 7] = Default::default();
        for (days, times) in &written {
            let times = parse_times(times)?;
            for day in parse_days(days)? {
                if week[day].replace(times.clone()).is_some() {
                    return Err(ParseError(format!("{} is given hours twice", Day::NAMES[day])));
                }
            }
        }
        let week = week.map(Option::unwrap_or_default);
        if week.iter().all(Vec::is_empty) {
            return Err(ParseError("these hours never open".into()));
        }
        Ok(Self { written, week })
    }
}

impl From<Hours> for Written {
    fn from(hours: Hours) -> Self {
        hours.written
    }
}

/// Reads `mon`, `sun-thu` or `mon,wed-fri` as offsets from Monday.
fn parse_days(text: &str) -> Result<Vec<usize>, ParseError> {
    let offset = |name: &str| {
        let found = Day::NAMES.iter().position(|day| day.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| ParseError(format!("{name:?} is not a day; write days like mon, mon-fri or sun-thu")))
    };
    let mut days = Vec::new();
    for range in text.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (offset(first)?, offset(last)?);
        days.extend((0..=(last + 7 - first) % 7).map(|step| (first + step) % 7));
    }
    Ok(days)
}

fn parse_times(ranges: &[String]) -> Result<Vec<(ClockTime, ClockTime)>, ParseError> {
    let mut times = Vec::new();
    for range in ranges {
        let (opens, closes) = range
            .split_once('-')
            .ok_or_else(|| ParseError(format!("{range:?} is not a span of hours; write it like 09:00-17:00")))?;
        let (opens, closes): (ClockTime, ClockTime) = (opens.parse()?, closes.parse()?);
        if closes <= opens {
            return Err(ParseError(format!(
                "{range:?} never opens, because it closes first; split hours that pass midnight at 24:00"
            )));
        }
        times.push((opens, closes));
    }
    times.sort();
    match times.windows(2).find(|pair| pair[1].0 < pair[0].1) {
        Some(pair) => Err(ParseError(format!("the hours from {} and from {} overlap", pair[0].0, pair[1].0))),
        None => Ok(times),
    }
}

impl ToSchema for Hours {}

impl PartialSchema for Hours {
    fn schema() -> openapi::RefOr<openapi::Schema> {
        openapi::ObjectBuilder::new()
            .description(Some("Local opening hours. A key names days, as `mon-fri`; its value lists `09:00-17:00`."))
            .additional_properties(Some(openapi::RefOr::from(openapi::Array::new(String::schema()))))
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_days_may_wrap_around_the_week() {
        let hours = Hours::new("sun-thu", &["09:00-13:00"]).unwrap();
        let open: Vec<_> = Day::ALL.into_iter().filter(|day| !hours.on(*day).is_empty()).collect();
        assert_eq!(open, [Day::Mon, Day::Tue, Day::Wed, Day::Thu, Day::Sun]);
    }

    #[test]
    fn faults_are_named() {
        for (days, times, cause) in [
            ("mon", &[][..], "never open"),
            ("mon", &["17:00-09:00"], "closes first"),
            ("mon", &["09:00-12:00", "11:00-13:00"], "overlap"),
            ("mon", &["09:00-24:30"], "not a clock time"),
            ("mon-fri,wed", &["09:00-12:00"], "wed is given hours twice"),
            ("monday", &["09:00-12:00"], "not a day"),
        ] {
            let error = Hours::new(days, times).unwrap_err();
            assert!(error.0.contains(cause), "{error}");
        }
    }
}
