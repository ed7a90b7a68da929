//! The routes that look back: the history, the reports, and exports of both.

use axum::response::Response;
use dueline_engine::{
    Page, Paging,
    audit::{self, HistoryFilter, Seal},
    report::{self, FigureQuery, Report, ReportQuery},
    worklist::{HistoryEntry, ItemView},
};
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes,
    call::Call,
    params::{ExportQuery, ListQuery, QueryParams},
};
use crate::export::{self, Download};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(history))
        .routes(routes!(export_history))
        .routes(routes!(history_seal))
        .routes(routes!(get_report))
        .routes(routes!(report_items))
        .routes(routes!(export_report))
}

/// Search the history, the latest first
#[utoipa::path(
    get,
    path = "/history",
    params(HistoryFilter, Paging),
    responses((status = OK, body = Page<HistoryEntry>)),
)]
async fn history(
    call: Call,
    ListQuery(filter, paging): ListQuery<HistoryFilter>,
) -> JsonResult<Page<HistoryEntry>> {
    call.read(move |cx| audit::history(cx, &filter, &paging))
        .await
}

/// Get the head of the hash chain that seals the history
#[utoipa::path(get, path = "/history/seal", responses((status = OK, body = Seal)))]
async fn history_seal(call: Call) -> JsonResult<Seal> {
    call.read(audit::seal).await
}

/// Report what was done, what was late, how long it took and what was left
#[utoipa::path(
    get,
    path = "/report",
    params(ReportQuery),
    responses((status = OK, body = Report)),
)]
async fn get_report(
    call: Call,
    QueryParams(query): QueryParams<ReportQuery>,
) -> JsonResult<Report> {
    call.read(move |cx| report::report(cx, query)).await
}

/// List the items behind one figure of a report, the newest first
///
/// Where few items count, a page may be short or empty and still have a `next`.
#[utoipa::path(
    get,
    path = "/report/items",
    params(FigureQuery, Paging),
    responses((status = OK, body = Page<ItemView>)),
)]
async fn report_items(
    call: Call,
    ListQuery(query, paging): ListQuery<FigureQuery>,
) -> JsonResult<Page<ItemView>> {
    call.read(move |cx| report::items_behind(cx, &query, &paging))
        .await
}

/// Export all that a search of the history finds
#[utoipa::path(
    get,
    path = "/history/export",
    params(HistoryFilter, Download),
    responses((status = OK, content((String = "text/csv"), (String = export::XLSX)))),
)]
async fn export_history(
    call: Call,
    ExportQuery(filter, download): ExportQuery<HistoryFilter>,
) -> Result<Response, Failure> {
    let sheet = export::history(filter);
    Ok(sheet.send(call.engine, call.caller, download).await?)
}

/// Export a report, with a row for each day and group, and one for the total
#[utoipa::path(
    get,
    path = "/report/export",
    params(ReportQuery, Download),
    responses((status = OK, content((String = "text/csv"), (String = export::XLSX)))),
)]
async fn export_report(
    call: Call,
    ExportQuery(query, download): ExportQuery<ReportQuery>,
) -> Result<Response, Failure> {
    let sheet = export::report(query);
    Ok(sheet.send(call.engine, call.caller, download).await?)
}
