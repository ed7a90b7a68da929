//! The JSON API under `/api/v1`. Each handler reads its input, runs one use case of the engine, and
//! returns the result. The rules are in the engine, which the pages call too.
//!
//! A handler's doc comment is its summary in the OpenAPI document.

mod absences;
mod access;
mod audit;
mod balancing;
mod body;
mod call;
mod dispatch;
mod document;
mod documents;
mod failure;
mod imports;
mod items;
mod jobs;
mod mail;
mod nodes;
mod notifications;
mod orders;
mod params;
mod planning;
mod queues;
mod releases;
mod settings;
mod subjects;
mod teamwork;
mod version;
mod work;

use axum::{
    Json, Router,
    body::Bytes,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use dueline_domain::{Id, Refusal};
use dueline_engine::{Engine, release::Submitted};
use utoipa_axum::router::OpenApiRouter;

pub(crate) use self::{
    body::unreadable_body,
    call::Call,
    failure::{Failure, ProblemDetails},
    params::from_query,
};

type Routes = OpenApiRouter<Engine>;
/// The result of a handler that responds with 200 and a JSON body.
type JsonResult<T> = Result<Json<T>, Failure>;
/// The result of a handler that chooses its status.
type StatusResult<T> = Result<(StatusCode, Json<T>), Failure>;

/// The ids of the records that a bulk call created.
#[derive(serde::Serialize, utoipa::ToSchema)]
struct CreatedIds {
    /// The ids are in the order of the entries that were sent.
    ids: Vec<Id>,
}

pub(crate) fn routes() -> Router<Engine> {
    let groups = [
        ("Items", items::routes()),
        ("Items by subject", subjects::routes()),
        ("Working on items", work::routes()),
        ("Working together", teamwork::routes()),
        ("Documents", documents::routes()),
        ("Mail", mail::routes()),
        ("Releases", releases::routes()),
        ("Orders and contracts", orders::routes()),
        ("Imports", imports::routes()),
        ("Balancing", balancing::routes()),
        ("Planning", planning::routes()),
        ("Absences", absences::routes()),
        ("Notifications", notifications::routes()),
        ("Jobs", jobs::routes()),
        ("Queues", queues::routes()),
        ("Executions", dispatch::routes()),
        ("Settings", settings::routes()),
        ("Access", access::routes()),
        ("Audit", audit::routes()),
        ("Nodes", nodes::routes()),
    ];
    let mut all = document::empty();
    for (tag, group) in groups {
        all = all.merge(document::with_tag(group, tag));
    }

    let (routes, document) = all.split_for_parts();
    let document = Bytes::from(document::to_json(&document));
    let serve_document = async || ([(header::CONTENT_TYPE, "application/json")], document);
    let routes = routes
        .route("/openapi.json", get(serve_document))
        .fallback(async || Failure::from(Refusal::not_found("such route")))
        .method_not_allowed_fallback(async || ProblemDetails::method_not_allowed());
    Router::new().nest("/api/v1", routes)
}

fn created<T>(body: Json<T>) -> (StatusCode, Json<T>) {
    (StatusCode::CREATED, body)
}

/// Returns the status for a call that either creates a record or finds that it exists.
fn created_or_ok(is_new: bool) -> StatusCode {
    if is_new {
        StatusCode::CREATED
    } else {
        StatusCode::OK
    }
}

/// Returns the status for a change that is either applied or waits in a release for a second admin.
fn accepted_or_ok(is_waiting: bool) -> StatusCode {
    if is_waiting {
        StatusCode::ACCEPTED
    } else {
        StatusCode::OK
    }
}

/// Responds with 202 if a change waits for a second admin, and otherwise with what `when_done` makes
/// of its result.
fn accepted_or<T, R: IntoResponse>(
    outcome: Submitted<T>,
    when_done: impl FnOnce(T) -> R,
) -> Response {
    match outcome {
        Submitted::Done(value) => when_done(value).into_response(),
        Submitted::Proposed(proposed) => (StatusCode::ACCEPTED, Json(proposed)).into_response(),
    }
}
