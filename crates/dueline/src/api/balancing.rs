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
    Answer, Routes,
    extract::{Asked, At, Call, Listed, Nothing, Sent},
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

/// Run the manager, and answer when it is done
#[utoipa::path(post, path = "/balance", params(Options), responses((status = OK, body = RunReport)))]
async fn balance(
    Asked(options): Asked<Options>,
    Sent(Call { engine, caller, .. }, _): Sent<Nothing>,
) -> Answer<RunReport> {
    let report = if options.dry_run == Some(true) {
        engine.dry_run_balance(&caller).await
    } else {
        engine.balance(&caller).await
    };
    Ok(Json(report?))
}

/// List the manager's runs, the latest first
#[utoipa::path(get, path = "/balance/runs", params(Paging), responses((status = OK, body = Page<RunReport>)))]
async fn runs(call: Call, Listed(_, paging): Listed) -> Answer<Page<RunReport>> {
    call.read(move |cx| balancing::runs(cx, &paging)).await
}

/// Read each person's load against their time left today, and what nobody can take
#[utoipa::path(get, path = "/board", responses((status = OK, body = Board)))]
async fn board(call: Call) -> Answer<Board> {
    call.read(balancing::board).await
}

/// Explain an item's rank, and why it has its person or nobody
#[utoipa::path(get, path = "/items/{id}/why", params(("id" = Id, Path)), responses((status = OK, body = Why)))]
async fn why(call: Call, At(id): At<Id>) -> Answer<Why> {
    call.read(move |cx| balancing::why(cx, id)).await
}

/// Foresee what will be late, who runs dry, and where hours are missing
#[utoipa::path(get, path = "/forecast", params(WhatIf), responses((status = OK, body = Forecast)))]
async fn forecast(call: Call, Asked(what_if): Asked<WhatIf>) -> Answer<Forecast> {
    Ok(Json(
        crate::forecast::run(&call.engine, &call.caller, what_if).await?,
    ))
}

/// The same, also with further absences or other rules. It changes nothing.
#[utoipa::path(post, path = "/forecast", request_body = WhatIf, responses((status = OK, body = Forecast)))]
async fn what_if(Sent(call, what_if): Sent<WhatIf>) -> Answer<Forecast> {
    Ok(Json(
        crate::forecast::run(&call.engine, &call.caller, what_if).await?,
    ))
}
