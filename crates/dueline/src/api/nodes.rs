//! The route that lists the nodes.

use dueline_engine::{
    Page,
    nodes::{self, NodeView},
};
use utoipa_axum::routes;

use super::{JsonResult, Routes, call::Call};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list))
}

/// List the nodes, with the last run of each background loop
#[utoipa::path(get, path = "/nodes", responses((status = OK, body = Page<NodeView>)))]
async fn list(call: Call) -> JsonResult<Page<NodeView>> {
    call.read(nodes::list).await
}
