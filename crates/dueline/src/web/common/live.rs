//! The stream by which an open page hears of changes.

use std::convert::Infallible;

use axum::response::{
    IntoResponse, Response,
    sse::{Event, KeepAlive, Sse},
};
use dueline_engine::Changes;

use super::request::PageRequest;
use crate::api::Failure;

pub async fn stream(visit: PageRequest) -> Response {
    let events = |changes| {
        let event = Event::default()
            .retry(std::time::Duration::from_secs(1))
            .data("changed");
        let next = move |changes: Changes| {
            let event = event.clone();
            async move { Some((Ok::<_, Infallible>(event), changes.wait().await?)) }
        };
        // The header keeps nginx from holding events back.
        (
            [("x-accel-buffering", "no")],
            Sse::new(futures_util::stream::unfold(changes, next)).keep_alive(KeepAlive::new()),
        )
    };
    visit
        .engine
        .changes(visit.caller)
        .await
        .map(events)
        .map_err(Failure)
        .into_response()
}
