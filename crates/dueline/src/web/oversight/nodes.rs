//! The servers that share the database, and their background loops.

use axum::response::Response;
use dueline_engine::{
    Context, Result,
    nodes::{self, Loop, NodeView},
};
use jiff::SignedDuration;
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
    let dead = nodes::list_dead(cx)?.data;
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
            @for node in &dead { (dead_node_card(ui, node, &nodes)) }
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

fn dead_node_card(ui: &Ui, node: &NodeView, living: &[NodeView]) -> Markup {
    let last_seen = ui.now - SignedDuration::from_millis(node.silent_milliseconds);
    let was_started_again = living.iter().any(|other| other.name == node.name);
    html! {
        section.card {
            h2.major {
                bdi { (node.name) }
                " "
                (state("dead"))
            }
            p { "It ended without notice, and was last seen " (ui.time_in_sentence(last_seen)) "." }
            @if was_started_again {
                p { "A node of this name has been started since." }
            }
            p.muted { "Version " (node.version) ", started " (ui.relative(node.started_at)) }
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
