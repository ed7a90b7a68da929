mod dealing;
mod forecast;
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
    Forecast,
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let mut report = Report::new();
    let wanted = |part| options.part.is_none_or(|only| only == part);
    if wanted(Part::Dealing) {
        dealing::measure(&mut report, backend, options, runs)?;
    }
    if wanted(Part::Forecast) {
        forecast::measure(&mut report, backend, options, runs)?;
    }
    if wanted(Part::Growth) {
        growth::measure(&mut report, backend, options, runs)?;
    }
    Ok(report)
}
