//! Carries versions over HTTP. A record's version is its `ETag`, and a change names the version that
//! it starts from in `If-Match`.

use axum::{
    Json,
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
    response::{IntoResponse, Response},
};
use dueline_domain::{Id, Refusal};
use dueline_engine::{
    Engine, Work,
    worklist::{self, ItemView},
};

use super::{
    Failure,
    call::{Call, header_text},
    params::PathParams,
};

pub(super) fn etag(version: i64) -> [(header::HeaderName, String); 1] {
    [(header::ETAG, format!("\"{version}\""))]
}

/// Returns the version that `If-Match` names, or `None` if any will do.
pub(super) fn expected_version(headers: &HeaderMap) -> Result<Option<i64>, Refusal> {
    let tag = match header_text(headers, "If-Match")? {
        None | Some("*") => return Ok(None),
        Some(tag) => tag,
    };
    match tag.trim_start_matches("W/").trim_matches('"').parse() {
        Ok(version) => Ok(Some(version)),
        Err(_) => Err(Refusal::invalid(
            "If-Match",
            "must be one version, like \"3\"",
        )),
    }
}

/// A response that has an item as its body, and the item's version as its `ETag`.
pub(super) struct TaggedItem(pub ItemView);

pub(super) type ItemResult = Result<TaggedItem, Failure>;

impl IntoResponse for TaggedItem {
    fn into_response(self) -> Response {
        (etag(self.0.version), Json(self.0)).into_response()
    }
}

/// The item that a call is to change: its id from the path, and the version from `If-Match`.
#[derive(Clone, Copy)]
pub(super) struct TargetItem {
    pub id: Id,
    pub version: Option<i64>,
}

impl FromRequestParts<Engine> for TargetItem {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let PathParams(id) = PathParams::from_request_parts(parts, engine).await?;
        Ok(Self {
            id,
            version: expected_version(&parts.headers)?,
        })
    }
}

impl Call {
    pub(super) async fn read_item(&self, work: impl Work<ItemView>) -> ItemResult {
        Ok(TaggedItem(self.engine.read(&self.caller, work).await?))
    }

    pub(super) async fn write_item(&self, work: impl Work<ItemView>) -> ItemResult {
        Ok(TaggedItem(self.engine.write(&self.caller, work).await?))
    }

    /// Runs a use case that changes the target, unless the target has changed since the version
    /// that the caller names.
    pub(super) async fn change_item(
        &self,
        target: TargetItem,
        work: impl Work<ItemView>,
    ) -> ItemResult {
        self.write_item(move |cx| {
            worklist::expect_version(cx, target.id, target.version)?;
            work(cx)
        })
        .await
    }
}
