mod dealing;
mod growth;
mod office;
mod pages;

use crate::{database::Backend, report::Report};

#[derive(clap::Args)]
pub struct Options {
    /// The open items of the large office. The others have a tenth and a hundredth of them.
    #[arg(long, default_value_t = 1_000_000)]
    items: usize,
    /// Make a fifth of the items releases
    #[arg(long)]
    releases: bool,
    /// Only this part
    #[arg(long)]
    part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Growth,
    Dealing,
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let mut report = Report::new();
    if options.part != Some(Part::Growth) {
        dealing::measure(&mut report, backend, options, runs)?;
    }
    if options.part != Some(Part::Dealing) {
        growth::measure(&mut report, backend, options, runs)?;
    }
    Ok(report)
}
