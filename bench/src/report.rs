//! Collects measurements, and prints them as a table that says which goals were met.

use std::{
    fmt,
    time::{Duration, Instant},
};

use comfy_table::{Table, presets};

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// Repeated measurements of one quantity.
#[derive(Debug, Clone, Default)]
pub struct Samples(Vec<f64>);

impl Samples {
    /// Returns the samples of a quantity that was measured only once.
    pub fn single(value: f64) -> Self {
        Self(vec![value])
    }

    pub fn push(&mut self, value: f64) {
        self.0.push(value);
    }

    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// Runs `call` and returns its result. If it succeeds, records how many milliseconds it took.
    pub fn time<T>(&mut self, call: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let started = Instant::now();
        let result = call()?;
        self.push(milliseconds(started.elapsed()));
        Ok(result)
    }

    /// Returns a percentile by the nearest-rank method, so that 0 gives the minimum and 100 the
    /// maximum. Panics if there are no samples.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);

        let rank = (sorted.len() * percent).div_ceil(100).max(1);
        sorted[rank - 1]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// Formats the median, followed by the range if there are several samples: `12 ms (11–15)`.
    fn summary(&self, unit: &str) -> String {
        let median = self.median();
        let decimals = if median < 10.0 { 2 } else { 0 };
        if self.0.len() == 1 {
            return format!("{median:.decimals$} {unit}");
        }

        let min = self.percentile(0);
        let max = self.percentile(100);
        format!("{median:.decimals$} {unit} ({min:.decimals$}–{max:.decimals$})")
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

/// The bound that a result should stay within.
#[derive(Clone, Copy)]
pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
}

impl Goal {
    /// Returns the word for the report's last column, which says whether `value` meets this goal.
    fn verdict(self, value: f64) -> &'static str {
        let is_met = match self {
            Self::AtMost(max) => value <= max,
            Self::AtLeast(min) => value >= min,
        };
        if is_met { "met" } else { "MISSED" }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(max) => write!(f, "≤ {max}"),
            Self::AtLeast(min) => write!(f, "≥ {min}"),
        }
    }
}

/// The results of a benchmark, which display as a Markdown table with one row for each measurement.
pub struct Report(Table);

impl Report {
    pub fn new() -> Self {
        let mut table = Table::new();
        table.load_preset(presets::ASCII_MARKDOWN);
        table.set_header(["Work", "Measured", "Beside", "Ratio", "Goal", ""]);
        Self(table)
    }

    /// Adds a row that compares a measurement with a baseline. The goal, if there is one, applies
    /// to the ratio of their medians.
    pub fn compare(
        &mut self,
        label: &str,
        measured: &Samples,
        baseline: &Samples,
        unit: &str,
        goal: Option<Goal>,
    ) {
        let ratio = measured.median() / baseline.median();
        let goal_text = goal.map(|goal| goal.to_string()).unwrap_or_default();
        let verdict = goal.map(|goal| goal.verdict(ratio)).unwrap_or_default();

        self.add_row([
            label,
            &measured.summary(unit),
            &baseline.summary(unit),
            &format!("{ratio:.2}"),
            &goal_text,
            verdict,
        ]);
    }

    /// Adds a row for a time in milliseconds, which should be at most `max_ratio` of the baseline.
    pub fn compare_times(
        &mut self,
        label: &str,
        measured: &Samples,
        baseline: &Samples,
        max_ratio: f64,
    ) {
        self.compare(
            label,
            measured,
            baseline,
            "ms",
            Some(Goal::AtMost(max_ratio)),
        );
    }

    /// Adds a row for a measurement that has no baseline, and whose median should be at most `max`.
    pub fn check_limit(&mut self, label: &str, measured: &Samples, max: f64, unit: &str) {
        self.check(label, measured, Goal::AtMost(max), unit);
    }

    /// Adds a row for a measurement that has no baseline. The goal applies to its median.
    pub fn check(&mut self, label: &str, measured: &Samples, goal: Goal, unit: &str) {
        self.add_row([
            label,
            &measured.summary(unit),
            "",
            "",
            &format!("{goal} {unit}"),
            goal.verdict(measured.median()),
        ]);
    }

    /// Adds a row, and also prints it at once to show the progress of a long benchmark.
    fn add_row(&mut self, cells: [&str; 6]) {
        eprintln!("  {}", cells.join("  "));
        self.0.add_row(cells);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
