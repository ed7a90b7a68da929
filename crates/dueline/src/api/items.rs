//! The routes with which hosts and leads create, find and change items.

use axum::{Json, http::StatusCode, response::Response};
use dueline_domain::{
    Entries, Id,
    worklist::{Assign, Filter, MoveDeadline, NewItem, Patch},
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
    params::{ExportQuery, ListQuery, PathParams},
    version::{ItemResult, TaggedItem, TargetItem},
};
use crate::export::{self, Download};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(export_items))
        .routes(routes!(list, create))
        .routes(routes!(create_all))
        .routes(routes!(search))
        .routes(routes!(diary))
        .routes(routes!(get, change))
        .routes(routes!(cancel))
        .routes(routes!(assign))
        .routes(routes!(move_deadline))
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

/// Find items in any state, in all the caller's entities
///
/// The newest come first. `Dueline-Entity` limits the search to one entity.
#[utoipa::path(
    get,
    path = "/search",
    params(Filter, Paging),
    responses((status = OK, body = Page<ItemView>)),
)]
async fn search(
    call: Call,
    ListQuery(filter, paging): ListQuery<Filter>,
) -> JsonResult<Page<ItemView>> {
    call.read(move |cx| worklist::search(cx, &filter, &paging))
        .await
}

/// List the active entity's scheduled items, in the order in which they open
///
/// Unless `date` names another time, `from` and `until` are about when an item opens.
#[utoipa::path(
    get,
    path = "/diary",
    params(Filter, Paging),
    responses((status = OK, body = Page<ItemView>)),
)]
async fn diary(
    call: Call,
    ListQuery(mut filter, paging): ListQuery<Filter>,
) -> JsonResult<Page<ItemView>> {
    let span = Span::take_from(&mut filter);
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
/// the signatures go by the new amount, even if the work had a higher one. Whoever entered an item
/// by hand may change all its fields but `kind`, `subject` and `data`. The entries of `fields`
/// are changed one by one, which whoever works on the item may do.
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

/// Move an item's deadline, or restore the original one
#[utoipa::path(
    post,
    path = "/items/{id}/deadline",
    params(("id" = Id, Path)),
    request_body = MoveDeadline,
    responses((status = OK, body = ItemView)),
)]
async fn move_deadline(
    target: TargetItem,
    WithBody(call, request): WithBody<MoveDeadline>,
) -> ItemResult {
    call.change_item(target, move |cx| {
        worklist::move_deadline(cx, target.id, &request)
    })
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
