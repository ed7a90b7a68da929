//! Reads a CSV file row by row, and knows the line on which each row starts.
//!
//! ```
//! let mut table = dueline_table::Table::open("\u{feff}Title;Amount\r\n\r\n Tea ;3\r\n".as_bytes())?;
//! assert_eq!(table.header.cells, ["Title", "Amount"]);
//! let row = table.next_row()?.unwrap();
//! assert_eq!((row.line, row.cells), (3, vec!["Tea".to_owned(), "3".to_owned()]));
//! # Ok::<(), dueline_domain::Problem>(())
//! ```

use std::io::{self, BufRead, BufReader, Read};

use csv::ByteRecord;
use dueline_domain::Problem;
use encoding_rs_io::DecodeReaderBytesBuilder;

mod write;

pub use write::{Cell, write_csv, write_xlsx};

const ROW_BYTES: u64 = 4 << 20;
/// A row that is put after the file's last. If it doesn't come back alone, an open quote has swallowed it.
const END: &str = "\n\u{1a}end\n";

pub struct Table<'r> {
    pub header: Row,
    reader: csv::Reader<io::Take<Box<dyn Read + 'r>>>,
    /// Whether the reader has counted a row's own line end by the time that it answers the row. After a CR it hasn't.
    counts_own_end: bool,
    record: ByteRecord,
    last_line: u64,
}

#[derive(Debug, Default)]
pub struct Row {
    pub line: u64,
    /// Without the space around them.
    pub cells: Vec<String>,
}

impl<'r> Table<'r> {
    /// Takes UTF-8, or UTF-16 with a byte order mark. The header says which of comma, semicolon and tab parts the cells.
    pub fn open(file: impl Read + 'r) -> Result<Self, Problem> {
        let mut text = text_of(file);
        let mut start = Vec::new();
        text.by_ref().take(ROW_BYTES).read_until(b'\n', &mut start).map_err(unreadable)?;
        text.by_ref().take(4096).read_to_end(&mut start).map_err(unreadable)?;
        let first_line = start.trim_ascii_start().split_inclusive(|byte| b"\r\n".contains(byte)).next().unwrap_or(&[]);
        let delimiter = first_line.iter().find(|byte| b",;\t".contains(byte)).copied().unwrap_or(b',');
        let counts_own_end = !first_line.ends_with(b"\r");

        // A last row without a line end gets one like the others.
        let end = if counts_own_end { &b""[..] } else { b"\r" }.chain(END.as_bytes());
        let whole: Box<dyn Read> = Box::new(io::Cursor::new(start).chain(text).chain(end));
        let reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(whole.take(0));
        let mut table =
            Self { header: Row::default(), reader, counts_own_end, record: ByteRecord::new(), last_line: 0 };
        table.header = table.next_row()?.ok_or_else(|| Problem::new("", "the file is empty"))?;
        Ok(table)
    }

    /// The next row that holds anything. After an error, the rest of the file can't be trusted.
    pub fn next_row(&mut self) -> Result<Option<Row>, Problem> {
        loop {
            self.reader.get_mut().set_limit(ROW_BYTES);
            if !self.reader.read_byte_record(&mut self.record).map_err(unreadable)? {
                return Ok(None);
            }
            let bytes = self.record.as_slice();
            let breaks = bytes.iter().filter(|byte| **byte == b'\n').count() as u64;
            let counted = self.reader.position().line().saturating_sub(breaks + u64::from(self.counts_own_end));
            let line = counted.max(self.last_line + 1);
            let fault = |message| Problem::new("", message).on_line(line);
            if bytes == END.trim_ascii().as_bytes() {
                continue;
            } else if bytes.ends_with(END.as_bytes()) {
                return Err(fault("a quote opens in this row and never closes"));
            } else if self.reader.get_ref().limit() == 0 {
                return Err(fault("the row is longer than the limit of 4 MiB; a quote may have been left open"));
            }
            self.last_line = line + breaks;
            let text = |cell| str::from_utf8(cell).ok().filter(|text| !text.contains('\0'));
            let cells = self.record.iter().map(|cell| Some(text(cell)?.trim().replace("\r\n", "\n")));
            let cells: Vec<_> = cells
                .collect::<Option<_>>()
                .ok_or_else(|| fault("this is not UTF-8 text; save the file as \"CSV UTF-8\""))?;
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(Some(Row { line, cells }));
            }
        }
    }
}

impl Row {
    /// Refuses a row whose cells can't be matched to the columns. Empty ones past the last column do no harm.
    pub fn check_width(&self, header: &Self) -> Result<(), Problem> {
        if self.filled() <= header.cells.len() && self.cells.len() >= header.filled() {
            return Ok(());
        }
        let (cells, columns) = (self.cells.len(), header.filled());
        Err(Problem::new("", format!("the row has {cells} cells, and the header has {columns}")).on_line(self.line))
    }

    fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// A file as UTF-8, without any byte order mark.
pub fn text_of(file: impl Read) -> impl BufRead {
    BufReader::with_capacity(1 << 16, DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

pub fn unreadable(error: impl std::fmt::Display) -> Problem {
    Problem::new("", format!("the file can't be read: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(file: &[u8]) -> Result<Vec<(u64, String)>, String> {
        let mut table = Table::open(file).map_err(|problem| problem.to_string())?;
        let rows = std::iter::from_fn(|| table.next_row().transpose());
        rows.map(|row| row.map(|row| (row.line, row.cells.join("|"))).map_err(|problem| problem.to_string())).collect()
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = "a,b\n1,\"two\nlines\"\n\n,\nü,4";
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            clean.replace('\n', "\r\n"),
            clean.replace(',', ";"),
            clean.replace(',', "\t"),
            format!("\u{feff}{clean}\n\n"),
        ];
        for file in texts.iter().map(String::as_bytes).chain([clean.as_bytes(), &utf16]) {
            assert_eq!(rows(file).unwrap(), [(2, "1|two\nlines".into()), (6, "ü|4".into())], "{file:?}");
        }
        assert_eq!(rows(b"a,b\r1,2\r3,4\r").unwrap(), [(2, "1|2".into()), (3, "3|4".into())]);
    }

    #[test]
    fn what_would_lose_rows_or_letters_is_refused() {
        assert_eq!(rows(b"a,b\n1,2\n3,\"x\n5,6\n").unwrap_err(), "line 3: a quote opens in this row and never closes");
        assert!(rows(b"a,b\n1,M\xfcller\n").unwrap_err().starts_with("line 2: this is not UTF-8"));
        assert!(rows(format!("a\n{}", "x".repeat(5 << 20)).as_bytes()).unwrap_err().contains("limit of 4 MiB"));
        assert_eq!(rows(b" \n").unwrap_err(), "the file is empty");
    }
}
