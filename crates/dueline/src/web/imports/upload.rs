//! Receives the multipart form that has the file to import.
//!
//! The route has no limit on its body, because files are large. Instead, the fields are held to the
//! limits of any other form, and the file goes to disk under a limit of its own.

use std::fs::File;

use axum::{
    extract::{
        FromRequest, Multipart, Request,
        multipart::{Field, MultipartError},
    },
    response::{IntoResponse, Response},
};
use dueline_engine::{Engine, Result};
use futures_util::TryStreamExt;

use super::IMPORTERS;
use crate::web::common::{
    form::{
        Form,
        body::{FORM_VALUES, FormMeter, form_too_large},
    },
    request::PageRequest,
};

pub(super) struct Upload {
    pub request: PageRequest,
    /// A temporary copy of the file, if one was chosen.
    pub file: Option<File>,
}

/// Reads the whole form. The error is the response to send.
pub(super) async fn receive(request: Request, engine: &Engine) -> Result<Upload, Box<Response>> {
    let (head, body) = request.into_parts();
    let meter = FormMeter::default();
    let metered = Request::from_parts(head.clone(), meter.watch(body));
    let mut parts = Multipart::from_request(metered, &())
        .await
        .map_err(IntoResponse::into_response)?;
    let refuse = |error: MultipartError| {
        if meter.is_over_limit() {
            form_too_large()
        } else {
            error.into_response()
        }
    };

    let mut form = Form::default();
    let mut file = None;
    let mut part_count = 0;
    while let Some(part) = parts.next_field().await.map_err(refuse)? {
        part_count += 1;
        if part_count > FORM_VALUES {
            return Err(form_too_large().into());
        }

        let is_file = part.file_name().is_some_and(|name| !name.is_empty());
        if is_file {
            // The form's token comes before its file, so the sender can be checked at this point.
            let request = PageRequest::new(&head, form.clone(), engine)?;
            let stored = store_file(&request, part, &meter).await;
            file = Some(stored.map_err(|error| request.fail(error))?);
        } else {
            let name = part.name().unwrap_or_default().to_owned();
            let bytes = part.bytes().await.map_err(refuse)?;
            form.push(name, String::from_utf8_lossy(&bytes).into_owned());
        }
    }

    let request = PageRequest::new(&head, form, engine)?;
    Ok(Upload { request, file })
}

/// Writes a part to a temporary file. It writes nothing for someone who may not import.
async fn store_file(request: &PageRequest, part: Field<'_>, meter: &FormMeter) -> Result<File> {
    request
        .engine
        .read(&request.caller, |cx| Ok(cx.require(IMPORTERS)?))
        .await?;

    let chunks = part.inspect_ok(|chunk| meter.discount(chunk.len()));
    // A part does not announce its length.
    let announced_length = 0;
    crate::upload::spool(announced_length, chunks).await
}
