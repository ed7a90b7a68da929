//! The servers that share the database, and their background loops.

use axum::response::Response;
use dueline_engine::{
    Context, Result,
    nodes::{self, Loop, NodeView},
};
use maud::{Markup, html};

use crate::web::common::{
    request::PageRequest,
    ui::{Ui, capitalised, empty, state},
};

/// A node sends a heartbeat each second. After this long without one, it is shown as silent.
const SILENT_AFTER_MILLISECONDS: i64 = 3_000;

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let nodes = nodes::list(cx)?.data;
    let content = html! {
        div.heading {
            h1 { "Nodes" }
        }
        div #nodes .pairs data-live="polled" {
            @if nodes.is_empty() {
                (empty(
                    "No node has sent a heartbeat.",
                    "Each does once a second, while it serves.",
                ))
            }
            @for node in &nodes { (node_card(ui, node)) }
        }
    };
    Ok(ui.page("Nodes", content))
}

fn node_card(ui: &Ui, node: &NodeView) -> Markup {
    let is_alive = node.silent_milliseconds < SILENT_AFTER_MILLISECONDS;
    let liveness = if is_alive { "alive" } else { "silent" };
    html! {
        section.card {
            h2.major {
                bdi { (node.name) }
                " "
                (state(liveness))
            }
            p.muted { "Version " (node.version) ", started " (ui.relative(node.started_at)) }
            table {
                thead {
                    tr {
                        th { "Loop" }
                        th { "Last run" }
                        th { "Outcome" }
                    }
                }
                tbody {
                    @for (name, status) in &node.loops { (loop_row(ui, name, status)) }
                }
            }
        }
    }
}

fn loop_row(ui: &Ui, name: &str, status: &Loop) -> Markup {
    // The API and the metrics call the balancer's loop "manager".
    let name = if name == "manager" { "balancer" } else { name };
    let outcome = if status.failed { "failed" } else { "done" };
    html! {
        tr {
            td { (capitalised(name)) }
            td { (ui.relative(status.last_turn_at)) }
            td { (state(outcome)) }
        }
    }
}
