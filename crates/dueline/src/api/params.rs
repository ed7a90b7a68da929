//! Extractors for a call's path and query. Unlike axum's own, they report a fault as a problem that
//! names the parameter.

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use dueline_domain::{Refusal, decode};
use dueline_engine::{Engine, Paging};
use serde::de::DeserializeOwned;

use super::Failure;
use crate::export::Download;

/// A body or a filter that has no fields, and refuses any that is sent.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Empty {}

/// Extracts the parameters in the path. A malformed id or key names no record, so it gives a 404.
pub(super) struct PathParams<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Engine> for PathParams<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        match Path::from_request_parts(parts, engine).await {
            Ok(Path(params)) => Ok(Self(params)),
            Err(_) => Err(Refusal::not_found(parts.uri.path()).into()),
        }
    }
}

/// Extracts the whole query.
pub(super) struct QueryParams<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Engine> for QueryParams<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        let params = from_query(parts.uri.query(), |_| true)?;
        Ok(Self(params))
    }
}

/// Extracts the query of a list as its filter and the page that is asked for.
pub(super) struct ListQuery<T = Empty>(pub T, pub Paging);

impl<T: DeserializeOwned> FromRequestParts<Engine> for ListQuery<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        let query = parts.uri.query();
        let filter = from_query(query, |name| !is_paging_param(name))?;
        let paging = from_query(query, is_paging_param)?;
        Ok(Self(filter, paging))
    }
}

/// Extracts the query of an export as its filter and the format of the file.
pub(super) struct ExportQuery<T>(pub T, pub Download);

impl<T: DeserializeOwned> FromRequestParts<Engine> for ExportQuery<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        let query = parts.uri.query();
        let filter = from_query(query, |name| name != "format")?;
        let download = from_query(query, |name| name == "format")?;
        Ok(Self(filter, download))
    }
}

/// Returns whether a query parameter belongs to [`Paging`].
fn is_paging_param(name: &str) -> bool {
    matches!(name, "limit" | "after")
}

/// Parses those parameters of a query whose name is wanted. One without a value counts as not given.
pub(crate) fn from_query<T: DeserializeOwned>(
    query: Option<&str>,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<T, Refusal> {
    let wanted_pairs = form_urlencoded::parse(query.unwrap_or("").as_bytes())
        .filter(|(name, value)| is_wanted(name) && !value.is_empty());
    let wanted_query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(wanted_pairs)
        .finish();

    let deserializer = serde_html_form::Deserializer::from_bytes(wanted_query.as_bytes());
    decode(deserializer).map_err(|problem| vec![problem].into())
}
