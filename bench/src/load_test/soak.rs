//! The soak test, which checks that memory and latency stay flat under a steady load on one node.
//!
//! It compares the last quarter of the run with the second. The first quarter is left out, because
//! the caches are still filling then.

use std::time::Duration;

use super::{checker, load::Load};
use crate::{
    database::{Backend, Database},
    process::dueline,
    report::{Goal, Report, Samples},
    server::Server,
};

#[derive(clap::Args)]
pub struct Options {
    /// How long the load runs on each database
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(4..))]
    minutes: u16,
}

/// The figures of the run. Each has one sample for each minute.
#[derive(Default)]
struct Timeline {
    /// The server's memory at the end of the minute, in megabytes.
    memory: Samples,
    median_latency: Samples,
    p99_latency: Samples,
}

pub fn run(backend: Backend, options: &Options) -> anyhow::Result<Report> {
    let database = Database::new(backend)?;
    let load = Load::set_up(&database.location, database.folder.path())?;

    let mut serve = dueline()?;
    serve
        .args(["serve", "--listen", "127.0.0.1:0", "--log", "warn"])
        .args(["--database", &database.location])
        .args(["--smtp", &load.mail_server.url])
        .args(["--allow-host", &load.host.address]);
    let server = Server::spawn(&mut serve)?;
    load.api.set_nodes(vec![server.url.clone()]);

    let timeline = load.run_during(|| record_timeline(&load, &server, options.minutes))?;
    checker::check(&load, &database.location)?;

    let mut report = Report::new();
    compare_quarters(&mut report, "Memory", &timeline.memory, "MB", 1.25);
    compare_quarters(
        &mut report,
        "A call, median",
        &timeline.median_latency,
        "ms",
        1.25,
    );
    compare_quarters(&mut report, "A call, p99", &timeline.p99_latency, "ms", 1.5);
    Ok(report)
}

/// Waits for the given number of minutes, and takes the figures at the end of each.
fn record_timeline(load: &Load, server: &Server, minutes: u16) -> anyhow::Result<Timeline> {
    let mut timeline = Timeline::default();
    for minute in 1..=minutes {
        std::thread::sleep(Duration::from_mins(1));

        let latencies = std::mem::take(&mut load.api.log().latencies);
        let memory = server.current_memory()?;
        let median = latencies.median();
        let p99 = latencies.percentile(99);

        let calls = latencies.values().len();
        let figures = [memory, median, p99];
        eprintln!("  minute {minute}: {calls} calls; megabytes, median and p99 {figures:.1?}");

        timeline.memory.push(memory);
        timeline.median_latency.push(median);
        timeline.p99_latency.push(p99);
    }
    Ok(timeline)
}

/// Reports one figure's last quarter, which should be at most `max_ratio` of its second quarter.
fn compare_quarters(
    report: &mut Report,
    name: &str,
    by_minute: &Samples,
    unit: &str,
    max_ratio: f64,
) {
    let values = by_minute.values();
    let quarter = values.len() / 4;
    let second: Samples = values[quarter..2 * quarter].iter().copied().collect();
    let last: Samples = values[values.len() - quarter..].iter().copied().collect();

    let label = format!("{name}, in the last quarter beside the second");
    report.compare(&label, &last, &second, unit, Some(Goal::AtMost(max_ratio)));
}
