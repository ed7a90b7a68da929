//! Reads dates and times as people and logs write them.

use jiff::{
    civil::{Date, Time},
    fmt::{strtime, temporal::Pieces},
    tz::Offset,
};
use serde::{Deserialize, Serialize};

/// Whether a date like `03/04/2027` starts with its day or with its month.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    utoipa::ToSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A date as it was written, with its time of day and its offset from UTC if it had those.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WrittenTime {
    /// The date if the day comes first, and the date if the month comes first. At least one of them
    /// is there, and they are the same if the text leaves no doubt.
    pub dates: [Option<Date>; 2],
    pub time: Option<Time>,
    pub offset: Option<Offset>,
}

impl WrittenTime {
    /// Reads a date, with or without a time of day. Dots mean that the day comes first. A year of
    /// two digits comes last, and is in this century.
    pub fn read(text: &str) -> Option<Self> {
        let (date_text, time_text) = split_off_time(text);
        let dates = read_dates(
            date_text
                .trim_end_matches(['T', ' ', ','])
                .trim_end_matches(" at"),
        )?;
        if dates == [None, None] {
            return None;
        }

        let mut written = Self {
            dates,
            time: None,
            offset: None,
        };
        if !time_text.is_empty() {
            let (time, offset) = read_time(time_text)?;
            written.time = Some(time);
            written.offset = offset;
        }
        Some(written)
    }
}

/// Splits a text before its time of day, which starts with the digits before the first colon.
fn split_off_time(text: &str) -> (&str, &str) {
    let Some((before_colon, _)) = text.split_once(':') else {
        return (text, "");
    };
    let date = before_colon.trim_end_matches(|letter: char| letter.is_ascii_digit());
    text.split_at(date.len())
}

/// Returns the readings for [`WrittenTime::dates`], or `None` unless the text has three parts or
/// is like `20270403`.
fn read_dates(text: &str) -> Option<[Option<Date>; 2]> {
    let mut parts: Vec<_> = text
        .split(['-', '/', '.', ' ', ',', '\u{a0}'])
        .filter(|part| !part.is_empty())
        .collect();
    if parts.len() == 4 && is_weekday(parts[0]) {
        parts.remove(0);
    }
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);

    match parts[..] {
        [compact] if compact.len() == 8 && compact.is_ascii() => {
            Some([date(&compact[..4], &compact[4..6], &compact[6..]); 2])
        }
        [month, day, year] if is_name(month) => Some([date(year, month, day); 2]),
        [year, month, day] if year.len() == 4 => Some([date(year, month, day); 2]),
        [day, month, year] if is_name(month) || text.contains('.') => {
            Some([date(year, month, day); 2])
        }
        [first, second, year] => Some([date(year, second, first), date(year, first, second)]),
        _ => None,
    }
}

/// Returns the date with these parts, if it exists and its year is plausible.
fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    let century = if year.len() == 2 { 2000 } else { 0 };
    let year = century + year.parse::<i16>().ok()?;
    if !(1900..3000).contains(&year) {
        return None;
    }
    let without_ending = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|ending| day.strip_suffix(ending));
    let day = without_ending.unwrap_or(day).parse().ok()?;
    Date::new(year, read_month(month)?, day).ok()
}

fn is_weekday(text: &str) -> bool {
    ["%a", "%A"]
        .iter()
        .any(|format| strtime::parse(format, text).is_ok())
}

/// Reads a month's number, or its English name in short or in full.
fn read_month(text: &str) -> Option<i8> {
    let by_name = |format| strtime::parse(format, text).ok()?.month();
    text.parse()
        .ok()
        .or_else(|| by_name("%b"))
        .or_else(|| by_name("%B"))
        .or_else(|| text.eq_ignore_ascii_case("sept").then_some(9))
}

/// Reads a time of day, and its offset from UTC if it has one.
fn read_time(text: &str) -> Option<(Time, Option<Offset>)> {
    let has_am_or_pm = text.ends_with(['M', 'm']);
    if has_am_or_pm {
        // Some programs put a narrow space before AM or PM.
        let text = text.replace('\u{202f}', " ");
        let time = Time::strptime("%I:%M:%S%.f %p", &text)
            .or_else(|_| Time::strptime("%I:%M %p", &text))
            .ok()?;
        return Some((time, None));
    }

    // Any other time is brought into the ISO form, on an arbitrary date, for the library to parse.
    let padding = if text.find(':')? == 1 { "0" } else { "" };
    let compact = text.replace(" UTC", "Z").replace(' ', "");
    let iso = format!("2000-01-01T{padding}{compact}");
    let pieces = Pieces::parse(&iso).ok()?;
    Some((pieces.time()?, pieces.to_numeric_offset()))
}

#[test]
fn a_date_has_only_the_readings_that_make_sense() {
    let read = |text| WrittenTime::read(text).map(|it| format!("{:?} {:?}", it.dates, it.time));
    for text in [
        "2027-04-03 09:30",
        "3.4.2027 9:30",
        "03.04.27 09:30:00",
        "3-Apr-27 9:30 AM",
        "April 3, 2027 09:30",
        "2027/04/03T09:30",
        "20270403 09:30",
        "Sat, 3rd April 2027 at 9:30am",
    ] {
        assert_eq!(
            read(text).unwrap(),
            "[Some(2027-04-03), Some(2027-04-03)] Some(09:30:00)",
            "{text}"
        );
    }
    assert_eq!(
        read("03/04/2027").unwrap(),
        "[Some(2027-04-03), Some(2027-03-04)] None"
    );
    assert_eq!(read("4/13/2027").unwrap(), "[None, Some(2027-04-13)] None");
    assert_eq!(
        ["46480", "2027-02-30", "2027-04-03 25:00", "3 April"].map(read),
        [None, None, None, None]
    );
}
