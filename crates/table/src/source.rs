//! From a file's bytes to a workbook, or to text.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use dueline_domain::Problem;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Table, delimited, limits::UnpackedLimit, workbook};

/// How much of the lines that are not plain ASCII the encoding is told by.
const TELLING_BYTES: usize = 256 << 10;

pub enum Source<'r, R> {
    /// In UTF-8, unpacked, and without any byte order mark.
    Text(Box<dyn BufRead + 'r>),
    Workbook(R),
}

impl<'r, R: Read + Seek + 'r> Source<'r, R> {
    /// Text may be gzipped. Its encoding must be named unless it is Unicode or Windows-1252.
    pub fn open(mut file: R, encoding: Option<&str>) -> Result<Self, Problem> {
        let mut start = Vec::new();
        file.rewind()
            .and_then(|()| file.by_ref().take(4).read_to_end(&mut start))
            .map_err(unreadable)?;
        let is_packed = match start[..] {
            [b'P', b'K', 3, 4] => return Ok(Self::Workbook(file)),
            [0xd0, 0xcf, 0x11, 0xe0] => {
                return Err(Problem::new(
                    "",
                    "this is an old or a locked Excel file; save it as xlsx, without a password",
                ));
            }
            _ => start.starts_with(&[0x1f, 0x8b]),
        };
        let encoding = match encoding {
            Some(name) => Encoding::for_label(name.as_bytes())
                .ok_or_else(|| Problem::new("encoding", format!("unknown encoding {name:?}")))?,
            None => guess(bytes(&mut file, is_packed)?)?,
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        // UTF-8 passes as it is, so that a broken letter is found and not replaced.
        decoder
            .encoding(Some(encoding).filter(|encoding| *encoding != UTF_8))
            .utf8_passthru(true)
            .bom_override(true)
            .strip_bom(true);
        Ok(Self::Text(Box::new(BufReader::with_capacity(
            1 << 16,
            decoder.build(bytes(file, is_packed)?),
        ))))
    }

    /// `knows` tells the names that a header is likely to have. A workbook's first sheet is read, unless one is named.
    pub fn read_table<T, E: From<Problem>>(
        self,
        sheet: Option<&str>,
        knows: &dyn Fn(&str) -> bool,
        read: impl FnOnce(&mut Table) -> Result<T, E>,
    ) -> Result<T, E> {
        match self {
            Self::Text(text) => read(&mut delimited::table(text, knows)?),
            Self::Workbook(file) => workbook::read(file, sheet, knows, read),
        }
    }
}

fn bytes<'r>(
    mut file: impl Read + Seek + 'r,
    is_packed: bool,
) -> Result<impl BufRead + 'r, Problem> {
    let limit = UnpackedLimit::for_file_of(file.seek(SeekFrom::End(0)).map_err(unreadable)?);
    file.rewind().map_err(unreadable)?;
    let file: Box<dyn Read> = if is_packed {
        Box::new(MultiGzDecoder::new(BufReader::new(file)))
    } else {
        Box::new(file)
    };
    Ok(BufReader::with_capacity(
        1 << 16,
        Bounded {
            file: file.take(limit.bytes + 1),
            limit,
        },
    ))
}

fn guess(mut bytes: impl BufRead) -> Result<&'static Encoding, Problem> {
    if let Some((marked, _)) = Encoding::for_bom(bytes.fill_buf().map_err(unreadable)?) {
        return Ok(marked);
    }
    let (mut detector, mut line, mut told) = (
        EncodingDetector::new(Iso2022JpDetection::Deny),
        Vec::new(),
        0,
    );
    while told < TELLING_BYTES
        && bytes
            .by_ref()
            .take(TELLING_BYTES as u64)
            .read_until(b'\n', &mut line)
            .map_err(unreadable)?
            > 0
    {
        // One line of sound UTF-8 is no accident. Any line that isn't is then named, and doesn't garble the others.
        if !line.is_ascii() && str::from_utf8(&line).is_ok() {
            return Ok(UTF_8);
        } else if !line.is_ascii() {
            detector.feed(&line, false);
            told += line.len();
        }
        line.clear();
    }
    // The domain leans the guess towards the western encoding.
    match detector.guess(Some(b"nl"), Utf8Detection::Allow) {
        encoding if encoding == UTF_8 || encoding == WINDOWS_1252 => Ok(encoding),
        other => Err(Problem::new(
            "",
            format!(
                "this is not UTF-8 text; save it as \"CSV UTF-8\", or name its encoding, which seems to be --encoding {}",
                other.name()
            ),
        )),
    }
}

/// Fails where a plain limit would end the file early.
struct Bounded<R> {
    file: io::Take<R>,
    limit: UnpackedLimit,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        if self.file.limit() == 0 {
            Err(io::Error::other(self.limit.message()))
        } else {
            Ok(read)
        }
    }
}

pub fn unreadable(error: impl std::fmt::Display) -> Problem {
    Problem::new("", format!("the file can't be read: {error}"))
}
