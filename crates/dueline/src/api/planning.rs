//! The routes that look further ahead than today: the plan, and the times that were learned.

use axum::{Json, response::Response};
use dueline_domain::{Key, staffing::StaffingPlan};
use dueline_engine::{
    learning::{self, AcceptTakes, LearnedTakes},
    release::Proposed,
    staffing::{self, PlanQuery},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, accepted_or,
    body::WithBody,
    call::Call,
    params::{PathParams, QueryParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(plan))
        .routes(routes!(learned_takes))
        .routes(routes!(accept_takes))
}

/// Plan the weeks ahead: each day's expected work against the time of those who can do it
#[utoipa::path(get, path = "/plan", params(PlanQuery), responses((status = OK, body = StaffingPlan)))]
async fn plan(call: Call, QueryParams(query): QueryParams<PlanQuery>) -> JsonResult<StaffingPlan> {
    call.read(move |cx| staffing::plan(cx, query)).await
}

#[derive(Serialize, ToSchema)]
struct AllLearnedTakes {
    data: Vec<LearnedTakes>,
}

/// List how long each action's work and signatures really take
#[utoipa::path(get, path = "/report/takes", responses((status = OK, body = AllLearnedTakes)))]
async fn learned_takes(call: Call) -> JsonResult<AllLearnedTakes> {
    let Json(data) = call.read(learning::learned_takes).await?;
    Ok(Json(AllLearnedTakes { data }))
}

/// Put the learned time into an action's settings
#[utoipa::path(
    post,
    path = "/actions/{key}/accept-takes",
    params(("key" = Key, Path)),
    request_body = AcceptTakes,
    responses((status = OK, body = LearnedTakes), (status = ACCEPTED, body = Proposed)),
)]
async fn accept_takes(
    PathParams(key): PathParams<Key>,
    WithBody(call, request): WithBody<AcceptTakes>,
) -> Result<Response, Failure> {
    let outcome = call.engine.accept_takes(&call.caller, key, request).await?;
    Ok(accepted_or(outcome, Json))
}
