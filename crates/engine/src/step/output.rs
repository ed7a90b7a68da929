//! A bounded buffer between a running step and whoever stores its log.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
};

use dueline_domain::limits::OUTPUT_BYTES;

/// A step's log: all that it prints, or that its host sends back. Only the last mebibyte is kept,
/// however fast it comes. The step's result is collected separately, and is never cut.
#[derive(Debug, Default)]
pub struct Output(Mutex<Tail>);

#[derive(Debug, Default)]
struct Tail {
    bytes: VecDeque<u8>,
    /// How many bytes were written, including those that are no longer kept.
    printed: usize,
}

impl Output {
    pub(crate) fn write(&self, bytes: &[u8]) {
        let kept = &bytes[bytes.len().saturating_sub(OUTPUT_BYTES)..];

        let mut tail = self.tail();
        let excess = (tail.bytes.len() + kept.len()).saturating_sub(OUTPUT_BYTES);
        tail.bytes.drain(..excess);
        tail.bytes.extend(kept);
        tail.printed += bytes.len();
    }

    /// Empties the buffer. Returns how many bytes were printed since the last call, and those of
    /// them that were kept.
    pub fn take(&self) -> (usize, Vec<u8>) {
        let Tail { bytes, printed } = std::mem::take(&mut *self.tail());
        (printed, bytes.into())
    }

    fn tail(&self) -> MutexGuard<'_, Tail> {
        self.0.lock().expect("no holder panics")
    }
}
