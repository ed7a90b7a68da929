//! Dueline's benchmarks, which `bench/run` builds and starts.
//!
//! They measure the release build over HTTP, with authentication and durable commits. Timings on a
//! shared machine vary, so most figures are compared with a baseline from the same run, and the
//! ratio of the two is the result.

mod browser;
mod database;
mod documents;
mod imports;
mod jobs;
mod load_test;
mod process;
mod queues;
mod replay;
mod report;
mod server;
mod shapes;
mod worklist;

use anyhow::ensure;
use clap::{Parser, Subcommand};

use crate::{database::Backend, report::Report};

const DEFAULT_RUNS: usize = 3;

#[derive(Parser)]
#[command(name = "bench/run")]
struct Cli {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// Run on this database only
    #[arg(long, global = true)]
    only: Option<Backend>,
    /// How often each measurement is repeated [default: 3]
    #[arg(long, global = true)]
    runs: Option<usize>,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Lists, `next`, the balancer and the pages, as the number of open items grows
    Worklist(worklist::Options),
    /// Request queues compared with other queue systems, and the dispatcher
    Queues(queues::Options),
    /// The shapes that real offices have: many limits, people, customers or managers, and heavy callers
    Shapes(shapes::Options),
    /// The scheduler with 10,000 jobs
    Jobs,
    /// The replay of an event log
    Replay(replay::Options),
    /// The import of a large file of items
    Imports(imports::Options),
    /// Large uploads, and the delivery of many messages
    Documents(documents::Options),
    /// Three nodes under load and faults, and a check of the promises in docs/guarantees.md
    Faults(load_test::faults::Options),
    /// The same load without faults, for a long time
    Soak(load_test::soak::Options),
}

fn main() -> anyhow::Result<()> {
    let Cli {
        benchmark,
        only,
        runs,
    } = Cli::parse();

    let has_choice_of_database = !matches!(benchmark, Benchmark::Faults(_) | Benchmark::Replay(_));
    ensure!(
        only.is_none() || has_choice_of_database,
        "this benchmark has no choice of database, so leave out --only"
    );
    let is_repeated = !matches!(benchmark, Benchmark::Faults(_) | Benchmark::Soak(_));
    ensure!(
        runs.is_none() || is_repeated,
        "this benchmark runs once, so leave out --runs"
    );

    let runs = runs.unwrap_or(DEFAULT_RUNS);
    let backends = match only {
        Some(backend) => vec![backend],
        None => vec![Backend::Sqlite, Backend::Postgres],
    };

    match benchmark {
        Benchmark::Worklist(options) => {
            run_on_each(&backends, |backend| worklist::run(backend, &options, runs))
        }
        Benchmark::Queues(options) => {
            run_on_each(&backends, |backend| queues::run(backend, &options, runs))
        }
        Benchmark::Shapes(options) => {
            run_on_each(&backends, |backend| shapes::run(backend, &options, runs))
        }
        Benchmark::Imports(options) => {
            run_on_each(&backends, |backend| imports::run(backend, &options, runs))
        }
        Benchmark::Documents(options) => {
            run_on_each(&backends, |backend| documents::run(backend, &options, runs))
        }
        Benchmark::Jobs => run_on_each(&backends, |backend| jobs::run(backend, runs)),
        Benchmark::Soak(options) => {
            run_on_each(&backends, |backend| load_test::soak::run(backend, &options))
        }
        Benchmark::Faults(options) => load_test::faults::run(&options),
        Benchmark::Replay(options) => {
            let report = replay::run(&options, runs)?;
            println!("{report}");
            Ok(())
        }
    }
}

/// Runs a benchmark on each database in turn, and prints each report under the database's name.
fn run_on_each(
    backends: &[Backend],
    benchmark: impl Fn(Backend) -> anyhow::Result<Report>,
) -> anyhow::Result<()> {
    for &backend in backends {
        let report = benchmark(backend)?;
        println!("\n{backend:?}\n\n{report}");
    }
    Ok(())
}
