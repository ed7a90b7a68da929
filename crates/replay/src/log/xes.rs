//! Reads XES, the XML format for event logs, as if it were a table.
//!
//! An XES `<log>` holds a `<trace>` for each case, and a trace holds `<event>`s. Traces and events
//! both have attributes, which are elements like `<string key="org:resource" value="Ann"/>`. Each
//! event is read as a row. Its columns are its own attributes and those of its trace, whose names
//! get the prefix `case:`.

use std::{
    fmt::Display,
    io::{self, BufRead, Read},
};

use dueline_domain::Problem;
use dueline_table::XmlReader;
use foldhash::HashMap;
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event as XmlEvent},
};

use super::{Columns, builder::LogBuilder, columns::ColumnPositions};

/// Once a log has this many columns, attributes with new keys are ignored. Otherwise a log with a
/// new key in each event would take ever more memory.
const MAX_COLUMNS: usize = 1_000;
/// Attributes with a longer key are ignored.
const MAX_KEY_BYTES: usize = 200;
/// The most memory that one trace may take. A trace is held in memory until it ends.
const MAX_TRACE_BYTES: usize = 64 << 20;
/// About how much memory an event or an attribute takes, besides its text.
const ENTRY_OVERHEAD_BYTES: usize = 64;

// The depth of an element is the number of elements around it, so `<log>` is at depth 0. Attributes
// that are nested in other attributes don't count.
/// The depth of the traces.
const IN_LOG: usize = 1;
/// The depth of a trace's events and attributes.
const IN_TRACE: usize = 2;
/// The depth of an event's attributes.
const IN_EVENT: usize = 3;

/// Adds each event of an XES log to `builder`.
pub(super) fn read(
    text: impl BufRead,
    columns: &Columns,
    builder: &mut LogBuilder,
) -> Result<(), Problem> {
    let mut reader = XmlReader::new(LineCounter { text, line: 1 });
    let mut buffer = Vec::new();
    let mut parser = Parser::new(columns);

    loop {
        let xml_event = reader.read_event(&mut buffer);
        let line = reader.source().line;
        match xml_event.map_err(|error| unreadable_xes(error, line))? {
            XmlEvent::Start(tag) => {
                parser.read_tag(&tag, line)?;
                parser.depth += 1;
            }
            XmlEvent::Empty(tag) => parser.read_tag(&tag, line)?,
            XmlEvent::End(_) => {
                parser.depth -= 1;
                if parser.depth == IN_LOG && parser.is_in_trace {
                    parser.finish_trace(builder)?;
                }
            }
            XmlEvent::Eof if parser.depth > 0 => {
                return Err(unreadable_xes("it ends in the middle of the log", line));
            }
            // Only now is it known which columns the log lacks.
            XmlEvent::Eof => return parser.header.check_complete(),
            _ => {}
        }
    }
}

fn unreadable_xes(cause: impl Display, line: u64) -> Problem {
    Problem::new("", format!("the XES can't be read: {cause}")).on_line(line)
}

/// What an attribute belongs to.
#[derive(Clone, Copy)]
enum Scope {
    Trace,
    Event,
}

struct Attribute {
    /// The position of the attribute's column in the [`Header`].
    column: usize,
    value: String,
}

struct Event {
    line: u64,
    attributes: Vec<Attribute>,
}

/// The trace that is being read. Its attributes may come after its events, so the events are kept
/// until it ends.
#[derive(Default)]
struct Trace {
    attributes: Vec<Attribute>,
    events: Vec<Event>,
    /// About how much memory the attributes and the events take.
    bytes: usize,
}

impl Trace {
    fn add_event(&mut self, line: u64) {
        let attributes = Vec::new();
        self.events.push(Event { line, attributes });
        self.bytes += ENTRY_OVERHEAD_BYTES;
    }

    /// Adds an attribute to the trace or to its latest event. Of two attributes with the same key,
    /// the first counts.
    fn add_attribute(&mut self, scope: Scope, column: usize, value: &str) {
        let attributes = match (scope, self.events.last_mut()) {
            (Scope::Event, Some(event)) => &mut event.attributes,
            _ => &mut self.attributes,
        };
        if attributes.iter().any(|earlier| earlier.column == column) {
            return;
        }

        self.bytes += ENTRY_OVERHEAD_BYTES + value.len();
        let value = value.trim().to_owned();
        attributes.push(Attribute { column, value });
    }

    /// Returns the value that one of the trace's events has in a column.
    fn cell<'a>(&'a self, event: &'a Event, column: usize) -> Option<&'a str> {
        let mut attributes = event.attributes.iter().chain(&self.attributes);
        let attribute = attributes.find(|attribute| attribute.column == column)?;
        Some(&attribute.value)
    }

    /// Empties the trace, and keeps its buffers for the next one.
    fn clear(&mut self) {
        self.attributes.clear();
        self.events.clear();
        self.bytes = 0;
    }
}

