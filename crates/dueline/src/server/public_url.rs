//! Serves Dueline at the address that people know, which may have a path, as in
//! `https://bank.example/dueline`.
//!
//! All other code writes addresses as if Dueline were at the root. This module takes the path off
//! each request, and adds it to the links, redirects and cookies of each response.

use anyhow::ensure;
use axum::{
    body::{Body, to_bytes},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use url::Url;

/// The attributes in which pages have addresses.
const ADDRESS_ATTRIBUTES: [&str; 7] = [
    "href",
    "src",
    "action",
    "data-address",
    "data-changes",
    "data-from",
    "data-heartbeat",
];

/// The value of `--public-url`.
#[derive(Clone)]
pub(crate) struct PublicUrl(Url);

impl PublicUrl {
    pub fn new(mut url: Url) -> anyhow::Result<Self> {
        let is_web = matches!(url.scheme(), "http" | "https");
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~%".contains(&byte);
        ensure!(
            is_web && url.path().bytes().all(is_plain) && !url.path().contains("//"),
            "--public-url must be like https://work.bank.example or https://bank.example/dueline"
        );

        let folder = format!("{}/", url.path().trim_end_matches('/'));
        url.set_path(&folder);
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self(url))
    }

    /// Returns the URL with a slash at its end, so that a relative path can be joined to it.
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// Returns the scheme, host and port, as a browser names them in `Origin`.
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// Returns the path without a slash at its end, unless Dueline is at the root.
    pub fn base_path(&self) -> Option<BasePath> {
        let path = self.0.path().trim_end_matches('/');
        (!path.is_empty()).then(|| BasePath(path.to_owned()))
    }
}

/// The path under which Dueline is served, such as `/dueline`.
#[derive(Clone)]
pub(crate) struct BasePath(String);

impl BasePath {
    /// Returns where callers reach a path that is written from the root.
    pub fn join(&self, path: &str) -> String {
        format!("{}{path}", self.0)
    }

    /// Returns a request's address without the path. Returns `None` if it doesn't have that, as when
    /// the proxy has taken it off, or a health check calls the node directly.
    pub fn strip_from(&self, uri: &Uri) -> Option<Uri> {
        let rest = uri.path_and_query()?.as_str().strip_prefix(&self.0)?;
        match rest.chars().next() {
            Some('/') => rest.parse().ok(),
            Some('?') | None => format!("/{rest}").parse().ok(),
            Some(_) => None,
        }
    }

    /// Adds the path to a redirect, and keeps cookies from the host's other applications.
    pub fn add_to_headers(&self, headers: &mut HeaderMap) {
        let base = &self.0;
        for (name, value) in headers {
            let Ok(text) = value.to_str() else {
                continue;
            };
            let changed = match *name {
                header::LOCATION if text.starts_with('/') => self.join(text),
                header::SET_COOKIE => text.replace("; Path=/", &format!("; Path={base}")),
                _ => continue,
            };
            if let Ok(changed) = HeaderValue::try_from(changed) {
                *value = changed;
            }
        }
    }

    /// Adds the path to the addresses in a page, and leaves any other response as it is.
    pub async fn add_to_page(&self, response: Response) -> Response {
        let content_type = response.headers().get(header::CONTENT_TYPE);
        if !content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/html")) {
            return response;
        }

        let (mut head, body) = response.into_parts();
        let Ok(bytes) = to_bytes(body, usize::MAX).await else {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        };

        // The templates escape each quote in people's text, so only an attribute can look like this.
        let mut page = String::from_utf8_lossy(&bytes).into_owned();
        for name in ADDRESS_ATTRIBUTES {
            page = page.replace(&format!(" {name}=\"/"), &format!(" {name}=\"{}/", self.0));
        }
        head.headers.remove(header::CONTENT_LENGTH);
        Response::from_parts(head, Body::from(page))
    }
}
