//! Measures `dueline replay`, which simulates all eight balancing policies on an event log.
//!
//! It runs on the given log and on ten copies of it end to end, to show how the time grows.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::Context;
use csv::StringRecord;
use flate2::read::GzDecoder;
use jiff::{SignedDuration, civil::DateTime};

use crate::{
    process::{dueline, run_command},
    report::{Report, Samples},
};

/// How far each copy of the log is shifted from the one before. Whole weeks keep the weekdays.
const HOURS_BETWEEN_COPIES: i64 = 52 * 7 * 24;

#[derive(clap::Args)]
pub struct Options {
    /// A gzipped CSV log that spans less than a year, whose first columns are the case, the start
    /// and the end
    log: PathBuf,
}

pub fn run(options: &Options, runs: usize) -> anyhow::Result<Report> {
    let long_log = tempfile::Builder::new().suffix(".csv").tempfile()?;
    write_ten_copies(&options.log, long_log.path())?;

    let mut original_times = Samples::default();
    let mut long_times = Samples::default();
    for _ in 0..runs {
        original_times.time(|| replay(&options.log))?;
        long_times.time(|| replay(long_log.path()))?;
    }

    let mut report = Report::new();
    report.check_limit(
        "All eight policies at load 0.95",
        &original_times,
        3_000.0,
        "ms",
    );
    report.compare_times(
        "A log ten times as long, beside that",
        &long_times,
        &original_times,
        12.0,
    );
    Ok(report)
}

fn replay(log: &Path) -> anyhow::Result<String> {
    run_command(dueline()?.args(["replay", "--load", "0.95"]).arg(log))
}

/// Reads the gzipped log at `source`, and writes ten copies of its rows to `target` as plain CSV.
fn write_ten_copies(source: &Path, target: &Path) -> anyhow::Result<()> {
    let mut reader = csv::Reader::from_reader(GzDecoder::new(File::open(source)?));
    let mut writer = csv::Writer::from_path(target)?;
    writer.write_record(reader.headers()?)?;

    let rows = reader.records().collect::<Result<Vec<_>, _>>()?;
    for copy in 0..10 {
        for row in &rows {
            writer.write_record(&copy_row(row, copy)?)?;
        }
    }
    writer.flush()?;
    Ok(())
}

/// Returns a row for the copy with this number, which has its own case ids and later times.
fn copy_row(row: &StringRecord, copy: i64) -> anyhow::Result<StringRecord> {
    let shift = SignedDuration::from_hours(copy * HOURS_BETWEEN_COPIES);
    let case = format!("{copy}-{}", &row[0]);
    let start = shift_time(&row[1], shift)?;
    let end = shift_time(&row[2], shift)?;

    let mut copied = StringRecord::from(vec![case, start, end]);
    copied.extend(row.iter().skip(3));
    Ok(copied)
}

fn shift_time(text: &str, shift: SignedDuration) -> anyhow::Result<String> {
    let time: DateTime = text
        .parse()
        .with_context(|| format!("{text:?} is no time"))?;
    Ok((time + shift).to_string())
}
