//! Checks that an xlsx file can be read in bounded memory, before `calamine` opens it.
//!
//! That library has no limits of its own. It loads the shared texts, the styles and the list of
//! sheets whole, and a sheet one cell at a time. So each part that it might open is first read here
//! as a stream, and what it would keep is added up. Other parts, such as pictures, are never
//! unpacked.

use std::{
    cell::Cell,
    collections::BTreeSet,
    io::{self, BufReader, Read, Seek, SeekFrom},
};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::{
    XmlReader,
    limits::{ROW_BYTES, UnpackedLimit},
};

/// The limit on the zip file's list of its parts.
const DIRECTORY_BYTES: u64 = 4 << 20;
/// The limit on all that stays in memory while a sheet is read.
pub(super) const KEPT_BYTES: u64 = 200 << 20;
/// What a shared text takes in memory, beside its letters.
const TEXT_OVERHEAD: u64 = 32;
/// What a style, a sheet's entry or a name takes in memory, beside its letters.
const ENTRY_OVERHEAD: u64 = 512;
/// What a merged range takes in memory.
const RANGE_BYTES: u64 = 96;
/// How many sheets a workbook may have.
pub(super) const SHEETS: usize = 1_000;

/// What inspecting a workbook has shown.
pub(super) struct Inspection {
    /// About how much memory the open workbook takes.
    pub kept_bytes: u64,
    pub unpacked_limit: UnpackedLimit,
    pub has_merged_cells: bool,
}

/// Reads through a workbook, and fails as soon as it passes a limit.
pub(super) fn inspect(mut file: impl Read + Seek) -> io::Result<Inspection> {
    let size = file.seek(SeekFrom::End(0))?;
    let unpacked_limit = UnpackedLimit::for_file_of(size);
    let allowance = Cell::new(0);
    let mut archive = open_archive(file, &allowance)?;
    let mut totals = Totals::new(unpacked_limit);

    // Relationships name the other parts. The file's own relationships name the main part.
    totals.add_parts(&mut archive, ["_rels/.rels"], Role::Structure)?;
    let mut main_parts = std::mem::take(&mut totals.targets);
    main_parts.insert("workbook.xml".to_owned());

    // The main part's relationships name the sheets.
    let relationships = main_parts.iter().map(|name| format!("{name}.rels"));
    totals.add_parts(&mut archive, relationships, Role::Structure)?;
    let sheets = std::mem::take(&mut totals.targets);

    totals.add_parts(&mut archive, main_parts, Role::Structure)?;
    totals.add_parts(&mut archive, ["theme1.xml", "styles.xml"], Role::Structure)?;
    totals.add_parts(&mut archive, ["sharedstrings.xml"], Role::SharedTexts)?;
    totals.add_parts(&mut archive, sheets, Role::Sheet)?;
    Ok(Inspection {
        kept_bytes: totals.kept_bytes,
        has_merged_cells: totals.has_merged_cells,
        unpacked_limit,
    })
}

/// Opens the zip file, which loads its list of parts. That may read only [`DIRECTORY_BYTES`], and
/// afterwards the `allowance` is lifted.
pub(super) fn open_archive<R: Read + Seek>(
    file: R,
    allowance: &Cell<u64>,
) -> io::Result<ZipArchive<Metered<'_, BufReader<R>>>> {
    allowance.set(DIRECTORY_BYTES);
    let archive = ZipArchive::new(Metered {
        file: BufReader::new(file),
        allowance,
    });
    if allowance.get() == 0 {
        return Err(io::Error::other(
            "its list of parts is missing, or larger than the limit of 4 MiB",
        ));
    }

    allowance.set(u64::MAX);
    Ok(archive?)
}

/// How a part is read, which decides what it costs.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Relationships, styles, and the list of sheets and names. All of it is kept.
    Structure,
    SharedTexts,
    /// Nothing of it is kept but the current cell.
    Sheet,
}

/// What the parts that have been read so far add up to.
struct Totals {
    unpacked_limit: UnpackedLimit,
    unpacked_bytes: u64,
    kept_bytes: u64,
    /// The size of the largest font, fill, number format or relationship. Styles and sheets each
    /// get copies of those.
    largest_copied: u64,
    /// The ends of the names of the parts that relationships have pointed to, in lower case.
    targets: BTreeSet<String>,
    has_merged_cells: bool,
}

/// An element whose end has not come yet.
struct OpenElement {
    /// The position of its start tag in the part.
    start: u64,
    /// Whether it is a run of formatted text, or is inside one.
    is_in_run: bool,
}

impl Totals {
    fn new(unpacked_limit: UnpackedLimit) -> Self {
        Self {
            unpacked_limit,
            unpacked_bytes: 0,
            kept_bytes: 0,
            largest_copied: 0,
            targets: BTreeSet::new(),
            has_merged_cells: false,
        }
    }

    /// Adds the parts whose names have one of these endings. Folders are ignored, so that however a
    /// path is resolved, the part that it leads to has been checked.
    fn add_parts(
        &mut self,
        archive: &mut ZipArchive<impl Read + Seek>,
        endings: impl IntoIterator<Item = impl AsRef<str>>,
        role: Role,
    ) -> io::Result<()> {
        let endings = Vec::from_iter(endings);
        let names: Vec<_> = archive
            .file_names_raw()
            .map(|name| {
                String::from_utf8_lossy(name)
                    .to_ascii_lowercase()
                    .replace('\\', "/")
            })
            .collect();
        for (index, name) in names.iter().enumerate() {
            if endings.iter().any(|ending| name.ends_with(ending.as_ref())) {
                self.add_part(archive.by_index(index)?, role)?;
            }
        }
        Ok(())
    }

