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
mod erasure;
mod events;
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

use std::sync::LazyLock;

use axum::{
    Json, Router,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use dueline_domain::{Id, Refusal};
use dueline_engine::{Engine, release::Submitted};
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;

use self::document::reference;
pub(crate) use self::{
    body::unreadable_body,
    call::Call,
    failure::{Failure, ProblemDetails},
    params::from_query,
};
use crate::server::BasePath;

const PATH: &str = "/api/v1";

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

/// Returns the groups of routes, each with its heading in the OpenAPI document.
fn groups() -> Vec<(&'static str, Routes)> {
    vec![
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
        ("Events", events::routes()),
        ("Settings", settings::routes()),
        ("Access", access::routes()),
        ("Audit", audit::routes()),
        ("Erasure", erasure::routes()),
        ("Nodes", nodes::routes()),
    ]
}

fn all_routes() -> Routes {
    let mut all = document::empty();
    for (tag, group) in groups() {
        all = all.merge(document::with_tag(group, tag));
    }
    all
}

/// Returns the OpenAPI document.
pub(crate) fn openapi() -> Value {
    document::to_json(all_routes().get_openapi())
}

/// Serves the document with the address under which callers reach the API.
async fn serve_document(api_path: String) -> impl IntoResponse {
    static JSON: LazyLock<String> = LazyLock::new(|| openapi().to_string());
    let json = JSON.replacen(
        &format!("\"url\":\"{PATH}\""),
        &format!("\"url\":\"{api_path}\""),
        1,
    );
    ([(header::CONTENT_TYPE, "application/json")], json)
}

async fn serve_reference() -> impl IntoResponse {
    static PAGE: LazyLock<String> = LazyLock::new(|| {
        let tags: Vec<_> = groups().into_iter().map(|(tag, _)| tag).collect();
        reference::render(&openapi(), &tags)
    });
    let policy = [(
        header::CONTENT_SECURITY_POLICY,
        reference::CONTENT_SECURITY_POLICY,
    )];
    (policy, Html(PAGE.as_str()))
}

pub(crate) fn routes(base_path: Option<BasePath>) -> Router<Engine> {
    let api_path = base_path.map_or(PATH.to_owned(), |base| base.join(PATH));
    let routes = Router::from(all_routes())
        .route(
            "/openapi.json",
            get(move || serve_document(api_path.clone())),
        )
        .route("/reference", get(serve_reference))
        .fallback(async || Failure::from(Refusal::not_found("such route")))
        .method_not_allowed_fallback(async || ProblemDetails::method_not_allowed());
    Router::new().nest(PATH, routes)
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
