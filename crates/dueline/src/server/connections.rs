//! Accepts connections and serves HTTP on each, within the limits on their number and their time.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::serve::Listener;
use futures_util::FutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::timeout,
};
use tokio_util::{io::InspectReader, sync::CancellationToken, task::TaskTracker};

use super::{header_clock::HeaderClock, requests::RequestHandler};

/// Connections beyond this number wait in the operating system's backlog.
const MAX_CONNECTIONS: usize = 10_000;
/// The most bytes that a request's line and headers may have.
const MAX_HEADER_BYTES: usize = 64 << 10;
/// How long the calls in progress may take to finish when the server stops.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(20);

/// Accepts connections until `stop`, and then waits for those that are still open.
pub(super) async fn accept(
    listener: TcpListener,
    handler: Arc<RequestHandler>,
    stop: CancellationToken,
) {
    let connections = TaskTracker::new();
    let accepting = accept_forever(listener, &handler, &connections, &stop);
    stop.run_until_cancelled(accepting).await;

    connections.close();
    if timeout(SHUTDOWN_GRACE, connections.wait()).await.is_err() {
        tracing::warn!(
            calls = connections.len(),
            "ending without waiting for the last calls"
        );
    }
}

async fn accept_forever(
    mut listener: TcpListener,
    handler: &Arc<RequestHandler>,
    connections: &TaskTracker,
    stop: &CancellationToken,
) {
    let free_slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let slot = free_slots.clone().acquire_owned().await;
        // Unlike tokio's `accept`, axum's waits and tries again after an error.
        let (stream, peer) = Listener::accept(&mut listener).await;

        let handler = handler.clone();
        let stop = stop.child_token();
        connections.spawn(async move {
            serve_connection(stream, peer.ip(), handler, stop).await;
            drop(slot);
        });
    }
}

/// Serves one connection, after a TLS handshake if the server has a certificate.
async fn serve_connection(
    stream: TcpStream,
    peer: IpAddr,
    handler: Arc<RequestHandler>,
    stop: CancellationToken,
) {
    // A connection that refuses the option still works, only with more delay.
    let _ = stream.set_nodelay(true);

    let Some(tls) = &handler.options.tls else {
        serve_http(stream, peer, handler, stop).await;
        return;
    };
    let handshake = timeout(handler.options.timeout, tls.accept(stream));
    if let Some(Ok(Ok(stream))) = stop.run_until_cancelled(handshake).await {
        // The state of TLS is large, and the box keeps it out of the tasks of plain connections.
        Box::pin(serve_http(stream, peer, handler, stop)).await;
    }
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: IpAddr,
    handler: Arc<RequestHandler>,
    stop: CancellationToken,
) {
    let mut http = http1::Builder::new();
    // hyper's time for the headers begins when the last response has been sent.
    http.timer(TokioTimer::new())
        .header_read_timeout(handler.options.idle_timeout)
        .max_buf_size(MAX_HEADER_BYTES);

    let clock = HeaderClock::start();
    let stream = InspectReader::new(stream, |bytes| clock.note_read(bytes));
    let service = service_fn(|request| {
        clock.note_request();
        let response = handler.clone().handle(request, peer);
        response.inspect(|_| clock.note_response())
    });
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));

    let result = tokio::select! {
        biased;
        result = connection.as_mut() => result,
        () = clock.run_out(handler.options.timeout) => {
            tracing::debug!(%peer, "a caller took too long over its headers");
            return;
        }
        () = stop.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = result {
        tracing::debug!(%peer, "a connection broke off: {error}");
    }
}
