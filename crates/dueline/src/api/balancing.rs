//! The routes of the balancer, which deals items to people, and of the forecast.

use axum::Json;
use dueline_domain::{Id, balancing::Why};
use dueline_engine::{
    Page, Paging,
    balancing::{self, Board, RunReport},
};
use dueline_replay::forecast::{Forecast, WhatIf};
use serde::Deserialize;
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
        .routes(routes!(why))
        .routes(routes!(forecast, what_if))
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
    let forecast = crate::forecast::run(&call.engine, &call.caller, what_if).await?;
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
    let forecast = crate::forecast::run(&call.engine, &call.caller, what_if).await?;
    Ok(Json(forecast))
}
