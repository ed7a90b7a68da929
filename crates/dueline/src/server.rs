//! The routes together, and serving them.

use axum::{
    Router,
    extract::State,
    http::{HeaderValue, header},
    routing::get,
    serve::ListenerExt,
};
use dueline_engine::Engine;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::{api, web};

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Marks cookies `Secure` even where no proxy says that the browser came by HTTPS.
    pub secure_cookies: bool,
}

/// Serves until `stop`, and then lets the calls in progress finish.
pub async fn serve(
    listener: TcpListener,
    engine: Engine,
    options: Options,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let default = |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .merge(api::routes())
        .merge(web::routes(options))
        .layer(default(header::CACHE_CONTROL, "no-store"))
        .layer(default(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .with_state(engine);
    // A connection that refuses the option still works, only with more delay.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    axum::serve(listener, routes).with_graceful_shutdown(stop.cancelled_owned()).await
}

/// Ready means that the database answers.
async fn ready(State(engine): State<Engine>) -> Result<&'static str, api::Failure> {
    Ok(engine.is_empty().await.map(|_| "ready\n")?)
}
