//! The routes of the caller's own notifications.

use axum::http::StatusCode;
use dueline_domain::notification::{Notification, Preferences};
use dueline_engine::{
    Page, Paging,
    notifications::{self, MarkRead, NotificationFilter},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Failure, JsonResult, Routes, body::WithBody, call::Call, params::ListQuery};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list))
        .routes(routes!(mark_read))
        .routes(routes!(preferences, set_preferences))
}

#[derive(Serialize, ToSchema)]
struct Notifications {
    #[serde(flatten)]
    page: Page<Notification>,
    /// How many are unread in all. The count stops at 1,000.
    unread: usize,
}

/// List the caller's notifications, the latest first
#[utoipa::path(
    get,
    path = "/notifications",
    params(NotificationFilter, Paging),
    responses((status = OK, body = Notifications)),
)]
async fn list(
    call: Call,
    ListQuery(filter, paging): ListQuery<NotificationFilter>,
) -> JsonResult<Notifications> {
    call.read(move |cx| {
        let page = notifications::list(cx, filter, &paging)?;
        let unread = notifications::count_unread(cx)?;
        Ok(Notifications { page, unread })
    })
    .await
}

/// Mark the caller's notifications as read
#[utoipa::path(
    post,
    path = "/notifications/read",
    request_body = MarkRead,
    responses((status = NO_CONTENT)),
)]
async fn mark_read(WithBody(call, request): WithBody<MarkRead>) -> Result<StatusCode, Failure> {
    call.engine
        .write(&call.caller, move |cx| {
            notifications::mark_read(cx, request)
        })
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read what the caller is told of
#[utoipa::path(
    get,
    path = "/notifications/preferences",
    responses((status = OK, body = Preferences)),
)]
async fn preferences(call: Call) -> JsonResult<Preferences> {
    call.read(notifications::preferences).await
}

/// Choose what the caller is told of
///
/// A field that is left out gets its default.
#[utoipa::path(
    put,
    path = "/notifications/preferences",
    request_body = Preferences,
    responses((status = OK, body = Preferences)),
)]
async fn set_preferences(WithBody(call, chosen): WithBody<Preferences>) -> JsonResult<Preferences> {
    call.write(move |cx| notifications::set_preferences(cx, chosen))
        .await
}
