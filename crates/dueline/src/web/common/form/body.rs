//! The limits on what a browser posts. They hold before anyone has signed in.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    BoxError,
    body::{Body, Bytes},
    extract::{FromRequest, Request},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::StreamExt;

use crate::web::common::layout;

/// A form without its file. This is also axum's default limit on a body.
pub(crate) const FORM_BYTES: usize = 2 << 20;
/// The fields of a form, and the entries of the lists that are typed into them.
pub(crate) const FORM_VALUES: usize = 20_000;

/// The encoded fields of a form that is within the limits.
pub(crate) struct FormBody(pub Bytes);

impl<S: Sync + Send> FromRequest<S> for FormBody {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        match Bytes::from_request(request, state).await {
            Ok(bytes) if bytes.split(|byte| *byte == b'&').count() > FORM_VALUES => {
                Err(form_too_large())
            }
            Ok(bytes) => Ok(Self(bytes)),
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                Err(form_too_large())
            }
            Err(rejection) => Err(rejection.into_response()),
        }
    }
}

pub(crate) fn form_too_large() -> Response {
    let cause = "The form is over the limit of 2 MiB or of 20,000 values, so nothing was done.";
    (
        StatusCode::PAYLOAD_TOO_LARGE,
        layout::notice_page("The form is too large", cause),
    )
        .into_response()
}

/// Counts the bytes of a multipart body that are not a file's. Its parser buffers without limit while it looks for a
/// boundary or for the end of a part's headers.
#[derive(Clone, Default)]
pub(crate) struct FormMeter(Arc<AtomicUsize>);

impl FormMeter {
    /// Returns a body that fails once the form is over its limit.
    pub fn watch(&self, body: Body) -> Body {
        let meter = self.clone();
        Body::from_stream(
            body.into_data_stream()
                .map(move |chunk| -> Result<Bytes, BoxError> {
                    let chunk = chunk?;
                    meter.0.fetch_add(chunk.len(), Ordering::Relaxed);
                    if meter.is_over_limit() {
                        Err("the form is too large".into())
                    } else {
                        Ok(chunk)
                    }
                }),
        )
    }

    /// Takes bytes off the count that have turned out to be a file's.
    pub fn discount(&self, bytes: usize) {
        self.0.fetch_sub(bytes, Ordering::Relaxed);
    }

    pub fn is_over_limit(&self) -> bool {
        self.0.load(Ordering::Relaxed) > FORM_BYTES
    }
}
