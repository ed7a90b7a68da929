//! XES, read as a table whose columns are the attributes of events and, behind `case:`, those of their traces.

use std::io::{self, BufRead, Read};

use dueline_domain::Problem;
use foldhash::HashMap;
use quick_xml::{
    Reader, XmlVersion,
    events::{BytesStart, Event},
};

use super::{Columns, columns::Places, rows::Rows};

/// Attributes with further names are passed over, so that a log with a new one in each event takes no more memory.
const MOST_NAMES: usize = 1_000;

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
}

pub(super) fn read(text: impl BufRead, columns: &Columns, rows: &mut Rows) -> Result<(), Problem> {
    let (mut reader, mut buffer) = (Reader::from_reader(Lines { text, line: 1 }), Vec::new());
    let (names, positions, trace, events) = Default::default();
    let mut table = Table { columns, names, positions, places: Places::among(&[], columns), trace, events };
    // The log is at depth 0. Only attributes right inside a trace or an event count, and not those nested in others.
    let (mut depth, mut in_trace, mut in_event) = (0, false, false);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let line = reader.get_ref().line;
        let fault =
            |error: &dyn std::fmt::Display| Problem::new("", format!("the XES can't be read: {error}")).on_line(line);
        match event.map_err(|error| fault(&error))? {
            ref event @ (Event::Start(ref tag) | Event::Empty(ref tag)) => {
                let opens = matches!(event, Event::Start(_));
                match (depth, tag.local_name().as_ref()) {
                    (1, name) => in_trace = name == "trace",
                    (2, "event") if in_trace => table.events.push((line, Vec::new())),
                    (2, _) if in_trace => table.note(tag, false).map_err(|error| fault(&error))?,
                    (3, _) if in_event => table.note(tag, true).map_err(|error| fault(&error))?,
                    _ => {}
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
        let (Some(key), Some(value)) = (tag.try_get_attribute("key")?, tag.try_get_attribute("value")?) else {
            return Ok(());
        };
        let (key, positions) =
            (key.normalized_value(XmlVersion::Implicit1_0)?, &mut self.positions[usize::from(of_event)]);
        if !positions.contains_key(&*key) && self.names.len() < MOST_NAMES {
            positions.insert(key.to_string(), self.names.len());
            self.names.push(format!("{}{key}", if of_event { "" } else { "case:" }));
            self.places = Places::among(&self.names, self.columns);
        }
        let attributes =
            self.events.last_mut().filter(|_| of_event).map_or(&mut self.trace, |(_, attributes)| attributes);
        let value = value.normalized_value(XmlVersion::Implicit1_0)?;
        attributes.extend(positions.get(&*key).map(|position| (*position, value.trim().to_owned())));
        Ok(())
    }

    fn end_trace(&mut self, rows: &mut Rows) -> Result<(), Problem> {
        for (line, own) in self.events.drain(..) {
            let cell = |position| {
                own.iter().chain(&self.trace).find(|(own, _)| *own == position).map(|(_, value)| value.as_str())
            };
            rows.add(line, &self.places.record(cell))?;
        }
        self.trace.clear();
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
        self.fill_buf()?.read(buffer).inspect(|read| self.consume(*read))
    }
}

impl<R: BufRead> BufRead for Lines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.text.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        if bytes > 0 {
            let consumed = self.text.fill_buf().map_or(&[][..], |filled| &filled[..bytes]);
            self.line += consumed.iter().filter(|byte| **byte == b'\n').count() as u64;
            self.text.consume(bytes);
        }
    }
}
