//! All seven policies on a log, and on ten of it end to end.

use std::{fs::File, path::PathBuf};

use anyhow::Context;
use flate2::read::GzDecoder;
use jiff::SignedDuration;

use crate::{
    report::{Report, Samples},
    server::{dueline, printed},
};

#[derive(clap::Args)]
pub struct Options {
    /// A gzipped CSV log that spans less than a year, whose first columns are the case, the start and the end
    log: PathBuf,
}

pub fn run(Options { log }: &Options, runs: usize) -> anyhow::Result<Report> {
    let long = tempfile::Builder::new().suffix(".csv").tempfile()?;
    let (mut reader, mut writer) =
        (csv::Reader::from_reader(GzDecoder::new(File::open(log)?)), csv::Writer::from_path(&long)?);
    writer.write_record(reader.headers()?)?;
    let rows = reader.records().collect::<Result<Vec<_>, _>>()?;
    for (copy, row) in (0..10).flat_map(|copy| rows.iter().map(move |row| (copy, row))) {
        let later = |column: usize| {
            let time: jiff::civil::DateTime =
                row[column].parse().with_context(|| format!("{:?} is no time", &row[column]))?;
            anyhow::Ok((time + SignedDuration::from_hours(copy * 52 * 7 * 24)).to_string())
        };
        let changed = [format!("{copy}-{}", &row[0]), later(1)?, later(2)?];
        writer.write_record(changed.iter().map(String::as_str).chain(row.iter().skip(changed.len())))?;
    }
    writer.flush()?;

    let [mut once, mut tenfold] = std::array::from_fn(|_| Samples::default());
    for _ in 0..runs {
        for (samples, file) in [(&mut once, log.as_path()), (&mut tenfold, long.path())] {
            samples.time(|| printed(dueline()?.args(["replay", "--load", "0.95"]).arg(file)))?;
        }
    }
    let mut report = Report::new();
    report.bound("All seven policies at load 0.95", &once, 3_000.0, "ms");
    report.ratio("A log ten times as long, beside that", &tenfold, &once, 12.0);
    Ok(report)
}
