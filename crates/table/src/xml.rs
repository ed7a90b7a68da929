//! Reads XML as a stream in bounded memory, for workbooks and event logs.

use std::io::{self, BufRead};

use quick_xml::{Reader, events::Event};

use crate::limits::ROW_BYTES;

/// The limit on how deep elements are nested.
const DEPTH: usize = 64;
/// The limit on a tag's name. The parser keeps the name of each open element in memory.
const NAME_BYTES: usize = 1_000;

/// An XML parser that refuses very long tags and texts, and very deep nesting.
pub struct XmlReader<R> {
    /// The limit of the `Take` is renewed for each event, which bounds the memory that one takes.
    reader: Reader<io::Take<R>>,
    depth: usize,
}

impl<R: BufRead> XmlReader<R> {
    pub fn new(text: R) -> Self {
        Self {
            reader: Reader::from_reader(text.take(0)),
            depth: 0,
        }
    }

    /// Returns the next event, whose text replaces the content of `buffer`.
    pub fn read_event<'b>(&mut self, buffer: &'b mut Vec<u8>) -> io::Result<Event<'b>> {
        buffer.clear();
        self.reader.get_mut().set_limit(ROW_BYTES);
        let event = self.reader.read_event_into(buffer);
        if self.reader.get_ref().limit() == 0 {
            return Err(io::Error::other(
                "a text or a tag is longer than the limit of 4 MiB",
            ));
        }

        let event = event.map_err(io::Error::other)?;
        match &event {
            Event::Start(tag) if tag.name().as_ref().len() > NAME_BYTES => {
                return Err(io::Error::other(
                    "a tag's name is longer than the limit of 1,000 bytes",
                ));
            }
            Event::Start(_) if self.depth == DEPTH => {
                return Err(io::Error::other("it is nested deeper than the limit of 64"));
            }
            Event::Start(_) => self.depth += 1,
            Event::End(_) => self.depth -= 1,
            _ => {}
        }
        Ok(event)
    }

    /// Returns how many bytes have been read.
    pub fn position(&self) -> u64 {
        self.reader.buffer_position()
    }

    /// Returns the reader that the XML comes from.
    pub fn source(&self) -> &R {
        self.reader.get_ref().get_ref()
    }
}
