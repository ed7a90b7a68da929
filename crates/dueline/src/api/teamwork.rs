//! The routes with which colleagues work together on an item: notes and hand-overs.

use axum::Json;
use dueline_domain::{Id, worklist::HandOver};
use dueline_engine::{
    Page, Paging,
    worklist::{self, Colleague, HandOn, HandedOn, ItemView, NewNote, Note},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{ListQuery, PathParams},
    version::{ItemResult, TargetItem},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(notes, add_note))
        .routes(routes!(colleagues))
        .routes(routes!(hand_over))
        .routes(routes!(hand_on))
}

/// List an item's notes, oldest first
///
/// The list also has the notes of its case's other items, those that came with a pause or a
/// hand-over, and the texts of mails.
#[utoipa::path(
    get,
    path = "/items/{id}/notes",
    params(("id" = Id, Path), Paging),
    responses((status = OK, body = Page<Note>)),
)]
async fn notes(
    call: Call,
    PathParams(id): PathParams<Id>,
    ListQuery(_, paging): ListQuery,
) -> JsonResult<Page<Note>> {
    call.read(move |cx| worklist::notes(cx, id, &paging)).await
}

/// Add a note to an item, finished or not
#[utoipa::path(
    post,
    path = "/items/{id}/notes",
    params(("id" = Id, Path)),
    request_body = NewNote,
    responses((status = CREATED, body = Note)),
)]
async fn add_note(
    target: TargetItem,
    WithBody(call, new): WithBody<NewNote>,
) -> StatusResult<Note> {
    let note = call
        .write(move |cx| {
            worklist::expect_version_without_lock(cx, target.id, target.version)?;
            worklist::add_note(cx, target.id, &new)
        })
        .await?;
    Ok(created(note))
}

#[derive(Serialize, ToSchema)]
struct Colleagues {
    data: Vec<Colleague>,
}

/// List the colleagues who are eligible for an item and at work today
///
/// Those with the most free time come first.
#[utoipa::path(
    get,
    path = "/items/{id}/colleagues",
    params(("id" = Id, Path)),
    responses((status = OK, body = Colleagues)),
)]
async fn colleagues(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<Colleagues> {
    let Json(data) = call.read(move |cx| worklist::colleagues(cx, id)).await?;
    Ok(Json(Colleagues { data }))
}

/// Pass one of the caller's own items to an eligible colleague
#[utoipa::path(
    post,
    path = "/items/{id}/hand-over",
    params(("id" = Id, Path)),
    request_body = HandOver,
    responses((status = OK, body = ItemView)),
)]
async fn hand_over(target: TargetItem, WithBody(call, request): WithBody<HandOver>) -> ItemResult {
    call.change_item(target, move |cx| {
        worklist::hand_over(cx, target.id, &request)
    })
    .await
}

/// Pass on the items of someone who will be away or is leaving
///
/// They go to a colleague, or else back to the balancer. Notes, pins and waits stay.
#[utoipa::path(
    post,
    path = "/items/hand-on",
    request_body = HandOn,
    responses((status = OK, body = HandedOn)),
)]
async fn hand_on(WithBody(call, request): WithBody<HandOn>) -> JsonResult<HandedOn> {
    call.write(move |cx| worklist::hand_on(cx, &request)).await
}
