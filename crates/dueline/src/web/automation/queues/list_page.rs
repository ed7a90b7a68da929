//! The list of queues.

use dueline_domain::{balancing::span_in_words, office::Collection};
use dueline_engine::{
    Context, Result,
    queue::{self, QueueView},
};
use maud::{Markup, html};

use super::status::status_tags;
use crate::web::{
    common::{
        item_table::pager,
        ui::{Ui, empty, grouped},
    },
    settings,
};

const ROWS: usize = 50;

pub fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let queues = queue::list(cx, &ui.paging(ROWS))?;
    let content = html! {
        div.heading {
            h1 { "Queues" }
            (settings::button(ui, Collection::Queues, None, "New queue"))
        }
        div #queues data-live="polled" {
            (table(ui, &queues.data))
            (pager(ui, queues.next.as_deref()))
        }
    };
    Ok(ui.page("Queues", content))
}

fn table(ui: &Ui, queues: &[QueueView]) -> Markup {
    if queues.is_empty() {
        return empty(
            "There are no queues yet.",
            "A queue keeps requests until a worker, or a step of the server, has processed them.",
        );
    }

    html! {
        table.people {
            thead {
                tr {
                    th { "Queue" }
                    th.number { "Queued" }
                    th.number { "Oldest" }
                    th.wide.number { "Checked out" }
                    th.wide.number { "Processed" }
                    th.number { "Dead" }
                }
            }
            tbody {
                @for view in queues { (row(ui, view)) }
            }
        }
    }
}

fn row(ui: &Ui, view: &QueueView) -> Markup {
    let name = ui.office.name_of(Collection::Queues, &view.key);
    let counts = view.status.counts;
    let oldest = view.status.oldest_seconds.map(span_in_words);
    html! {
        tr {
            td.title {
                a href={ "/queues/" (view.key) } data-row dir="auto" { (name) }
                " "
                (status_tags(view))
            }
            td.number { (grouped(counts.queued)) }
            td.number { (oldest.unwrap_or_default()) }
            td.wide.number { (grouped(counts.checked_out)) }
            td.wide.number { (grouped(counts.processed)) }
            td.number.danger[counts.dead > 0] { (grouped(counts.dead)) }
        }
    }
}
