//! Reads CSV whose cells are separated by commas, semicolons, tabs or bars.
//!
//! The library `csv` accepts any input, so a quote that was left open would silently swallow the
//! rows after it. This module looks for the signs of that, and refuses such a file.

use std::io::{self, BufRead, Read};

use csv::ByteRecord;
use dueline_domain::Problem;

use crate::{
    Row, Table,
    limits::{COLUMNS, ROW_BYTES, too_many_columns},
    table::{HEAD_ROWS, likeliest_header},
    unreadable,
};

/// The delimiters that are tried. Of two that fit equally well, the later is chosen.
const DELIMITERS: [u8; 4] = *b"|\t;,";
/// The delimiter is chosen by this much of the file's start.
const SAMPLE_BYTES: u64 = 64 << 10;
/// A row that is put after the file's last. If it doesn't come back as a row of its own, an open
/// quote has swallowed it.
const END_MARKER: &str = "\n\u{1a}end\n";

/// Opens text as a table, with the delimiter that fits its start best.
pub(crate) fn table<'r>(
    mut text: impl BufRead + 'r,
    is_column_name: &dyn Fn(&str) -> bool,
) -> Result<Table<'r>, Problem> {
    let mut sample = Vec::new();
    text.by_ref()
        .take(SAMPLE_BYTES)
        .read_to_end(&mut sample)
        .map_err(unreadable)?;

    let first_line_end = sample.iter().find(|byte| matches!(byte, b'\r' | b'\n'));
    let ends_in_cr = first_line_end == Some(&b'\r');
    let delimiter = DELIMITERS
        .into_iter()
        .max_by_key(|&delimiter| Fit::of(&sample, delimiter, ends_in_cr, is_column_name))
        .unwrap_or(b',');

    let whole_text = io::Cursor::new(sample).chain(text);
    Table::new(Rows::new(whole_text, delimiter, ends_in_cr), is_column_name)
}

/// How well a delimiter fits a sample. The fields are compared in this order, and more is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// How many known names the header has.
    known_names: usize,
    /// How many rows have as many cells as the header.
    matching_rows: usize,
    /// How many of the header's cells are filled.
    columns: usize,
}

impl Fit {
    /// Returns `None` if the delimiter gives no row at all.
    fn of(
        sample: &[u8],
        delimiter: u8,
        ends_in_cr: bool,
        is_column_name: &dyn Fn(&str) -> bool,
    ) -> Option<Self> {
        // A delimiter that gives too many cells can still be the right one, and the refusal should
        // then name that limit. So the limit doesn't apply to the sample.
        let mut reader = Rows::new(sample, delimiter, ends_in_cr);
        reader.most_cells = usize::MAX;
        let rows: Vec<_> = reader
            .map_while(Result::ok)
            .filter(|row| !row.is_blank())
            .take(HEAD_ROWS)
            .collect();

        let position = likeliest_header(&rows, is_column_name)?;
        let header = &rows[position];
        let columns = header.filled_cells();

        // With a wrong delimiter every row has one cell, which proves nothing.
        let matching_rows = if columns > 1 {
            let matches_header = |row: &&Row| row.cells.len() == header.cells.len();
            rows[position..].iter().filter(matches_header).count()
        } else {
            0
        };
        Some(Self {
            known_names: header.known_names(is_column_name),
            matching_rows,
            columns,
        })
    }
}

/// Reads rows with one delimiter.
struct Rows<'r> {
    /// The limit of the `Take` is renewed for each row, which bounds the memory that one can take.
    reader: csv::Reader<io::Take<Box<dyn Read + 'r>>>,
    /// Whether the file's lines end in CR or CRLF, and not in LF alone.
    ends_in_cr: bool,
    delimiter: u8,
    most_cells: usize,
    /// The row that was read last.
    record: ByteRecord,
    /// The line on which the last valid row ended.
    last_line: u64,
}

impl<'r> Rows<'r> {
    fn new(text: impl Read + 'r, delimiter: u8, ends_in_cr: bool) -> Self {
        // A last row without a line end gets one like the others. The marker starts with the LF.
        let carriage_return: &[u8] = if ends_in_cr { b"\r" } else { b"" };
        let marked_text: Box<dyn Read> =
            Box::new(text.chain(carriage_return).chain(END_MARKER.as_bytes()));

        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(marked_text.take(0));
        Self {
            reader,
            ends_in_cr,
            delimiter,
            most_cells: COLUMNS,
            record: ByteRecord::new(),
            last_line: 0,
        }
    }

    fn read(&mut self) -> Result<Option<Row>, Problem> {
        if !self.read_record()? {
            return Ok(None);
        }

        let line_breaks = count(self.record.as_slice(), b'\n') as u64;
        let line = self.first_line_of_record(line_breaks);
        self.check_record(line)?;
        self.last_line = line + line_breaks;

        let cells: Option<Vec<_>> = self.record.iter().map(cell_text).collect();
        let Some(cells) = cells else {
            let message = "this is neither a workbook nor UTF-8 text; if it is a table, save it as \"CSV UTF-8\", or name its --encoding";
            return Err(Problem::new("", message).on_line(line));
        };
        Ok(Some(Row {
            line,
            cells,
            ..Row::default()
        }))
    }

    /// Reads the next row into `self.record`. Returns false at the end of the file.
    fn read_record(&mut self) -> Result<bool, Problem> {
        self.reader.get_mut().set_limit(ROW_BYTES);
        let has_record = self
            .reader
            .read_byte_record(&mut self.record)
            .map_err(unreadable)?;
        if !has_record && self.has_reached_row_limit() {
            let message = "the empty lines from here on take more than the limit of 4 MiB";
            return Err(Problem::new("", message).on_line(self.last_line + 1));
        }

        let is_end_marker = self.record.as_slice() == END_MARKER.trim_ascii().as_bytes();
        Ok(has_record && !is_end_marker)
    }

