//! The tags that say how a queue stands, in the list and on its own page.

use dueline_engine::queue::QueueView;
use maud::{Markup, html};

use crate::web::common::ui::state;

pub fn status_tags(view: &QueueView) -> Markup {
    let worked_by = if view.queue.processor.is_some() {
        "Worked by the server"
    } else {
        "Worked from outside"
    };
    html! {
        @if view.queue.suspended { (state("suspended")) " " }
        @if view.status.is_quiet { (state("quiet")) " " }
        @if view.queue.ordered { (state("ordered")) " " }
        span.muted { (worked_by) }
    }
}
