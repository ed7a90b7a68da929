//! Reads the cells of one sheet from the XML of an ods file.
//!
//! A cell's value is in its attributes, and the paragraphs within it are what the sheet shows. A row
//! or a cell that equals its neighbours is written once, with a count.

use std::{
    io::{self, BufRead},
    iter,
    ops::Range,
};

use dueline_domain::Problem;
use quick_xml::{
    escape::unescape,
    events::{BytesStart, Event},
};

use super::attribute;
use crate::{
    Origin, XmlReader,
    limits::{COLUMNS, ROW_BYTES},
    unreadable,
    workbook::cell::{SheetCell, Shown, number_text, tidied},
};

/// The most rows that a sheet can have.
const ROWS: u32 = 1 << 20;
/// No date, duration or flag is longer than this.
const VALUE_BYTES: usize = 64;

pub(super) struct CellStream<R> {
    xml: XmlReader<R>,
    next_row: u32,
    /// The length of the text that the current row has so far.
    row_bytes: usize,
}

/// Equal rows, with their filled cells. Each of those is given as if it were in row 0.
struct Rows {
    indexes: Range<u32>,
    cells: Vec<SheetCell>,
}

impl<R: BufRead> CellStream<R> {
    /// Moves to the start of a sheet.
    pub fn open(content: R, sheet: &str) -> io::Result<Self> {
        let mut xml = XmlReader::new(content);
        let mut buffer = Vec::new();
        loop {
            match xml.read_event(&mut buffer)? {
                Event::Start(tag) if starts_sheet(&tag, sheet)? => break,
                Event::Eof => break,
                _ => {}
            }
        }
        Ok(Self {
            xml,
            next_row: 0,
            row_bytes: 0,
        })
    }

    pub fn cells(mut self) -> impl Iterator<Item = Result<SheetCell, Problem>> {
        let mut rows = Rows {
            indexes: 0..0,
            cells: Vec::new(),
        };
        let mut of_row = Vec::new().into_iter();

        iter::from_fn(move || {
            loop {
                if let Some(cell) = of_row.next() {
                    return Some(Ok(cell));
                }
                if let Some(index) = rows.indexes.next() {
                    of_row = rows.cells_in(index).into_iter();
                    continue;
                }
                match self.next_filled_rows().transpose()? {
                    Ok(next) => rows = next,
                    Err(error) => return Some(Err(unreadable(error))),
                }
            }
        })
    }

    fn next_filled_rows(&mut self) -> io::Result<Option<Rows>> {
        let mut buffer = Vec::new();
        loop {
            let (tag, cells) = match self.xml.read_event(&mut buffer)? {
                Event::Start(tag) if is_row(&tag) => (tag, self.read_row()?),
                Event::Empty(tag) if is_row(&tag) => (tag, Vec::new()),
                Event::End(tag) if tag.name().as_ref() == "table:table" => return Ok(None),
                Event::Eof => return Ok(None),
                _ => continue,
            };

            let first = self.next_row;
            self.next_row = first.saturating_add(count(&tag, "table:number-rows-repeated")?);
            if cells.is_empty() {
                continue;
            }
            if self.next_row > ROWS {
                return Err(io::Error::other(
                    "it has more than the limit of 1,048,576 rows",
                ));
            }
            let indexes = first..self.next_row;
            return Ok(Some(Rows { indexes, cells }));
        }
    }

    /// Reads to the end of a row, and returns its filled cells.
    fn read_row(&mut self) -> io::Result<Vec<SheetCell>> {
        let mut buffer = Vec::new();
        let mut cells = Vec::new();
        let mut next_column = 0_u32;
        self.row_bytes = 0;

        loop {
            let (tag, shown) = match self.xml.read_event(&mut buffer)? {
                Event::Start(tag) => (tag, self.read_paragraphs()?),
                Event::Empty(tag) => (tag, String::new()),
                Event::End(_) => return Ok(cells),
                Event::Eof => return Err(cut_off()),
                _ => continue,
            };

            let first = next_column;
            next_column = first.saturating_add(count(&tag, "table:number-columns-repeated")?);
            let cell = cell_of(&tag, &shown)?;
            if cell.text.is_empty() || tag.name().as_ref() != "table:table-cell" {
                continue;
            }
            if next_column as usize > COLUMNS {
                return Err(io::Error::other(
                    "a row has more than the limit of 16,384 cells",
                ));
            }

            for column in first..next_column {
                if column > first {
                    self.count_bytes(cell.bytes)?;
                }
                cells.push(SheetCell {
                    column,
                    ..cell.clone()
                });
            }
        }
    }

