//! The routes that send and process requests. Queues are set up through the settings.

use axum::{Json, response::Response};
use dueline_domain::{
    Entries, Id, Key,
    queue::{NewRequest, Request},
};
use dueline_engine::{
    Page, Paging,
    queue::{
        self, Checkout, CheckoutResult, Completion, Enqueued, Leases, RequestFilter, Selected,
        Stale,
    },
    release::Proposed,
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    CreatedIds, Failure, JsonResult, Routes, StatusResult, accepted_or,
    body::WithBody,
    call::Call,
    created, created_or_ok,
    params::{Empty, ListQuery, PathParams},
    settings::{QueueWithStatus, Versioned},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(requests, enqueue))
        .routes(routes!(enqueue_all))
        .routes(routes!(request))
        .routes(routes!(checkout))
        .routes(routes!(complete))
        .routes(routes!(fail))
        .routes(routes!(extend))
        .routes(routes!(requeue))
        .routes(routes!(discard))
        .routes(routes!(suspend))
        .routes(routes!(resume))
}

/// Enqueue a request
#[utoipa::path(
    post,
    path = "/queues/{key}/requests",
    params(("key" = Key, Path)),
    request_body = NewRequest,
    responses(
        (status = CREATED, body = Enqueued),
        (status = OK, description = "It was dropped for its key.", body = Enqueued),
    ),
)]
async fn enqueue(
    PathParams(key): PathParams<Key>,
    WithBody(call, new): WithBody<NewRequest>,
) -> StatusResult<Enqueued> {
    let enqueued = call.engine.enqueue(call.caller, key, new).await?;
    Ok((created_or_ok(!enqueued.duplicate), Json(enqueued)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRequests {
    #[schema(value_type = Vec<NewRequest>, max_items = 10_000)]
    requests: Entries<NewRequest>,
}

/// Enqueue many requests, all or none
#[utoipa::path(
    post,
    path = "/queues/{key}/requests/bulk",
    params(("key" = Key, Path)),
    request_body = NewRequests,
    responses((status = CREATED, body = CreatedIds)),
)]
async fn enqueue_all(
    PathParams(key): PathParams<Key>,
    WithBody(call, new): WithBody<NewRequests>,
) -> StatusResult<CreatedIds> {
    let enqueued = call
        .engine
        .enqueue_all(call.caller, key, new.requests)
        .await?;
    let ids = enqueued.iter().map(|request| request.id).collect();
    Ok(created(Json(CreatedIds { ids })))
}

/// List a queue's requests, in the order of arrival
#[utoipa::path(
    get,
    path = "/queues/{key}/requests",
    params(("key" = Key, Path), RequestFilter, Paging),
    responses((status = OK, body = Page<Request>)),
)]
async fn requests(
    call: Call,
    PathParams(key): PathParams<Key>,
    ListQuery(filter, paging): ListQuery<RequestFilter>,
) -> JsonResult<Page<Request>> {
    call.read(move |cx| queue::requests(cx, &key, filter, &paging))
        .await
}

/// Read a request, with its payload and its result
#[utoipa::path(
    get,
    path = "/queues/{key}/requests/{id}",
    params(("key" = Key, Path), ("id" = Id, Path)),
    responses((status = OK, body = Request)),
)]
async fn request(call: Call, PathParams((key, id)): PathParams<(Key, Id)>) -> JsonResult<Request> {
    call.read(move |cx| queue::request(cx, &key, id)).await
}

/// Check requests out, and wait for some if there are none
#[utoipa::path(
    post,
    path = "/queues/{key}/checkout",
    params(("key" = Key, Path)),
    request_body = Option<Checkout>,
    responses((status = OK, body = CheckoutResult)),
)]
async fn checkout(
    PathParams(key): PathParams<Key>,
    WithBody(call, checkout): WithBody<Checkout>,
) -> JsonResult<CheckoutResult> {
    let result = call.engine.check_out(call.caller, key, checkout).await?;
    Ok(Json(result))
}

/// Report requests as processed
#[utoipa::path(
    post,
    path = "/queues/{key}/complete",
    params(("key" = Key, Path)),
    request_body = Completion,
    responses((status = OK, body = Stale)),
)]
async fn complete(
    PathParams(key): PathParams<Key>,
    WithBody(call, completion): WithBody<Completion>,
) -> JsonResult<Stale> {
    let stale = call
        .engine
        .complete_requests(call.caller, key, completion)
        .await?;
    Ok(Json(stale))
}

/// Report requests as failed
#[utoipa::path(
    post,
    path = "/queues/{key}/fail",
    params(("key" = Key, Path)),
    request_body = queue::Failure,
    responses((status = OK, body = Stale)),
)]
async fn fail(
    PathParams(key): PathParams<Key>,
    WithBody(call, failure): WithBody<queue::Failure>,
) -> JsonResult<Stale> {
    let stale = call.engine.fail_requests(call.caller, key, failure).await?;
    Ok(Json(stale))
}

/// Keep requests for another `checkout_limit`
#[utoipa::path(
    post,
    path = "/queues/{key}/extend",
    params(("key" = Key, Path)),
    request_body = Leases,
    responses((status = OK, body = Stale)),
)]
async fn extend(
    PathParams(key): PathParams<Key>,
    WithBody(call, leases): WithBody<Leases>,
) -> JsonResult<Stale> {
    let stale = call
        .engine
        .extend_requests(call.caller, key, leases)
        .await?;
    Ok(Json(stale))
}

/// Offer requests again at once, also those that are dead or checked out
#[utoipa::path(
    post,
    path = "/queues/{key}/requeue",
    params(("key" = Key, Path)),
    request_body = Option<Selected>,
    responses((status = OK, body = Selected)),
)]
async fn requeue(
    PathParams(key): PathParams<Key>,
    WithBody(call, selected): WithBody<Selected>,
) -> JsonResult<Selected> {
    call.write(move |cx| queue::requeue(cx, &key, &selected))
        .await
}

/// Remove requests that are not processed
#[utoipa::path(
    post,
    path = "/queues/{key}/discard",
    params(("key" = Key, Path)),
    request_body = Option<Selected>,
    responses((status = OK, body = Selected)),
)]
async fn discard(
    PathParams(key): PathParams<Key>,
    WithBody(call, selected): WithBody<Selected>,
) -> JsonResult<Selected> {
    call.write(move |cx| queue::discard(cx, &key, &selected))
        .await
}

/// Stop check-outs, and go on accepting requests
#[utoipa::path(
    post,
    path = "/queues/{key}/suspend",
    params(("key" = Key, Path)),
    responses(
        (status = OK, body = inline(Versioned<QueueWithStatus>)),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
    ),
)]
async fn suspend(
    PathParams(key): PathParams<Key>,
    WithBody(call, _): WithBody<Empty>,
) -> Result<Response, Failure> {
    let outcome = call.engine.set_suspended(&call.caller, key, true).await?;
    Ok(accepted_or(outcome, Json))
}

/// End a suspension
#[utoipa::path(
    post,
    path = "/queues/{key}/resume",
    params(("key" = Key, Path)),
    responses(
        (status = OK, body = inline(Versioned<QueueWithStatus>)),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
    ),
)]
async fn resume(
    PathParams(key): PathParams<Key>,
    WithBody(call, _): WithBody<Empty>,
) -> Result<Response, Failure> {
    let outcome = call.engine.set_suspended(&call.caller, key, false).await?;
    Ok(accepted_or(outcome, Json))
}
