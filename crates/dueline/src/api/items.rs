//! The routes with which hosts and leads create, find and change items.

use axum::{Json, extract::RawQuery, http::StatusCode, response::Response};
use dueline_domain::{
    Entries, Id,
    worklist::{Assign, Filter, NewItem, Patch},
};
use dueline_engine::{
    Page, Paging,
    worklist::{self, Cancel, HistoryEntry, ItemView, Span},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    CreatedIds, Failure, JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{ExportQuery, ListQuery, PathParams, from_query, is_paging_param},
    version::{ItemResult, TaggedItem, TargetItem},
};
use crate::export::{self, Download};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(export_items))
        .routes(routes!(list, create))
        .routes(routes!(create_all))
        .routes(routes!(diary))
        .routes(routes!(get, change))
        .routes(routes!(cancel))
        .routes(routes!(assign))
        .routes(routes!(history))
}

/// List the active entity's items
///
/// Unfinished items come in rank order. With `state=done` or `state=cancelled`, the latest come
/// first.
#[utoipa::path(
    get,
    path = "/items",
    params(Filter, Paging),
    responses((status = OK, body = Page<ItemView>)),
)]
async fn list(
    call: Call,
    ListQuery(filter, paging): ListQuery<Filter>,
) -> JsonResult<Page<ItemView>> {
    call.read(move |cx| worklist::list(cx, &filter, &paging))
        .await
}

/// List the active entity's scheduled items, in the order in which they open
#[utoipa::path(
    get,
    path = "/diary",
    params(Span, Filter, Paging),
    responses((status = OK, body = Page<ItemView>)),
)]
async fn diary(call: Call, RawQuery(query): RawQuery) -> JsonResult<Page<ItemView>> {
    let query = query.as_deref();
    let is_span_param = |name: &str| matches!(name, "from" | "until");
    let filter: Filter = from_query(query, |name| !is_span_param(name) && !is_paging_param(name))?;
    let span = from_query(query, is_span_param)?;
    let paging = from_query(query, is_paging_param)?;

    call.read(move |cx| worklist::diary(cx, &filter, span, &paging))
        .await
}

/// Create an item
#[utoipa::path(
    post,
    path = "/items",
    request_body = NewItem,
    responses((status = CREATED, body = ItemView)),
)]
async fn create(
    WithBody(call, new): WithBody<NewItem>,
) -> Result<(StatusCode, TaggedItem), Failure> {
    let item = call
        .write_item(move |cx| worklist::create(cx, &new))
        .await?;
    Ok((StatusCode::CREATED, item))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewItems {
    #[schema(value_type = Vec<NewItem>, max_items = 10_000)]
    items: Entries<NewItem>,
}

/// Create many items, all or none
#[utoipa::path(
    post,
    path = "/items/bulk",
    request_body = NewItems,
    responses((status = CREATED, body = CreatedIds)),
)]
async fn create_all(WithBody(call, new): WithBody<NewItems>) -> StatusResult<CreatedIds> {
    let Json(ids) = call
        .write(move |cx| worklist::create_all(cx, &new.items))
        .await?;
    Ok(created(Json(CreatedIds { ids })))
}

/// Read an item, finished or not
#[utoipa::path(
    get,
    path = "/items/{id}",
    params(("id" = Id, Path)),
    responses((status = OK, body = ItemView)),
)]
async fn get(call: Call, PathParams(id): PathParams<Id>) -> ItemResult {
    call.read_item(move |cx| worklist::get(cx, id)).await
}

/// Change some of an item's fields
///
/// A lead may change `amount` and `currency`. If the host changes the amount, or a lead names it,
/// the signatures go by the new amount, even if the work had a higher one.
#[utoipa::path(
    patch,
    path = "/items/{id}",
    params(("id" = Id, Path)),
    request_body = Patch,
    responses((status = OK, body = ItemView)),
)]
async fn change(target: TargetItem, WithBody(call, patch): WithBody<Patch>) -> ItemResult {
    call.change_item(target, move |cx| worklist::change(cx, target.id, &patch))
        .await
}

/// Cancel an item
#[utoipa::path(
    post,
    path = "/items/{id}/cancel",
    params(("id" = Id, Path)),
    request_body = Option<Cancel>,
    responses((status = OK, body = ItemView)),
)]
async fn cancel(target: TargetItem, WithBody(call, cancel): WithBody<Cancel>) -> ItemResult {
    call.change_item(target, move |cx| worklist::cancel(cx, target.id, &cancel))
        .await
}

/// Give an item to a person or a team, pin it, or hand it back to the balancer
#[utoipa::path(
    post,
    path = "/items/{id}/assign",
    params(("id" = Id, Path)),
    request_body = Assign,
    responses((status = OK, body = ItemView)),
)]
async fn assign(target: TargetItem, WithBody(call, assign): WithBody<Assign>) -> ItemResult {
    call.change_item(target, move |cx| worklist::assign(cx, target.id, &assign))
        .await
}

/// List what happened to an item, oldest first
#[utoipa::path(
    get,
    path = "/items/{id}/history",
    params(("id" = Id, Path), Paging),
    responses((status = OK, body = Page<HistoryEntry>)),
)]
async fn history(
    call: Call,
    PathParams(id): PathParams<Id>,
    ListQuery(_, paging): ListQuery,
) -> JsonResult<Page<HistoryEntry>> {
    call.read(move |cx| worklist::history(cx, id, &paging))
        .await
}

/// Export all the items that a filter finds
#[utoipa::path(
    get,
    path = "/items/export",
    params(Filter, Download),
    responses((status = OK, content((String = "text/csv"), (String = export::XLSX)))),
)]
async fn export_items(
    call: Call,
    ExportQuery(filter, download): ExportQuery<Filter>,
) -> Result<Response, Failure> {
    let sheet = export::items(filter, false);
    Ok(sheet.send(call.engine, call.caller, download).await?)
}
