use axum::{extract::RawQuery, http::StatusCode, response::Response};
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
    Answer, Created, CreatedIds, Failure, Routes, created,
    extract::{At, Call, Exported, Listed, Sent, from_query, paged},
    version::{ItemAnswer, TaggedItem, Target},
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
/// Unfinished items come in rank order. With `state=done` or `state=cancelled`, the latest come first.
#[utoipa::path(get, path = "/items", params(Filter, Paging), responses((status = OK, body = Page<ItemView>)))]
async fn list(call: Call, Listed(filter, paging): Listed<Filter>) -> Answer<Page<ItemView>> {
    call.read(move |cx| worklist::list(cx, &filter, &paging))
        .await
}

/// List the active entity's scheduled items, in the order in which they open
#[utoipa::path(get, path = "/diary", params(Span, Filter, Paging), responses((status = OK, body = Page<ItemView>)))]
async fn diary(call: Call, RawQuery(query): RawQuery) -> Answer<Page<ItemView>> {
    let (query, spans) = (query.as_deref(), |name: &str| {
        matches!(name, "from" | "until")
    });
    let filter: Filter = from_query(query, |name| !spans(name) && !paged(name))?;
    let (span, paging) = (from_query(query, spans)?, from_query(query, paged)?);
    call.read(move |cx| worklist::diary(cx, &filter, span, &paging))
        .await
}

/// Create an item
#[utoipa::path(post, path = "/items", request_body = NewItem, responses((status = CREATED, body = ItemView)))]
async fn create(Sent(call, new): Sent<NewItem>) -> Result<(StatusCode, TaggedItem), Failure> {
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
#[utoipa::path(post, path = "/items/bulk", request_body = NewItems, responses((status = CREATED, body = CreatedIds)))]
async fn create_all(Sent(call, new): Sent<NewItems>) -> Created<CreatedIds> {
    call.write(move |cx| {
        Ok(CreatedIds {
            ids: worklist::create_all(cx, &new.items)?,
        })
    })
    .await
    .map(created)
}

/// Read an item, finished or not
#[utoipa::path(get, path = "/items/{id}", params(("id" = Id, Path)), responses((status = OK, body = ItemView)))]
async fn get(call: Call, At(id): At<Id>) -> ItemAnswer {
    call.read_item(move |cx| worklist::get(cx, id)).await
}

/// Change some of an item's fields
///
/// A lead may change `amount` and `currency`. Naming either of them lets the signatures go by the new amount, even if
/// the work had a higher one.
#[utoipa::path(patch, path = "/items/{id}", params(("id" = Id, Path)), request_body = Patch,
    responses((status = OK, body = ItemView)))]
async fn change(target: Target, Sent(call, patch): Sent<Patch>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::change(cx, target.id, &patch))
        .await
}

/// Cancel an item
#[utoipa::path(post, path = "/items/{id}/cancel", params(("id" = Id, Path)), request_body = Option<Cancel>,
    responses((status = OK, body = ItemView)))]
async fn cancel(target: Target, Sent(call, cancel): Sent<Cancel>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::cancel(cx, target.id, &cancel))
        .await
}

/// Give an item to a person or a team, pin it, or hand it back to the balancer
#[utoipa::path(post, path = "/items/{id}/assign", params(("id" = Id, Path)), request_body = Assign,
    responses((status = OK, body = ItemView)))]
async fn assign(target: Target, Sent(call, order): Sent<Assign>) -> ItemAnswer {
    call.change_item(target, move |cx| worklist::assign(cx, target.id, &order))
        .await
}

/// List what happened to an item, oldest first
#[utoipa::path(get, path = "/items/{id}/history", params(("id" = Id, Path), Paging),
    responses((status = OK, body = Page<HistoryEntry>)))]
async fn history(
    call: Call,
    At(id): At<Id>,
    Listed(_, paging): Listed,
) -> Answer<Page<HistoryEntry>> {
    call.read(move |cx| worklist::history(cx, id, &paging))
        .await
}

/// Export all the items that a filter finds
#[utoipa::path(get, path = "/items/export", params(Filter, Download),
    responses((status = OK, content((String = "text/csv"), (String = export::XLSX)))))]
async fn export_items(
    call: Call,
    Exported(filter, download): Exported<Filter>,
) -> Result<Response, Failure> {
    Ok(export::items(filter, false)
        .send(call.engine, call.caller, download)
        .await?)
}
