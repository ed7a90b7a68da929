//! The routes for releases, which collect the signatures that a piece of work needs.

use axum::Json;
use dueline_domain::{
    Entries, Id,
    release::{NewRelease, Release},
};
use dueline_engine::{
    Page, Paging,
    release::{self, ReleaseFilter},
    worklist::HistoryEntry,
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    CreatedIds, JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{Empty, ListQuery, PathParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list, create))
        .routes(routes!(create_all))
        .routes(routes!(get))
        .routes(routes!(history))
        .routes(routes!(unacknowledged))
        .routes(routes!(acknowledge))
}

/// List releases, the latest first
#[utoipa::path(
    get,
    path = "/releases",
    params(ReleaseFilter, Paging),
    responses((status = OK, body = Page<Release>)),
)]
async fn list(
    call: Call,
    ListQuery(filter, paging): ListQuery<ReleaseFilter>,
) -> JsonResult<Page<Release>> {
    call.read(move |cx| release::list(cx, &filter, &paging))
        .await
}

/// Have work signed that was done in the host
#[utoipa::path(
    post,
    path = "/releases",
    request_body = NewRelease,
    responses((status = CREATED, body = Release)),
)]
async fn create(WithBody(call, new): WithBody<NewRelease>) -> StatusResult<Release> {
    call.write(move |cx| release::create(cx, &new))
        .await
        .map(created)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewReleases {
    #[schema(value_type = Vec<NewRelease>, max_items = 10_000)]
    releases: Entries<NewRelease>,
}

/// Begin many releases, all or none
#[utoipa::path(
    post,
    path = "/releases/bulk",
    request_body = NewReleases,
    responses((status = CREATED, body = CreatedIds)),
)]
async fn create_all(WithBody(call, new): WithBody<NewReleases>) -> StatusResult<CreatedIds> {
    let Json(ids) = call
        .write(move |cx| release::create_all(cx, &new.releases))
        .await?;
    Ok(created(Json(CreatedIds { ids })))
}

/// Read a release, with its signatures so far
#[utoipa::path(
    get,
    path = "/releases/{id}",
    params(("id" = Id, Path)),
    responses((status = OK, body = Release)),
)]
async fn get(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<Release> {
    call.read(move |cx| release::get(cx, id)).await
}

/// List what happened to a release's work, signatures and corrections, oldest first
#[utoipa::path(
    get,
    path = "/releases/{id}/history",
    params(("id" = Id, Path), Paging),
    responses((status = OK, body = Page<HistoryEntry>)),
)]
async fn history(
    call: Call,
    PathParams(id): PathParams<Id>,
    ListQuery(_, paging): ListQuery,
) -> JsonResult<Page<HistoryEntry>> {
    call.read(move |cx| release::history(cx, id, &paging)).await
}

/// List the caller's rejected and cancelled releases that they have yet to acknowledge
///
/// A lead also gets those of makers who have left.
#[utoipa::path(
    get,
    path = "/releases/unacknowledged",
    params(Paging),
    responses((status = OK, body = Page<Release>)),
)]
async fn unacknowledged(call: Call, ListQuery(_, paging): ListQuery) -> JsonResult<Page<Release>> {
    call.read(move |cx| release::unacknowledged(cx, &paging))
        .await
}

/// Acknowledge that one's work was rejected or cancelled
#[utoipa::path(
    post,
    path = "/releases/{id}/acknowledge",
    params(("id" = Id, Path)),
    responses((status = OK, body = Release)),
)]
async fn acknowledge(
    PathParams(id): PathParams<Id>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<Release> {
    call.write(move |cx| release::acknowledge(cx, id)).await
}
