//! Receives a multipart form that has files.
//!
//! Its fields are held to the limits of any other form, and each file goes to disk under a limit of
//! its own.

use std::fs::File;

use axum::{
    extract::{Request, multipart::MultipartError},
    http::header,
    response::{IntoResponse, Response},
};
use dueline_domain::Refusal;
use dueline_engine::{Engine, Work, documents::NewDocument};

use super::{
    Form,
    body::{FORM_VALUES, form_too_large},
};
use crate::{
    upload::{FormMeter, SizeLimit},
    web::common::request::PageRequest,
};

/// The most files that one form may have.
const MAX_FILES: usize = 20;

pub struct Upload {
    pub request: PageRequest,
    /// A temporary copy of each file that was chosen.
    pub files: Vec<NewDocument<File>>,
}

/// Returns whether a request's form is of the sort that can have files.
pub fn has_files(request: &Request) -> bool {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    content_type.is_some_and(|value| value.as_bytes().starts_with(b"multipart/form-data"))
}

/// Reads the whole form. No file is written for someone whom `check_rights` refuses. The error is
/// the response to send.
pub async fn receive(
    request: Request,
    engine: &Engine,
    limit: SizeLimit,
    check_rights: impl Work<()> + Clone,
) -> Result<Upload, Box<Response>> {
    let (head, body) = request.into_parts();
    let meter = FormMeter::default();
    let parts = meter.parts(Request::from_parts(head.clone(), body)).await;
    let mut parts = parts.map_err(IntoResponse::into_response)?;
    let refuse = |error: MultipartError| {
        if meter.is_over_limit() {
            form_too_large()
        } else {
            error.into_response()
        }
    };

    let mut form = Form::default();
    let mut files = Vec::new();
    let mut part_count = 0;
    while let Some(part) = parts.next_field().await.map_err(refuse)? {
        part_count += 1;
        if part_count > FORM_VALUES {
            return Err(form_too_large().into());
        }

        let is_file = part.file_name().is_some_and(|name| !name.is_empty());
        if !is_file {
            let name = part.name().unwrap_or_default().to_owned();
            let bytes = part.bytes().await.map_err(refuse)?;
            form.push(name, String::from_utf8_lossy(&bytes).into_owned());
            continue;
        }

        // The form's token comes before its files, so the sender can be checked at this point.
        let request = PageRequest::new(&head, form.clone(), engine)?;
        if files.len() == MAX_FILES {
            let message = format!("a form may have at most {MAX_FILES} files");
            return Err(request.fail(Refusal::too_large("", message).into()).into());
        }
        let checked = engine.read(&request.caller, check_rights.clone()).await;
        checked.map_err(|error| request.fail(error))?;

        let file = meter.spool(part, limit).await;
        files.push(file.map_err(|error| request.fail(error))?);
    }

    let request = PageRequest::new(&head, form, engine)?;
    Ok(Upload { request, files })
}
