use dueline_engine::{
    Page,
    nodes::{self, NodeView},
};
use utoipa_axum::routes;

use super::{Answer, Routes, extract::Call};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list))
}

/// List the nodes, with the last turn of each background loop
#[utoipa::path(get, path = "/nodes", responses((status = OK, body = Page<NodeView>)))]
async fn list(call: Call) -> Answer<Page<NodeView>> {
    call.read(nodes::list).await
}
