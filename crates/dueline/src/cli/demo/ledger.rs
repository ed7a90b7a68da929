//! A small HTTP server that stands in for the bank's own application, which the demo's steps call.
//!
//! Its ledger is closed the first time that entries are posted, so that the demo has a failed
//! execution to show.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use serde_json::{Value, json};

use crate::cli::serve::listen;

/// Starts the server on a free port of this machine, and returns its address as `host:port`.
pub(super) async fn start() -> anyhow::Result<String> {
    let listener = listen("127.0.0.1:0").await?;
    let address = listener.local_addr()?.to_string();

    let is_ledger_open = Arc::new(AtomicBool::new(false));
    let routes = Router::new()
        .route("/book", post(run_step))
        .route("/news", post(async || ()))
        .with_state(is_ledger_open);
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(address)
}

/// Runs one step of a booking. A header says which step it is.
async fn run_step(
    State(is_ledger_open): State<Arc<AtomicBool>>,
    headers: HeaderMap,
    Json(event): Json<Value>,
) -> Result<Json<Value>, (StatusCode, &'static str)> {
    let step = headers
        .get("dueline-step-transaction")
        .and_then(|step| step.to_str().ok());

    if step == Some("book") {
        return Ok(Json(booking_plan(&event["data"]["reference"])));
    }
    if step == Some("post-entries") {
        let was_open = is_ledger_open.swap(true, Ordering::Relaxed);
        if !was_open {
            let message = "The ledger is closed for its morning run.";
            return Err((StatusCode::SERVICE_UNAVAILABLE, message));
        }
    }
    Ok(Json(json!({ "done": step })))
}

/// Returns the batch of executions that books the trade with this reference.
fn booking_plan(reference: &Value) -> Value {
    let source = reference
        .as_str()
        .map(|id| json!({ "type": "trade", "id": id }));
    let executions = ["reserve-limit", "post-entries", "send-advice"]
        .map(|step| json!({ "step_transaction": step, "source": source }));
    json!({ "batches": [{ "manager": "booking", "executions": executions }] })
}
