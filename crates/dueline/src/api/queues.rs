//! What is done with queues, besides setting them up.

use axum::{Json, response::Response};
use dueline_domain::{
    Entries, Id, Key,
    queue::{NewRequest, Request},
};
use dueline_engine::{
    Page, Paging,
    queue::{
        self, Checkout, Completion, Enqueued, Handout, Leases, RequestFilter, Selected, Stale,
    },
    release::Proposed,
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Answer, Created, CreatedIds, Failure, Routes, created,
    extract::{At, Call, Listed, Nothing, Sent},
    settings::{QueueWithStatus, Versioned},
    submitted,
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
#[utoipa::path(post, path = "/queues/{key}/requests", params(("key" = Key, Path)), request_body = NewRequest,
    responses((status = CREATED, body = Enqueued),
        (status = OK, description = "It was dropped for its key.", body = Enqueued)))]
async fn enqueue(At(key): At<Key>, Sent(call, new): Sent<NewRequest>) -> Created<Enqueued> {
    let enqueued = call.engine.enqueue(call.caller, key, new).await?;
    Ok(super::put(Json((enqueued, !enqueued.duplicate))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRequests {
    #[schema(value_type = Vec<NewRequest>, max_items = 10_000)]
    requests: Entries<NewRequest>,
}

/// Enqueue many requests, all or none
#[utoipa::path(post, path = "/queues/{key}/requests/bulk", params(("key" = Key, Path)), request_body = NewRequests,
    responses((status = CREATED, body = CreatedIds)))]
async fn enqueue_all(At(key): At<Key>, Sent(call, new): Sent<NewRequests>) -> Created<CreatedIds> {
    let enqueued = call
        .engine
        .enqueue_all(call.caller, key, new.requests)
        .await?;
    Ok(created(Json(CreatedIds {
        ids: enqueued.iter().map(|request| request.id).collect(),
    })))
}

/// List a queue's requests, in the order of arrival
#[utoipa::path(get, path = "/queues/{key}/requests", params(("key" = Key, Path), RequestFilter, Paging),
    responses((status = OK, body = Page<Request>)))]
async fn requests(
    call: Call,
    At(key): At<Key>,
    Listed(filter, paging): Listed<RequestFilter>,
) -> Answer<Page<Request>> {
    call.read(move |cx| queue::requests(cx, &key, filter, &paging))
        .await
}

/// Read a request, with its payload and its result
#[utoipa::path(get, path = "/queues/{key}/requests/{id}", params(("key" = Key, Path), ("id" = Id, Path)),
    responses((status = OK, body = Request)))]
async fn request(call: Call, At((key, id)): At<(Key, Id)>) -> Answer<Request> {
    call.read(move |cx| queue::request(cx, &key, id)).await
}

/// Check requests out, and wait for some if there are none
#[utoipa::path(post, path = "/queues/{key}/checkout", params(("key" = Key, Path)), request_body = Option<Checkout>,
    responses((status = OK, body = Handout)))]
async fn checkout(At(key): At<Key>, Sent(call, checkout): Sent<Checkout>) -> Answer<Handout> {
    Ok(Json(
        call.engine.check_out(call.caller, key, checkout).await?,
    ))
}

/// Report requests as processed
#[utoipa::path(post, path = "/queues/{key}/complete", params(("key" = Key, Path)), request_body = Completion,
    responses((status = OK, body = Stale)))]
async fn complete(At(key): At<Key>, Sent(call, completion): Sent<Completion>) -> Answer<Stale> {
    Ok(Json(
        call.engine
            .complete_requests(call.caller, key, completion)
            .await?,
    ))
}

/// Report requests as failed
#[utoipa::path(post, path = "/queues/{key}/fail", params(("key" = Key, Path)), request_body = queue::Failure,
    responses((status = OK, body = Stale)))]
async fn fail(At(key): At<Key>, Sent(call, failure): Sent<queue::Failure>) -> Answer<Stale> {
    Ok(Json(
        call.engine.fail_requests(call.caller, key, failure).await?,
    ))
}

/// Keep requests for another `checkout_limit`
#[utoipa::path(post, path = "/queues/{key}/extend", params(("key" = Key, Path)), request_body = Leases,
    responses((status = OK, body = Stale)))]
async fn extend(At(key): At<Key>, Sent(call, leases): Sent<Leases>) -> Answer<Stale> {
    Ok(Json(
        call.engine
            .extend_requests(call.caller, key, leases)
            .await?,
    ))
}

/// Offer requests again at once, also those that are dead or checked out
#[utoipa::path(post, path = "/queues/{key}/requeue", params(("key" = Key, Path)), request_body = Option<Selected>,
    responses((status = OK, body = Selected)))]
async fn requeue(At(key): At<Key>, Sent(call, selected): Sent<Selected>) -> Answer<Selected> {
    call.write(move |cx| queue::requeue(cx, &key, &selected))
        .await
}

/// Remove requests that are not processed
#[utoipa::path(post, path = "/queues/{key}/discard", params(("key" = Key, Path)), request_body = Option<Selected>,
    responses((status = OK, body = Selected)))]
async fn discard(At(key): At<Key>, Sent(call, selected): Sent<Selected>) -> Answer<Selected> {
    call.write(move |cx| queue::discard(cx, &key, &selected))
        .await
}

/// Stop check-outs, and go on accepting requests
#[utoipa::path(post, path = "/queues/{key}/suspend", params(("key" = Key, Path)),
    responses((status = OK, body = inline(Versioned<QueueWithStatus>)),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
async fn suspend(At(key): At<Key>, Sent(call, _): Sent<Nothing>) -> Result<Response, Failure> {
    Ok(submitted(
        call.engine.set_suspended(&call.caller, key, true).await?,
        Json,
    ))
}

/// End a suspension
#[utoipa::path(post, path = "/queues/{key}/resume", params(("key" = Key, Path)),
    responses((status = OK, body = inline(Versioned<QueueWithStatus>)),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
async fn resume(At(key): At<Key>, Sent(call, _): Sent<Nothing>) -> Result<Response, Failure> {
    Ok(submitted(
        call.engine.set_suspended(&call.caller, key, false).await?,
        Json,
    ))
}
