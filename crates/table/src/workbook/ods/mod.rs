//! Reads the cells of an ods file, as LibreOffice writes it.
//!
//! `calamine` can't be used for it. That expands repeated rows in memory, where a kilobyte can stand
//! for gigabytes, and it tells neither merged cells nor how a number is shown. So the file's XML is
//! read as a stream: once here for the names of its sheets, and then by [`cells`].

mod cells;

use std::{
    cell::Cell,
    collections::HashSet,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use cells::CellStream;
use dueline_domain::Problem;
use quick_xml::{
    escape::unescape,
    events::{BytesStart, Event},
};

use super::{
    OpenSheet, choose_sheet,
    inspect::{SHEETS, open_archive},
};
use crate::{XmlReader, limits::UnpackedLimit, unreadable};

/// The part of the zip file that holds all sheets.
const CONTENT: &str = "content.xml";
/// The limit on the length of a sheet's or a style's name.
const NAME_BYTES: usize = 1_000;

pub(super) fn is_ods(file: impl Read + Seek) -> io::Result<bool> {
    let allowance = Cell::new(0);
    let archive = open_archive(file, &allowance)?;
    Ok(archive.index_for_name(CONTENT).is_some())
}

pub(super) fn read<T, E: From<Problem>>(
    mut file: impl Read + Seek,
    sheet: Option<&str>,
    read: impl FnOnce(OpenSheet) -> Result<T, E>,
) -> Result<T, E> {
    let size = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
    let unpacked_limit = UnpackedLimit::for_file_of(size);
    let allowance = Cell::new(0);
    let mut archive = open_archive(file, &allowance).map_err(unreadable)?;

    let content = BufReader::new(archive.by_name(CONTENT).map_err(unreadable)?);
    let names = visible_sheets(content, unpacked_limit).map_err(unreadable)?;
    if names.is_empty() {
        let message = "this file has no sheets, or is locked; save it as ods, without a password";
        return Err(Problem::new("", message).into());
    }
    let name = choose_sheet(&names, sheet)?;

    let content = BufReader::new(archive.by_name(CONTENT).map_err(unreadable)?);
    let stream = CellStream::open(content, name).map_err(unreadable)?;
    read(OpenSheet {
        name,
        all_names: &names,
        cells: &mut stream.cells(),
        unpacked_limit,
    })
}

/// Reads through the content, within the limits, and returns the names of the sheets that aren't
/// hidden. It is a sheet's style that hides it.
fn visible_sheets(content: impl BufRead, limit: UnpackedLimit) -> io::Result<Vec<String>> {
    let mut xml = XmlReader::new(content);
    let mut buffer = Vec::new();
    let mut style = None;
    let mut hiding_styles = HashSet::new();
    let mut names = Vec::new();

    loop {
        if xml.position() > limit.bytes {
            return Err(io::Error::other(limit.message()));
        }
        if names.len() > SHEETS || hiding_styles.len() > SHEETS {
            return Err(io::Error::other(
                "it has more than the limit of 1,000 sheets",
            ));
        }

        let tag = match xml.read_event(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(names),
            _ => continue,
        };
        match tag.name().as_ref() {
            "style:style" => style = name_in(&tag, "style:name")?,
            "style:table-properties" if hides(&tag)? => hiding_styles.extend(style.take()),
            "table:table" => {
                let style = attribute(&tag, "table:style-name")?;
                if !style.is_some_and(|style| hiding_styles.contains(&style)) {
                    names.extend(name_in(&tag, "table:name")?);
                }
            }
            _ => {}
        }
    }
}

fn hides(properties: &BytesStart) -> io::Result<bool> {
    Ok(attribute(properties, "table:display")?.as_deref() == Some("false"))
}

fn name_in(tag: &BytesStart, key: &str) -> io::Result<Option<String>> {
    let name = attribute(tag, key)?;
    if name.as_ref().is_some_and(|name| name.len() > NAME_BYTES) {
        return Err(io::Error::other(
            "a name is longer than the limit of 1,000 bytes",
        ));
    }
    Ok(name)
}

fn attribute(tag: &BytesStart, key: &str) -> io::Result<Option<String>> {
    let Some(found) = tag.try_get_attribute(key).map_err(io::Error::other)? else {
        return Ok(None);
    };
    let value = unescape(&found.value).map_err(io::Error::other)?;
    Ok(Some(value.into_owned()))
}
