//! The routes for event groups and their executions.

use axum::http::StatusCode;
use dueline_calendar::Moment;
use dueline_domain::{
    Id,
    dispatch::{Execution, ExecutionFilter, Group, NewGroup, Remedy},
    worklist::Data,
};
use dueline_engine::{
    Page, Paging,
    dispatch::{self, GroupFilter, GroupView},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{Empty, ListQuery, PathParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(groups, create))
        .routes(routes!(group, discard))
        .routes(routes!(add_batches))
        .routes(routes!(dispatch_group))
        .routes(routes!(executions))
        .routes(routes!(execution))
        .routes(routes!(retry))
        .routes(routes!(cancel))
        .routes(routes!(put_off))
        .routes(routes!(bypass))
}

/// Write an event group, all of it or none
#[utoipa::path(
    post,
    path = "/event-groups",
    request_body = NewGroup,
    responses((status = CREATED, body = GroupView)),
)]
async fn create(WithBody(call, new): WithBody<NewGroup>) -> StatusResult<GroupView> {
    call.write(move |cx| dispatch::create(cx, &new))
        .await
        .map(created)
}

/// List event groups, the latest first
#[utoipa::path(
    get,
    path = "/event-groups",
    params(GroupFilter, Paging),
    responses((status = OK, body = Page<Group>)),
)]
async fn groups(
    call: Call,
    ListQuery(filter, paging): ListQuery<GroupFilter>,
) -> JsonResult<Page<Group>> {
    call.read(move |cx| dispatch::groups(cx, filter, &paging))
        .await
}

/// Read an event group, with its batches
#[utoipa::path(
    get,
    path = "/event-groups/{id}",
    params(("id" = Id, Path)),
    responses((status = OK, body = GroupView)),
)]
async fn group(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<GroupView> {
    call.read(move |cx| dispatch::group(cx, id)).await
}

/// Remove an event group that has not been dispatched
#[utoipa::path(
    delete,
    path = "/event-groups/{id}",
    params(("id" = Id, Path)),
    responses((status = NO_CONTENT)),
)]
async fn discard(call: Call, PathParams(id): PathParams<Id>) -> Result<StatusCode, Failure> {
    call.engine
        .write(&call.caller, move |cx| dispatch::discard(cx, id))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Add batches to an event group
#[utoipa::path(
    post,
    path = "/event-groups/{id}/batches",
    params(("id" = Id, Path)),
    request_body = NewGroup,
    responses((status = CREATED, body = GroupView)),
)]
async fn add_batches(
    PathParams(id): PathParams<Id>,
    WithBody(call, new): WithBody<NewGroup>,
) -> StatusResult<GroupView> {
    call.write(move |cx| dispatch::add_batches(cx, id, &new))
        .await
        .map(created)
}

/// Let an event group run
#[utoipa::path(
    post,
    path = "/event-groups/{id}/dispatch",
    params(("id" = Id, Path)),
    responses((status = OK, body = GroupView)),
)]
async fn dispatch_group(
    PathParams(id): PathParams<Id>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<GroupView> {
    call.write(move |cx| dispatch::dispatch(cx, id)).await
}

/// Look executions up by group, batch, step transaction or source
#[utoipa::path(
    get,
    path = "/executions",
    params(ExecutionFilter, Paging),
    responses((status = OK, body = Page<Execution>)),
)]
async fn executions(
    call: Call,
    ListQuery(filter, paging): ListQuery<ExecutionFilter>,
) -> JsonResult<Page<Execution>> {
    call.read(move |cx| dispatch::executions(cx, &filter, &paging))
        .await
}

/// Read an execution, with its payload and its result
#[utoipa::path(
    get,
    path = "/executions/{id}",
    params(("id" = Id, Path)),
    responses((status = OK, body = Execution)),
)]
async fn execution(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<Execution> {
    call.read(move |cx| dispatch::execution(cx, id)).await
}

/// Run an execution again, and then what its failure skipped
#[utoipa::path(
    post,
    path = "/executions/{id}/retry",
    params(("id" = Id, Path)),
    responses((status = OK, body = Execution)),
)]
async fn retry(
    PathParams(id): PathParams<Id>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<Execution> {
    call.write(move |cx| dispatch::remedy(cx, id, &Remedy::Retry))
        .await
}

/// Cancel an execution, and stop its step if that is running
#[utoipa::path(
    post,
    path = "/executions/{id}/cancel",
    params(("id" = Id, Path)),
    responses((status = OK, body = Execution)),
)]
async fn cancel(
    PathParams(id): PathParams<Id>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<Execution> {
    call.write(move |cx| dispatch::remedy(cx, id, &Remedy::Cancel))
        .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PutOff {
    /// A date means its start, in the active entity's zone.
    until: Moment,
}

/// Put an execution off, and with it the rest of its batch
#[utoipa::path(
    post,
    path = "/executions/{id}/put-off",
    params(("id" = Id, Path)),
    request_body = PutOff,
    responses((status = OK, body = Execution)),
)]
async fn put_off(
    PathParams(id): PathParams<Id>,
    WithBody(call, PutOff { until }): WithBody<PutOff>,
) -> JsonResult<Execution> {
    call.write(move |cx| {
        let zone = &cx.office.time_of_entity(cx.entity).zone;
        let remedy = Remedy::PutOff(until.start(zone));
        dispatch::remedy(cx, id, &remedy)
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Bypass {
    result: Option<Data>,
}

/// End an execution with a result, without running it
#[utoipa::path(
    post,
    path = "/executions/{id}/bypass",
    params(("id" = Id, Path)),
    request_body = Option<Bypass>,
    responses((status = OK, body = Execution)),
)]
async fn bypass(
    PathParams(id): PathParams<Id>,
    WithBody(call, Bypass { result }): WithBody<Bypass>,
) -> JsonResult<Execution> {
    let remedy = Remedy::Bypass(result);
    call.write(move |cx| dispatch::remedy(cx, id, &remedy))
        .await
}
