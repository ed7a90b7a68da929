//! Measures Dueline's release build over HTTP, with authentication and durable commits. Timings on a shared machine
//! wander, so each figure stands beside one from the same run, and their ratio is the result.

mod database;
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
    /// Lists, `next` and the manager, as the number of open items grows
    Worklist(worklist::Options),
}

fn main() -> anyhow::Result<()> {
    let Cli { benchmark: Benchmark::Worklist(options), only, runs } = Cli::parse();
    for backend in only.map_or(vec![Backend::Sqlite, Backend::Postgres], |only| vec![only]) {
        println!("\n{backend:?}\n\n{}", worklist::run(backend, &options, runs)?);
    }
    Ok(())
}
