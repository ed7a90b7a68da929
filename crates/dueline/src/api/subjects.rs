//! The routes that address an item by its subject, which is the host's own record. With them, a
//! host needn't store Dueline's ids.

use axum::{
    Json,
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, request::Parts},
};
use dueline_domain::{
    Entries,
    worklist::{NewItem, Subject},
};
use dueline_engine::{
    Engine,
    worklist::{self, ItemView, PutItem},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes,
    body::WithBody,
    call::Call,
    created_or_ok,
    params::{PathParams, QueryParams},
    version::{ItemResult, TaggedItem, expected_version},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(put_all))
        .routes(routes!(get, put, cancel))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct InPath {
    r#type: String,
    id: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct InQuery {
    sub_id: Option<String>,
}

/// Extracts the subject, whose type and id are in the path and whose `sub_id` is in the query.
struct SubjectParams(Subject);

impl FromRequestParts<Engine> for SubjectParams {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let PathParams(InPath { r#type, id }) =
            PathParams::from_request_parts(parts, engine).await?;
        let QueryParams(InQuery { sub_id }) =
            QueryParams::from_request_parts(parts, engine).await?;
        Ok(Self(Subject { r#type, id, sub_id }))
    }
}

/// Read a subject's unfinished item
#[utoipa::path(
    get,
    path = "/subjects/{type}/{id}",
    params(InPath, InQuery),
    responses((status = OK, body = ItemView)),
)]
async fn get(call: Call, SubjectParams(subject): SubjectParams) -> ItemResult {
    call.read_item(move |cx| worklist::get_subject(cx, &subject))
        .await
}

/// Create a subject's item, or replace its details
///
/// Where `received_at`, `team`, `assignee` or `data` is left out, the item keeps its own.
#[utoipa::path(
    put,
    path = "/subjects/{type}/{id}",
    params(InPath, InQuery),
    request_body = NewItem,
    responses(
        (status = OK, body = ItemView),
        (status = CREATED, body = ItemView),
    ),
)]
async fn put(
    SubjectParams(subject): SubjectParams,
    headers: HeaderMap,
    WithBody(call, new): WithBody<NewItem>,
) -> Result<(StatusCode, TaggedItem), Failure> {
    let version = expected_version(&headers)?;
    let Json((item, is_new)) = call
        .write(move |cx| {
            worklist::expect_subject_version(cx, &subject, version)?;
            worklist::put_subject(cx, &subject, &new)
        })
        .await?;
    Ok((created_or_ok(is_new), TaggedItem(item)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SubjectItems {
    /// Each needs a `subject`.
    #[schema(value_type = Vec<NewItem>, max_items = 10_000)]
    items: Entries<NewItem>,
}

#[derive(Serialize, ToSchema)]
struct PutItems {
    /// They are in the order of the entries that were sent.
    data: Vec<PutItem>,
}

/// Create or replace the items of many subjects, all or none
#[utoipa::path(put, path = "/subjects", request_body = SubjectItems, responses((status = OK, body = PutItems)))]
async fn put_all(WithBody(call, body): WithBody<SubjectItems>) -> JsonResult<PutItems> {
    let Json(data) = call
        .write(move |cx| worklist::put_subjects(cx, &body.items))
        .await?;
    Ok(Json(PutItems { data }))
}

/// Cancel a subject's unfinished item
#[utoipa::path(
    delete,
    path = "/subjects/{type}/{id}",
    params(InPath, InQuery),
    responses((status = OK, body = ItemView)),
)]
async fn cancel(
    call: Call,
    SubjectParams(subject): SubjectParams,
    headers: HeaderMap,
) -> ItemResult {
    let version = expected_version(&headers)?;
    call.write_item(move |cx| {
        worklist::expect_subject_version(cx, &subject, version)?;
        worklist::cancel_subject(cx, &subject)
    })
    .await
}
