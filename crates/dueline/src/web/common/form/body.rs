//! The limits on what a browser posts. They apply even before anyone has signed in.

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

/// The most bytes that a form may have, not counting a file. This is also axum's default limit.
pub(crate) const FORM_BYTES: usize = 2 << 20;
/// The most fields that a form may have. It also limits the entries of lists typed into them.
pub(crate) const FORM_VALUES: usize = 20_000;

/// The encoded fields of a form that is within the limits.
pub(crate) struct FormBody(pub Bytes);

impl<S: Sync + Send> FromRequest<S> for FormBody {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let bytes = match Bytes::from_request(request, state).await {
            Ok(bytes) => bytes,
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                return Err(form_too_large());
            }
            Err(rejection) => return Err(rejection.into_response()),
        };

        let fields = bytes.split(|byte| *byte == b'&').count();
        if fields > FORM_VALUES {
            return Err(form_too_large());
        }
        Ok(Self(bytes))
    }
}

pub(crate) fn form_too_large() -> Response {
    let cause = "The form is over the limit of 2 MiB or of 20,000 values, so nothing was done.";
    let page = layout::notice_page("The form is too large", cause);
    (StatusCode::PAYLOAD_TOO_LARGE, page).into_response()
}

/// Counts the bytes of a multipart body that are not a file's. The count is needed because the
/// parser buffers without limit while it looks for a boundary or for the end of a part's headers.
#[derive(Clone, Default)]
pub(crate) struct FormMeter(Arc<AtomicUsize>);

impl FormMeter {
    /// Returns a body that fails once the form is over its limit.
    pub fn watch(&self, body: Body) -> Body {
        let meter = self.clone();
        let chunks = body
            .into_data_stream()
            .map(move |chunk| meter.count(chunk?));
        Body::from_stream(chunks)
    }

    fn count(&self, chunk: Bytes) -> Result<Bytes, BoxError> {
        self.0.fetch_add(chunk.len(), Ordering::Relaxed);
        if self.is_over_limit() {
            return Err("the form is too large".into());
        }
        Ok(chunk)
    }

    /// Takes bytes off the count that have turned out to be a file's.
    pub fn discount(&self, bytes: usize) {
        self.0.fetch_sub(bytes, Ordering::Relaxed);
    }

    pub fn is_over_limit(&self) -> bool {
        self.0.load(Ordering::Relaxed) > FORM_BYTES
    }
}
