//! The servers that share the database, and their background loops.

use axum::response::Response;
use dueline_engine::{Context, Result};
use maud::{Markup, html};

use crate::web::common::{
    request::PageRequest,
    ui::{Ui, capitalised, empty, state},
};

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let nodes = dueline_engine::nodes::list(cx)?.data;
    let content = html! {
        div.heading { h1 { "Nodes" } }
        div #nodes .pairs data-live="polled" {
            @if nodes.is_empty() {
                (empty("No node has given a sign of life.", "Each does once a second, while it serves."))
            }
            @for node in &nodes {
                section.card {
                    h2.major {
                        bdi { (node.name) }
                        " " (state(if node.silent_milliseconds < 3_000 { "alive" } else { "silent" }))
                    }
                    p.muted { "Version " (node.version) ", started " (ui.relative(node.started_at)) }
                    table {
                        thead { tr { th { "Loop" } th { "Last turn" } th { "Outcome" } } }
                        tbody {
                            @for (name, turn) in &node.loops {
                                tr {
                                    td { (capitalised(name)) }
                                    td { (ui.relative(turn.last_turn_at)) }
                                    td { (state(if turn.failed { "failed" } else { "done" })) }
                                }
                            }
                        }
                    }
                }
            }
        }
    };
    Ok(ui.page("Nodes", content))
}
