//! Cuts an iCalendar file into its events, within limits.
//!
//! The parser recurses into nested components, and takes some hundred bytes for each line and
//! parameter. So it is only ever given one event's own lines, and the size of all of them is
//! checked here.

use std::io::{Cursor, Read, Seek};

use dueline_domain::Problem;
use icalendar::parser::unfold;

use crate::{Source, unreadable};

const FILE_BYTES: u64 = 16 << 20;
const LINE_BYTES: usize = 60_000;
/// The limit on the lines, parameters and list entries of all events together.
const VALUES: usize = 500_000;
const DEPTH: usize = 8;
/// The prefixes of properties that may hold a whole document or picture. They are left out.
const BULKY: [&str; 3] = ["ATTACH", "IMAGE", "X-"];
/// Of a description only the first line is kept, and only if it is no longer than this.
const DESCRIPTION_BYTES: usize = 200;

/// Returns the unfolded text of each `VEVENT`, without the components that are nested in it.
pub(super) fn events(file: impl Read + Seek) -> Result<Vec<String>, Problem> {
    let text = unfolded(file)?;
    if strip_prefix(text.trim_start(), "BEGIN:VCALENDAR").is_none() {
        return Err(no_calendar());
    }

    let mut splitter = Splitter::default();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        splitter.add_line(line)?;
    }
    if !splitter.open.is_empty() {
        return Err(unmatched());
    }
    Ok(splitter.events)
}

#[derive(Default)]
struct Splitter<'a> {
    /// The components that have begun and not ended, the innermost last.
    open: Vec<OpenComponent<'a>>,
    /// The text of each event that has ended.
    events: Vec<String>,
    /// The count that [`VALUES`] limits.
    values: usize,
}

struct OpenComponent<'a> {
    name: &'a str,
    /// The component's text so far, if it is an event.
    event: Option<String>,
}

impl<'a> Splitter<'a> {
    fn add_line(&mut self, line: &'a str) -> Result<(), Problem> {
        if let Some(name) = strip_prefix(line, "BEGIN:") {
            self.begin(name)?;
        } else if let Some(name) = strip_prefix(line, "END:") {
            self.end(name)?;
        } else {
            self.add_property(line)?;
        }

        if self.values > VALUES {
            let message = "the events have more than the limit of 500,000 values";
            return Err(Problem::new("", message));
        }
        Ok(())
    }

    fn begin(&mut self, name: &'a str) -> Result<(), Problem> {
        if self.open.len() == DEPTH {
            let message = "the calendar is nested deeper than the limit of 8";
            return Err(Problem::new("", message));
        }

        let mut event = None;
        if name.eq_ignore_ascii_case("VEVENT") {
            event = Some("BEGIN:VEVENT\n".to_owned());
            self.values += 1;
        }
        self.open.push(OpenComponent { name, event });
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<(), Problem> {
        let ended = self.open.pop().ok_or_else(unmatched)?;
        if !ended.name.eq_ignore_ascii_case(name) {
            return Err(unmatched());
        }
        if let Some(event) = ended.event {
            self.events.push(event + "END:VEVENT\n");
        }
        Ok(())
    }

    /// Keeps a property if it belongs directly to an event, and is not bulky.
    fn add_property(&mut self, mut line: &str) -> Result<(), Problem> {
        let component = self.open.last_mut().ok_or_else(unmatched)?;
        let Some(event) = &mut component.event else {
            return Ok(());
        };
        if strip_prefix(line, "DESCRIPTION").is_some() {
            line = line.split_once("\\n").map_or(line, |(first, _)| first);
            if line.len() > DESCRIPTION_BYTES || !line.contains(':') {
                return Ok(());
            }
        }
        let has_prefix = |prefix: &str| strip_prefix(line, prefix).is_some();
        if BULKY.into_iter().any(has_prefix) {
            return Ok(());
        }
        if line.len() > LINE_BYTES {
            let message = "a line of an event is longer than the limit of 60,000 bytes";
            return Err(Problem::new("", message));
        }

        self.values += line.split([';', ',']).count();
        event.push_str(line);
        event.push('\n');
        Ok(())
    }
}

/// Reads the whole file, and joins the lines that the format has folded.
fn unfolded(mut file: impl Read + Seek) -> Result<String, Problem> {
    file.rewind().map_err(unreadable)?;
    let bytes = with_whole_letters(read_within_limit(file)?);
    let Source::Text(source) = Source::open(Cursor::new(bytes), None)? else {
        return Err(no_calendar());
    };
    let text = String::from_utf8(read_within_limit(source)?).map_err(unreadable)?;
    Ok(unfold(&text.replace("\r\n", "\n").replace('\r', "\n")))
}

fn read_within_limit(file: impl Read) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    file.take(FILE_BYTES)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() as u64 == FILE_BYTES {
        return Err(Problem::new(
            "",
            "the file is larger than the limit of 16 MiB",
        ));
    }
    Ok(bytes)
}

/// Lines are folded by bytes, which can split a letter of UTF-8. Such a file is text only once it
/// is unfolded. One that isn't UTF-8 even then is returned as it is.
fn with_whole_letters(bytes: Vec<u8>) -> Vec<u8> {
    let mut joined = Vec::with_capacity(bytes.len());
    let mut rest = bytes.as_slice();
    loop {
        rest = match rest {
            [b'\r', b'\n', b' ' | b'\t', after @ ..] | [b'\n', b' ' | b'\t', after @ ..] => after,
            [byte, after @ ..] => {
                joined.push(*byte);
                after
            }
            [] => break,
        };
    }

    let is_mended = str::from_utf8(&bytes).is_err() && str::from_utf8(&joined).is_ok();
    if is_mended { joined } else { bytes }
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