/// The columns that the log has shown so far. XES has no header, so each new key adds a column.
struct Header<'a> {
    columns: &'a Columns,
    names: Vec<String>,
    /// The position in `names` for each key that a trace's attribute has had.
    trace_keys: HashMap<String, usize>,
    /// The position in `names` for each key that an event's attribute has had.
    event_keys: HashMap<String, usize>,
    positions: ColumnPositions,
}

impl<'a> Header<'a> {
    fn new(columns: &'a Columns) -> Self {
        Self {
            columns,
            names: Vec::new(),
            trace_keys: HashMap::default(),
            event_keys: HashMap::default(),
            positions: ColumnPositions::find(&[], columns),
        }
    }

    /// Returns the column for a key, and adds one if the key is new. Returns `None` if that would
    /// pass a limit.
    fn find_or_add(&mut self, scope: Scope, key: &str) -> Option<usize> {
        let keys = match scope {
            Scope::Trace => &mut self.trace_keys,
            Scope::Event => &mut self.event_keys,
        };
        if let Some(column) = keys.get(key) {
            return Some(*column);
        }
        if self.names.len() >= MAX_COLUMNS || key.len() > MAX_KEY_BYTES {
            return None;
        }

        let column = self.names.len();
        keys.insert(key.to_owned(), column);
        self.names.push(match scope {
            Scope::Trace => format!("case:{key}"),
            Scope::Event => key.to_owned(),
        });
        self.positions = ColumnPositions::find(&self.names, self.columns);
        Some(column)
    }

    fn check_complete(&self) -> Result<(), Problem> {
        self.positions.check_complete(&self.names, self.columns)
    }
}

/// Follows the nesting of the XML, and collects one trace at a time.
struct Parser<'a> {
    header: Header<'a>,
    trace: Trace,
    /// The number of elements that are open.
    depth: usize,
    /// Whether the latest child of the log is a trace.
    is_in_trace: bool,
    /// Whether the latest child of that trace is an event.
    is_in_event: bool,
}

impl<'a> Parser<'a> {
    fn new(columns: &'a Columns) -> Self {
        Self {
            header: Header::new(columns),
            trace: Trace::default(),
            depth: 0,
            is_in_trace: false,
            is_in_event: false,
        }
    }

    /// Takes in the opening tag of an element at the current depth.
    fn read_tag(&mut self, tag: &BytesStart, line: u64) -> Result<(), Problem> {
        let name = tag.local_name();
        if self.depth == IN_LOG {
            self.is_in_trace = name.as_ref() == "trace";
        }
        if self.depth <= IN_TRACE {
            self.is_in_event = self.is_in_trace && name.as_ref() == "event";
        }

        let unreadable = |error| unreadable_xes(error, line);
        match self.depth {
            IN_TRACE if self.is_in_event => self.trace.add_event(line),
            IN_TRACE if self.is_in_trace => {
                self.read_attribute(tag, Scope::Trace).map_err(unreadable)?;
            }
            IN_EVENT if self.is_in_event => {
                self.read_attribute(tag, Scope::Event).map_err(unreadable)?;
            }
            _ => {}
        }

        if self.trace.bytes > MAX_TRACE_BYTES {
            let cause = "a trace takes more than the limit of 64 MiB";
            return Err(unreadable_xes(cause, line));
        }
        Ok(())
    }

    /// Reads an element as an XES attribute. One without a key or a value is ignored.
    fn read_attribute(&mut self, tag: &BytesStart, scope: Scope) -> quick_xml::Result<()> {
        let key = tag.try_get_attribute("key")?;
        let value = tag.try_get_attribute("value")?;
        let (Some(key), Some(value)) = (key, value) else {
            return Ok(());
        };

        let key = key.normalized_value(XmlVersion::Implicit1_0)?;
        let value = value.normalized_value(XmlVersion::Implicit1_0)?;
        if let Some(column) = self.header.find_or_add(scope, &key) {
            self.trace.add_attribute(scope, column, &value);
        }
        Ok(())
    }

    /// Adds the events of the trace that has just ended to `builder`.
    fn finish_trace(&mut self, builder: &mut LogBuilder) -> Result<(), Problem> {
        let positions = &self.header.positions;
        for event in &self.trace.events {
            builder.check_limits(event.line)?;
            let record = positions.record(|column| self.trace.cell(event, column));
            builder.add(event.line, &record)?;
        }

        self.trace.clear();
        Ok(())
    }
}

/// A reader that counts the lines which are consumed from it.
struct LineCounter<R> {
    text: R,
    /// The number of the current line, starting at 1.
    line: u64,
}

impl<R: BufRead> Read for LineCounter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes_read = self.fill_buf()?.read(buffer)?;
        self.consume(bytes_read);
        Ok(bytes_read)
    }
}

impl<R: BufRead> BufRead for LineCounter<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.text.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        if bytes == 0 {
            return;
        }

        // The buffer still holds the bytes to be consumed, so this reads nothing from the file.
        if let Ok(buffered) = self.text.fill_buf() {
            let line_ends = buffered[..bytes].iter().filter(|byte| **byte == b'\n');
            self.line += line_ends.count() as u64;
        }
        self.text.consume(bytes);
    }
}
