//! The HTTP server. It joins the API, the pages, the health checks and the metrics on one port.

mod connections;
mod header_clock;
mod metrics;
mod public_url;
mod requests;

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use axum::{Router, extract::State, routing::get};
use dueline_engine::Engine;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::{metrics::ResponseTimes, requests::RequestHandler};
pub(crate) use self::{
    public_url::{BasePath, PublicUrl},
    requests::Origin,
};
use crate::{api, web};

/// How the server is set up. The values come from the flags of `dueline serve`.
#[derive(Clone)]
pub struct Options {
    /// How long a caller may take over a handshake or its headers, or pause in a body.
    pub(crate) timeout: Duration,
    /// How long a connection is kept open between two requests.
    pub(crate) idle_timeout: Duration,
    pub(crate) public_url: Option<PublicUrl>,
    /// Whether the sign-in page asks for a password.
    pub(crate) allows_passwords: bool,
    pub(crate) tls: Option<tokio_rustls::TlsAcceptor>,
    /// Whether the last address in `X-Forwarded-For` is the caller's.
    pub(crate) behind_proxy: bool,
    /// Marks cookies `Secure` even where nothing says that the browser came by HTTPS.
    pub(crate) secure_cookies: bool,
    /// How many sign-ins each address may try in a minute.
    pub(crate) sign_ins_per_minute: NonZeroU32,
    /// The OpenID Connect provider through which people can sign in.
    pub(crate) provider: Option<web::Provider>,
    /// The users that the sign-in page offers with one click. Only the demo has any.
    pub(crate) demo_users: Vec<DemoUser>,
    /// The secret of the link that sets up an office, if the database was empty at the start.
    pub(crate) setup_secret: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_mins(2),
            public_url: None,
            allows_passwords: true,
            tls: None,
            behind_proxy: false,
            secure_cookies: false,
            sign_ins_per_minute: NonZeroU32::new(120).expect("120 is not 0"),
            provider: None,
            demo_users: Vec::new(),
            setup_secret: None,
        }
    }
}

impl Options {
    pub(crate) fn base_path(&self) -> Option<BasePath> {
        self.public_url.as_ref()?.base_path()
    }
}

/// A user of the demo, as the sign-in page offers them.
#[derive(Clone)]
pub(crate) struct DemoUser {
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
    let options = Arc::new(options);
    let response_times = ResponseTimes::default();
    let serve_metrics = {
        let response_times = response_times.clone();
        move |call| metrics::serve(call, response_times)
    };

    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(serve_metrics))
        .merge(api::routes(options.base_path()))
        .merge(web::routes(options.clone()))
        .with_state(engine);
    let handler = RequestHandler {
        routes,
        base_path: options.base_path(),
        options,
        response_times,
    };
    connections::accept(listener, Arc::new(handler), stop).await;
}

/// The node is ready if it can query its database. What the query finds doesn't matter.
async fn ready(State(engine): State<Engine>) -> Result<&'static str, api::Failure> {
    engine.is_empty().await?;
    Ok("ready\n")
}
