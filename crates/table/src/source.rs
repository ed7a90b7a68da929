//! Opens a file: tells a workbook from text by its first bytes, and unpacks and decodes the text.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use dueline_domain::Problem;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Table, delimited, limits::UnpackedLimit, workbook};

/// The encoding is guessed from this many bytes of the lines that are not plain ASCII.
const SAMPLE_BYTES: usize = 256 << 10;
const BUFFER_BYTES: usize = 64 << 10;

// The bytes with which files of each format start.
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
pub(crate) const OLD_EXCEL_SIGNATURE: &[u8] = &[0xd0, 0xcf, 0x11, 0xe0];
const GZIP_SIGNATURE: &[u8] = &[0x1f, 0x8b];

/// An opened file.
pub enum Source<'r, R> {
    /// Text in UTF-8, unpacked, and without any byte order mark.
    Text(Box<dyn BufRead + 'r>),
    /// A zip file, which is taken for xlsx or ods, or a compound file, which is taken for xls.
    Workbook(R),
}

impl<'r, R: Read + Seek + 'r> Source<'r, R> {
    /// Opens a workbook or a text file. Text may be gzipped, and its encoding must be named unless
    /// it is Unicode or Windows-1252.
    pub fn open(mut file: R, encoding: Option<&str>) -> Result<Self, Problem> {
        let signature = read_signature(&mut file).map_err(unreadable)?;
        if signature == ZIP_SIGNATURE || signature == OLD_EXCEL_SIGNATURE {
            return Ok(Self::Workbook(file));
        }

        let is_gzipped = signature.starts_with(GZIP_SIGNATURE);
        let encoding = match encoding {
            Some(name) => Encoding::for_label(name.as_bytes())
                .ok_or_else(|| Problem::new("encoding", format!("unknown encoding {name:?}")))?,
            None => guess_encoding(unpacked(&mut file, is_gzipped)?)?,
        };
        let text = decoded(unpacked(file, is_gzipped)?, encoding);
        Ok(Self::Text(Box::new(text)))
    }

    /// Reads the file as a table, and hands that to `read`.
    ///
    /// `is_column_name` returns whether a text is a likely name for a column. It helps to find the
    /// header. A workbook's first visible sheet is read, unless `sheet` names another.
    pub fn read_table<T, E: From<Problem>>(
        self,
        sheet: Option<&str>,
        is_column_name: &dyn Fn(&str) -> bool,
        read: impl FnOnce(&mut Table) -> Result<T, E>,
    ) -> Result<T, E> {
        match self {
            Self::Text(text) => read(&mut delimited::table(text, is_column_name)?),
            Self::Workbook(file) => workbook::read(file, sheet, is_column_name, read),
        }
    }
}

/// Returns the first four bytes of a file, or all of a shorter one.
pub(crate) fn read_signature(mut file: impl Read + Seek) -> io::Result<Vec<u8>> {
    let mut signature = Vec::new();
    file.rewind()?;
    file.take(4).read_to_end(&mut signature)?;
    Ok(signature)
}

/// Returns the file's content from its start. Reading fails once it passes the [`UnpackedLimit`].
fn unpacked<'r>(
    mut file: impl Read + Seek + 'r,
    is_gzipped: bool,
) -> Result<impl BufRead + 'r, Problem> {
    let size = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
    file.rewind().map_err(unreadable)?;

    let content: Box<dyn Read> = if is_gzipped {
        Box::new(MultiGzDecoder::new(BufReader::new(file)))
    } else {
        Box::new(file)
    };
    let bounded = Bounded::new(content, UnpackedLimit::for_file_of(size));
    Ok(BufReader::with_capacity(BUFFER_BYTES, bounded))
}

/// Converts text to UTF-8. A byte order mark overrides `encoding`, and is removed.
fn decoded(bytes: impl Read, encoding: &'static Encoding) -> impl BufRead {
    // UTF-8 passes through unchanged, so that a broken character is found later and not replaced.
    let convert_from = (encoding != UTF_8).then_some(encoding);
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(convert_from)
        .utf8_passthru(true)
        .bom_override(true)
        .strip_bom(true)
        .build(bytes);
    BufReader::with_capacity(BUFFER_BYTES, decoder)
}

/// Recognises Unicode and Windows-1252. Any other guess is too unsure to use, so it is only
/// suggested in the error.
fn guess_encoding(mut bytes: impl BufRead) -> Result<&'static Encoding, Problem> {
    let start = bytes.fill_buf().map_err(unreadable)?;
    if let Some((marked, _)) = Encoding::for_bom(start) {
        return Ok(marked);
    }

    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut line = Vec::new();
    let mut sampled = 0;
    while sampled < SAMPLE_BYTES {
        line.clear();
        let mut limited = bytes.by_ref().take(SAMPLE_BYTES as u64);
        limited.read_until(b'\n', &mut line).map_err(unreadable)?;
        if line.is_empty() {
            break;
        }
        if line.is_ascii() {
            continue;
        }

        // One line of valid UTF-8 is no accident. Any line that isn't valid is then reported when
        // it is read, and doesn't garble the others.
        if str::from_utf8(&line).is_ok() {
            return Ok(UTF_8);
        }
        detector.feed(&line, false);
        sampled += line.len();
    }

    // Naming a western European top-level domain leans the guess towards Windows-1252.
    let guess = detector.guess(Some(b"nl"), Utf8Detection::Allow);
    if guess == UTF_8 || guess == WINDOWS_1252 {
        return Ok(guess);
    }
    let message = format!(
        "this is not UTF-8 text; save it as \"CSV UTF-8\", or name its encoding, which seems to be \
         --encoding {}",
        guess.name()
    );
    Err(Problem::new("", message))
}

/// A reader that fails when it passes a limit. [`Read::take`] alone would seem to end the file.
struct Bounded<R> {
    file: io::Take<R>,
    limit: UnpackedLimit,
}

impl<R: Read> Bounded<R> {
    fn new(file: R, limit: UnpackedLimit) -> Self {
        // The extra byte tells a file that is too large from one that is exactly at the limit.
        let file = file.take(limit.bytes + 1);
        Self { file, limit }
    }
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        if self.file.limit() == 0 {
            return Err(io::Error::other(self.limit.message()));
        }
        Ok(read)
    }
}

/// Returns the problem for a file that a reader or a parser has failed on.
pub fn unreadable(error: impl std::fmt::Display) -> Problem {
    Problem::new("", format!("the file can't be read: {error}"))
}
