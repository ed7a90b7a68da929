//! The routes together, and serving them.

mod connections;
mod exchange;
mod metrics;

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use axum::{Router, extract::State, routing::get};
use dueline_engine::Engine;
pub(crate) use exchange::Origin;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{api, web};

#[derive(Clone)]
pub struct Options {
    /// How long a caller may take over a handshake or its headers, pause in a body, or keep an idle connection.
    pub(crate) timeout: Duration,
    pub(crate) tls: Option<tokio_rustls::TlsAcceptor>,
    /// Whether the last address in `X-Forwarded-For` is the caller's.
    pub(crate) behind_proxy: bool,
    /// Marks cookies `Secure` even where nothing says that the browser came by HTTPS.
    pub(crate) secure_cookies: bool,
    /// From each address.
    pub(crate) sign_ins_per_minute: NonZeroU32,
    pub(crate) provider: Option<web::Provider>,
    /// Whom the sign-in page offers, with one click. Only the demo has any.
    pub(crate) guests: Vec<Guest>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            tls: None,
            behind_proxy: false,
            secure_cookies: false,
            sign_ins_per_minute: NonZeroU32::new(120).expect("120 is not 0"),
            provider: None,
            guests: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Guest {
    pub user: &'static str,
    pub role: &'static str,
    pub about: &'static str,
    pub password: String,
}

/// Serves until `stop`, and then lets the calls in progress finish.
pub async fn serve(
    listener: TcpListener,
    engine: Engine,
    options: Options,
    stop: CancellationToken,
) {
    let (options, calls) = (Arc::new(options), metrics::Calls::default());
    let counted = calls.clone();
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(move |call| metrics::serve(call, counted)))
        .merge(api::routes())
        .merge(web::routes(options.clone()))
        .with_state(engine);
    connections::accept(
        listener,
        Arc::new(exchange::Exchange {
            routes,
            options,
            calls,
        }),
        stop,
    )
    .await;
}

/// Ready means that the database answers.
async fn ready(State(engine): State<Engine>) -> Result<&'static str, api::Failure> {
    Ok(engine.is_empty().await.map(|_| "ready\n")?)
}
