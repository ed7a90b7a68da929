//! XES, read as a table whose columns are the attributes of events and, behind `case:`, those of their traces.

use std::io::{self, BufRead, Read};

use dueline_domain::Problem;
use dueline_table::XmlReader;
use foldhash::HashMap;
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};

use super::{Columns, builder::Rows, columns::Places};

/// Attributes with further names are passed over, so that a log with a new one in each event takes no more memory.
const MOST_NAMES: usize = 1_000;
/// So are those with a longer name.
const NAME_BYTES: usize = 200;
/// A trace is held in memory until it ends.
const TRACE_BYTES: usize = 64 << 20;
/// What an event or an attribute takes in memory, beside its text.
const ENTRY_OVERHEAD: usize = 64;

/// Each attribute's position among the names, and its value.
type Attributes = Vec<(usize, String)>;

struct Table<'a> {
    columns: &'a Columns,
    names: Vec<String>,
    /// By the key as written, for traces and for events.
    positions: [HashMap<String, usize>; 2],
    places: Places,
    /// An attribute of a trace may follow its events, so these wait for its end, each with its line.
    trace: Attributes,
    events: Vec<(u64, Attributes)>,
    /// About how much memory those two take.
    trace_bytes: usize,
}

pub(super) fn read(text: impl BufRead, columns: &Columns, rows: &mut Rows) -> Result<(), Problem> {
    let mut reader = XmlReader::new(Lines { text, line: 1 });
    let mut buffer = Vec::new();
    let mut table = Table {
        columns,
        names: Vec::new(),
        positions: Default::default(),
        places: Places::among(&[], columns),
        trace: Vec::new(),
        events: Vec::new(),
        trace_bytes: 0,
    };
    // The log is at depth 0. Only attributes right inside a trace or an event count, and not those nested in others.
    let (mut depth, mut in_trace, mut in_event) = (0, false, false);
    loop {
        let event = reader.read_event(&mut buffer);
        let line = reader.source().line;
        let fault = |error: &dyn std::fmt::Display| {
            Problem::new("", format!("the XES can't be read: {error}")).on_line(line)
        };
        match event.map_err(|error| fault(&error))? {
            ref event @ (Event::Start(ref tag) | Event::Empty(ref tag)) => {
                let opens = matches!(event, Event::Start(_));
                match (depth, tag.local_name().as_ref()) {
                    (1, name) => in_trace = name == "trace",
                    (2, "event") if in_trace => {
                        table.events.push((line, Vec::new()));
                        table.trace_bytes += ENTRY_OVERHEAD;
                    }
                    (2, _) if in_trace => table.note(tag, false).map_err(|error| fault(&error))?,
                    (3, _) if in_event => table.note(tag, true).map_err(|error| fault(&error))?,
                    _ => {}
                }
                if table.trace_bytes > TRACE_BYTES {
                    return Err(fault(&"a trace takes more than the limit of 64 MiB"));
                }
                if depth <= 2 {
                    in_event = in_trace && tag.local_name().as_ref() == "event";
                }
                depth += usize::from(opens);
            }
            Event::End(_) => {
                depth -= 1;
                if depth == 1 && in_trace {
                    table.end_trace(rows)?;
                }
            }
            Event::Eof if depth > 0 => return Err(fault(&"it ends in the middle of the log")),
            Event::Eof => return table.places.check(&table.names, columns),
            _ => {}
        }
    }
}

impl Table<'_> {
    fn note(&mut self, tag: &BytesStart, of_event: bool) -> quick_xml::Result<()> {
        let (Some(key), Some(value)) = (
            tag.try_get_attribute("key")?,
            tag.try_get_attribute("value")?,
        ) else {
            return Ok(());
        };
        let (key, positions) = (
            key.normalized_value(XmlVersion::Implicit1_0)?,
            &mut self.positions[usize::from(of_event)],
        );
        if !positions.contains_key(&*key)
            && self.names.len() < MOST_NAMES
            && key.len() <= NAME_BYTES
        {
            positions.insert(key.to_string(), self.names.len());
            self.names
                .push(format!("{}{key}", if of_event { "" } else { "case:" }));
            self.places = Places::among(&self.names, self.columns);
        }
        let attributes = self
            .events
            .last_mut()
            .filter(|_| of_event)
            .map_or(&mut self.trace, |(_, attributes)| attributes);
        let value = value.normalized_value(XmlVersion::Implicit1_0)?;
        // Of two attributes with one name, the first counts.
        if let Some(&position) = positions.get(&*key)
            && attributes.iter().all(|(earlier, _)| *earlier != position)
        {
            attributes.push((position, value.trim().to_owned()));
            self.trace_bytes += ENTRY_OVERHEAD + value.len();
        }
        Ok(())
    }

    fn end_trace(&mut self, rows: &mut Rows) -> Result<(), Problem> {
        for (line, own) in self.events.drain(..) {
            let cell = |position| {
                own.iter()
                    .chain(&self.trace)
                    .find(|(own, _)| *own == position)
                    .map(|(_, value)| value.as_str())
            };
            rows.check_room(line)?;
            rows.add(line, &self.places.record(cell))?;
        }
        self.trace.clear();
        self.trace_bytes = 0;
        Ok(())
    }
}

/// Counts the lines that have been read.
struct Lines<R> {
    text: R,
    line: u64,
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?
            .read(buffer)
            .inspect(|read| self.consume(*read))
    }
}

impl<R: BufRead> BufRead for Lines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.text.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        if bytes > 0 {
            let consumed = self
                .text
                .fill_buf()
                .map_or(&[][..], |filled| &filled[..bytes]);
            self.line += consumed.iter().filter(|byte| **byte == b'\n').count() as u64;
            self.text.consume(bytes);
        }
    }
}
