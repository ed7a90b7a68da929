//! Measures the shapes that real offices have, in which a cost could grow with the wrong thing.
//!
//! Most shapes are compared with a plain office that gets the same calls, in turns.

mod balancer;
mod heavy_callers;
mod office;
mod open_pages;
mod queues;
mod settings;
mod signing;

use clap::ValueEnum;

use crate::{
    database::Backend,
    report::{Report, Samples},
};

/// By how much `--quick` divides the sizes.
const QUICK_DIVISOR: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// Use a fifth of each size
    #[arg(long)]
    quick: bool,
    /// Run only these shapes
    #[arg(long, value_delimiter = ',')]
    part: Vec<Shape>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Shape {
    /// Signing limits in a foreign currency, and a new rate each day
    DailyRates,
    /// Signers who each have their own limit
    OwnLimits,
    /// Thousands of people, all overloaded
    Overloaded,
    /// A substitute for someone with a long list
    Substitute,
    /// One busy manager beside many idle managers and queues
    IdleManagers,
    /// A change of one customer among many
    Customers,
    /// A change of one signing limit, and a user who is disabled during a sweep
    Sweeps,
    /// A bulk call of items with long descriptions
    LongTexts,
    /// Audit searches that match nothing
    Audit,
    /// Long reads that overlap, beside writes
    LongReads,
    /// A check-out of tiny requests while a large one is delayed
    LargeRequest,
    /// An ordered queue with many dead requests
    DeadRequests,
    /// Thousands of open pages
    OpenPages,
}

pub fn run(backend: Backend, options: &Options, runs: usize) -> anyhow::Result<Report> {
    let mut bench = ShapeBench {
        backend,
        runs,
        divisor: if options.quick { QUICK_DIVISOR } else { 1 },
        report: Report::new(),
    };

    for shape in Shape::value_variants() {
        if options.part.is_empty() || options.part.contains(shape) {
            bench.measure(*shape)?;
        }
    }
    Ok(bench.report)
}

/// The state that the shapes share.
struct ShapeBench {
    backend: Backend,
    runs: usize,
    divisor: usize,
    report: Report,
}

/// Something that is measured again and again. It adds one sample each time.
type Probe<'a> = &'a dyn Fn(&mut Samples) -> anyhow::Result<()>;

impl ShapeBench {
    fn measure(&mut self, shape: Shape) -> anyhow::Result<()> {
        match shape {
            Shape::DailyRates => self.daily_rates(),
            Shape::OwnLimits => self.own_limits(),
            Shape::Overloaded => self.overloaded(),
            Shape::Substitute => self.substitute(),
            Shape::IdleManagers => self.idle_managers(),
            Shape::Customers => self.customers(),
            Shape::Sweeps => self.sweeps(),
            Shape::LongTexts => self.long_texts(),
            Shape::Audit => self.audit(),
            Shape::LongReads => self.long_reads(),
            Shape::LargeRequest => self.large_request(),
            Shape::DeadRequests => self.dead_requests(),
            Shape::OpenPages => self.open_pages(),
        }
    }

    /// Returns a size as this run has it.
    fn size(&self, full: usize) -> usize {
        full / self.divisor
    }

    /// Takes `turns` samples of each probe in each run, in turns, and reports the runs' medians.
    fn compare_in_turns(
        &mut self,
        label: &str,
        turns: usize,
        [measured, baseline]: [Probe; 2],
        max_ratio: f64,
    ) -> anyhow::Result<()> {
        let mut medians = Samples::default();
        let mut baseline_medians = Samples::default();
        for _ in 0..self.runs {
            let mut samples = Samples::default();
            let mut baseline_samples = Samples::default();
            for _ in 0..turns {
                measured(&mut samples)?;
                baseline(&mut baseline_samples)?;
            }
            medians.push(samples.median());
            baseline_medians.push(baseline_samples.median());
        }

        self.report
            .compare_times(label, &medians, &baseline_medians, max_ratio);
        Ok(())
    }
}
