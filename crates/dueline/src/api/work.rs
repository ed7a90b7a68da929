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
    extract::{Call, Listed, Nothing, Sent},
    version::{ItemAnswer, TaggedItem, Target},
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
    call.read(move |cx| worklist::worklist(cx, &filter, &paging))
        .await
}

/// Take the best item in hand
#[utoipa::path(post, path = "/items/next",
    responses((status = OK, body = ItemView), (status = NO_CONTENT, description = "There is nothing to take.")))]
async fn next(Sent(call, _): Sent<Nothing>) -> Result<Response, Failure> {
    let Json(item) = call.write(worklist::next).await?;
    Ok(item
        .map(TaggedItem)
        .ok_or(StatusCode::NO_CONTENT)
        .into_response())
}

/// Take an item in hand
#[utoipa::path(post, path = "/items/{id}/claim", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn claim(target: Target, Sent(call, _): Sent<Nothing>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::claim(cx, target.id))
        .await
}

/// Keep a hold alive
#[utoipa::path(post, path = "/items/{id}/heartbeat", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn heartbeat(target: Target, Sent(call, _): Sent<Nothing>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::heartbeat(cx, target.id))
        .await
}

/// Put an item back, or, as a lead, break someone's hold
#[utoipa::path(post, path = "/items/{id}/unclaim", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn unclaim(target: Target, Sent(call, _): Sent<Nothing>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::unclaim(cx, target.id))
        .await
}

/// Lay an item aside, to stay with its holder
#[utoipa::path(post, path = "/items/{id}/pause", params(("id" = Id, Path)), request_body = Option<Pause>,
    responses((status = OK, body = ItemView)))]
async fn pause(target: Target, Sent(call, pause): Sent<Pause>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::pause(cx, target.id, &pause))
        .await
}

/// Complete an item that the caller has in hand
#[utoipa::path(post, path = "/items/{id}/complete", params(("id" = Id, Path)), request_body = Option<Complete>,
    responses((status = OK, body = ItemView)))]
async fn complete(target: Target, Sent(call, completion): Sent<Complete>) -> ItemAnswer {
    call.change_item(target, move |cx| {
        worklist::complete(cx, target.id, &completion)
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reasoned {
    reason: String,
}

/// Give a signature, claiming its item if that is open
#[utoipa::path(post, path = "/items/{id}/sign", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn sign(target: Target, Sent(call, _): Sent<Nothing>) -> ItemAnswer {
    decide(call, target, Verdict::Sign).await
}

/// Void a release's signatures, and send it to its maker for correction
#[utoipa::path(post, path = "/items/{id}/return", params(("id" = Id, Path)), request_body = Reasoned,
    responses((status = OK, body = ItemView)))]
async fn send_back(target: Target, Sent(call, sent): Sent<Reasoned>) -> ItemAnswer {
    decide(call, target, Verdict::Return(sent.reason)).await
}

/// End a release, with its follow-ups
#[utoipa::path(post, path = "/items/{id}/reject", params(("id" = Id, Path)), request_body = Reasoned,
    responses((status = OK, body = ItemView)))]
async fn reject(target: Target, Sent(call, sent): Sent<Reasoned>) -> ItemAnswer {
    decide(call, target, Verdict::Reject(sent.reason)).await
}

async fn decide(call: Call, target: Target, verdict: Verdict) -> ItemAnswer {
    let item = call
        .engine
        .decide_on_version(&call.caller, target.id, target.version, verdict)
        .await?;
    Ok(TaggedItem(item))
}
