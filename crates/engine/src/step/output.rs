use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
};

use dueline_domain::limits::OUTPUT_BYTES;

/// What a step prints. Only its last mebibyte is kept, however fast it comes.
#[derive(Debug, Default)]
pub struct Output(Mutex<Tail>);

#[derive(Debug, Default)]
struct Tail {
    bytes: VecDeque<u8>,
    printed: usize,
}

impl Output {
    pub(crate) fn write(&self, bytes: &[u8]) {
        let (mut tail, kept) = (
            self.tail(),
            &bytes[bytes.len().saturating_sub(OUTPUT_BYTES)..],
        );
        let excess = (tail.bytes.len() + kept.len()).saturating_sub(OUTPUT_BYTES);
        tail.bytes.drain(..excess);
        tail.bytes.extend(kept);
        tail.printed += bytes.len();
    }

    /// How many bytes were printed since the last call, and the last of them.
    pub fn take(&self) -> (usize, Vec<u8>) {
        let Tail { bytes, printed } = std::mem::take(&mut *self.tail());
        (printed, bytes.into())
    }

    fn tail(&self) -> MutexGuard<'_, Tail> {
        self.0.lock().expect("no holder panics")
    }
}