    fn has_reached_row_limit(&self) -> bool {
        self.reader.get_ref().limit() == 0
    }

    /// Counts back from the reader's position to the line on which the record starts.
    fn first_line_of_record(&self, line_breaks: u64) -> u64 {
        // The reader counts only LFs. It stops at a CR, before the LF that may follow.
        let own_line_end = if self.ends_in_cr { 0 } else { 1 };
        let position = self.reader.position().line();
        let counted = position.saturating_sub(line_breaks + own_line_end);

        // In a file without any LF, the reader's count stands still.
        counted.max(self.last_line + 1)
    }

    /// Refuses a record that has passed a limit, or that shows signs of an open quote.
    fn check_record(&self, line: u64) -> Result<(), Problem> {
        let refuse = |message| Err(Problem::new("", message).on_line(line));
        if self.record.as_slice().ends_with(END_MARKER.as_bytes()) {
            return refuse("a quote opens in this row and never closes");
        }
        if self.record.iter().any(|cell| self.holds_rows(cell)) {
            return refuse(
                "a cell of this row seems to hold the next rows; a quote may have been left open",
            );
        }
        if self.has_reached_row_limit() {
            return refuse(
                "the row is longer than the limit of 4 MiB; a quote may have been left open",
            );
        }
        if self.record.len() > self.most_cells {
            return Err(too_many_columns(line));
        }
        Ok(())
    }

    /// Returns whether a cell seems to hold whole rows. A stray quote makes one cell of everything
    /// up to the next quote, and that cell has a whole row's delimiters for each line break.
    fn holds_rows(&self, cell: &[u8]) -> bool {
        let line_breaks = count(cell, b'\n');
        let delimiters_per_row = self.record.len().saturating_sub(1);
        line_breaks > 0
            && delimiters_per_row > 0
            && count(cell, self.delimiter) == line_breaks * delimiters_per_row
    }
}

fn count(bytes: &[u8], wanted: u8) -> usize {
    bytes.iter().filter(|&&byte| byte == wanted).count()
}

/// Returns a cell's text, trimmed and with LF for every line break. Returns `None` if it isn't
/// UTF-8, or holds a NUL, as UTF-16 does.
fn cell_text(cell: &[u8]) -> Option<String> {
    let text = str::from_utf8(cell).ok()?;
    if text.contains('\0') {
        return None;
    }
    Some(text.trim().replace("\r\n", "\n").replace('\r', "\n"))
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

#[cfg(test)]
mod tests {
    use dueline_domain::Problem;

    use crate::{Source, Table};

    /// Returns each row's line and its cells, or the problem. Single letters are the known names.
    fn rows(file: &[u8]) -> Result<Vec<(u64, String)>, String> {
        let is_column_name = |name: &str| name.len() == 1 && name >= "a";
        Source::open(std::io::Cursor::new(file), None)
            .and_then(|source| source.read_table(None, &is_column_name, read_all))
            .map_err(|problem| problem.to_string())
    }

    fn read_all(table: &mut Table) -> Result<Vec<(u64, String)>, Problem> {
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            rows.push((row.line, row.cells.join("|")));
        }
        Ok(rows)
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = "a,b\n1,\"two\nlines\"\n\n,\nZoë Müller,4 €";
        let utf16: Vec<u8> = format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let texts = [
            clean.replace('\n', "\r\n"),
            clean.replace(',', ";"),
            clean.replace(',', "\t"),
            format!("\u{feff}{clean}\n\n"),
        ];
        for file in texts.iter().map(String::as_bytes).chain([
            clean.as_bytes(),
            &utf16,
            &encoding_rs::WINDOWS_1252.encode(clean).0,
        ]) {
            assert_eq!(
                rows(file).unwrap(),
                [(2, "1|two\nlines".into()), (6, "Zoë Müller|4 €".into())],
                "{file:?}"
            );
        }
        assert_eq!(
            rows(b"Art;Titel;Betrag\nnew;Ash, Elm, Oak;1.234,50").unwrap(),
            [(2, "new|Ash, Elm, Oak|1.234,50".into())]
        );
        assert_eq!(
            rows(b"a,b\r1,2\r3,4\r").unwrap(),
            [(2, "1|2".into()), (3, "3|4".into())]
        );
        assert_eq!(
            rows(b"Work, as of May 3, 2027\n\na;b\n1,5;2\n").unwrap(),
            [(4, "1,5|2".into())]
        );
    }

    #[test]
    fn what_would_lose_rows_or_letters_is_refused() {
        assert_eq!(
            rows(b"a,b\n1,2\n3,\"x\n5,6\n").unwrap_err(),
            "line 3: a quote opens in this row and never closes"
        );
        assert!(
            rows(b"a,b\n1,\"x\n2,y\n3,\"z\"\n")
                .unwrap_err()
                .starts_with("line 2: a cell of this row seems to hold")
        );
        assert!(
            rows(b"a,b\n1,M\xc3\xbcller\n2,M\xfcller\n")
                .unwrap_err()
                .starts_with("line 3: this is neither a workbook nor UTF-8")
        );
        let russian = encoding_rs::WINDOWS_1251
            .encode("a,b\n1,Открытие аккредитива для клиента\n")
            .0;
        assert!(
            rows(&russian)
                .unwrap_err()
                .ends_with("--encoding windows-1251")
        );
        assert!(
            rows(format!("a\n{}", "x".repeat(5 << 20)).as_bytes())
                .unwrap_err()
                .contains("limit of 4 MiB")
        );
        assert_eq!(rows(b" \n").unwrap_err(), "the file is empty");
    }
}
