//! The JSON API. A handler reads its input, runs one use case, and answers.

mod absences;
mod access;
mod balancing;
mod document;
mod extract;
mod failure;
mod imports;
mod items;
mod settings;
mod subjects;
mod work;

use axum::{Json, Router, http::StatusCode, routing::get};
use dueline_domain::Refusal;
use dueline_engine::Engine;
pub(crate) use extract::from_query;
pub(crate) use failure::{Failure, ProblemDetails};
use utoipa_axum::router::OpenApiRouter;

type Routes = OpenApiRouter<Engine>;
type Answer<T> = Result<Json<T>, Failure>;
type Created<T> = Result<(StatusCode, Json<T>), Failure>;

pub(crate) fn routes() -> Router<Engine> {
    let groups = [
        ("Items", items::routes()),
        ("Items by subject", subjects::routes()),
        ("Working on items", work::routes()),
        ("Imports", imports::routes()),
        ("Balancing", balancing::routes()),
        ("Absences", absences::routes()),
        ("Settings", settings::routes()),
        ("Access", access::routes()),
    ];
    let all = groups.into_iter().fold(document::empty(), |all, (tag, group)| all.merge(document::tagged(group, tag)));
    let (routes, document) = all.split_for_parts();
    let routes = routes
        .route("/openapi.json", get(async || Json(document)))
        .fallback(async || Failure::from(Refusal::not_found("such route")))
        .method_not_allowed_fallback(async || ProblemDetails::method_not_allowed());
    Router::new().nest("/api/v1", routes)
}

fn created<T>(answer: Json<T>) -> (StatusCode, Json<T>) {
    (StatusCode::CREATED, answer)
}
