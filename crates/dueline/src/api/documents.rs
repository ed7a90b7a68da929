//! The routes of a case's documents.

use std::fs::File;

use axum::{extract::Request, http::HeaderMap, response::Response};
use dueline_domain::{Id, Refusal};
use dueline_engine::{
    Context, Page, Paging,
    documents::{self, AttachmentView, NewDocument, Withdraw},
    worklist,
};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{ListQuery, PathParams},
    unreadable_body,
    version::{TargetItem, expected_version},
};
use crate::{
    download::{self, BYTES, PDF},
    upload::{FormMeter, SizeLimit},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list, attach))
        .routes(routes!(get))
        .routes(routes!(withdraw))
}

/// List the documents of an item's case, oldest first
#[utoipa::path(
    get,
    path = "/items/{id}/attachments",
    params(("id" = Id, Path), Paging),
    responses((status = OK, body = Page<AttachmentView>)),
)]
async fn list(
    call: Call,
    PathParams(id): PathParams<Id>,
    ListQuery(_, paging): ListQuery,
) -> JsonResult<Page<AttachmentView>> {
    call.read(move |cx| documents::attachments(cx, id, &paging))
        .await
}

#[derive(ToSchema)]
#[expect(
    dead_code,
    reason = "it only describes the body in the OpenAPI document"
)]
struct NewAttachment {
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    file: String,
}

/// Add a document to an item's case
///
/// If the case has a document with the same name and content, that one is returned.
#[utoipa::path(
    post,
    path = "/items/{id}/attachments",
    params(("id" = Id, Path)),
    request_body(content = NewAttachment, content_type = "multipart/form-data"),
    responses((status = CREATED, body = AttachmentView)),
)]
async fn attach(call: Call, target: TargetItem, request: Request) -> StatusResult<AttachmentView> {
    let TargetItem { id, version } = target;
    let check = move |cx: &mut Context| {
        worklist::expect_version_without_lock(cx, id, version)?;
        documents::require_right_to_attach(cx, id)
    };
    call.engine.read(&call.caller, check).await?;

    let document = receive(request).await?;
    let stored = call
        .engine
        .store_document(&call.caller, id, document)
        .await?;
    let attachment = call
        .write(move |cx| documents::attach(cx, id, &stored))
        .await?;
    Ok(created(attachment))
}

/// Reads a multipart body, which must have one part, and that under the name `file`.
async fn receive(request: Request) -> Result<NewDocument<File>, Failure> {
    let meter = FormMeter::default();
    let Ok(mut parts) = meter.parts(request).await else {
        return Err(Refusal::invalid("file", "must be sent as multipart/form-data").into());
    };

    let mut document = None;
    while let Some(part) = parts
        .next_field()
        .await
        .map_err(|error| unreadable_body(&error))?
    {
        let name = part.name().unwrap_or_default();
        if name != "file" {
            return Err(Refusal::invalid(name, "is unknown; send the document as file").into());
        }
        if document.is_some() {
            return Err(Refusal::invalid("file", "is given twice; send one in each call").into());
        }
        document = Some(meter.spool(part, SizeLimit::DOCUMENT).await?);
    }
    document.ok_or_else(|| Refusal::invalid("file", "is required").into())
}

/// Read a document
///
/// A PDF or a raster image has its own content type. Any other is sent as bytes.
#[utoipa::path(
    get,
    path = "/items/{id}/attachments/{attachment}",
    params(("id" = Id, Path), ("attachment" = Id, Path)),
    responses((status = OK, content(
        (String = BYTES),
        (String = PDF),
        (String = "image/*"),
    ))),
)]
async fn get(
    call: Call,
    PathParams((item, id)): PathParams<(Id, Id)>,
) -> Result<Response, Failure> {
    Ok(download::send(&call.engine, &call.caller, item, id).await?)
}

/// Withdraw a document that doesn't belong to the case
#[utoipa::path(
    post,
    path = "/items/{id}/attachments/{attachment}/withdraw",
    params(("id" = Id, Path), ("attachment" = Id, Path)),
    request_body = Withdraw,
    responses((status = OK, body = AttachmentView)),
)]
async fn withdraw(
    PathParams((item, id)): PathParams<(Id, Id)>,
    headers: HeaderMap,
    WithBody(call, request): WithBody<Withdraw>,
) -> JsonResult<AttachmentView> {
    let version = expected_version(&headers)?;
    call.write(move |cx| {
        worklist::expect_version_without_lock(cx, item, version)?;
        documents::withdraw(cx, item, id, &request)
    })
    .await
}
