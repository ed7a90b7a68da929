//! Cuts an iCalendar file into its events, within limits.
//!
//! The parser recurses into nested components, and takes some hundred bytes for each line and parameter. So it is only
//! ever given one event's own lines, and the size of all of them is checked here.

use std::io::{Read, Seek};

use dueline_domain::Problem;
use icalendar::parser::unfold;

use crate::{Source, unreadable};

const FILE_BYTES: u64 = 16 << 20;
const LINE_BYTES: usize = 60_000;
/// The lines, parameters and list entries of all events.
const VALUES: usize = 500_000;
const DEPTH: usize = 8;
/// How the properties start that may hold a whole document or picture. None of them is used.
const BULKY: [&str; 4] = ["ATTACH", "DESCRIPTION", "IMAGE", "X-"];

/// Returns the unfolded text of each `VEVENT`, without the components that are nested in it.
pub(super) fn events(file: impl Read + Seek) -> Result<Vec<String>, Problem> {
    let text = unfolded(file)?;
    if strip_prefix(text.trim_start(), "BEGIN:VCALENDAR").is_none() {
        return Err(no_calendar());
    }

    let mut open = Vec::<OpenComponent>::new();
    let mut events = Vec::new();
    let mut values = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(name) = strip_prefix(line, "BEGIN:") {
            if open.len() == DEPTH {
                return Err(Problem::new(
                    "",
                    "the calendar is nested deeper than the limit of 8",
                ));
            }
            let event = name
                .eq_ignore_ascii_case("VEVENT")
                .then(|| "BEGIN:VEVENT\n".to_owned());
            values += usize::from(event.is_some());
            open.push(OpenComponent { name, event });
        } else if let Some(name) = strip_prefix(line, "END:") {
            let ended = open
                .pop()
                .filter(|ended| ended.name.eq_ignore_ascii_case(name))
                .ok_or_else(unmatched)?;
            events.extend(ended.event.map(|event| event + "END:VEVENT\n"));
        } else if let Some(event) = &mut open.last_mut().ok_or_else(unmatched)?.event
            && !BULKY
                .iter()
                .any(|start| strip_prefix(line, start).is_some())
        {
            if line.len() > LINE_BYTES {
                return Err(Problem::new(
                    "",
                    "a line of an event is longer than the limit of 60,000 bytes",
                ));
            }
            values += line.split([';', ',']).count();
            event.extend([line, "\n"]);
        }
        if values > VALUES {
            return Err(Problem::new(
                "",
                "the events have more than the limit of 500,000 values",
            ));
        }
    }
    if open.is_empty() {
        Ok(events)
    } else {
        Err(unmatched())
    }
}

struct OpenComponent<'a> {
    name: &'a str,
    /// Its text so far, if it is an event.
    event: Option<String>,
}

fn unfolded(file: impl Read + Seek) -> Result<String, Problem> {
    let Source::Text(source) = Source::open(file, None)? else {
        return Err(no_calendar());
    };
    let mut text = String::new();
    source
        .take(FILE_BYTES)
        .read_to_string(&mut text)
        .map_err(unreadable)?;
    if text.len() as u64 == FILE_BYTES {
        return Err(Problem::new(
            "",
            "the file is larger than the limit of 16 MiB",
        ));
    }
    Ok(unfold(&text.replace("\r\n", "\n").replace('\r', "\n")))
}

/// Like [`str::strip_prefix`], but in either case.
fn strip_prefix<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn no_calendar() -> Problem {
    Problem::new(
        "",
        "this is not an iCalendar file: it doesn't start with BEGIN:VCALENDAR",
    )
}

fn unmatched() -> Problem {
    Problem::new(
        "",
        "the calendar's BEGIN and END lines don't match; it may have been cut off",
    )
}
