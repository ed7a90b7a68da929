//! Charts as inline SVG. Their looks are in `assets/chart.css`, where the class `series-N` has the colour of a series.

use maud::{Markup, html};

/// The widths of a chart that has a row to itself, and of one that shares it.
pub(crate) const WHOLE: f64 = 900.0;
pub(crate) const HALF: f64 = 520.0;
const HEIGHT: f64 = 180.0;
/// The room for the labels of the axes.
const LEFT: f64 = 48.0;
const BOTTOM: f64 = 22.0;
const MOST_LABELS: usize = 8;

pub(crate) struct Series {
    pub name: String,
    pub values: Vec<f64>,
}

/// One line for each series, over the same `labels`. It passes over a value that is NaN.
pub(crate) fn lines(title: &str, width: f64, labels: &[String], series: &[Series]) -> Markup {
    let step = round_step(
        series
            .iter()
            .flat_map(|series| &series.values)
            .copied()
            .fold(0.0, f64::max)
            / 4.0,
    );
    let x = |position: usize| {
        LEFT + (width - LEFT - 30.0) * position as f64 / (labels.len().max(2) - 1) as f64
    };
    let y = |value: f64| 8.0 + (HEIGHT - BOTTOM - 8.0) * (1.0 - value / (4.0 * step));
    let points = |values: &[f64]| {
        values
            .iter()
            .enumerate()
            .filter(|(_, value)| !value.is_nan())
            .map(|(at, value)| format!("{:.1},{:.1} ", x(at), y(*value)))
            .collect::<String>()
    };
    html! {
        figure.chart {
            figcaption { (title) }
            svg viewBox={ "0 0 " (width) " " (HEIGHT) } role="img" aria-label=(title) {
                @for value in (0..=4).map(|line| f64::from(line) * step) {
                    line x1=(LEFT) x2=(width) y1=(y(value)) y2=(y(value)) {}
                    text x=(LEFT - 6.0) y=(y(value) + 4.0) text-anchor="end" { (value) }
                }
                @for (position, label) in labels.iter().enumerate().step_by(labels.len().div_ceil(MOST_LABELS).max(1)) {
                    text x={ (format!("{:.1}", x(position))) } y=(HEIGHT - 4.0) text-anchor="middle" { (label) }
                }
                @for (number, series) in series.iter().enumerate() {
                    polyline.{ "series-" (number) } points=(points(&series.values)) { title { (series.name) } }
                }
            }
            @if series.len() > 1 {
                ul.legend {
                    @for (number, series) in series.iter().enumerate() {
                        li.{ "series-" (number) } { span { (series.name) } }
                    }
                }
            }
        }
    }
}

/// A bar for a table's cell, in the colour of a series.
pub(crate) fn bar(series: usize, value: f64, most: f64) -> Markup {
    let share = format!("{:.1}%", 100.0 * (value / most).clamp(0.0, 1.0).max(0.0));
    html! { svg.meter.{ "series-" (series) } aria-hidden="true" { rect width=(share) height="100%" rx="2" {} } }
}

/// The next whole number that starts with 1, 2 or 5, or is 25 and zeros.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.max(1.0).log10().floor());
    [1.0, 2.0, 2.5, 5.0, 10.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|step| *step >= least && step.fract() == 0.0)
        .unwrap_or(least)
}
