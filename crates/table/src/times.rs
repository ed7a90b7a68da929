//! Dates and times as people and logs write them.

use jiff::{
    civil::{Date, Time},
    fmt::temporal::Pieces,
    tz::Offset,
};
use serde::{Deserialize, Serialize};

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

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WrittenTime {
    /// For each [`DateOrder`]. At least one is there.
    pub dates: [Option<Date>; 2],
    pub time: Option<Time>,
    pub offset: Option<Offset>,
}

impl WrittenTime {
    /// Dots mean that the day comes first, and a year of two digits comes last and is in this century.
    pub fn read(text: &str) -> Option<Self> {
        // The time of day starts with the digits before the first colon.
        let split = text.find(':').map_or(text.len(), |colon| {
            text[..colon]
                .trim_end_matches(|digit: char| digit.is_ascii_digit())
                .len()
        });
        let dates = dates(text[..split].trim_end_matches(['T', ' ', ',']))?
            .map(|date| date.filter(|date| (1900..3000).contains(&date.year())));
        let (time, offset) = if split == text.len() {
            (None, None)
        } else {
            clock(&text[split..]).map(|(time, offset)| (Some(time), offset))?
        };
        dates.iter().any(Option::is_some).then_some(Self {
            dates,
            time,
            offset,
        })
    }
}

fn dates(text: &str) -> Option<[Option<Date>; 2]> {
    let parts = <[&str; 3]>::try_from(Vec::from_iter(
        text.split(['-', '/', '.', ' ', ','])
            .filter(|part| !part.is_empty()),
    ))
    .ok()?;
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);
    let orders = match parts {
        [month, day, year] if is_name(month) => [(year, month, day); 2],
        [year, month, day] if year.len() == 4 => [(year, month, day); 2],
        [day, month, year] if is_name(month) || text.contains('.') => [(year, month, day); 2],
        [first, second, year] => [(year, second, first), (year, first, second)],
    };
    Some(orders.map(|(year, month, day)| {
        let century = if year.len() == 2 { 2000 } else { 0 };
        let named = || {
            ["%b", "%B"]
                .into_iter()
                .find_map(|form| jiff::fmt::strtime::parse(form, month).ok()?.month())
        };
        Date::new(
            century + year.parse::<i16>().ok()?,
            month.parse().ok().or_else(named)?,
            day.parse().ok()?,
        )
        .ok()
    }))
}

fn clock(text: &str) -> Option<(Time, Option<Offset>)> {
    if text.ends_with(['M', 'm']) {
        let text = text.replace('\u{202f}', " ");
        return ["%I:%M:%S%.f %p", "%I:%M %p"]
            .into_iter()
            .find_map(|form| Time::strptime(form, &text).ok())
            .map(|time| (time, None));
    }
    let padding = if text.find(':')? == 1 { "0" } else { "" };
    let iso = format!(
        "2000-01-01T{padding}{}",
        text.replace(" UTC", "Z").replace(' ', "")
    );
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
