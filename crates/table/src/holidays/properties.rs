//! Reads the properties of a parsed `VEVENT`, and the dates in them.

use dueline_domain::Problem;
use icalendar::parser::Component;
use jiff::civil::{Date, DateTime};

const MINUTES_PER_DAY: i64 = 24 * 60;

/// Returns the values of an event's properties of one name, without those that are empty.
pub(super) fn values<'a>(event: &'a Component, name: &'a str) -> impl Iterator<Item = &'a str> {
    event
        .properties
        .iter()
        .filter(move |property| property.name.as_str().eq_ignore_ascii_case(name))
        .map(|property| property.val.as_str().trim())
        .filter(|value| !value.is_empty())
}

pub(super) fn first<'a>(event: &'a Component, name: &'a str) -> Option<&'a str> {
    values(event, name).next()
}

/// Returns the entries of properties whose values are lists with commas.
pub(super) fn entries<'a>(event: &'a Component, name: &'a str) -> impl Iterator<Item = &'a str> {
    values(event, name).flat_map(|list| list.split(','))
}

/// Returns all the dates that an event's properties of one name list.
pub(super) fn dates(event: &Component, name: &str) -> Result<Vec<Date>, Problem> {
    let has_whole_days = has_whole_days(event);
    let mut dates = Vec::new();
    for text in entries(event, name) {
        let Some(at) = moment(text, has_whole_days) else {
            let cause = format!("its {name} {text:?} is not a date");
            return Err(unreadable_event(event, &cause));
        };
        dates.push(at.date());
    }
    Ok(dates)
}

/// Parses a date or a time, or the start of a period such as `start/end`.
///
/// Some programs write a day's start as an instant in UTC. So if the event is whole days long, such
/// an instant stands for the nearest midnight.
pub(super) fn moment(text: &str, has_whole_days: bool) -> Option<DateTime> {
    let text = text.split('/').next()?;
    let written = date_time(text)?;
    if text.ends_with('Z') && has_whole_days {
        written.round(jiff::Unit::Day).ok()
    } else {
        Some(written)
    }
}

/// Returns whether an event ends at the time of day at which it starts, or doesn't say. If the
/// clocks change meanwhile, the two times in UTC are an hour apart.
pub(super) fn has_whole_days(event: &Component) -> bool {
    let start = first(event, "DTSTART").and_then(date_time);
    let end = first(event, "DTEND").and_then(date_time);
    let Some((start, end)) = start.zip(end) else {
        return true;
    };

    let minutes = end.duration_since(start).as_mins();
    let is_whole = |minutes: i64| minutes % MINUTES_PER_DAY == 0;
    let spans_clock_change = minutes > 60 && (is_whole(minutes + 60) || is_whole(minutes - 60));
    is_whole(minutes) || spans_clock_change
}

/// Parses a time as it is written, whatever its zone. Years far from ours are not accepted.
fn date_time(text: &str) -> Option<DateTime> {
    let at: DateTime = text.trim_end_matches('Z').parse().ok()?;
    (1600..3000).contains(&at.year()).then_some(at)
}

pub(super) fn unreadable_event(event: &Component, cause: &str) -> Problem {
    let name = first(event, "SUMMARY").unwrap_or_default();
    Problem::new("", format!("the event {name:?} can't be read: {cause}"))
}
