//! The route of the event feed.

use axum::Json;
use dueline_engine::feed::{FeedPage, FeedQuery};
use utoipa_axum::routes;

use super::{JsonResult, Routes, call::Call, params::QueryParams};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(events))
}

/// Read the events after a cursor, and wait for some if there are none
///
/// No event is skipped. A cursor whose next events are no longer kept gets 410 `cursor-expired`.
#[utoipa::path(get, path = "/events", params(FeedQuery), responses((status = OK, body = FeedPage)))]
async fn events(call: Call, QueryParams(query): QueryParams<FeedQuery>) -> JsonResult<FeedPage> {
    let page = call.engine.events(&call.caller, query).await?;
    Ok(Json(page))
}
