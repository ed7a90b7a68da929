//! The routes that run and pause jobs and show their runs. Jobs are set up through the settings.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use dueline_domain::{
    Id, Key,
    job::Run,
    office::{Address, Collection, Role},
};
use dueline_engine::{
    Context, Page, Paging,
    job::{self, Preview, PreviewTimes, RunOutput},
    office::{Setting, setting},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{Empty, ListQuery, PathParams, QueryParams},
    settings::{JobWithStatus, Versioned},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(preview))
        .routes(routes!(run_now))
        .routes(routes!(pause))
        .routes(routes!(resume))
        .routes(routes!(runs))
        .routes(routes!(run))
        .routes(routes!(output))
        .routes(routes!(cancel))
}

/// List a schedule's next slots
#[utoipa::path(
    post,
    path = "/schedules/preview",
    request_body = Preview,
    responses((status = OK, body = PreviewTimes)),
)]
async fn preview(WithBody(call, preview): WithBody<Preview>) -> JsonResult<PreviewTimes> {
    call.read(move |cx| job::preview(cx, &preview)).await
}

/// Run a job now, which doesn't move its next slot
#[utoipa::path(
    post,
    path = "/jobs/{key}/run",
    params(("key" = Key, Path)),
    responses((status = CREATED, body = Run)),
)]
async fn run_now(
    PathParams(key): PathParams<Key>,
    WithBody(call, _): WithBody<Empty>,
) -> StatusResult<Run> {
    call.write(move |cx| job::run_now(cx, &key))
        .await
        .map(created)
}

/// Pause a job
#[utoipa::path(
    post,
    path = "/jobs/{key}/pause",
    params(("key" = Key, Path)),
    responses((status = OK, body = inline(Versioned<JobWithStatus>))),
)]
async fn pause(
    PathParams(key): PathParams<Key>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<Setting> {
    call.write(move |cx| {
        job::pause(cx, &key)?;
        setting(cx, &Address::keyed(Collection::Jobs, key.clone()))
    })
    .await
}

/// Resume a job that was paused, or that a failure stopped
#[utoipa::path(
    post,
    path = "/jobs/{key}/resume",
    params(("key" = Key, Path)),
    responses(
        (status = OK, body = inline(Versioned<JobWithStatus>)),
        (
            status = NO_CONTENT,
            description = "The caller has the job's alert, and may not read its settings.",
        ),
    ),
)]
async fn resume(
    PathParams(key): PathParams<Key>,
    WithBody(call, _): WithBody<Empty>,
) -> Result<Response, Failure> {
    let resume = move |cx: &mut Context| {
        job::resume(cx, &key)?;
        if !cx.is(&[Role::Admin, Role::Auditor, Role::Lead]) {
            return Ok(None);
        }
        setting(cx, &Address::keyed(Collection::Jobs, key.clone())).map(Some)
    };
    let Json(job) = call.write(resume).await?;
    match job {
        Some(job) => Ok(Json(job).into_response()),
        None => Ok(StatusCode::NO_CONTENT.into_response()),
    }
}

/// List a job's runs and skips, the latest first
#[utoipa::path(
    get,
    path = "/jobs/{key}/runs",
    params(("key" = Key, Path), Paging),
    responses((status = OK, body = Page<Run>)),
)]
async fn runs(
    call: Call,
    PathParams(key): PathParams<Key>,
    ListQuery(_, paging): ListQuery,
) -> JsonResult<Page<Run>> {
    call.read(move |cx| job::runs(cx, &key, &paging)).await
}

/// Read a run
#[utoipa::path(
    get,
    path = "/jobs/{key}/runs/{id}",
    params(("key" = Key, Path), ("id" = Id, Path)),
    responses((status = OK, body = Run)),
)]
async fn run(call: Call, PathParams((key, id)): PathParams<(Key, Id)>) -> JsonResult<Run> {
    call.read(move |cx| job::run(cx, &key, id)).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Position {
    /// The `next` of the previous response.
    after: Option<u64>,
}

/// Read what a run has printed so far
#[utoipa::path(
    get,
    path = "/jobs/{key}/runs/{id}/output",
    params(("key" = Key, Path), ("id" = Id, Path), Position),
    responses((status = OK, body = RunOutput)),
)]
async fn output(
    call: Call,
    PathParams((key, id)): PathParams<(Key, Id)>,
    QueryParams(position): QueryParams<Position>,
) -> JsonResult<RunOutput> {
    call.read(move |cx| job::output(cx, &key, id, position.after.unwrap_or(0)))
        .await
}

/// Cancel a run
#[utoipa::path(
    post,
    path = "/jobs/{key}/runs/{id}/cancel",
    params(("key" = Key, Path), ("id" = Id, Path)),
    responses((status = OK, body = Run)),
)]
async fn cancel(
    PathParams((key, id)): PathParams<(Key, Id)>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<Run> {
    call.write(move |cx| job::cancel(cx, &key, id)).await
}
