//! The JSON API. A handler reads its input, runs one use case, and answers.

mod absences;
mod access;
mod audit;
mod balancing;
mod dispatch;
mod document;
mod extract;
mod failure;
mod imports;
mod items;
mod jobs;
mod nodes;
mod orders;
mod queues;
mod releases;
mod settings;
mod subjects;
mod version;
mod work;

use axum::{
    Json, Router,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use dueline_domain::{Id, Refusal};
use dueline_engine::{Engine, release::Submitted};
pub(crate) use extract::{Call, broken_off, from_query};
pub(crate) use failure::{Failure, ProblemDetails};
use utoipa_axum::router::OpenApiRouter;

type Routes = OpenApiRouter<Engine>;
type Answer<T> = Result<Json<T>, Failure>;
type Created<T> = Result<(StatusCode, Json<T>), Failure>;

#[derive(serde::Serialize, utoipa::ToSchema)]
struct CreatedIds {
    /// In the order of the entries.
    ids: Vec<Id>,
}

pub(crate) fn routes() -> Router<Engine> {
    let groups = [
        ("Items", items::routes()),
        ("Items by subject", subjects::routes()),
        ("Working on items", work::routes()),
        ("Releases", releases::routes()),
        ("Orders and contracts", orders::routes()),
        ("Imports", imports::routes()),
        ("Balancing", balancing::routes()),
        ("Absences", absences::routes()),
        ("Jobs", jobs::routes()),
        ("Queues", queues::routes()),
        ("Executions", dispatch::routes()),
        ("Settings", settings::routes()),
        ("Access", access::routes()),
        ("Audit", audit::routes()),
        ("Nodes", nodes::routes()),
    ];
    let all = groups
        .into_iter()
        .fold(document::empty(), |all, (tag, group)| {
            all.merge(document::tagged(group, tag))
        });
    let (routes, document) = all.split_for_parts();
    let document = axum::body::Bytes::from(document::as_json(&document));
    let routes = routes
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], document)),
        )
        .fallback(async || Failure::from(Refusal::not_found("such route")))
        .method_not_allowed_fallback(async || ProblemDetails::method_not_allowed());
    Router::new().nest("/api/v1", routes)
}

fn created<T>(answer: Json<T>) -> (StatusCode, Json<T>) {
    (StatusCode::CREATED, answer)
}

/// The answer to a PUT that may have created what it names.
fn put<T>(Json((value, is_new)): Json<(T, bool)>) -> (StatusCode, Json<T>) {
    (
        if is_new {
            StatusCode::CREATED
        } else {
            StatusCode::OK
        },
        Json(value),
    )
}

/// A change that waits for a second admin answers 202.
fn submitted<T, R: IntoResponse>(outcome: Submitted<T>, done: impl FnOnce(T) -> R) -> Response {
    match outcome {
        Submitted::Done(value) => done(value).into_response(),
        Submitted::Proposed(proposed) => (StatusCode::ACCEPTED, Json(proposed)).into_response(),
    }
}
