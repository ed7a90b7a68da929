//! What every request gets: an id, a line in the log, a place in the metrics, and the usual headers.

use std::{convert::Infallible, net::IpAddr, sync::Arc, time::Instant};

use axum::{
    Router,
    http::{HeaderMap, HeaderName, HeaderValue, Request, header},
    response::Response,
};
use tower_http::timeout::TimeoutBody;
use tower_service::Service;
use tracing::Instrument;

use super::{Options, metrics::Calls};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub(super) struct Exchange {
    pub routes: Router,
    pub options: Arc<Options>,
    pub calls: Calls,
}

/// Where a request comes from.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub address: IpAddr,
    pub by_https: bool,
}

impl Exchange {
    /// The log gets no query, header or body, because those can hold secrets.
    pub async fn answer(
        self: Arc<Self>,
        mut request: Request<hyper::body::Incoming>,
        peer: IpAddr,
    ) -> Result<Response, Infallible> {
        let (started, id, origin) = (
            Instant::now(),
            request_id(request.headers()),
            self.origin(request.headers(), peer),
        );
        let (method, uri) = (request.method().clone(), request.uri().clone());
        request.extensions_mut().insert(origin);
        let span = tracing::error_span!("request", id = id.to_str().unwrap_or_default());
        let request = request.map(|body| TimeoutBody::new(self.options.timeout, body));
        let mut response = self
            .routes
            .clone()
            .call(request)
            .instrument(span.clone())
            .await?;

        let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
        self.calls.count(status, seconds);
        let (path, address) = (uri.path(), origin.address);
        span.in_scope(|| match status {
            401 | 403 | 429 | 500.. => {
                tracing::info!(%method, path, status, seconds, %address, "refused")
            }
            _ => tracing::debug!(%method, path, status, seconds, %address, "answered"),
        });
        let headers = response.headers_mut();
        headers.insert(REQUEST_ID, id);
        headers
            .entry(header::CACHE_CONTROL)
            .or_insert(HeaderValue::from_static("no-store"));
        headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        Ok(response)
    }

    fn origin(&self, headers: &HeaderMap, peer: IpAddr) -> Origin {
        let forwarded = || {
            headers
                .get_all("x-forwarded-for")
                .iter()
                .next_back()?
                .to_str()
                .ok()?
                .rsplit(',')
                .next()?
                .trim()
                .parse()
                .ok()
        };
        let Options {
            tls,
            secure_cookies,
            behind_proxy,
            ..
        } = &*self.options;
        Origin {
            address: behind_proxy.then(forwarded).flatten().unwrap_or(peer),
            by_https: tls.is_some()
                || *secure_cookies
                || headers
                    .get("x-forwarded-proto")
                    .is_some_and(|scheme| scheme == "https"),
        }
    }
}

/// The caller's own, if it is fit for a log.
fn request_id(headers: &HeaderMap) -> HeaderValue {
    let is_fit = |id: &&HeaderValue| {
        (1..=64).contains(&id.len())
            && id
                .as_bytes()
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
    };
    headers
        .get(REQUEST_ID)
        .filter(is_fit)
        .cloned()
        .unwrap_or_else(|| rand::random::<u64>().into())
}
