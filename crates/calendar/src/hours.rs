//! The weekly opening hours of an office or a person, and the parser for their written form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{PartialSchema, ToSchema, openapi};

use crate::{Calendar, ClockTime, Day, ParseError};

/// Hours as the settings write them: from days such as `mon-fri` to spans such as `09:00-17:00`.
type WrittenHours = BTreeMap<String, Vec<String>>;

/// An opening time, and the closing time that follows it. If that is the earlier one on the clock,
/// it is on the next day, and the span is a *night shift*.
pub(crate) type OpenSpan = (ClockTime, ClockTime);

/// The opening hours of each weekday. They are written as
/// `{ mon-thu = ["09:00-13:00", "14:00-18:00"], fri = ["09:00-13:00"] }`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenHours", into = "WrittenHours")]
pub struct Hours {
    /// The original text, which is kept so that the hours serialize as they were written.
    written: WrittenHours,
    /// The sorted spans of each day, starting with Monday.
    week: [Vec<OpenSpan>; 7],
    has_night_shift: bool,
}

/// The opening hours of one date. They are written as `["09:00-12:00"]`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct DayHours(pub(crate) Vec<OpenSpan>);

impl TryFrom<Vec<String>> for DayHours {
    type Error = ParseError;

    fn try_from(written: Vec<String>) -> Result<Self, ParseError> {
        if written.is_empty() {
            let message = "give its hours, like 09:00-12:00, or list the day as a holiday";
            return Err(ParseError(message.into()));
        }
        parse_spans(&written).map(Self)
    }
}

impl From<DayHours> for Vec<String> {
    fn from(DayHours(spans): DayHours) -> Self {
        let write = |(opens, closes)| format!("{opens}-{closes}");
        spans.into_iter().map(write).collect()
    }
}

pub(crate) fn is_night_shift(&(opens, closes): &OpenSpan) -> bool {
    closes < opens
}

impl Hours {
    /// Parses hours that are the same on each open day: `Hours::new("mon-fri", &["09:00-17:00"])`.
    pub fn new(days: &str, times: &[&str]) -> Result<Self, ParseError> {
        let spans = times.iter().map(|&span| span.to_owned()).collect();
        Self::try_from(WrittenHours::from([(days.to_owned(), spans)]))
    }

    /// Returns a weekday's pairs of opening and closing time, earliest first. A closing time that is
    /// before its opening time is on the next day.
    pub fn on(&self, day: Day) -> &[(ClockTime, ClockTime)] {
        &self.week[day as usize]
    }

    pub(crate) fn has_night_shift(&self) -> bool {
        self.has_night_shift
    }

    /// Returns whether any of these hours fall outside the calendar's weekend.
    pub fn ever_open(&self, calendar: &Calendar) -> bool {
        Day::ALL
            .iter()
            .any(|day| !self.on(*day).is_empty() && !calendar.weekend.contains(day))
    }
}

impl Default for Hours {
    fn default() -> Self {
        Self::new("mon-fri", &["09:00-17:00"]).expect("the default hours are well formed")
    }
}

impl TryFrom<WrittenHours> for Hours {
    type Error = ParseError;

    fn try_from(written: WrittenHours) -> Result<Self, ParseError> {
        let mut given: [Option<Vec<OpenSpan>>; 7] = Default::default();
        for (days, times) in &written {
            let spans = parse_spans(times)?;
            for day in parse_days(days)? {
                if given[day].is_some() {
                    return Err(ParseError(format!(
                        "{} is given hours twice",
                        Day::NAMES[day]
                    )));
                }
                given[day] = Some(spans.clone());
            }
        }

        let week = given.map(Option::unwrap_or_default);
        if week.iter().all(Vec::is_empty) {
            return Err(ParseError("these hours never open".into()));
        }
        check_nights(&week)?;

        Ok(Self {
            has_night_shift: week.iter().flatten().any(is_night_shift),
            written,
            week,
        })
    }
}

