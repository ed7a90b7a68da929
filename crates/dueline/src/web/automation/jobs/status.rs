//! The tags that say how a job stands, in the list and on its own page.

use dueline_engine::job::JobView;
use maud::{Markup, html};

use crate::web::common::ui::state;

pub fn status_tags(view: &JobView) -> Markup {
    html! {
        (state(view.status.status))
        @if view.status.paused { " " (state("paused")) }
        @if view.status.stopped { " " (state("stopped")) }
    }
}