    fn add_part(&mut self, part: impl Read, role: Role) -> io::Result<()> {
        let mut xml = XmlReader::new(BufReader::with_capacity(1 << 16, part));
        let mut buffer = Vec::new();
        let mut open = Vec::<OpenElement>::new();
        loop {
            let start = xml.position();
            let event = xml.read_event(&mut buffer)?;
            let end = xml.position();
            let is_in_run = open.last().is_some_and(|parent| parent.is_in_run);

            let bytes = end - start;
            self.unpacked_bytes += bytes;
            self.kept_bytes += bytes * copies_kept(&event, role, is_in_run);

            match &event {
                Event::Start(tag) => {
                    open.push(OpenElement {
                        start,
                        is_in_run: is_in_run || tag.local_name().as_ref() == "r",
                    });
                    self.note_target(tag, role)?;
                }
                Event::Empty(tag) => {
                    self.note_target(tag, role)?;
                    self.add_element(tag.local_name().as_ref(), bytes, role)?;
                }
                Event::End(tag) => {
                    let element_start = open.pop().map_or(start, |element| element.start);
                    self.add_element(tag.local_name().as_ref(), end - element_start, role)?;
                }
                Event::Eof if open.is_empty() => return Ok(()),
                Event::Eof => return Err(io::Error::other("one of its parts has been cut off")),
                _ => {}
            }
            self.check_limits()?;
        }
    }

    /// Counts an element that has ended. `bytes` is its size with all that is in it.
    ///
    /// In the format, `c` is a cell, `si` is a shared text, and `xf` is a style.
    fn add_element(&mut self, name: &str, bytes: u64, role: Role) -> io::Result<()> {
        match (role, name) {
            (Role::Sheet, "c") | (Role::SharedTexts, "si") if bytes > ROW_BYTES => {
                return Err(io::Error::other("a cell is longer than the limit of 4 MiB"));
            }
            (Role::Sheet, "mergeCell") => {
                self.kept_bytes += RANGE_BYTES;
                self.has_merged_cells = true;
            }
            (Role::SharedTexts, "si") => self.kept_bytes += TEXT_OVERHEAD,
            (Role::Structure, "font" | "fill" | "border" | "numFmt" | "Relationship") => {
                self.kept_bytes += ENTRY_OVERHEAD;
                self.largest_copied = self.largest_copied.max(bytes);
            }
            (Role::Structure, "xf" | "sheet") => {
                self.kept_bytes += ENTRY_OVERHEAD + 2 * self.largest_copied;
            }
            (Role::Structure, "definedName") => self.kept_bytes += ENTRY_OVERHEAD,
            _ => {}
        }
        Ok(())
    }

    /// Notes where a relationship points, if that is to a workbook or a sheet.
    fn note_target(&mut self, tag: &BytesStart, role: Role) -> io::Result<()> {
        if role != Role::Structure || tag.local_name().as_ref() != "Relationship" {
            return Ok(());
        }

        let mut will_be_opened = false;
        let mut targets = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(io::Error::other)?;
            let value = attribute.value.to_ascii_lowercase();
            match attribute.key.local_name().as_ref() {
                "Type" => {
                    will_be_opened |=
                        value.ends_with("/officedocument") || value.ends_with("sheet");
                }
                "Target" => {
                    // What follows the last folder or character reference reads the same, whether
                    // or not the value is decoded.
                    let ending = value.rsplit(['/', '\\', ';']).next();
                    targets.extend(ending.map(str::to_owned));
                }
                _ => {}
            }
        }
        if will_be_opened {
            self.targets.extend(targets);
        }
        Ok(())
    }

    fn check_limits(&self) -> io::Result<()> {
        if self.kept_bytes > KEPT_BYTES {
            return Err(io::Error::other(
                "its texts and styles take more than the limit of 200 MiB; save it as CSV",
            ));
        }
        if self.unpacked_bytes > self.unpacked_limit.bytes {
            return Err(io::Error::other(self.unpacked_limit.message()));
        }
        if self.targets.len() > SHEETS {
            return Err(io::Error::other(
                "it has more than the limit of 1,000 sheets",
            ));
        }
        Ok(())
    }
}

/// Returns how many times its own size an XML event takes in the open workbook's memory.
fn copies_kept(event: &Event, role: Role, is_in_run: bool) -> u64 {
    let is_text = matches!(
        event,
        Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)
    );
    match role {
        Role::Structure => 1,
        // Runs of formatted text are joined in a buffer that doubles as it grows.
        Role::SharedTexts if is_text && is_in_run => 2,
        Role::SharedTexts if is_text => 1,
        Role::SharedTexts | Role::Sheet => 0,
    }
}

/// A file whose reads fail once they have used up an allowance.
pub(super) struct Metered<'a, R> {
    file: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let read = self.file.read(buffer)?;
        self.allowance
            .update(|left| left.saturating_sub(read as u64));
        Ok(read)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}
