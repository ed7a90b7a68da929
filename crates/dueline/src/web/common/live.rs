//! The stream of server-sent events by which an open page learns of changes. An event says only
//! that something has changed. The script in `assets/live.js` then fetches the page again.

use std::{convert::Infallible, time::Duration};

use axum::response::{
    IntoResponse, Response,
    sse::{Event, KeepAlive, Sse},
};
use dueline_engine::Changes;
use futures_util::stream;

use super::request::PageRequest;
use crate::api::Failure;

/// How long a browser waits before it connects again.
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

pub async fn stream(request: PageRequest) -> Response {
    let changes = match request.engine.changes(request.caller).await {
        Ok(changes) => changes,
        Err(error) => return Failure(error).into_response(),
    };

    let events = Sse::new(stream::unfold(changes, next_event)).keep_alive(KeepAlive::new());
    // The header keeps nginx from holding events back.
    let headers = [("x-accel-buffering", "no")];
    (headers, events).into_response()
}

/// Waits for the next change. Returns `None` to end the stream.
async fn next_event(changes: Changes) -> Option<(Result<Event, Infallible>, Changes)> {
    let changes = changes.wait().await?;
    let event = Event::default().retry(RECONNECT_DELAY).data("changed");
    Some((Ok(event), changes))
}
