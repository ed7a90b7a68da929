//! One sheet of an xlsx file, read cell by cell.

use std::io::{self, BufReader, Read, Seek};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use dueline_domain::{Problem, limits::FILE_BYTES};

use crate::{Origin, Row, Table, unreadable};

/// All but the sheets is read into memory, the texts of the cells above all.
const SHARED_BYTES: u64 = 200 << 20;
const COLUMNS: u32 = 16_384;

pub(crate) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    knows: &dyn Fn(&str) -> bool,
    read: impl FnOnce(&mut Table) -> Result<T, E>,
) -> Result<T, E> {
    check_size(&mut file).map_err(unreadable)?;
    let mut book = Xlsx::new(BufReader::new(file))
        .map_err(|error| Problem::new("", format!("this is not an xlsx workbook: {error}")))?;
    let names: Vec<_> = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let name = names.iter().find(|name| sheet.is_none_or(|wanted| wanted.to_lowercase() == name.to_lowercase()));
    let name =
        name.ok_or_else(|| Problem::new("sheet", format!("there is no such sheet; there are {}", names.join(", "))))?;
    let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
    let (mut cells, mut row) = (std::iter::from_fn(|| reader.next_cell().transpose()).fuse(), None::<Row>);
    // A row is whole once a cell of the next has come.
    let next_row = move || {
        while let Some(cell) = cells.next().transpose().map_err(unreadable)? {
            let ((line, column), (text, origin)) = (cell.get_position(), written(cell.get_value()));
            if text.is_empty() || column >= COLUMNS {
                continue;
            }
            let (line, column) = (u64::from(line) + 1, column as usize);
            let whole = row.take_if(|row| row.line != line);
            let Row { cells, origins, .. } = row.get_or_insert_with(|| Row { line, ..Row::default() });
            cells.resize(cells.len().max(column + 1), String::new());
            origins.resize(cells.len(), Origin::Typed);
            (cells[column], origins[column]) = (text, origin);
            if whole.is_some() {
                return Ok(whole);
            }
        }
        Ok(row.take())
    };
    let mut table = Table::new(std::iter::repeat_with(next_row).map_while(Result::transpose), knows)?;
    table.sheet = (names.len() > 1).then(|| name.clone());
    read(&mut table)
}

/// A zip file's own word on its sizes can't be trusted.
fn check_size(file: impl Read + Seek) -> io::Result<()> {
    let (mut archive, mut left) = (zip::ZipArchive::new(BufReader::new(file))?, [FILE_BYTES, SHARED_BYTES]);
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let (left, limit) = if part.name_raw().starts_with(b"xl/worksheets/") {
            (&mut left[0], "2 GiB")
        } else {
            (&mut left[1], "200 MiB for its texts")
        };
        *left -= io::copy(&mut part.take(*left), &mut io::sink())?;
        if *left == 0 {
            return Err(io::Error::other(format!("unpacked, it is larger than the limit of {limit}")));
        }
    }
    Ok(())
}

fn written(value: &DataRef) -> (String, Origin) {
    let typed = |text: &str| (text.trim().replace("\r\n", "\n"), Origin::Typed);
    let text = match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) => return typed(text),
        DataRef::SharedString(text) => return typed(text),
        DataRef::Error(error) => return (error.to_string(), Origin::Error),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.fract() == 0.0 => number.to_string(),
        // A spreadsheet shows 15 digits, and so hides that 0.1 + 0.2 is a little more than 0.3.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::DateTime(span) if span.is_duration() || span.as_f64() < 1.0 => {
            format!("{:.0}s", span.as_f64() * 86_400.0)
        }
        DataRef::DateTime(at) => {
            let (year, month, day, hour, minute, second, milli) = at.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
                .trim_end_matches(".000")
                .to_owned()
        }
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
    };
    (text, Origin::Value)
}
