//! The limits on what a browser posts. They apply even before anyone has signed in.

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
    http::StatusCode,
    response::{IntoResponse, Response},
};

use crate::web::common::layout;

/// The most fields that a form may have. It also limits the entries of lists typed into them.
pub const FORM_VALUES: usize = 20_000;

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
