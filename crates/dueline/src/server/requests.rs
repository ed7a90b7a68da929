//! Wraps the routes with what every request gets: an id, a line in the log, a count in the metrics,
//! and the default headers of its response.

use std::{
    convert::Infallible,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Instant,
};

use axum::{
    Router,
    http::{HeaderMap, HeaderName, HeaderValue, Request, header},
    response::Response,
};
use tower_http::timeout::TimeoutBody;
use tower_service::Service;
use tracing::Instrument;

use super::{BasePath, Options, metrics::ResponseTimes};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Handles the requests of all connections.
pub(super) struct RequestHandler {
    pub routes: Router,
    pub options: Arc<Options>,
    pub base_path: Option<BasePath>,
    pub response_times: ResponseTimes,
}

/// Where a request comes from. Handlers find it among the request's extensions.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub address: IpAddr,
    pub by_https: bool,
}

impl RequestHandler {
    pub async fn handle(
        self: Arc<Self>,
        mut request: Request<hyper::body::Incoming>,
        peer: IpAddr,
    ) -> Result<Response, Infallible> {
        let started = Instant::now();
        let id = request_id(request.headers());
        let span = tracing::error_span!("request", id = id.to_str().unwrap_or_default());
        let method = request.method().clone();
        let uri = request.uri().clone();

        let origin = self.origin(request.headers(), peer);
        request.extensions_mut().insert(origin);
        if let Some(base_path) = &self.base_path
            && let Some(stripped) = base_path.strip_from(&uri)
        {
            *request.uri_mut() = stripped;
        }
        let request = request.map(|body| TimeoutBody::new(self.options.timeout, body));
        let mut routes = self.routes.clone();
        let mut response = routes.call(request).instrument(span.clone()).await?;

        let status = response.status().as_u16();
        let seconds = started.elapsed().as_secs_f64();
        self.response_times.record(status, seconds);

        // The log gets no query, header or body, because those can hold secrets.
        let path = uri.path();
        let address = origin.address;
        if matches!(status, 401 | 403 | 429 | 500..) {
            tracing::info!(parent: &span, %method, path, status, seconds, %address, "refused");
        } else {
            tracing::debug!(parent: &span, %method, path, status, seconds, %address, "answered");
        }

        if let Some(base_path) = &self.base_path {
            base_path.add_to_headers(response.headers_mut());
        }
        add_default_headers(response.headers_mut(), id);
        Ok(response)
    }

    fn origin(&self, headers: &HeaderMap, peer: IpAddr) -> Origin {
        let address = if self.options.behind_proxy {
            forwarded_address(headers).unwrap_or(peer)
        } else {
            peer
        };
        let forwarded_from_https = headers
            .get("x-forwarded-proto")
            .is_some_and(|scheme| scheme == "https");
        let by_https =
            self.options.tls.is_some() || self.options.secure_cookies || forwarded_from_https;
        Origin { address, by_https }
    }
}

/// Returns the last address in `X-Forwarded-For`. The proxy added that one, whereas the client can
/// have made up the others.
fn forwarded_address(headers: &HeaderMap) -> Option<IpAddr> {
    let last_header = headers.get_all("x-forwarded-for").iter().next_back()?;
    let last_address = last_header.to_str().ok()?.rsplit(',').next()?;
    let last_address = last_address.trim();

    // Azure's gateways add the caller's port.
    if let Ok(with_port) = last_address.parse::<SocketAddr>() {
        return Some(with_port.ip());
    }
    last_address.trim_matches(['[', ']']).parse().ok()
}

/// Returns the id that the caller gave the request if it is safe to log, and otherwise a random one.
fn request_id(headers: &HeaderMap) -> HeaderValue {
    match headers.get(REQUEST_ID) {
        Some(id) if is_safe_to_log(id.as_bytes()) => id.clone(),
        _ => rand::random::<u64>().into(),
    }
}

fn is_safe_to_log(id: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    (1..=64).contains(&id.len()) && id.iter().all(is_plain)
}

fn add_default_headers(headers: &mut HeaderMap, request_id: HeaderValue) {
    headers.insert(REQUEST_ID, request_id);
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
}
