//! The routes of the imports. Each takes a CSV file or a workbook as its body.

use axum::{Json, extract::Request};
use dueline_domain::Id;
use dueline_engine::imports::{self, ImportOptions, ImportView, Importable, Imported};
use utoipa_axum::routes;

use super::{
    JsonResult, Routes, StatusResult, accepted_or_ok,
    body::spool_body,
    call::Call,
    created_or_ok,
    params::{PathParams, QueryParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(items))
        .routes(routes!(users))
        .routes(routes!(absences))
        .routes(routes!(customers))
        .routes(routes!(rates))
        .routes(routes!(preview))
        .routes(routes!(get))
        .routes(routes!(undo))
}

/// Stores the body in a temporary file, once it is known that the caller may import it.
async fn receive_file(
    call: &Call,
    what: Importable,
    request: Request,
) -> dueline_engine::Result<std::fs::File> {
    call.engine
        .read(&call.caller, move |cx| Ok(cx.require(what.roles())?))
        .await?;

    spool_body(request).await
}

/// Import items
///
/// The file is checked whole and staged. Its rows then go live in the background.
#[utoipa::path(
    post,
    path = "/imports/items",
    params(ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses(
        (status = CREATED, body = ImportView),
        (status = OK, description = "The file was imported before.", body = ImportView),
    ),
)]
async fn items(
    call: Call,
    QueryParams(options): QueryParams<ImportOptions>,
    request: Request,
) -> StatusResult<ImportView> {
    let file = receive_file(&call, Importable::Items, request).await?;
    let import = call
        .engine
        .import_items(&call.caller, file, options)
        .await?;
    Ok((created_or_ok(!import.repeated), Json(import)))
}

/// Declares the route of an import that is applied at once, in one transaction.
// The formatter would indent the attribute further at each run.
#[rustfmt::skip]
macro_rules! import {
    ($name:ident, $what:ident, $path:literal, $summary:literal) => {
        #[utoipa::path(
            post,
            path = $path,
            summary = $summary,
            params(ImportOptions),
            request_body(content = String, content_type = "application/octet-stream"),
            responses(
                (status = OK, body = Imported),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Imported),
            ),
        )]
        async fn $name(
            call: Call,
            QueryParams(options): QueryParams<ImportOptions>,
            request: Request,
        ) -> StatusResult<Imported> {
            let what = Importable::$what;
            let file = receive_file(&call, what, request).await?;
            let imported = call.engine.import(&call.caller, what, file, options).await?;
            Ok((accepted_or_ok(imported.release.is_some()), Json(imported)))
        }
    };
}

import!(users, Users, "/imports/users", "Import users");
import!(absences, Absences, "/imports/absences", "Import absences");
import!(
    customers,
    Customers,
    "/imports/customers",
    "Import customers"
);
import!(rates, Rates, "/imports/rates", "Import exchange rates");

/// Show what an import would do
#[utoipa::path(
    post,
    path = "/imports/previews/{what}",
    params(("what" = Importable, Path), ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = Imported)),
)]
async fn preview(
    call: Call,
    PathParams(what): PathParams<Importable>,
    QueryParams(options): QueryParams<ImportOptions>,
    request: Request,
) -> JsonResult<Imported> {
    let file = receive_file(&call, what, request).await?;
    let preview = call
        .engine
        .preview_import(&call.caller, what, file, options)
        .await?;
    Ok(Json(preview))
}

/// Read how far an import of items is
#[utoipa::path(
    get,
    path = "/imports/{id}",
    params(("id" = Id, Path)),
    responses((status = OK, body = ImportView)),
)]
async fn get(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<ImportView> {
    call.read(move |cx| imports::import(cx, id)).await
}

/// Undo an import of items
///
/// Cancels the items that it created, unless anyone has worked on one of them.
#[utoipa::path(
    post,
    path = "/imports/{id}/undo",
    params(("id" = Id, Path)),
    responses((status = OK, body = ImportView)),
)]
async fn undo(call: Call, PathParams(id): PathParams<Id>) -> JsonResult<ImportView> {
    call.write(move |cx| imports::undo(cx, id)).await
}
