use axum::{
    Json,
    body::{Body, HttpBody},
    http::StatusCode,
};
use dueline_domain::{Id, Refusal, limits::FILE_BYTES, office::Role};
use dueline_engine::{
    Error,
    imports::{self, ImportOptions, ImportView},
};
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;
use utoipa_axum::routes;

use super::{
    Answer, Created, Failure, Routes,
    extract::{Asked, At, Call},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(import_items)).routes(routes!(get))
}

/// Import items from a CSV file
///
/// The file is checked whole and staged. Its rows then go live in the background.
#[utoipa::path(post, path = "/imports/items", params(ImportOptions), request_body(content = String, content_type = "text/csv"),
    responses((status = CREATED, body = ImportView), (status = OK, description = "The file was imported before.", body = ImportView)))]
async fn import_items(
    Call { engine, caller, .. }: Call,
    Asked(options): Asked<ImportOptions>,
    body: Body,
) -> Created<ImportView> {
    engine.read(&caller, |cx| Ok(cx.require(&[Role::Service])?)).await?;
    let import = engine.import_items(&caller, spool(body).await?, options).await?;
    Ok((if import.repeated { StatusCode::OK } else { StatusCode::CREATED }, Json(import)))
}

/// Read how far an import is
#[utoipa::path(get, path = "/imports/{id}", params(("id" = Id, Path)), responses((status = OK, body = ImportView)))]
async fn get(call: Call, At(id): At<Id>) -> Answer<ImportView> {
    call.read(move |cx| imports::import(cx, id)).await
}

/// Keeps an upload in a file that has no name, and so is gone whatever becomes of the process.
async fn spool(body: Body) -> Result<std::fs::File, Failure> {
    let failed = |error: std::io::Error| Error::Failed(format!("an upload can't be kept: {error}"));
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(failed)?);
    let (announced, mut received, mut chunks) = (body.size_hint().lower(), 0, body.into_data_stream());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| super::broken_off(&error))?;
        received += chunk.len() as u64;
        if announced.max(received) > FILE_BYTES {
            return Err(Refusal::too_large("", "the file is larger than the limit of 2 GiB").into());
        }
        file.write_all(&chunk).await.map_err(failed)?;
    }
    file.flush().await.map_err(failed)?;
    Ok(file.into_std().await)
}
