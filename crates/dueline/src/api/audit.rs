use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use dueline_domain::limits::PAGE_ROWS;
use dueline_engine::{
    Caller, Engine, Page, Paging, Result,
    audit::{self, HistoryFilter},
    worklist::HistoryEntry,
};
use futures_util::{StreamExt, stream};
use utoipa_axum::routes;

use super::{
    Answer, Failure, Routes,
    extract::{Asked, Call, Listed},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list)).routes(routes!(export))
}

/// Search the history, the latest first
#[utoipa::path(get, path = "/history", params(HistoryFilter, Paging), responses((status = OK, body = Page<HistoryEntry>)))]
async fn list(call: Call, Listed(filter, paging): Listed<HistoryFilter>) -> Answer<Page<HistoryEntry>> {
    call.read(move |cx| audit::history(cx, &filter, &paging)).await
}

/// Export all that a search of the history finds
#[utoipa::path(get, path = "/history/export", params(HistoryFilter),
    responses((status = OK, body = String, content_type = "text/csv")))]
async fn export(Call { engine, caller, .. }: Call, Asked(filter): Asked<HistoryFilter>) -> Result<Response, Failure> {
    Ok(history_as_csv(engine, caller, filter).await?)
}

/// Streams page after page. The first is read beforehand, so that a refusal can still be answered as one.
async fn history_as_csv(engine: Engine, caller: Caller, filter: HistoryFilter) -> Result<Response> {
    let read = move |after: Option<String>| {
        let (engine, caller, filter) = (engine.clone(), caller.clone(), filter.clone());
        let paging = Paging { after, ..Paging::first(PAGE_ROWS) };
        async move { engine.read(&caller, move |cx| audit::history(cx, &filter, &paging)).await.map(rows) }
    };
    let (first, next) = read(None).await?;
    let rest = stream::try_unfold(next, move |after| {
        let page = after.map(|after| read(Some(after)));
        async move { Ok(if let Some(page) = page { Some(page.await?) } else { None }) }
    });
    let header = b"id,at,event,entity,item,actor,via,credential,detail\r\n".to_vec();
    let body = Body::from_stream(stream::iter([header, first].map(Result::<_>::Ok)).chain(rest));
    let attachment = (header::CONTENT_DISPOSITION, "attachment; filename=\"history.csv\"");
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8"), attachment], body).into_response())
}

/// Users' text is only within the JSON of `detail`, and a key starts with a letter or a digit, so no cell is a formula.
fn rows(Page { data, next }: Page<HistoryEntry>) -> (Vec<u8>, Option<String>) {
    let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for HistoryEntry { id, at, event, entity, item, actor, via, credential, detail } in data {
        let detail = serde_json::Value::from(detail).to_string();
        csv.serialize((id, at, event, entity, item, actor, via, credential, detail)).expect("memory takes any row");
    }
    (csv.into_inner().expect("memory takes any row"), next)
}
