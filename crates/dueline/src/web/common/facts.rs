//! The entries of a description list (`dl`), each a label with its value.

use jiff::Timestamp;
use maud::{Markup, Render, html};

use super::ui::Ui;

/// What stands in place of a figure that doesn't exist.
pub const NO_VALUE: &str = "–";

pub fn fact(label: &str, value: impl Render) -> Markup {
    html! {
        dt { (label) }
        dd { (value) }
    }
}

/// Renders a fact, or nothing if it has no value.
pub fn optional_fact(label: &str, value: Option<impl Render>) -> Markup {
    match value {
        Some(value) => fact(label, value),
        None => html! {},
    }
}

/// Renders an exact time as a fact, or nothing if there is no time.
pub fn time_fact(ui: &Ui, label: &str, at: Option<Timestamp>) -> Markup {
    optional_fact(label, at.map(|at| ui.exact(at)))
}

/// Renders a time as in "in 25 min", or a dash if there is no time.
pub fn relative_or_dash(ui: &Ui, at: Option<Timestamp>) -> Markup {
    match at {
        Some(at) => ui.relative(at),
        None => NO_VALUE.render(),
    }
}
