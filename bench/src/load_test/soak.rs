//! Whether memory and latency stay flat.

use std::time::Duration;

use super::{checker, load::Load};
use crate::{
    database::{Backend, Database},
    report::{Goal, Report, Samples},
    server::{Server, dueline},
};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(4..))]
    minutes: u16,
}

/// The first quarter is left out, because caches fill in it.
pub fn run(backend: Backend, Options { minutes }: &Options) -> anyhow::Result<Report> {
    let database = Database::new(backend)?;
    let load = Load::found(&database.location, database.folder.path())?;
    let flags = [
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--database",
        &database.location,
        "--allow-host",
        &load.host.address,
        "--log",
        "warn",
    ];
    let server = Server::run(dueline()?.args(flags))?;
    load.nodes.lock().expect("no holder panics").push(server.url.clone());
    let minute = |number| {
        std::thread::sleep(Duration::from_mins(1));
        let calls = std::mem::take(&mut load.told().milliseconds);
        let figures = [server.memory("VmRSS")?, calls.median(), calls.percentile(99)];
        eprintln!("  minute {number}: {} calls; megabytes, median and p99 {figures:.1?}", calls.0.len());
        Ok(figures)
    };
    let figures = load.during(|| (1..=*minutes).map(minute).collect::<anyhow::Result<Vec<_>>>())?;
    checker::check(&load, &database.location)?;
    let (mut report, quarter) = (Report::new(), figures.len() / 4);
    for (index, (what, unit, most)) in
        [("Memory", "MB", 1.25), ("A call, median", "ms", 1.25), ("A call, p99", "ms", 1.5)].into_iter().enumerate()
    {
        let [last, second] = [figures.len() - quarter, quarter]
            .map(|start| Samples(figures[start..][..quarter].iter().map(|minute| minute[index]).collect()));
        report.compare(
            &format!("{what}, in the last quarter beside the second"),
            [&last, &second],
            unit,
            Some(Goal::AtMost(most)),
        );
    }
    Ok(report)
}
