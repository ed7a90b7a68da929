//! Stores what a running job prints, so that a failed write neither loses a piece nor doubles it.

use dueline_domain::Id;
use dueline_store::job::output;

use crate::{Context, Result, step::Output};

/// What a step printed between two writes. Whoever takes a piece must keep it until a write of it
/// has been confirmed.
pub(super) struct Piece {
    /// How many bytes were printed. Of more than a mebibyte, only the end is in `bytes`.
    printed: usize,
    bytes: Vec<u8>,
}

impl Piece {
    /// Returns `None` if nothing has been printed since the last piece.
    pub fn take(output: &Output) -> Option<Self> {
        let (printed, bytes) = output.take();
        (printed > 0).then_some(Self { printed, bytes })
    }

    /// Adds the piece at the end of the run's stored output.
    pub fn append(&self, cx: &mut Context, run: Id) -> Result<()> {
        output::append(&mut cx.tx, run, self.printed, &self.bytes)
    }
}

/// A piece with its position in the output. It can safely be written again after a write that may
/// or may not have been committed.
pub(super) struct PlacedPiece {
    pub piece: Piece,
    /// The length of the run's output before this piece.
    pub start: i64,
}

impl PlacedPiece {
    /// Appends the piece, unless it is already stored. The job's agenda must be locked.
    pub fn store(&self, cx: &mut Context, run: Id) -> Result<()> {
        if output::end(&mut cx.tx, run)? > self.start {
            return Ok(());
        }
        self.piece.append(cx, run)
    }
}
