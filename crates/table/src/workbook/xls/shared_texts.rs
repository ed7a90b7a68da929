//! Measures the texts that the cells of an xls workbook share.
//!
//! Their table runs on through several records. Where a record ends within a text's letters, the
//! next starts with a byte that says again whether they are wide.

use std::{iter, slice};

// The flags of a text.
const IS_WIDE: u8 = 0x01;
const HAS_PHONETICS: u8 = 0x04;
const HAS_RUNS: u8 = 0x08;

/// The table starts with two counts.
const HEADER_BYTES: usize = 8;
const RUN_BYTES: usize = 4;

/// Returns the number of letters of each text, as far as the table can be read.
pub(super) fn lengths(records: &[&[u8]]) -> Vec<u16> {
    let mut table = TableReader {
        current: &[],
        later: records.iter(),
    };
    if table.skip(HEADER_BYTES).is_none() {
        return Vec::new();
    }
    iter::from_fn(|| table.skip_text()).collect()
}

struct TableReader<'a> {
    /// What is left of the record that is being read.
    current: &'a [u8],
    later: slice::Iter<'a, &'a [u8]>,
}

impl TableReader<'_> {
    /// Moves past a text, and returns the number of its letters.
    fn skip_text(&mut self) -> Option<u16> {
        let length = u16::from_le_bytes(self.take()?);
        let [flags] = self.take()?;

        let mut trailing_bytes = 0;
        if flags & HAS_RUNS != 0 {
            trailing_bytes += RUN_BYTES * usize::from(u16::from_le_bytes(self.take()?));
        }
        if flags & HAS_PHONETICS != 0 {
            trailing_bytes += u32::from_le_bytes(self.take()?) as usize;
        }

        self.skip_letters(length.into(), flags)?;
        self.skip(trailing_bytes)?;
        Some(length)
    }

    fn skip_letters(&mut self, mut count: usize, mut flags: u8) -> Option<()> {
        loop {
            let width = if flags & IS_WIDE == 0 { 1 } else { 2 };
            let here = count.min(self.current.len() / width);
            self.current = &self.current[here * width..];
            count -= here;
            if count == 0 {
                return Some(());
            }

            self.current = self.later.next()?;
            [flags] = self.take()?;
        }
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        if self.current.is_empty() {
            self.current = self.later.next()?;
        }
        let (bytes, rest) = self.current.split_first_chunk()?;
        self.current = rest;
        Some(*bytes)
    }

    fn skip(&mut self, mut count: usize) -> Option<()> {
        while count > self.current.len() {
            count -= self.current.len();
            self.current = self.later.next()?;
        }
        self.current = &self.current[count..];
        Some(())
    }
}

#[test]
fn a_text_may_go_on_in_the_next_record_with_another_width() {
    let first = b"\0\0\0\0\0\0\0\0\x02\0\0ab\x03\0\0c";
    let second = b"\x01d\0e\0\x01\0\x08\x01\0frun.";
    assert_eq!(lengths(&[first, second]), [2, 3, 1]);
}
