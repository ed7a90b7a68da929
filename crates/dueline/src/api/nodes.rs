//! The routes that list the nodes.

use dueline_engine::{
    Page,
    nodes::{self, NodeView},
};
use utoipa_axum::routes;

use super::{JsonResult, Routes, call::Call};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list))
        .routes(routes!(list_dead))
}

/// List the nodes, with the last run of each background loop
#[utoipa::path(get, path = "/nodes", responses((status = OK, body = Page<NodeView>)))]
async fn list(call: Call) -> JsonResult<Page<NodeView>> {
    call.read(nodes::list).await
}

/// List the nodes that have ended without notice in the last week
#[utoipa::path(get, path = "/nodes/dead", responses((status = OK, body = Page<NodeView>)))]
async fn list_dead(call: Call) -> JsonResult<Page<NodeView>> {
    call.read(nodes::list_dead).await
}