    /// Reads to the end of a cell, and returns its text. That of its comments and drawings is left out.
    fn read_paragraphs(&mut self) -> io::Result<String> {
        let mut buffer = Vec::new();
        let mut text = String::new();
        let mut depth = 0;
        let mut is_in_paragraph = false;

        loop {
            let event = self.xml.read_event(&mut buffer)?;
            if depth == 0 {
                is_in_paragraph = matches!(
                    &event,
                    Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == "text:p"
                );
            }
            if is_in_paragraph {
                let part = text_of(&event)?;
                self.count_bytes(part.len())?;
                text += &part;
            }

            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) if depth == 0 => return Ok(text),
                Event::End(_) => depth -= 1,
                Event::Eof => return Err(cut_off()),
                _ => {}
            }
        }
    }

    fn count_bytes(&mut self, bytes: usize) -> io::Result<()> {
        self.row_bytes += bytes;
        if self.row_bytes as u64 > ROW_BYTES {
            return Err(io::Error::other("a row is longer than the limit of 4 MiB"));
        }
        Ok(())
    }
}

impl Rows {
    fn cells_in(&self, row: u32) -> Vec<SheetCell> {
        let mut cells = self.cells.clone();
        for cell in &mut cells {
            cell.row = row;
            cell.last_row = cell.last_row.saturating_add(row);
        }
        cells
    }
}

/// Returns what an event within a paragraph adds to the text. Each paragraph starts a line.
fn text_of(event: &Event) -> io::Result<String> {
    let text = match event {
        Event::Text(text) => text.xml10_content().into_owned(),
        Event::GeneralRef(name) => {
            let reference = format!("&{};", &**name);
            unescape(&reference).map_err(io::Error::other)?.into_owned()
        }
        Event::Start(tag) | Event::Empty(tag) => match tag.name().as_ref() {
            "text:p" | "text:line-break" => "\n".to_owned(),
            "text:tab" => "\t".to_owned(),
            "text:s" => " ".repeat(count(tag, "text:c")?.min(ROW_BYTES as u32 + 1) as usize),
            _ => String::new(),
        },
        _ => String::new(),
    };
    Ok(text)
}

/// Makes a cell in row 0 and column 0.
fn cell_of(tag: &BytesStart, shown: &str) -> io::Result<SheetCell> {
    let shown = tidied(shown);
    let has_failed = attribute(tag, "calcext:value-type")?.as_deref() == Some("error");
    let value = value_of(tag)?.filter(|_| !has_failed);

    let origin = match value {
        Some(_) => Origin::Value,
        None if has_failed => Origin::Error,
        None => Origin::Typed,
    };
    Ok(SheetCell {
        row: 0,
        column: 0,
        last_row: count(tag, "table:number-rows-spanned")? - 1,
        bytes: shown.len() + value.as_ref().map_or(0, String::len),
        shown: value.is_some().then(|| Shown::Text(shown.clone())),
        text: value.unwrap_or(shown),
        origin,
    })
}

/// Returns a cell's number, date, duration or flag, or `None` if it holds text.
fn value_of(tag: &BytesStart) -> io::Result<Option<String>> {
    if let Some(number) = attribute(tag, "office:value")? {
        return Ok(number.parse().ok().map(number_text));
    }
    for key in [
        "office:date-value",
        "office:time-value",
        "office:boolean-value",
    ] {
        if let Some(value) = attribute(tag, key)? {
            return Ok(Some(value).filter(|value| value.len() <= VALUE_BYTES));
        }
    }
    Ok(None)
}

fn starts_sheet(tag: &BytesStart, sheet: &str) -> io::Result<bool> {
    let is_sheet = tag.name().as_ref() == "table:table";
    Ok(is_sheet && attribute(tag, "table:name")?.as_deref() == Some(sheet))
}

fn is_row(tag: &BytesStart) -> bool {
    tag.name().as_ref() == "table:table-row"
}

/// Returns an attribute that counts something, and that is 1 if it is left out.
fn count(tag: &BytesStart, key: &str) -> io::Result<u32> {
    match attribute(tag, key)? {
        Some(text) => Ok(text.parse::<u32>().map_err(io::Error::other)?.max(1)),
        None => Ok(1),
    }
}

fn cut_off() -> io::Error {
    io::Error::other("it has been cut off")
}
