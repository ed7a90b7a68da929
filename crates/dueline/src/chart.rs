//! Charts as inline SVG, for the pages and for the replay's report. Their styles are in
//! `assets/chart.css`, where the class `series-N` sets the colour of a series.

use maud::{Markup, html};

/// The width of a chart that has a row to itself.
pub(crate) const WHOLE: f64 = 900.0;
/// The width of a chart that shares its row with another.
pub(crate) const HALF: f64 = 520.0;
/// The value of a series where it has none. Its line goes straight on to the next point.
pub(crate) const NO_POINT: f64 = f64::NAN;

const HEIGHT: f64 = 180.0;

// The margins around the plot leave room for the labels of the axes.
const MARGIN_LEFT: f64 = 48.0;
const MARGIN_RIGHT: f64 = 30.0;
const MARGIN_TOP: f64 = 8.0;
const MARGIN_BOTTOM: f64 = 22.0;

/// How many grid lines there are above the one for zero.
const GRID_LINES: u8 = 4;
/// The most labels that fit along the x axis.
const MAX_X_LABELS: usize = 8;

/// One line of a chart.
pub(crate) struct Series {
    pub name: String,
    /// One value for each of the chart's labels, which may be [`NO_POINT`].
    pub values: Vec<f64>,
}

/// Draws a line chart. The `labels` name the positions along the x axis.
pub(crate) fn lines(title: &str, width: f64, labels: &[String], series: &[Series]) -> Markup {
    let plot = Plot::new(width, labels.len(), series);
    html! {
        figure.chart {
            figcaption { (title) }
            svg viewBox={ "0 0 " (width) " " (HEIGHT) } role="img" aria-label=(title) {
                (plot.grid())
                (plot.x_labels(labels))
                @for (index, series) in series.iter().enumerate() {
                    polyline.{ "series-" (index) } points=(plot.points(&series.values)) {
                        title { (series.name) }
                    }
                }
            }
            @if series.len() > 1 { (legend(series)) }
        }
    }
}

fn legend(series: &[Series]) -> Markup {
    html! {
        ul.legend {
            @for (index, series) in series.iter().enumerate() {
                li.{ "series-" (index) } {
                    span { (series.name) }
                }
            }
        }
    }
}

/// The scales of a line chart, which turn positions and values into SVG coordinates.
struct Plot {
    width: f64,
    /// How many gaps there are between the positions on the x axis. It is at least 1.
    x_intervals: usize,
    /// The difference in value between two grid lines.
    grid_step: f64,
}

impl Plot {
    fn new(width: f64, positions: usize, series: &[Series]) -> Self {
        let values = series.iter().flat_map(|series| &series.values);
        let highest = values.copied().fold(0.0, f64::max);
        Self {
            width,
            x_intervals: positions.max(2) - 1,
            grid_step: round_up(highest / f64::from(GRID_LINES)),
        }
    }

    fn x(&self, position: usize) -> f64 {
        let plot_width = self.width - MARGIN_LEFT - MARGIN_RIGHT;
        MARGIN_LEFT + plot_width * position as f64 / self.x_intervals as f64
    }

    fn y(&self, value: f64) -> f64 {
        let plot_height = HEIGHT - MARGIN_BOTTOM - MARGIN_TOP;
        let top_value = f64::from(GRID_LINES) * self.grid_step;
        MARGIN_TOP + plot_height * (1.0 - value / top_value)
    }

    /// Draws the horizontal lines, each with its value at the left.
    fn grid(&self) -> Markup {
        let values = (0..=GRID_LINES).map(|line| f64::from(line) * self.grid_step);
        html! {
            @for value in values {
                @let y = self.y(value);
                line x1=(MARGIN_LEFT) x2=(self.width) y1=(y) y2=(y) {}
                text x=(MARGIN_LEFT - 6.0) y=(y + 4.0) text-anchor="end" { (value) }
            }
        }
    }

    /// Draws as many of the labels as fit, evenly spaced.
    fn x_labels(&self, labels: &[String]) -> Markup {
        let stride = labels.len().div_ceil(MAX_X_LABELS).max(1);
        html! {
            @for (position, label) in labels.iter().enumerate().step_by(stride) {
                @let x = format!("{:.1}", self.x(position));
                text x=(x) y=(HEIGHT - 4.0) text-anchor="middle" { (label) }
            }
        }
    }

    /// Returns the `points` attribute of a series' line.
    fn points(&self, values: &[f64]) -> String {
        values
            .iter()
            .enumerate()
            .filter(|(_, value)| !value.is_nan())
            .map(|(position, value)| format!("{:.1},{:.1} ", self.x(position), self.y(*value)))
            .collect()
    }
}

/// Rounds up to a whole number in the sequence 1, 2, 5, 10, 20, 25, 50, 100, 200, 250 and so on.
fn round_up(value: f64) -> f64 {
    let power_of_ten = 10_f64.powf(value.max(1.0).log10().floor());
    for factor in [1.0, 2.0, 2.5, 5.0, 10.0] {
        let candidate = factor * power_of_ten;
        if candidate >= value && candidate.fract() == 0.0 {
            return candidate;
        }
    }
    value
}

/// Draws a bar for a table's cell, in the colour of a series. A value of `full` fills the cell.
pub(crate) fn bar(series_index: usize, value: f64, full: f64) -> Markup {
    // `clamp` keeps the NaN that 0 / 0 gives, and `max` turns that into 0.
    let fraction = (value / full).clamp(0.0, 1.0).max(0.0);
    let width = format!("{:.1}%", 100.0 * fraction);
    html! {
        svg.meter.{ "series-" (series_index) } aria-hidden="true" {
            rect width=(width) height="100%" rx="2" {}
        }
    }
}

/// Returns a part of a whole as an SVG length, such as `12.5%`.
pub(crate) fn percent_length(part: i64, whole: i64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}
