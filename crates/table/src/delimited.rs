//! CSV, with commas, semicolons, tabs or bars.

use std::io::{self, BufRead, Read};

use csv::ByteRecord;
use dueline_domain::Problem;

use crate::{
    Row, Table,
    limits::{COLUMNS, ROW_BYTES, too_many_columns},
    table::{HEAD_ROWS, likeliest_header},
    unreadable,
};

const SAMPLE_BYTES: u64 = 64 << 10;
/// A row that is put after the file's last. If it doesn't come back alone, an open quote has swallowed it.
const END: &str = "\n\u{1a}end\n";

/// The sign that parts the cells is the one that gives the likeliest header, with the most rows that fit it.
pub(crate) fn table<'r>(
    mut text: impl BufRead + 'r,
    knows: &dyn Fn(&str) -> bool,
) -> Result<Table<'r>, Problem> {
    let mut start = Vec::new();
    text.by_ref()
        .take(SAMPLE_BYTES)
        .read_to_end(&mut start)
        .map_err(unreadable)?;
    let ends_in_cr = start.iter().find(|byte| b"\r\n".contains(byte)) == Some(&b'\r');
    let likelihood = |sign: &u8| {
        // A sign that gives too many cells can still be the right one, and the refusal should then name that limit.
        let sample = Rows {
            most_cells: usize::MAX,
            ..Rows::new(&start[..], *sign, ends_in_cr)
        };
        let rows = sample
            .map_while(Result::ok)
            .filter(|row| row.cells.iter().any(|cell| !cell.is_empty()));
        let rows = Vec::from_iter(rows.take(HEAD_ROWS));
        let ((known, filled), position) = likeliest_header(&rows, knows)?;
        let fitting = rows[position..]
            .iter()
            .filter(|row| filled > 1 && row.cells.len() == rows[position].cells.len())
            .count();
        Some((known, fitting, filled))
    };
    let sign = b"|\t;,"
        .iter()
        .copied()
        .max_by_key(likelihood)
        .unwrap_or(b',');
    Table::new(
        Rows::new(io::Cursor::new(start).chain(text), sign, ends_in_cr),
        knows,
    )
}

struct Rows<'r> {
    reader: csv::Reader<io::Take<Box<dyn Read + 'r>>>,
    /// After a CR, the reader has not yet counted a row's own line end when it answers the row.
    ends_in_cr: bool,
    sign: u8,
    most_cells: usize,
    record: ByteRecord,
    last_line: u64,
}

impl<'r> Rows<'r> {
    fn new(text: impl Read + 'r, sign: u8, ends_in_cr: bool) -> Self {
        // A last row without a line end gets one like the others.
        let whole: Box<dyn Read> = Box::new(
            text.chain(if ends_in_cr { &b"\r"[..] } else { b"" })
                .chain(END.as_bytes()),
        );
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(sign)
            .from_reader(whole.take(0));
        Self {
            reader,
            ends_in_cr,
            sign,
            most_cells: COLUMNS,
            record: ByteRecord::new(),
            last_line: 0,
        }
    }

    /// A stray quote makes one cell of all up to the next quote, with a whole row's separators for each line break.
    fn holds_rows(&self, cell: &[u8]) -> bool {
        let count = |wanted: u8| cell.iter().filter(|byte| **byte == wanted).count();
        let breaks = count(b'\n');
        breaks > 0 && self.record.len() > 1 && count(self.sign) == breaks * (self.record.len() - 1)
    }

    fn read(&mut self) -> Result<Option<Row>, Problem> {
        self.reader.get_mut().set_limit(ROW_BYTES);
        let has_record = self
            .reader
            .read_byte_record(&mut self.record)
            .map_err(unreadable)?;
        if !has_record && self.reader.get_ref().limit() == 0 {
            let message = "the empty lines from here on take more than the limit of 4 MiB";
            return Err(Problem::new("", message).on_line(self.last_line + 1));
        }
        if !has_record || self.record.as_slice() == END.trim_ascii().as_bytes() {
            return Ok(None);
        }
        let bytes = self.record.as_slice();
        let breaks = bytes.iter().filter(|byte| **byte == b'\n').count() as u64;
        let line = self
            .reader
            .position()
            .line()
            .saturating_sub(breaks + u64::from(!self.ends_in_cr))
            .max(self.last_line + 1);
        let fault = |message| Problem::new("", message).on_line(line);
        if bytes.ends_with(END.as_bytes()) {
            return Err(fault("a quote opens in this row and never closes"));
        } else if self.record.iter().any(|cell| self.holds_rows(cell)) {
            return Err(fault(
                "a cell of this row seems to hold the next rows; a quote may have been left open",
            ));
        } else if self.reader.get_ref().limit() == 0 {
            return Err(fault(
                "the row is longer than the limit of 4 MiB; a quote may have been left open",
            ));
        } else if self.record.len() > self.most_cells {
            return Err(too_many_columns(line));
        }
        self.last_line = line + breaks;
        let text = |cell| {
            Some(
                str::from_utf8(cell)
                    .ok()
                    .filter(|text| !text.contains('\0'))?
                    .trim()
                    .replace("\r\n", "\n")
                    .replace('\r', "\n"),
            )
        };
        let cells = self.record.iter().map(text).collect::<Option<_>>();
        let cells = cells.ok_or_else(|| {
            fault("this is not UTF-8 text; save the file as \"CSV UTF-8\", or name its --encoding")
        })?;
        Ok(Some(Row {
            line,
            cells,
            origins: Vec::new(),
        }))
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    fn rows(file: &[u8]) -> Result<Vec<(u64, String)>, String> {
        let read = |table: &mut crate::Table| {
            std::iter::from_fn(|| table.next_row().transpose())
                .map(|row| row.map(|row| (row.line, row.cells.join("|"))))
                .collect()
        };
        let source = Source::open(std::io::Cursor::new(file), None);
        source
            .and_then(|source| {
                source.read_table(None, &|name| name.len() == 1 && name >= "a", read)
            })
            .map_err(|problem| problem.to_string())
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
                .starts_with("line 3: this is not UTF-8")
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