/// Refuses a night shift that is still on when the next day opens.
fn check_nights(week: &[Vec<OpenSpan>; 7]) -> Result<(), ParseError> {
    for (day, spans) in week.iter().enumerate() {
        let next_day = (day + 1) % 7;
        if let Some(night @ (_, closes)) = spans.last()
            && let Some((next_opens, _)) = week[next_day].first()
            && is_night_shift(night)
            && next_opens < closes
        {
            return Err(ParseError(format!(
                "the night shift until {closes} overlaps the hours from {next_opens} on {}",
                Day::NAMES[next_day]
            )));
        }
    }
    Ok(())
}

impl From<Hours> for WrittenHours {
    fn from(hours: Hours) -> Self {
        hours.written
    }
}

/// Parses `mon`, `sun-thu` or `mon,wed-fri` into offsets from Monday. A range may wrap around the
/// end of the week.
fn parse_days(text: &str) -> Result<Vec<usize>, ParseError> {
    let mut days = Vec::new();
    for range in text.split(',') {
        let (first_name, last_name) = range.split_once('-').unwrap_or((range, range));
        let first = parse_day(first_name)?;
        let last = parse_day(last_name)?;

        let steps_to_last = (last + 7 - first) % 7;
        for step in 0..=steps_to_last {
            days.push((first + step) % 7);
        }
    }
    Ok(days)
}

/// Parses the name of a day into its offset from Monday.
fn parse_day(name: &str) -> Result<usize, ParseError> {
    Day::NAMES
        .iter()
        .position(|day| day.eq_ignore_ascii_case(name.trim()))
        .ok_or_else(|| {
            ParseError(format!(
                "{name:?} is not a day; write days like mon, mon-fri or sun-thu"
            ))
        })
}

/// Parses the spans of one day and sorts them. They must not overlap.
fn parse_spans(texts: &[String]) -> Result<Vec<OpenSpan>, ParseError> {
    let mut spans = Vec::new();
    for text in texts {
        spans.push(parse_span(text)?);
    }
    spans.sort();

    for pair in spans.windows(2) {
        let (opens, closes) = pair[0];
        let (next_opens, _) = pair[1];
        if next_opens < closes || is_night_shift(&pair[0]) {
            return Err(ParseError(format!(
                "the hours from {opens} and from {next_opens} overlap"
            )));
        }
    }
    Ok(spans)
}

/// Parses a span such as `09:00-17:00`.
fn parse_span(text: &str) -> Result<OpenSpan, ParseError> {
    let Some((opening_text, closing_text)) = text.split_once('-') else {
        return Err(ParseError(format!(
            "{text:?} is not a span of hours; write it like 09:00-17:00"
        )));
    };

    let opens: ClockTime = opening_text.parse()?;
    let closes: ClockTime = closing_text.parse()?;
    if closes == opens || opens > ClockTime::LAST_MINUTE {
        return Err(ParseError(format!(
            "{text:?} never opens; write a whole day as 00:00-24:00"
        )));
    }
    Ok((opens, closes))
}

impl ToSchema for Hours {}

impl PartialSchema for Hours {
    fn schema() -> openapi::RefOr<openapi::Schema> {
        let description = "Local opening hours. A key names days, as `mon-fri`; \
            its value lists `09:00-17:00`.";
        let spans = openapi::Array::new(String::schema());
        openapi::ObjectBuilder::new()
            .description(Some(description))
            .additional_properties(Some(openapi::RefOr::from(spans)))
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_days_may_wrap_around_the_week() {
        let hours = Hours::new("sun-thu", &["09:00-13:00"]).unwrap();
        let open: Vec<_> = Day::ALL
            .into_iter()
            .filter(|day| !hours.on(*day).is_empty())
            .collect();
        assert_eq!(open, [Day::Mon, Day::Tue, Day::Wed, Day::Thu, Day::Sun]);
    }

    #[test]
    fn an_error_names_its_cause() {
        for (days, times, cause) in [
            ("mon", &[][..], "never open"),
            ("mon", &["09:00-09:00"], "never opens"),
            ("mon", &["20:00-02:00", "23:00-23:30"], "overlap"),
            (
                "sun-mon",
                &["05:00-08:00", "22:00-06:00"],
                "night shift until",
            ),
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
