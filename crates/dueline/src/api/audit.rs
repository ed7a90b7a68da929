//! Looking back: the history, the reports, and files of both.

use axum::response::Response;
use dueline_engine::{
    Page, Paging,
    audit::{self, HistoryFilter},
    report::{self, Report, ReportQuery},
    worklist::HistoryEntry,
};
use utoipa_axum::routes;

use super::{
    Answer, Failure, Routes,
    extract::{Asked, Call, Exported, Listed},
};
use crate::export::{self, Download};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(history))
        .routes(routes!(export_history))
        .routes(routes!(get_report))
        .routes(routes!(export_report))
}

/// Search the history, the latest first
#[utoipa::path(get, path = "/history", params(HistoryFilter, Paging), responses((status = OK, body = Page<HistoryEntry>)))]
async fn history(
    call: Call,
    Listed(filter, paging): Listed<HistoryFilter>,
) -> Answer<Page<HistoryEntry>> {
    call.read(move |cx| audit::history(cx, &filter, &paging))
        .await
}

/// Report what was done, what was late, how long it took and what was left
#[utoipa::path(get, path = "/report", params(ReportQuery), responses((status = OK, body = Report)))]
async fn get_report(call: Call, Asked(query): Asked<ReportQuery>) -> Answer<Report> {
    call.read(move |cx| report::report(cx, query)).await
}

/// Export all that a search of the history finds
#[utoipa::path(get, path = "/history/export", params(HistoryFilter, Download),
    responses((status = OK, content((String = "text/csv"), (String = export::XLSX)))))]
async fn export_history(
    call: Call,
    Exported(filter, download): Exported<HistoryFilter>,
) -> Result<Response, Failure> {
    Ok(export::history(filter)
        .send(call.engine, call.caller, download)
        .await?)
}

/// Export a report, with a row for each day and group
#[utoipa::path(get, path = "/report/export", params(ReportQuery, Download),
    responses((status = OK, content((String = "text/csv"), (String = export::XLSX)))))]
async fn export_report(
    call: Call,
    Exported(query, download): Exported<ReportQuery>,
) -> Result<Response, Failure> {
    Ok(export::report(query)
        .send(call.engine, call.caller, download)
        .await?)
}
