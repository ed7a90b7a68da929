//! Errors as RFC 9457 problems.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use dueline_domain::{ErrorKind, Problem, Refusal};
use dueline_engine::Error;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) struct Failure(pub Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Problem)]
pub(crate) struct ProblemDetails {
    pub title: String,
    pub status: u16,
    /// Stable, for programs.
    pub code: String,
    pub detail: String,
    /// The first field that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// All that is wrong with the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<dueline_domain::Problem>)]
    pub errors: Vec<Problem>,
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
    fn from(
        Refusal {
            ground,
            code,
            message,
            problems,
        }: Refusal,
    ) -> Self {
        let (status, retry_after) = match ground {
            ErrorKind::Invalid if code == "malformed" => (StatusCode::BAD_REQUEST, None),
            ErrorKind::Invalid if code == "timed-out" => (StatusCode::REQUEST_TIMEOUT, None),
            ErrorKind::Invalid => (StatusCode::UNPROCESSABLE_ENTITY, None),
            ErrorKind::Unauthenticated => (StatusCode::UNAUTHORIZED, None),
            ErrorKind::Forbidden => (StatusCode::FORBIDDEN, None),
            ErrorKind::NotFound => (StatusCode::NOT_FOUND, None),
            ErrorKind::Conflict => (StatusCode::CONFLICT, None),
            ErrorKind::Outdated => (StatusCode::PRECONDITION_FAILED, None),
            ErrorKind::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, None),
            ErrorKind::Throttled { seconds } => (StatusCode::TOO_MANY_REQUESTS, Some(seconds)),
        };
        let field = problems
            .first()
            .map(|problem| problem.field.clone())
            .filter(|field| !field.is_empty());
        Self {
            field,
            errors: problems,
            retry_after,
            ..Self::new(status, code, message)
        }
    }
}

/// What went wrong inside goes to the log, not to the caller.
impl From<Error> for ProblemDetails {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal.into(),
            Error::Duplicate => Self::new(StatusCode::CONFLICT, "duplicate", error.to_string()),
            Error::Collision | Error::Overloaded => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "overloaded",
                error.to_string(),
            ),
            Error::Unavailable(_) => {
                tracing::error!("{error}");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "unavailable",
                    "the database can't be reached".into(),
                )
            }
            Error::Full(_) => {
                tracing::error!("{error}");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "disk-full",
                    "the database's disk is full, or takes no writes".into(),
                )
            }
            Error::Newer { .. } | Error::Damaged(_) | Error::Failed(_) => {
                tracing::error!("{error}");
                Self::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "internal",
                    "the call failed; the server's log has the cause".into(),
                )
            }
        }
    }
}

impl IntoResponse for ProblemDetails {
    fn into_response(self) -> Response {
        let mut response = (
            self.status(),
            [(header::CONTENT_TYPE, "application/problem+json")],
            Json(&self),
        )
            .into_response();
        let challenge =
            (self.status() == StatusCode::UNAUTHORIZED).then(|| HeaderValue::from_static("Bearer"));
        response
            .headers_mut()
            .extend(challenge.map(|challenge| (header::WWW_AUTHENTICATE, challenge)));
        response.headers_mut().extend(
            self.retry_after
                .map(|seconds| (header::RETRY_AFTER, seconds.into())),
        );
        response
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        ProblemDetails::from(self.0).into_response()
    }
}
