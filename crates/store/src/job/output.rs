//! Stores what a run has printed, in the pieces in which it came.
//!
//! A *position* counts the bytes that the run has printed, whether or not they are still kept. The
//! column `ends` is the position at which a piece ends. Only the last [`OUTPUT_BYTES`] are kept.

use dueline_domain::{Id, limits::OUTPUT_BYTES};

use crate::{
    Result, Tx,
    column::{fields, params},
};

/// Records that the run has printed `printed` more bytes, of which `bytes` are the last. Pieces
/// that are now too far back are removed.
pub fn append(tx: &mut Tx, run: Id, printed: usize, bytes: &[u8]) -> Result<()> {
    let ends = end(tx, run)? + printed as i64;
    tx.insert("job_output", &[fields![run: run, ends: ends, bytes: bytes]])?;

    let kept_from = ends - OUTPUT_BYTES as i64;
    let sql = "DELETE FROM job_output WHERE run = $1 AND ends <= $2";
    tx.execute(sql, params![run, kept_from])?;
    Ok(())
}

/// Returns the bytes that are kept from the position `from` on, and the position where they end.
pub fn read(tx: &mut Tx, run: Id, from: i64) -> Result<(Vec<u8>, i64)> {
    let sql = "SELECT bytes FROM job_output WHERE run = $1 AND ends > $2 ORDER BY ends";
    let pieces: Vec<Vec<u8>> = tx.query(sql, params![run, from], |row| row.get())?;
    let mut bytes = pieces.concat();
    let ends = end(tx, run)?;

    // The first piece may begin before `from`, or before the part that is kept.
    let printed_since = usize::try_from(ends.saturating_sub(from)).unwrap_or(0);
    let wanted = printed_since.min(OUTPUT_BYTES);
    let excess = bytes.len().saturating_sub(wanted);
    bytes.drain(..excess);
    Ok((bytes, ends))
}

/// Returns the position at which the run's stored output ends.
pub fn end(tx: &mut Tx, run: Id) -> Result<i64> {
    let sql = "SELECT coalesce(max(ends), 0) FROM job_output WHERE run = $1";
    tx.value(sql, params![run])
}
