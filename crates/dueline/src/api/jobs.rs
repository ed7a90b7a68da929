//! What is done with jobs, besides setting them up.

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
    Answer, Created, Failure, Routes, created,
    extract::{Asked, At, Call, Listed, Nothing, Sent},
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
#[utoipa::path(post, path = "/schedules/preview", request_body = Preview, responses((status = OK, body = PreviewTimes)))]
async fn preview(Sent(call, preview): Sent<Preview>) -> Answer<PreviewTimes> {
    call.read(move |cx| job::preview(cx, &preview)).await
}

/// Run a job now, which doesn't move its next slot
#[utoipa::path(post, path = "/jobs/{key}/run", params(("key" = Key, Path)), responses((status = CREATED, body = Run)))]
async fn run_now(At(key): At<Key>, Sent(call, _): Sent<Nothing>) -> Created<Run> {
    call.write(move |cx| job::run_now(cx, &key))
        .await
        .map(created)
}

/// Pause a job
#[utoipa::path(post, path = "/jobs/{key}/pause", params(("key" = Key, Path)),
    responses((status = OK, body = inline(Versioned<JobWithStatus>))))]
async fn pause(At(key): At<Key>, Sent(call, _): Sent<Nothing>) -> Answer<Setting> {
    call.write(move |cx| {
        job::pause(cx, &key)
            .and_then(|()| setting(cx, &Address::keyed(Collection::Jobs, key.clone())))
    })
    .await
}

/// Resume a job that was paused, or that a failure stopped
#[utoipa::path(post, path = "/jobs/{key}/resume", params(("key" = Key, Path)),
    responses((status = OK, body = inline(Versioned<JobWithStatus>)),
        (status = NO_CONTENT, description = "The caller has the job's alert, and may not read its settings.")))]
async fn resume(At(key): At<Key>, Sent(call, _): Sent<Nothing>) -> Result<Response, Failure> {
    let resume = move |cx: &mut Context| {
        job::resume(cx, &key)?;
        if !cx.is(&[Role::Admin, Role::Auditor, Role::Lead]) {
            return Ok(None);
        }
        setting(cx, &Address::keyed(Collection::Jobs, key.clone())).map(Some)
    };
    Ok(match call.write(resume).await? {
        Json(Some(job)) => Json(job).into_response(),
        Json(None) => StatusCode::NO_CONTENT.into_response(),
    })
}

/// List a job's runs and skips, the latest first
#[utoipa::path(get, path = "/jobs/{key}/runs", params(("key" = Key, Path), Paging),
    responses((status = OK, body = Page<Run>)))]
async fn runs(call: Call, At(key): At<Key>, Listed(_, paging): Listed) -> Answer<Page<Run>> {
    call.read(move |cx| job::runs(cx, &key, &paging)).await
}

/// Read a run
#[utoipa::path(get, path = "/jobs/{key}/runs/{id}", params(("key" = Key, Path), ("id" = Id, Path)),
    responses((status = OK, body = Run)))]
async fn run(call: Call, At((key, id)): At<(Key, Id)>) -> Answer<Run> {
    call.read(move |cx| job::run(cx, &key, id)).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Position {
    /// The `next` of the answer before.
    after: Option<u64>,
}

/// Read what a run has printed so far
#[utoipa::path(get, path = "/jobs/{key}/runs/{id}/output", params(("key" = Key, Path), ("id" = Id, Path), Position),
    responses((status = OK, body = RunOutput)))]
async fn output(
    call: Call,
    At((key, id)): At<(Key, Id)>,
    Asked(position): Asked<Position>,
) -> Answer<RunOutput> {
    call.read(move |cx| job::output(cx, &key, id, position.after.unwrap_or(0)))
        .await
}

/// Cancel a run
#[utoipa::path(post, path = "/jobs/{key}/runs/{id}/cancel", params(("key" = Key, Path), ("id" = Id, Path)),
    responses((status = OK, body = Run)))]
async fn cancel(At((key, id)): At<(Key, Id)>, Sent(call, _): Sent<Nothing>) -> Answer<Run> {
    call.write(move |cx| job::cancel(cx, &key, id)).await
}
