//! The limits that all file formats share. They keep a small file from taking much memory or time.

use dueline_domain::{Problem, limits::FILE_BYTES};

/// The limit on the text of one row, and on one tag or text of an XML file.
pub(crate) const ROW_BYTES: u64 = 4 << 20;
/// The limit on a row's cells, which is as many as a spreadsheet has.
pub(crate) const COLUMNS: usize = 16_384;

/// A file may unpack to this many times its size. Real tables and logs shrink to between a fifth
/// and a fiftieth when they are packed.
const UNPACKING_FACTOR: u64 = 200;
/// Any packed file may unpack to this much.
const SMALL_BYTES: u64 = 32 << 20;

/// How large a file may be once it is unpacked.
#[derive(Clone, Copy)]
pub(crate) struct UnpackedLimit {
    pub bytes: u64,
}

impl UnpackedLimit {
    pub fn for_file_of(bytes: u64) -> Self {
        let in_proportion = bytes.saturating_mul(UNPACKING_FACTOR);
        Self {
            bytes: in_proportion.clamp(SMALL_BYTES, FILE_BYTES),
        }
    }

    /// Returns the reason for refusing a file that has passed this limit.
    pub fn message(self) -> &'static str {
        if self.bytes == FILE_BYTES {
            "unpacked, it is larger than the limit of 2 GiB"
        } else {
            "unpacked, it is larger than the limit of 200 times its size; send it as plain text, \
             or split it"
        }
    }
}

pub(crate) fn too_many_columns(line: u64) -> Problem {
    Problem::new("", "the row has more than the limit of 16,384 cells").on_line(line)
}
