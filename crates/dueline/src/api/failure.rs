//! Turns the engine's errors into HTTP responses, in the problem format of RFC 9457.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use dueline_domain::{ErrorKind, Problem, Refusal};
use dueline_engine::Error;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The error type of the handlers. It wraps the engine's error so that axum can respond with it.
pub(crate) struct Failure(pub Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

/// The body of every response that reports an error.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Problem)]
pub(crate) struct ProblemDetails {
    pub title: String,
    pub status: u16,
    /// A name for the cause that never changes, so that programs can match on it.
    pub code: String,
    pub detail: String,
    /// The first field that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Everything that is wrong with the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<dueline_domain::Problem>)]
    pub errors: Vec<Problem>,
    /// The seconds after which the caller may try again. It is sent as the `Retry-After` header.
    #[serde(skip)]
    pub retry_after: Option<i64>,
}

impl ProblemDetails {
    fn new(status: StatusCode, code: &str, detail: String) -> Self {
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        let retry_after = (status == StatusCode::SERVICE_UNAVAILABLE).then_some(1);
        Self {
            title,
            status: status.as_u16(),
            code: code.to_owned(),
            detail,
            field: None,
            errors: Vec::new(),
            retry_after,
        }
    }

    pub fn method_not_allowed() -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "method-not-allowed",
            "the route doesn't take this method".into(),
        )
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<Refusal> for ProblemDetails {
    fn from(refusal: Refusal) -> Self {
        let mut details = Self::new(status_of(&refusal), refusal.code, refusal.message);
        if let ErrorKind::Throttled { seconds } = refusal.ground {
            details.retry_after = Some(seconds);
        }
        if let Some(first) = refusal.problems.first()
            && !first.field.is_empty()
        {
            details.field = Some(first.field.clone());
        }
        details.errors = refusal.problems;
        details
    }
}

fn status_of(refusal: &Refusal) -> StatusCode {
    match refusal.ground {
        ErrorKind::Invalid if refusal.code == "malformed" => StatusCode::BAD_REQUEST,
        ErrorKind::Invalid if refusal.code == "timed-out" => StatusCode::REQUEST_TIMEOUT,
        ErrorKind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
        ErrorKind::Unauthenticated => StatusCode::UNAUTHORIZED,
        ErrorKind::Forbidden => StatusCode::FORBIDDEN,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Conflict => StatusCode::CONFLICT,
        ErrorKind::Outdated => StatusCode::PRECONDITION_FAILED,
        ErrorKind::Expired => StatusCode::GONE,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Throttled { .. } => StatusCode::TOO_MANY_REQUESTS,
    }
}

/// The cause of an internal error goes to the log, and the caller gets a general message.
impl From<Error> for ProblemDetails {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal.into(),
            Error::Duplicate => Self::new(StatusCode::CONFLICT, "duplicate", error.to_string()),
            Error::Collision | Error::Overloaded | Error::SettingsAreChanging => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "overloaded",
                error.to_string(),
            ),
            Error::Unavailable(_) => {
                tracing::error!("{error}");
                let detail = "the database can't be reached".into();
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
            }
            Error::Full(_) => {
                tracing::error!("{error}");
                let detail = "the database's disk is full, or takes no writes".into();
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "disk-full", detail)
            }
            Error::Newer { .. } | Error::Damaged(_) | Error::Failed(_) => {
                tracing::error!("{error}");
                let detail = "the call failed; the server's log has the cause".into();
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail)
            }
        }
    }
}

impl IntoResponse for ProblemDetails {
    fn into_response(self) -> Response {
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (self.status(), content_type, Json(&self)).into_response();

        let headers = response.headers_mut();
        if self.status() == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(seconds) = self.retry_after {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        ProblemDetails::from(self.0).into_response()
    }
}
