use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{Id, release::Verdict, worklist::Filter};
use dueline_engine::{
    Page, Paging,
    worklist::{self, Complete, ItemView, Pause},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Answer, Failure, Routes,
    extract::{At, Call, Listed, Nothing, Sent},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list))
        .routes(routes!(next))
        .routes(routes!(claim))
        .routes(routes!(heartbeat))
        .routes(routes!(unclaim))
        .routes(routes!(pause))
        .routes(routes!(complete))
        .routes(routes!(sign))
        .routes(routes!(send_back))
        .routes(routes!(reject))
}

/// List the caller's own items, and the unassigned ones that they are eligible for
#[utoipa::path(get, path = "/worklist", params(Filter, Paging), responses((status = OK, body = Page<ItemView>)))]
async fn list(call: Call, Listed(filter, paging): Listed<Filter>) -> Answer<Page<ItemView>> {
    call.read(move |cx| worklist::worklist(cx, &filter, &paging)).await
}

/// Take the best item in hand
#[utoipa::path(post, path = "/items/next",
    responses((status = OK, body = ItemView), (status = NO_CONTENT, description = "There is nothing to take.")))]
async fn next(Sent(call, _): Sent<Nothing>) -> Result<Response, Failure> {
    let Json(item) = call.write(worklist::next).await?;
    Ok(item.map(Json).ok_or(StatusCode::NO_CONTENT).into_response())
}

/// Take an item in hand
#[utoipa::path(post, path = "/items/{id}/claim", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn claim(At(id): At<Id>, Sent(call, _): Sent<Nothing>) -> Answer<ItemView> {
    call.write(move |cx| worklist::claim(cx, id)).await
}

/// Keep a hold alive
#[utoipa::path(post, path = "/items/{id}/heartbeat", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn heartbeat(At(id): At<Id>, Sent(call, _): Sent<Nothing>) -> Answer<ItemView> {
    call.write(move |cx| worklist::heartbeat(cx, id)).await
}

/// Put an item back, or, as a lead, break someone's hold
#[utoipa::path(post, path = "/items/{id}/unclaim", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn unclaim(At(id): At<Id>, Sent(call, _): Sent<Nothing>) -> Answer<ItemView> {
    call.write(move |cx| worklist::unclaim(cx, id)).await
}

/// Lay an item aside, to stay with its holder
#[utoipa::path(post, path = "/items/{id}/pause", params(("id" = Id, Path)), request_body = Option<Pause>,
    responses((status = OK, body = ItemView)))]
async fn pause(At(id): At<Id>, Sent(call, pause): Sent<Pause>) -> Answer<ItemView> {
    call.write(move |cx| worklist::pause(cx, id, &pause)).await
}

/// Complete an item that the caller has in hand
#[utoipa::path(post, path = "/items/{id}/complete", params(("id" = Id, Path)), request_body = Option<Complete>,
    responses((status = OK, body = ItemView)))]
async fn complete(At(id): At<Id>, Sent(call, completion): Sent<Complete>) -> Answer<ItemView> {
    call.write(move |cx| worklist::complete(cx, id, &completion)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reasoned {
    reason: String,
}

/// Give a signature, claiming its item if that is open
#[utoipa::path(post, path = "/items/{id}/sign", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn sign(At(id): At<Id>, Sent(call, _): Sent<Nothing>) -> Answer<ItemView> {
    Ok(Json(call.engine.decide(&call.caller, id, Verdict::Sign).await?))
}

/// Void a release's signatures, and send it to its maker for correction
#[utoipa::path(post, path = "/items/{id}/return", params(("id" = Id, Path)), request_body = Reasoned,
    responses((status = OK, body = ItemView)))]
async fn send_back(At(id): At<Id>, Sent(call, sent): Sent<Reasoned>) -> Answer<ItemView> {
    Ok(Json(call.engine.decide(&call.caller, id, Verdict::Return(sent.reason)).await?))
}

/// End a release, with its follow-ups
#[utoipa::path(post, path = "/items/{id}/reject", params(("id" = Id, Path)), request_body = Reasoned,
    responses((status = OK, body = ItemView)))]
async fn reject(At(id): At<Id>, Sent(call, sent): Sent<Reasoned>) -> Answer<ItemView> {
    Ok(Json(call.engine.decide(&call.caller, id, Verdict::Reject(sent.reason)).await?))
}
