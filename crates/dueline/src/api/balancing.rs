//! The routes of the balancer, which deals items to people, and of the forecast.

use axum::Json;
use dueline_domain::{
    Id, Key,
    balancing::Why,
    office::{NewAbsence, User},
};
use dueline_engine::{
    Page, Paging,
    balancing::{self, Board, Impact, Mend, Mended, RunReport},
};
use dueline_replay::forecast::{Forecast, Remedies, WhatIf};
use serde::Deserialize;
use serde_json::Value;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    JsonResult, Routes,
    body::WithBody,
    call::Call,
    params::{Empty, ListQuery, PathParams, QueryParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(balance))
        .routes(routes!(runs))
        .routes(routes!(board))
        .routes(routes!(mend))
        .routes(routes!(preview_absence))
        .routes(routes!(preview_user))
        .routes(routes!(why))
        .routes(routes!(forecast, what_if))
        .routes(routes!(remedies))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Options {
    /// Shows the plan and changes nothing.
    dry_run: Option<bool>,
}

/// Run the balancer, and respond when it is done
#[utoipa::path(
    post,
    path = "/balance",
    params(Options),
    responses((status = OK, body = RunReport)),
)]
async fn balance(
    QueryParams(options): QueryParams<Options>,
    WithBody(call, _): WithBody<Empty>,
) -> JsonResult<RunReport> {
    let report = if options.dry_run == Some(true) {
        call.engine.dry_run_balance(&call.caller).await?
    } else {
        call.engine.balance(&call.caller).await?
    };
    Ok(Json(report))
}

/// List the balancer's runs, the latest first
#[utoipa::path(
    get,
    path = "/balance/runs",
    params(Paging),
    responses((status = OK, body = Page<RunReport>)),
)]
async fn runs(call: Call, ListQuery(_, paging): ListQuery) -> JsonResult<Page<RunReport>> {
    call.read(move |cx| balancing::runs(cx, &paging)).await
}

/// Read each person's load against their time left today, and what nobody can take
#[utoipa::path(get, path = "/board", responses((status = OK, body = Board)))]
async fn board(call: Call) -> JsonResult<Board> {
    call.read(balancing::board).await
}

/// Mend a group of items that nobody can take
///
/// If its `remedy` is `any-team`, the items are freed for any team. Otherwise the entity's admins
/// are asked to change the settings.
#[utoipa::path(
    post,
    path = "/board/mend",
    request_body = Mend,
    responses((status = OK, body = Mended)),
)]
async fn mend(WithBody(call, request): WithBody<Mend>) -> JsonResult<Mended> {
    call.write(move |cx| balancing::mend(cx, &request)).await
}

/// Show what an absence would strand or make late, without recording it
#[utoipa::path(
    post,
    path = "/absences/preview",
    request_body = NewAbsence,
    responses((status = OK, body = Impact)),
)]
async fn preview_absence(WithBody(call, new): WithBody<NewAbsence>) -> JsonResult<Impact> {
    let impact = call.engine.preview_absence(&call.caller, new).await?;
    Ok(Json(impact))
}

/// Show what another record for a user would strand or make late, without storing it
#[utoipa::path(
    post,
    path = "/users/{key}/preview",
    params(("key" = Key, Path)),
    request_body = User,
    responses((status = OK, body = Impact)),
)]
async fn preview_user(
    PathParams(key): PathParams<Key>,
    WithBody(call, record): WithBody<Value>,
) -> JsonResult<Impact> {
    let impact = call.engine.preview_user(&call.caller, key, record).await?;
    Ok(Json(impact))
}

/// Explain an item's rank, and why it is assigned as it is
#[utoipa::path(
    get,
    path = "/items/{id}/why",
    params(("id" = Id, Path)),
    responses((status = OK, body = Why)),
)]
async fn why(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<Why> {
    call.read(move |cx| balancing::why(cx, id)).await
}

/// Forecast what will be late, who will run out of work, and where hours are missing
#[utoipa::path(get, path = "/forecast", params(WhatIf), responses((status = OK, body = Forecast)))]
async fn forecast(call: Call, QueryParams(what_if): QueryParams<WhatIf>) -> JsonResult<Forecast> {
    let forecast = call.engine.forecast(&call.caller, what_if).await?;
    Ok(Json(forecast))
}

/// Forecast with further absences or other rules, without changing anything
#[utoipa::path(
    post,
    path = "/forecast",
    request_body = WhatIf,
    responses((status = OK, body = Forecast)),
)]
async fn what_if(WithBody(call, what_if): WithBody<WhatIf>) -> JsonResult<Forecast> {
    let forecast = call.engine.forecast(&call.caller, what_if).await?;
    Ok(Json(forecast))
}

/// List the three remedies that would save most of the work that will be late
#[utoipa::path(get, path = "/forecast/remedies", responses((status = OK, body = Remedies)))]
async fn remedies(call: Call) -> JsonResult<Remedies> {
    Ok(Json(call.engine.remedies(&call.caller).await?))
}
