//! Accepting connections, each with its time limits.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::serve::Listener;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::exchange::Exchange;

/// Further ones wait in the system's queue.
const CONNECTIONS: usize = 10_000;
const HEAD_BYTES: usize = 64 << 10;
/// How long the calls in progress have, once the server is to end.
const GRACE: Duration = Duration::from_secs(20);

pub(super) async fn accept(
    mut listener: TcpListener,
    exchange: Arc<Exchange>,
    stop: CancellationToken,
) {
    let (room, open) = (Arc::new(Semaphore::new(CONNECTIONS)), TaskTracker::new());
    while let Some((place, (stream, peer))) = stop
        .run_until_cancelled(async {
            (
                room.clone().acquire_owned().await,
                Listener::accept(&mut listener).await,
            )
        })
        .await
    {
        // A connection that refuses the option still works, only with more delay.
        let _ = stream.set_nodelay(true);
        let (exchange, stop) = (exchange.clone(), stop.child_token());
        open.spawn(async move {
            let (_place, options) = (place, &exchange.options);
            let Some(tls) = &options.tls else {
                return converse(stream, peer.ip(), exchange, stop).await;
            };
            if let Some(Ok(Ok(stream))) = stop
                .run_until_cancelled(timeout(options.timeout, tls.accept(stream)))
                .await
            {
                Box::pin(converse(stream, peer.ip(), exchange, stop)).await;
            }
        });
    }
    drop(listener);
    open.close();
    if timeout(GRACE, open.wait()).await.is_err() {
        tracing::warn!(
            calls = open.len(),
            "ending without waiting for the last calls"
        );
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: IpAddr,
    exchange: Arc<Exchange>,
    stop: CancellationToken,
) {
    let mut http = http1::Builder::new();
    // The time for the headers begins when the last answer has been sent, so it ends idle connections too.
    http.timer(TokioTimer::new())
        .header_read_timeout(exchange.options.timeout)
        .max_buf_size(HEAD_BYTES);
    let answer = service_fn(move |request| exchange.clone().answer(request, peer));
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), answer));
    let ended = match stop.run_until_cancelled(connection.as_mut()).await {
        Some(ended) => ended,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%peer, "a connection broke off: {error}");
    }
}
