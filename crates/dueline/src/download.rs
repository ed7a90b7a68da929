//! Sends a document to a browser or a program, for the API and the pages.
//!
//! A document's bytes come from outside, and must never run as a page of Dueline's origin. So only
//! PDFs and raster images are sent under their own type. All else is sent as bytes to be saved.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use dueline_domain::Id;
use dueline_engine::{Caller, Engine, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub(crate) const PDF: &str = "application/pdf";
pub(crate) const BYTES: &str = "application/octet-stream";

/// SVG is not among these, because it can hold scripts.
const IMAGES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const SANDBOXED: &str = "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; sandbox";

/// A browser's PDF viewer doesn't start in a sandbox. It runs in an origin of its own anyway.
const FOR_PDF: &str = "default-src 'none'; object-src 'self'; style-src 'unsafe-inline'";

/// Returns whether a browser shows a document of this type, and doesn't just save it.
pub(crate) fn opens_in_browser(content_type: &str) -> bool {
    content_type == PDF || IMAGES.contains(&content_type)
}

pub(crate) async fn send(engine: &Engine, caller: &Caller, item: Id, id: Id) -> Result<Response> {
    let download = engine.download(caller, item, id).await?;
    let attachment = download.attachment;

    let (content_type, disposition) = if opens_in_browser(&attachment.content_type) {
        (attachment.content_type.as_str(), "inline")
    } else {
        (BYTES, "attachment")
    };
    let policy = if content_type == PDF {
        FOR_PDF
    } else {
        SANDBOXED
    };

    let headers = [
        (header::CONTENT_TYPE, content_type.to_owned()),
        (header::CONTENT_LENGTH, attachment.size.to_string()),
        (
            header::CONTENT_DISPOSITION,
            with_name(disposition, &attachment.name),
        ),
        (header::CONTENT_SECURITY_POLICY, policy.to_owned()),
    ];
    Ok((headers, Body::from_stream(download.pieces)).into_response())
}

/// Gives a name in both forms of RFC 6266: in plain ASCII for older programs, and then in full.
fn with_name(disposition: &str, name: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " .-_()".contains(letter);
    let plain = name.replace(|letter| !is_plain(letter), "_");
    let encoded = utf8_percent_encode(name, NON_ALPHANUMERIC);
    format!("{disposition}; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
}
