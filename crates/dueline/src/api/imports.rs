//! Each import takes a CSV or an xlsx file as its body.

use axum::{Json, extract::Request, http::StatusCode};
use dueline_domain::Id;
use dueline_engine::imports::{self, ImportOptions, ImportView, Importable, Imported};
use utoipa_axum::routes;

use super::{
    Answer, Created, Routes,
    extract::{Asked, At, Call},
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
}

async fn receive(
    call: &Call,
    what: Importable,
    request: Request,
) -> dueline_engine::Result<std::fs::File> {
    call.engine
        .read(&call.caller, move |cx| Ok(cx.require(what.roles())?))
        .await?;
    crate::upload::spool(
        super::extract::announced(request.headers()),
        request.into_body().into_data_stream(),
    )
    .await
}

/// Import items
///
/// The file is checked whole and staged. Its rows then go live in the background.
#[utoipa::path(post, path = "/imports/items", params(ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = CREATED, body = ImportView),
        (status = OK, description = "The file was imported before.", body = ImportView)))]
async fn items(
    call: Call,
    Asked(options): Asked<ImportOptions>,
    request: Request,
) -> Created<ImportView> {
    let import = call
        .engine
        .import_items(
            &call.caller,
            receive(&call, Importable::Items, request).await?,
            options,
        )
        .await?;
    Ok((
        if import.repeated {
            StatusCode::OK
        } else {
            StatusCode::CREATED
        },
        Json(import),
    ))
}

macro_rules! import {
    ($name:ident, $what:ident, $path:literal, $summary:literal) => {
        #[utoipa::path(post, path = $path, summary = $summary, params(ImportOptions),
                            request_body(content = String, content_type = "application/octet-stream"),
                            responses((status = OK, body = Imported),
                                (status = ACCEPTED, description = "It waits for a second admin.", body = Imported)))]
        async fn $name(call: Call, Asked(options): Asked<ImportOptions>, request: Request) -> Created<Imported> {
            let file = receive(&call, Importable::$what, request).await?;
            let imported = call.engine.import(&call.caller, Importable::$what, file, options).await?;
            Ok((if imported.release.is_some() { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(imported)))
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
#[utoipa::path(post, path = "/imports/previews/{what}", params(("what" = Importable, Path), ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"), responses((status = OK, body = Imported)))]
async fn preview(
    call: Call,
    At(what): At<Importable>,
    Asked(options): Asked<ImportOptions>,
    request: Request,
) -> Answer<Imported> {
    Ok(Json(
        call.engine
            .preview_import(
                &call.caller,
                what,
                receive(&call, what, request).await?,
                options,
            )
            .await?,
    ))
}

/// Read how far an import of items is
#[utoipa::path(get, path = "/imports/{id}", params(("id" = Id, Path)), responses((status = OK, body = ImportView)))]
async fn get(call: Call, At(id): At<Id>) -> Answer<ImportView> {
    call.read(move |cx| imports::import(cx, id)).await
}
