//! Measures the worklist: people's lists, taking the next item, the balancer, the forecast and the
//! pages. All the parts run on the generated office in [`office`].

mod dealing;
mod forecast;
mod growth;
mod office;
mod pages;
mod scale;

pub use office::early_morning_zone;

use crate::{database::Backend, report::Report};

#[derive(clap::Args)]
pub struct Options {
    /// The open items of the large office. The others have a tenth and a hundredth of them.
    #[arg(long, default_value_t = 1_000_000)]
    items: usize,
    /// Make a fifth of the items releases
    #[arg(long)]
    releases: bool,
    /// Run only this part
    #[arg(long)]
    part: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// The same calls and pages in a small and a large office
    Growth,
    /// One large run of the balancer
    Dealing,
    /// The forecast and the plan of one entity
    Forecast,
    /// The lists at ten times the items. It runs only when it is named, and needs 15 GB of disk.
    Scale,
}

impl Options {
    fn includes_part(&self, part: Part) -> bool {
        self.part.is_none_or(|only| only == part)
    }
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let mut report = Report::new();
    if options.includes_part(Part::Dealing) {
        dealing::measure(&mut report, backend, options, runs)?;
    }
    if options.includes_part(Part::Forecast) {
        forecast::measure(&mut report, backend, options, runs)?;
    }
    if options.includes_part(Part::Growth) {
        growth::measure(&mut report, backend, options, runs)?;
    }
    if options.part == Some(Part::Scale) {
        scale::measure(&mut report, backend, options, runs)?;
    }
    Ok(report)
}
