//! The routes with which people work on items: they claim, pause, complete and sign them, and let
//! them wait.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{
    Id,
    release::Verdict,
    worklist::{Filter, Wait},
};
use dueline_engine::{
    Page, Paging,
    worklist::{self, Complete, ItemView, Pause},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes,
    body::WithBody,
    call::Call,
    params::{Empty, ListQuery},
    version::{ItemResult, TaggedItem, TargetItem},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list))
        .routes(routes!(next))
        .routes(routes!(claim))
        .routes(routes!(heartbeat))
        .routes(routes!(unclaim))
        .routes(routes!(pause))
        .routes(routes!(wait))
        .routes(routes!(resume))
        .routes(routes!(complete))
        .routes(routes!(sign))
        .routes(routes!(send_back))
        .routes(routes!(reject))
}

/// List the caller's own items, and the unassigned ones that they are eligible for
#[utoipa::path(
    get,
    path = "/worklist",
    params(Filter, Paging),
    responses((status = OK, body = Page<ItemView>)),
)]
async fn list(
    call: Call,
    ListQuery(filter, paging): ListQuery<Filter>,
) -> JsonResult<Page<ItemView>> {
    call.read(move |cx| worklist::worklist(cx, &filter, &paging))
        .await
}

/// Claim the best item for the caller
#[utoipa::path(
    post,
    path = "/items/next",
    responses(
        (status = OK, body = ItemView),
        (status = NO_CONTENT, description = "There is nothing to take."),
    ),
)]
async fn next(WithBody(call, _): WithBody<Empty>) -> Result<Response, Failure> {
    let Json(item) = call.write(worklist::next).await?;
    match item {
        Some(item) => Ok(TaggedItem(item).into_response()),
        None => Ok(StatusCode::NO_CONTENT.into_response()),
    }
}

/// Claim an item
#[utoipa::path(
    post,
    path = "/items/{id}/claim",
    params(("id" = Id, Path)),
    responses((status = OK, body = ItemView)),
)]
async fn claim(target: TargetItem, WithBody(call, _): WithBody<Empty>) -> ItemResult {
    call.change_item(target, move |cx| worklist::claim(cx, target.id))
        .await
}

/// Keep a claim alive
#[utoipa::path(
    post,
    path = "/items/{id}/heartbeat",
    params(("id" = Id, Path)),
    responses((status = OK, body = ItemView)),
)]
async fn heartbeat(target: TargetItem, WithBody(call, _): WithBody<Empty>) -> ItemResult {
    call.change_item(target, move |cx| worklist::heartbeat(cx, target.id))
        .await
}

/// Put an item back, or, as a lead, end someone else's claim
#[utoipa::path(
    post,
    path = "/items/{id}/unclaim",
    params(("id" = Id, Path)),
    responses((status = OK, body = ItemView)),
)]
async fn unclaim(target: TargetItem, WithBody(call, _): WithBody<Empty>) -> ItemResult {
    call.change_item(target, move |cx| worklist::unclaim(cx, target.id))
        .await
}

/// Pause an item, which stays with the person who claimed it
#[utoipa::path(
    post,
    path = "/items/{id}/pause",
    params(("id" = Id, Path)),
    request_body = Option<Pause>,
    responses((status = OK, body = ItemView)),
)]
async fn pause(target: TargetItem, WithBody(call, pause): WithBody<Pause>) -> ItemResult {
    call.change_item(target, move |cx| worklist::pause(cx, target.id, &pause))
        .await
}

/// Let an item wait for someone outside the office
///
/// This is for its holder, a lead or the host. The item stays open and with its person, but can't
/// be claimed until it is resumed or its time is up.
#[utoipa::path(
    post,
    path = "/items/{id}/wait",
    params(("id" = Id, Path)),
    request_body = Wait,
    responses((status = OK, body = ItemView)),
)]
async fn wait(target: TargetItem, WithBody(call, wait): WithBody<Wait>) -> ItemResult {
    call.change_item(target, move |cx| worklist::wait(cx, target.id, &wait))
        .await
}

/// End an item's wait
#[utoipa::path(
    post,
    path = "/items/{id}/resume",
    params(("id" = Id, Path)),
    responses((status = OK, body = ItemView)),
)]
async fn resume(target: TargetItem, WithBody(call, _): WithBody<Empty>) -> ItemResult {
    call.change_item(target, move |cx| worklist::resume(cx, target.id))
        .await
}

/// Complete an item that the caller has claimed
#[utoipa::path(
    post,
    path = "/items/{id}/complete",
    params(("id" = Id, Path)),
    request_body = Option<Complete>,
    responses((status = OK, body = ItemView)),
)]
async fn complete(
    target: TargetItem,
    WithBody(call, completion): WithBody<Complete>,
) -> ItemResult {
    call.change_item(target, move |cx| {
        worklist::complete(cx, target.id, &completion)
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[serde(rename = "Reasoned", expecting = "struct Reasoned")]
#[schema(as = Reasoned)]
struct ReasonBody {
    reason: String,
}

/// Give a signature, claiming its item if that is open
#[utoipa::path(
    post,
    path = "/items/{id}/sign",
    params(("id" = Id, Path)),
    responses((status = OK, body = ItemView)),
)]
async fn sign(target: TargetItem, WithBody(call, _): WithBody<Empty>) -> ItemResult {
    decide(call, target, Verdict::Sign).await
}

/// Void a release's signatures, and send it to its maker for correction
#[utoipa::path(
    post,
    path = "/items/{id}/return",
    params(("id" = Id, Path)),
    request_body = ReasonBody,
    responses((status = OK, body = ItemView)),
)]
async fn send_back(target: TargetItem, WithBody(call, body): WithBody<ReasonBody>) -> ItemResult {
    decide(call, target, Verdict::Return(body.reason)).await
}

/// End a release, with its follow-ups
#[utoipa::path(
    post,
    path = "/items/{id}/reject",
    params(("id" = Id, Path)),
    request_body = ReasonBody,
    responses((status = OK, body = ItemView)),
)]
async fn reject(target: TargetItem, WithBody(call, body): WithBody<ReasonBody>) -> ItemResult {
    decide(call, target, Verdict::Reject(body.reason)).await
}

async fn decide(call: Call, target: TargetItem, verdict: Verdict) -> ItemResult {
    let item = call
        .engine
        .decide_on_version(&call.caller, target.id, target.version, verdict)
        .await?;
    Ok(TaggedItem(item))
}
