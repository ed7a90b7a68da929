//! Measures Dueline's release build over HTTP, with authentication and durable commits. Timings on a shared machine
//! wander, so each figure stands beside one from the same run, and their ratio is the result.

mod database;
mod imports;
mod jobs;
mod load_test;
mod queues;
mod replay;
mod report;
mod server;
mod worklist;

use clap::{Parser, Subcommand};
use database::Backend;

#[derive(Parser)]
#[command(name = "bench/run")]
struct Cli {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// Only this database
    #[arg(long, global = true)]
    only: Option<Backend>,
    /// How often each measurement is repeated
    #[arg(long, global = true, default_value_t = 3)]
    runs: usize,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Lists, `next`, the manager and the pages, as the number of open items grows
    Worklist(worklist::Options),
    /// Request queues beside their peers, and the dispatcher
    Queues(queues::Options),
    /// The scheduler with 10,000 jobs
    Jobs,
    /// The replay of an event log
    Replay(replay::Options),
    /// A large file of items
    Imports(imports::Options),
    /// Three nodes under load and faults, and a check of the four promises
    Faults(load_test::FaultOptions),
    /// The same load without faults, for a long time
    Soak(load_test::SoakOptions),
}

fn main() -> anyhow::Result<()> {
    let Cli { benchmark, only, runs } = Cli::parse();
    let on_each = |run: &dyn Fn(Backend) -> anyhow::Result<report::Report>| {
        let backends = only.map_or(vec![Backend::Sqlite, Backend::Postgres], |only| vec![only]);
        backends.into_iter().try_for_each(|backend| run(backend).map(|report| println!("\n{backend:?}\n\n{report}")))
    };
    match benchmark {
        Benchmark::Worklist(options) => on_each(&|backend| worklist::run(backend, &options, runs)),
        Benchmark::Queues(options) => on_each(&|backend| queues::run(backend, &options, runs)),
        Benchmark::Imports(options) => on_each(&|backend| imports::run(backend, &options, runs)),
        Benchmark::Faults(options) => load_test::faults(&options),
        Benchmark::Soak(options) => on_each(&|backend| load_test::soak(backend, &options)),
        Benchmark::Jobs => on_each(&|backend| jobs::run(backend, runs)),
        Benchmark::Replay(options) => replay::run(&options, runs).map(|report| println!("{report}")),
    }
}
