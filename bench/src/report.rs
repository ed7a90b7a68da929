use std::{fmt, time::Instant};

use comfy_table::{Table, presets};

/// Repeated measurements of one thing.
#[derive(Debug, Clone, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// Adds how many milliseconds a call took.
    pub fn time<T>(&mut self, call: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
        let started = Instant::now();
        call().inspect(|_| self.0.push(started.elapsed().as_secs_f64() * 1e3))
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    fn shown(&self, unit: &str) -> String {
        let places = if self.median() < 10.0 { 2 } else { 0 };
        let [low, median, high] = [0, 50, 100].map(|percent| format!("{:.places$}", self.percentile(percent)));
        if self.0.len() > 1 { format!("{median} {unit} ({low}–{high})") } else { format!("{median} {unit}") }
    }
}

/// What a ratio is to be.
#[derive(Clone, Copy)]
pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
}

/// Medians with their range, as a Markdown table.
pub struct Report(Table);

impl Report {
    pub fn new() -> Self {
        let mut table = Table::new();
        table.load_preset(presets::ASCII_MARKDOWN).set_header(["Work", "Measured", "Beside", "Ratio", "Goal", ""]);
        Self(table)
    }

    /// For times, in milliseconds.
    pub fn ratio(&mut self, work: &str, measured: &Samples, beside: &Samples, most: f64) {
        self.compare(work, [measured, beside], "ms", Some(Goal::AtMost(most)));
    }

    pub fn compare(&mut self, work: &str, [measured, beside]: [&Samples; 2], unit: &str, goal: Option<Goal>) {
        let ratio = measured.median() / beside.median();
        let (words, met) = match goal {
            Some(Goal::AtMost(most)) => (format!("≤ {most}"), Some(ratio <= most)),
            Some(Goal::AtLeast(least)) => (format!("≥ {least}"), Some(ratio >= least)),
            None => (String::new(), None),
        };
        self.add([work, &measured.shown(unit), &beside.shown(unit), &format!("{ratio:.2}"), &words], met);
    }

    pub fn bound(&mut self, work: &str, measured: &Samples, most: f64, unit: &str) {
        self.add([work, &measured.shown(unit), "", "", &format!("≤ {most} {unit}")], Some(measured.median() <= most));
    }

    fn add(&mut self, cells: [&str; 5], met: Option<bool>) {
        let row = [&cells[..], &[met.map_or("", |met| if met { "met" } else { "MISSED" })]].concat();
        eprintln!("  {}", row.join("  "));
        self.0.add_row(row);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
