//! The end of what a run has printed, in the pieces in which it came.

use dueline_domain::{Id, limits::OUTPUT_BYTES};

use crate::{
    Result, Tx,
    column::{fields, params},
};

/// Adds the last `bytes` of `printed` more.
pub fn append(tx: &mut Tx, run: Id, printed: usize, bytes: &[u8]) -> Result<()> {
    let ends = end(tx, run)? + printed as i64;
    tx.insert("job_output", &[fields![run: run, ends: ends, bytes: bytes]])?;
    tx.execute(
        "DELETE FROM job_output WHERE run = $1 AND ends <= $2",
        params![run, ends - OUTPUT_BYTES as i64],
    )?;
    Ok(())
}

/// What is kept from a position on, and the position at which that ends.
pub fn read(tx: &mut Tx, run: Id, from: i64) -> Result<(Vec<u8>, i64)> {
    let sql = "SELECT bytes FROM job_output WHERE run = $1 AND ends > $2 ORDER BY ends";
    let mut bytes = tx
        .query(sql, params![run, from], |row| row.get::<Vec<u8>>())?
        .concat();
    let ends = end(tx, run)?;
    let wanted = usize::try_from(ends.saturating_sub(from))
        .unwrap_or(0)
        .min(OUTPUT_BYTES);
    Ok((bytes.split_off(bytes.len().saturating_sub(wanted)), ends))
}

/// Returns how many bytes the run had printed with the last piece that is stored.
pub fn end(tx: &mut Tx, run: Id) -> Result<i64> {
    tx.value(
        "SELECT coalesce(max(ends), 0) FROM job_output WHERE run = $1",
        params![run],
    )
}
