//! A job's schedule, as both the job's page and the preview of its settings show it.

use dueline_calendar::{Recurrence, Schedule};
use maud::{Markup, html};

use super::ui::Ui;

const RUNS_SHOWN: usize = 6;

/// Renders a schedule in words, with the times of its next runs.
pub fn next_runs(ui: &Ui, schedule: &Schedule, recurrence: &Recurrence) -> Markup {
    html! {
        p { (recurrence) }
        @if let Some(warning) = schedule.warning() { p.message { (warning) } }
        ul.plain {
            @for slot in recurrence.slots_after(ui.now).take(RUNS_SHOWN) {
                li { (ui.exact(slot)) }
            }
        }
    }
}
