//! The routes that erase the personal data of finished work.

use axum::{Json, response::Response};
use dueline_domain::worklist::erasure::Erase;
use dueline_engine::{
    erasure::{self, Erasure},
    release::Proposed,
};
use utoipa_axum::routes;

use super::{Failure, JsonResult, Routes, accepted_or, body::WithBody};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(erase))
        .routes(routes!(preview_erasure))
}

/// Erase the personal text, notes, mail and documents of a finished case, or of a customer's
///
/// It can't be undone. Under four eyes, it waits for a second admin.
#[utoipa::path(
    post,
    path = "/erasures",
    request_body = Erase,
    responses((status = OK, body = Erasure), (status = ACCEPTED, body = Proposed)),
)]
async fn erase(WithBody(call, request): WithBody<Erase>) -> Result<Response, Failure> {
    let Json(outcome) = call.write(move |cx| erasure::erase(cx, &request)).await?;
    Ok(accepted_or(outcome, Json))
}

/// Count what an erasure would cover, and change nothing
#[utoipa::path(
    post,
    path = "/erasures/preview",
    request_body = Erase,
    responses((status = OK, body = Erasure)),
)]
async fn preview_erasure(WithBody(call, request): WithBody<Erase>) -> JsonResult<Erasure> {
    call.read(move |cx| erasure::preview(cx, &request)).await
}
